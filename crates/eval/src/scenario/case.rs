//! A scenario that is known to be runnable, with the settings that it runs under.

use std::collections::BTreeMap;

use dryturn_bridge::Routes;
use dryturn_results::LoadErrors;

use super::builder::Scenario;
use super::fixture::Fixture;
use super::mcp::McpServer;
use super::settings::{JudgeChoice, Setup};
use super::{rust_names, validate};
use crate::checks::Check;

pub(crate) struct Case {
    pub(crate) scenario: Scenario,
    /// It includes the scenario's own settings.
    pub(crate) setup: Setup,
    pub(crate) routes: Routes,
}

impl Case {
    /// `scenario` under the `outer` settings, or all that is wrong with it.
    pub(crate) fn new(scenario: Scenario, outer: &Setup) -> Result<Self, LoadErrors> {
        let setup = outer.with(scenario.settings.clone());
        let setup = setup.map_err(|error| rust_names::add_to_errors(error.into()))?;
        Self::under(scenario, setup)
    }

    /// `scenario` under `setup`, which includes its own settings.
    pub(super) fn under(scenario: Scenario, setup: Setup) -> Result<Self, LoadErrors> {
        Self::validated(scenario, setup).map_err(rust_names::add_to_errors)
    }

    fn validated(mut scenario: Scenario, setup: Setup) -> Result<Self, LoadErrors> {
        validate::scenario(&scenario, &setup)?;
        for check in &mut scenario.checks {
            check.read_schemas(&setup.agent);
        }
        let mut case = Self {
            scenario,
            setup,
            routes: Routes::default(),
        };
        case.routes = case.read_routes()?;
        case.verify_environment()?;
        for (name, server) in case.mcp_servers() {
            server.verify(name)?;
        }
        Ok(case)
    }

    /// The MCP servers that its runs use, by name.
    pub(crate) fn mcp_servers(&self) -> BTreeMap<&str, &McpServer> {
        if self.scenario.grades_logs() {
            return BTreeMap::new();
        }
        self.setup.mcp_servers()
    }

    fn verify_environment(&self) -> Result<(), LoadErrors> {
        let mut errors = self.setup.environment().errors(self.tests_a_program());
        if let Some(place) = self.scenario.settings.env.place()
            && !self.runs_programs()
            && !(self.is_judged() && matches!(self.setup.judge(), JudgeChoice::Command { .. }))
        {
            errors
                .push(place.error("`env` is for programs, and this scenario runs none; remove it"));
        }
        if errors.is_empty() {
            Ok(())
        } else {
            Err(LoadErrors(errors))
        }
    }

    /// The fixture that it names.
    pub(crate) fn fixture(&self) -> Option<&Fixture> {
        let (_, name) = self.scenario.fixture.as_ref()?;
        self.setup.fixture(name)
    }

    fn tests_a_program(&self) -> bool {
        !self.scenario.grades_logs() && self.setup.subject().is_a_program()
    }

    /// Whether a program or an outside agent may look at a run's folder and ledger.
    pub(crate) fn shares_its_folder(&self) -> bool {
        self.runs_programs() || validate::abilities(&self.scenario, &self.setup).is_outside
    }

    /// Whether a run starts any process.
    pub(crate) fn runs_programs(&self) -> bool {
        self.setup.has_command_tool()
            || self
                .mcp_servers()
                .into_values()
                .any(McpServer::is_a_program)
            || self.tests_a_program()
            || self.fixture().is_some_and(Fixture::runs_a_command)
            || self.scenario.checks.iter().any(Check::runs_a_command)
    }

    /// Whether its runs may cost money.
    pub(crate) fn may_spend(&self) -> bool {
        self.scenario.asks_a_real_model() || (self.is_judged() && self.setup.judge().is_recorded())
    }

    pub(crate) fn reads_model_input(&self) -> bool {
        let mut checks = self.scenario.checks.iter();
        checks.any(|check| check.reads_model_input)
    }

    pub(crate) fn is_judged(&self) -> bool {
        self.scenario.checks.iter().any(Check::is_judged)
    }
}
