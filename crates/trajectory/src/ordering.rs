//! Whether one tool came before another, whatever came between.

use dryturn_text::{brief, listed};

use crate::{Call, Span, Trajectory, Undecidable};

impl Trajectory {
    /// Whether some call to `first` came before some call to `then`. False if either never started,
    /// and also where [`ran_before`](Self::ran_before) cannot tell.
    pub fn called_before(&self, first: &str, then: &str) -> bool {
        self.ran_before(first, then) == Ok(true)
    }

    /// Whether some call to `first` came before some call to `then`, by execution where that was
    /// seen and else in the order asked. It is an error if either tool was out of sight, or if their
    /// executions overlapped.
    pub fn ran_before(&self, first: &str, then: &str) -> Result<bool, Undecidable> {
        self.sees_executions_of(first)?;
        self.sees_executions_of(then)?;
        let (Some(firsts), Some(thens)) = (self.spans_of(first), self.spans_of(then)) else {
            let mut after_a_first = self.started().skip_while(|call| call.name != first).skip(1);
            return Ok(after_a_first.any(|call| call.name == then));
        };
        let (Some(first_end), Some(last_start)) = (
            firsts.iter().map(|span| span.end).min(),
            thens.iter().map(|span| span.start).max(),
        ) else {
            return Ok(false);
        };
        if first_end < last_start {
            return Ok(true);
        }
        let is_one_call = first == then && firsts.len() == 1;
        let first_start = firsts.iter().map(|span| span.start).min();
        let last_end = thens.iter().map(|span| span.end).max();
        if first_start < last_end && !is_one_call {
            return Err(Undecidable(format!(
                "{first} and {then} were under way at the same time; have the agent await one \
                 before it calls the other, or check each with `tool_called`"
            )));
        }
        Ok(false)
    }

    /// When each started call to `tool` ran, unless that is not known of some.
    fn spans_of(&self, tool: &str) -> Option<Vec<Span>> {
        self.started()
            .filter(|call| call.name == tool)
            .map(|call| call.span)
            .collect()
    }

    /// Like [`ran_before`](Self::ran_before), but a tool that never started is an error, so that a
    /// refutation cannot hold by default.
    pub fn called_before_requiring_both(
        &self,
        first: &str,
        then: &str,
    ) -> Result<bool, Undecidable> {
        let holds = self.ran_before(first, then)?;
        for tool in [first, then] {
            if !self.started().any(|call| call.name == tool) {
                return Err(Undecidable(format!(
                    "{tool} was never called: {}",
                    self.path()
                )));
            }
        }
        Ok(holds)
    }

    /// Whether every call to `then` has a call to `first` in an earlier step, so that the model had
    /// seen its result. True if `then` never started, and false if either tool was out of sight.
    pub fn always_before(&self, first: &str, then: &str) -> bool {
        if self.sees_executions_of(first).is_err() || self.sees_executions_of(then).is_err() {
            return false;
        }
        let earliest = self
            .started()
            .filter(|call| call.name == first && !call.result_missed)
            .map(Call::last_step_without_result)
            .min();
        self.started()
            .filter(|call| call.name == then)
            .all(|call| earliest.is_some_and(|step| step < call.step_of_execution()))
    }

    /// The tools that may have started, in a sentence. Those of one step are joined by `+`.
    pub fn path(&self) -> String {
        let started: Vec<&Call> = self.started().collect();
        if started.is_empty() {
            return "no tool was called".to_owned();
        }
        let steps = started.chunk_by(|a, b| a.step == b.step).map(|calls| {
            let names: Vec<&str> = calls.iter().map(|call| call.name.as_str()).collect();
            brief(names.join(" + "))
        });
        let path = format!("the path was {}", listed(steps));
        let is_late = |call: &&&Call| call.result_after_step.is_some();
        match started.iter().find(is_late) {
            Some(call) if call.span.is_some() => format!(
                "{path}; {} was still under way in the next step",
                brief(&call.name)
            ),
            Some(call) => format!(
                "{path}; the log does not show that the next step had the result of {}",
                brief(&call.name)
            ),
            None => path,
        }
    }

    fn started(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.may_have_started())
    }
}
