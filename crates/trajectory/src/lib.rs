#![doc = include_str!("../README.md")]

mod assertions;
mod call;
mod decision;
mod golden;
mod import;
mod matching;
mod ordering;
mod pairing;
mod pattern;
mod record;
mod stored;
mod trajectory;
mod wording;

#[doc(hidden)]
pub mod __private {
    pub use serde_json::json;

    pub use crate::assertions::{called_before, path};
}

pub use call::{Call, CallStatus, Seen};
pub use decision::{Choice, Decision, Hold, Resolution, ReviewChoice, Timestamp};
pub use dryturn_messages::{Arguments, Usage};
pub use golden::Golden;
pub use import::{ImportError, import, import_file};
pub use matching::{
    CallsSeen, Expected, ExpectedCall, Fault, Mismatch, Mode, Parallel, Rules, Undecidable,
};
pub use pattern::{Args, Difference, IntoPattern, Pattern, PatternError, same_value};
pub use record::{Answer, Observation, Record, Step, Turn, TurnFailure, TurnState};
pub use trajectory::Trajectory;

// For the other dryturn crates, and no part of the API.
#[doc(hidden)]
pub use {
    import::MAX_BYTES,
    pattern::compile_regex,
    stored::{read_text, read_versioned},
    wording::{brief, counted, did_you_mean, listed, no_such, panicked},
};
