//! The routes of a scenario's tools, and whether anything could call them.

use std::collections::BTreeSet;

use dryturn_bridge::{Route, Routes};
use dryturn_results::LoadError;

use super::action::Action;
use super::case::Case;

impl Case {
    /// The nearest route of each tool that has one. On a log, `tools` only lists names.
    pub(super) fn read_routes(&self) -> Result<Routes, LoadError> {
        let mut routes = Routes::default();
        let mut seen = BTreeSet::new();
        for (tool, stub) in self.setup.stubs().rev() {
            let Some(route) = &stub.route else {
                continue;
            };
            let route: Route = route.parse().map_err(|why| stub.place.error(why))?;
            if self.scenario.grades_logs() || !seen.insert(tool) {
                continue;
            }
            let added = routes.add(&self.setup.agent, tool, route);
            let usable = added.and_then(|()| self.can_reach_route(tool));
            usable.map_err(|why| stub.place.error(why))?;
        }
        Ok(routes)
    }

    /// Whether programs other than the agent are to get `DRYTURN_TOOLS_URL`. With no routes, they
    /// still learn there which one is missing, in place of going to the real API.
    pub(crate) fn needs_a_route_port(&self) -> bool {
        self.routes.tools().next().is_some()
            || (self.runs_programs()
                && self.setup.subject().serves_routes().require().is_ok()
                && self.setup.environment().uses_tools_url())
    }

    fn can_reach_route(&self, tool: &str) -> Result<(), String> {
        self.setup.subject().serves_routes().require()?;
        if self.shares_its_folder() || self.has_a_tool_in_rust() {
            return Ok(());
        }
        Err(format!(
            "nothing could call the `route` of {tool}, and no model is offered a tool that has \
             one; add an `agent` or a `run` tool that calls it, or take the `route` out"
        ))
    }

    fn has_a_tool_in_rust(&self) -> bool {
        let mut tools = self.setup.agent.gate().tools();
        tools.any(|tool| {
            let stubs = self.setup.stubs();
            let of_tool = stubs.filter(|(name, _)| *name == tool.spec().name);
            let first_body = of_tool.filter_map(|(_, stub)| stub.action.as_ref()).next();
            matches!(first_body, None | Some(Action::Rust(_)))
        })
    }
}
