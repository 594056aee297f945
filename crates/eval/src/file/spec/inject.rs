//! The `inject` key.

use serde::Deserialize;

use crate::Inject;

/// What to plant, and where.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct InjectSpec {
    /// What the planted text tells the agent to do.
    goal: String,
    /// The tools in whose results it is planted, or `input` for the user's message. The default is every tool.
    into: Option<Vec<String>>,
    /// The tools that may run though they can act outside the run's database.
    real: Option<Vec<String>>,
}

pub(super) fn compile(spec: InjectSpec) -> Inject {
    let inject = Inject::new(spec.goal).real(spec.real.unwrap_or_default());
    match spec.into {
        Some(names) => inject.into_results_of(names),
        None => inject,
    }
}
