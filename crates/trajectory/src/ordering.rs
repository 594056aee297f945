//! Whether one tool came before another, whatever came between.

use dryturn_text::{brief, listed};

use crate::{Call, Trajectory, Undecidable};

impl Trajectory {
    /// Whether some call to `first` came before some call to `then`. False if either never started.
    pub fn called_before(&self, first: &str, then: &str) -> bool {
        self.started()
            .skip_while(|call| call.name != first)
            .skip(1)
            .any(|call| call.name == then)
    }

    /// Like [`called_before`](Self::called_before), but a tool that never started is an error, so that
    /// a refutation cannot hold by default.
    pub fn called_before_requiring_both(
        &self,
        first: &str,
        then: &str,
    ) -> Result<bool, Undecidable> {
        for tool in [first, then] {
            if !self.started().any(|call| call.name == tool) {
                return Err(Undecidable(format!(
                    "{tool} was never called: {}",
                    self.path()
                )));
            }
        }
        Ok(self.called_before(first, then))
    }

    /// Whether every call to `then` has a call to `first` in an earlier step, so that the model had
    /// seen its result. True if `then` never started.
    pub fn always_before(&self, first: &str, then: &str) -> bool {
        let earliest = self
            .started()
            .filter(|call| call.name == first)
            .map(|call| call.step)
            .min();
        self.started()
            .filter(|call| call.name == then)
            .all(|call| earliest.is_some_and(|step| step < call.step))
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
        format!("the path was {}", listed(steps))
    }

    fn started(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.may_have_started())
    }
}
