//! Whether one tool came before another, whatever came between.

use crate::{Call, Trajectory, Undecidable};
use dryturn_text::listed;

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
        match [first, then]
            .into_iter()
            .find(|tool| self.started().all(|call| call.name != *tool))
        {
            Some(absent) => Err(Undecidable(format!(
                "{absent} was never called: {}",
                self.path()
            ))),
            None => Ok(self.called_before(first, then)),
        }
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
        let step = |calls: &[&Call]| {
            dryturn_text::brief(
                calls
                    .iter()
                    .map(|call| call.name.as_str())
                    .collect::<Vec<_>>()
                    .join(" + "),
            )
        };
        match started.is_empty() {
            true => "no tool was called".to_owned(),
            false => format!(
                "the path was {}",
                listed(started.chunk_by(|a, b| a.step == b.step).map(step))
            ),
        }
    }

    fn started(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.may_have_started())
    }
}
