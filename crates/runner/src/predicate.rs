//! Predicates in which ordinary assertions work.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use dryturn_text::panic_message;

use crate::RunOutcome;

/// What a `pass` predicate may return: `bool`, `()` after assertions, or a `Result` of either.
pub trait Judgement {
    /// False is a failed run, and an `Err` is an error.
    fn outcome(self) -> RunOutcome;
}

impl Judgement for bool {
    fn outcome(self) -> RunOutcome {
        if self {
            RunOutcome::Passed
        } else {
            RunOutcome::Failed("the predicate was false".to_owned())
        }
    }
}

impl Judgement for () {
    fn outcome(self) -> RunOutcome {
        RunOutcome::Passed
    }
}

impl<J: Judgement, E: Display> Judgement for Result<J, E> {
    fn outcome(self) -> RunOutcome {
        match self {
            Ok(judgement) => judgement.outcome(),
            Err(error) => RunOutcome::Errored(error.to_string()),
        }
    }
}

/// Runs `code`, and gives the message of its panic without printing it. Other panics print as before.
pub fn quietly<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !QUIET.get() {
                usual(info)
            }
        }));
    });
    let was_quiet = QUIET.replace(true);
    let caught = panic::catch_unwind(AssertUnwindSafe(code));
    QUIET.set(was_quiet);
    caught.map_err(|panic| panic_message(&*panic))
}
