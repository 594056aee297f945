//! The record of an agent's run, and patterns to check it with.
//!
//! ```
//! use dryturn_trajectory::{Args, Pattern};
//! use serde_json::json;
//!
//! let large = Pattern::parse(&json!({"amount": {"$gt": 2500}})).unwrap();
//! assert!(large.matches(&json!({"amount": 4200, "order": "A-17"}), Args::Subset));
//! ```

mod call;
mod decision;
mod pairing;
mod pattern;
mod record;
mod trajectory;
mod versioned;
mod wording;

pub use call::{Call, CallStatus};
pub use decision::{Choice, Decision, Hold, Resolution, ReviewChoice, Timestamp};
pub use dryturn_messages::{Arguments, Usage};
pub use pattern::{Args, Difference, IntoPattern, Pattern, PatternError, same_value};
pub use record::{Answer, Observation, Record, Step, Turn, TurnFailure, TurnState};
pub use trajectory::Trajectory;
pub use versioned::read_versioned;
pub use wording::{brief, counted, did_you_mean, listed, no_such, panicked};
