//! Which of a scenario's tools may run again.

use dryturn_agent::Effect;

use super::case::Case;

impl Case {
    /// Whether the scenario says that a repeat of `tool` is harmless.
    pub(crate) fn is_idempotent(&self, tool: &str) -> bool {
        let gate = self.setup.agent.gate();
        let described = gate.described(tool);
        let is_listed =
            gate.tool(tool).is_none() && self.setup.subject().is_harmless_to_repeat(tool);
        is_listed || described.is_some_and(|tool| tool.policy().effect == Effect::Idempotent)
    }

    /// Whether any check looks at what the tools have done to the world.
    pub(crate) fn checks_effects(&self) -> bool {
        let mut checks = self.scenario.checks.iter();
        checks.any(|check| check.looks_at_effects())
    }

    /// Whether it has a sweep that must see which executions change the tables. That takes a ledger
    /// in a file, which is slower.
    pub(crate) fn sweep_reads_tables(&self) -> bool {
        self.crash_sweep_reads_tables() || self.fault_sweep_reads_tables()
    }

    /// Without a check on effects, only the tables can show that a tool is wrongly called idempotent.
    fn crash_sweep_reads_tables(&self) -> bool {
        if self.scenario.crash.is_none() || self.checks_effects() {
            return false;
        }
        let mut tools = self.setup.tool_names();
        tools.any(|tool| !self.setup.has_a_fixed_result(tool) && self.is_idempotent(tool))
    }

    fn fault_sweep_reads_tables(&self) -> bool {
        if self.scenario.faults.is_none() {
            return false;
        }
        self.checks_effects() || !self.setup.has_only_fixed_results()
    }

    /// What to add to the miss of a tool that ran too often, in a scenario with routes.
    pub(crate) fn hint_on_repeat(&self, tool: &str) -> &'static str {
        if self.routes.has(tool) {
            "; give the SDK an idempotency key of your own, since one that it makes up is new at each call"
        } else if self.routes.tools().next().is_some() {
            "; if it acts only through a route, give it `effect: idempotent`, and the route's count decides"
        } else {
            ""
        }
    }
}
