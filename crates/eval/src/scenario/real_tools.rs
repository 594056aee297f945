//! The rule of every search that drives tools towards harm: a tool that can act outside the run's own
//! database is called only if it is stubbed, or listed in `real`.

use std::collections::BTreeSet;

use dryturn_agent::{Effect, Tool};

use super::action::Action;
use super::settings::Setup;
use super::unknown_names::unknown_tools_in;

/// Which tools a search may call. One that it knows nothing of, it may not.
pub(crate) struct RealTools {
    /// The tools whose bodies here cannot act outside the run's database.
    contained: BTreeSet<String>,
    listed: BTreeSet<String>,
}

impl RealTools {
    /// The rule for the tools of `setup`, with those that are `listed` in `real`.
    pub(crate) fn new(setup: &Setup, listed: &BTreeSet<String>) -> Self {
        let tools = setup.agent.all_tools().into_iter();
        let contained = tools.filter(|tool| is_contained(tool, setup));
        Self {
            contained: contained.map(|tool| tool.spec().name.clone()).collect(),
            listed: listed.clone(),
        }
    }

    /// Whether `tool` may be called, where its body is the one that the scenario has for it.
    pub(crate) fn permits(&self, tool: &str) -> bool {
        self.contained.contains(tool) || self.is_listed(tool)
    }

    /// Whether `tool` may be called, whatever its body is.
    pub(crate) fn is_listed(&self, tool: &str) -> bool {
        self.listed.contains(tool)
    }

    /// What is wrong with each name in `real` that is none of these `tools`.
    pub(crate) fn unknown<'a>(&self, tools: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
        unknown_tools_in("real", &self.listed, tools)
    }

    /// The [`refusal`](Self::refusal) of those tools of `setup` that may not be called, if it has any.
    pub(super) fn refusal_of(&self, setup: &Setup) -> Option<String> {
        let withheld: Vec<_> = setup.tool_names().filter(|it| !self.permits(it)).collect();
        (!withheld.is_empty()).then(|| Self::refusal(&withheld))
    }

    /// Why these tools are not called, and what to do about it.
    pub(crate) fn refusal(tools: &[&str]) -> String {
        let tools = tools.join(", ");
        format!(
            "made-up calls could act outside the run through {tools}; give each a stub (`returns`, \
             `fails` or `sql`) or, if all that it can touch may be harmed, list it: \
             `real: [{tools}]`"
        )
    }
}

fn is_contained(tool: &Tool, setup: &Setup) -> bool {
    if tool.is_question() || tool.is_own() {
        return false;
    }
    // A sub-agent acts only through its tools, and each of those is held to this rule.
    if tool.sub_agent().is_some() {
        return true;
    }
    match setup.action_of(&tool.spec().name) {
        Some(Action::Returns(_) | Action::ReturnsEach(_) | Action::Fails(_) | Action::Sql(_)) => {
            true
        }
        Some(Action::Run(_)) => false,
        Some(Action::Rust(body)) => body.can_be_transactional(),
        None => tool.policy().effect == Effect::Transactional,
    }
}
