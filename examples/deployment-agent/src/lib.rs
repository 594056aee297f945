//! An agent that explains deployments, asks questions, and deletes a package only with approval.

mod agent;
mod scenarios;

pub use agent::{PACKAGES, agent};
pub use scenarios::suite;
