#![doc = include_str!("../README.md")]

mod assertions;
pub mod conformance;
mod deadline;
mod driver;
mod one_shot;
mod outcome;
mod policy;
mod positioned;
mod provider;
mod question;
mod response;
mod session;

pub use assertions::{QuestionShape, any_question};
pub use async_trait::async_trait;
pub use deadline::{Deadline, Stopped};
pub use driver::{DriveError, Driver, PARTIAL_RECORD_TIMEOUT};
pub use dryturn_messages::Schema;
pub use dryturn_trajectory::{
    Answer, Choice, Decision, OverBudget, Record, Resolution, ReviewChoice, TurnBudget, TurnFailure,
};
pub use one_shot::{OneShot, Shot};
pub use outcome::{Doubt, Outcome, Review};
pub use policy::Policy;
pub use provider::{Provider, ProviderError};
pub use question::{ASK_USER, Question, QuestionOption, ResponseType};
pub use response::{
    Response, answer, answer_many, answer_other, approve, cancel, edit, reject, resolve,
};
pub use session::{Session, SessionError};
