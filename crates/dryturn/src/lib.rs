#![doc = include_str!("../README.md")]

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "eval")]
mod harness;
mod measure;

#[cfg(feature = "cli")]
pub use cli::Cli;
pub use dryturn_agent as agent;
#[cfg(feature = "eval")]
pub use dryturn_bridge as bridge;
#[cfg(feature = "eval")]
pub use dryturn_eval as eval;
pub use dryturn_hitl as hitl;
#[cfg(feature = "eval")]
pub use dryturn_judge as judge;
pub use dryturn_ledger as ledger;
pub use dryturn_messages as messages;
pub use dryturn_model as model;
#[cfg(feature = "eval")]
pub use dryturn_report as report;
#[cfg(feature = "eval")]
pub use dryturn_results as results;
pub use dryturn_runner as runner;
pub use dryturn_text as text;
pub use dryturn_trajectory as trajectory;

#[cfg(feature = "eval")]
pub use harness::test_main;
pub use measure::measure;

#[cfg(feature = "eval")]
fn block_on<T>(work: impl Future<Output = T>) -> std::io::Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let done = runtime.block_on(work);
    // A tool that is stuck in blocking code has been reported, and must not hold up the exit.
    runtime.shutdown_background();
    Ok(done)
}

/// All that it takes to write an agent and its scenarios.
pub mod prelude {
    pub use dryturn_agent::{Agent, Approval, Body, Context, Effect, Tool, ToolError};
    #[cfg(feature = "eval")]
    pub use dryturn_eval::checks::*;
    #[cfg(feature = "eval")]
    pub use dryturn_eval::{
        AgentHandle, Command, Crash, Explore, Faults, Fixture, InProcess, Inject, McpServer, MixIn,
        Scenario, SimulatedUser, Stub, Suite, UserRules, scenario,
    };
    pub use dryturn_hitl::{
        Driver, Outcome, Policy, Provider, ResponseType, Session, answer, answer_many,
        answer_other, any_question, approve, cancel, edit, reject, resolve,
    };
    pub use dryturn_ledger::Ledger;
    pub use dryturn_ledger::rusqlite::Connection;
    pub use dryturn_messages::{ModelFault, Reply, Schema};
    pub use dryturn_runner::{Goal, QUICK, RELEASE, Sequential};
    pub use dryturn_trajectory::{
        Args, BudgetLimit, Choice, Expected, ExpectedCall, Mode, Pattern, Resolution, ReviewChoice,
        ToolFault, Trajectory, TurnBudget, assert_called_before, assert_trajectory,
        refute_called_before, refute_trajectory,
    };
    pub use serde_json::{Value, json};

    #[cfg(feature = "cli")]
    pub use crate::Cli;
}
