//! The evidence that a check rests on. No check can be made without naming it.

use std::sync::Arc;

use dryturn_trajectory::{BudgetLimit, Record, Undecidable};

use super::probe::Probe;

/// In place of a tool's name: any tool.
pub const ANY_TOOL: &str = "*";

/// What must have been within sight for a check to tell.
#[derive(Clone)]
pub(crate) enum Needs {
    /// The inputs, the answers and how each turn ended, which every subject shows.
    Turns,
    /// Every execution of these tools, with its arguments and its end. One may be [`ANY_TOOL`].
    Executions(Vec<String>),
    /// Every call that the model asked for.
    Requests,
    /// Every pause and every decision.
    Reviews,
    /// The calls that its rules look at. The matcher refuses a trajectory that does not show them.
    Path,
    /// The agent's words and, where they make a claim, the executions that it rests on.
    Claims,
    /// Every request for this tool and every execution of it. The sources matter only to a miss.
    Sources(String),
    /// What each of the checks inside it needs.
    Members,
    /// The model's usage, which is null where it is not known.
    Usage,
    /// Whether the turn is parked for its budget, or for this limit of it, which only the built-in loop keeps.
    Budget(Option<BudgetLimit>),
    /// All that the model was sent.
    ModelInput,
    /// What this probe sees.
    Observation(Arc<Probe>),
    /// The user's own code gets the whole record, its sight included.
    WholeRecord,
}

impl Needs {
    /// Fails, saying how to get the evidence, if the source of `record` could not show it.
    pub(super) fn met_by(&self, record: &Record) -> Result<(), Undecidable> {
        let trajectory = &record.trajectory;
        match self {
            Self::Executions(tools) => tools.iter().try_for_each(|tool| match tool.as_str() {
                ANY_TOOL => trajectory.sees_all_executions(),
                tool => trajectory.sees_executions_of(tool),
            }),
            Self::Requests => trajectory.sees_requests(),
            Self::Sources(tool) => {
                Self::Executions(vec![tool.clone()]).met_by(record)?;
                trajectory.sees_requests()
            }
            // These ask for each piece of evidence where it matters.
            Self::Claims | Self::Members => Ok(()),
            Self::Reviews => trajectory.sees_reviews(),
            Self::ModelInput => record.sees_model_input(),
            // Reading these fails by itself where they are not there.
            Self::Turns
            | Self::Path
            | Self::Usage
            | Self::Budget(_)
            | Self::Observation(_)
            | Self::WholeRecord => Ok(()),
        }
    }
}

/// Whether `tool`, as a check gives it, stands for the tool of this `name`.
pub(super) fn names_tool(tool: &str, name: &str) -> bool {
    tool == ANY_TOOL || tool == name
}
