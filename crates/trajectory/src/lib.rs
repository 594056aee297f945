#![doc = include_str!("../README.md")]

mod agents;
mod assertions;
mod budget;
mod call;
mod decision;
mod expected_file;
mod golden;
mod import;
mod injected;
mod matching;
mod model_input;
mod observation;
mod ordering;
mod pairing;
mod pattern;
mod prompt;
mod record;
mod sight;
mod timestamp;
mod tool_fault;
mod trajectory;
mod turn;
mod undecidable;
mod varying;

#[doc(hidden)]
pub mod __private {
    pub use serde_json::json;

    pub use crate::assertions::{called_before, path};
}

pub use budget::{BudgetLimit, OverBudget, Spent, TurnBudget};
pub use call::{Call, CallStatus, Seen, Span};
pub use decision::{Choice, Decision, Hold, Resolution, ReviewChoice};
pub use dryturn_messages::{Arguments, ModelFault, ToolSpec, Usage};
pub use golden::Golden;
pub use import::{ImportError, import, import_file, import_file_with_model_input};
pub use injected::InjectedFault;
pub use matching::{CallsSeen, Expected, ExpectedCall, Fault, Mismatch, Mode, Parallel, Rules};
pub use model_input::ModelInput;
pub use observation::{Observation, Probed};
pub use pattern::{
    Args, Difference, IntoPattern, Pattern, PatternError, Unreadable, compile_regex, field_at,
    same_value,
};
pub use prompt::{Change, Changes, PromptPart, PromptTable};
pub use record::Record;
pub use sight::Sight;
pub use timestamp::Timestamp;
pub use tool_fault::ToolFault;
pub use trajectory::Trajectory;
pub use turn::{Answer, Step, Turn, TurnFailure, TurnState};
pub use undecidable::Undecidable;
pub use varying::mask_varying;
