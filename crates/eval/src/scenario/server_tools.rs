//! A case as it is once its MCP servers have listed their tools.

use dryturn_agent::{Effect, Tool};
use dryturn_results::{LoadError, LoadErrors};
use dryturn_text::may_be_typo_of;

use super::case::Case;
use super::mcp::McpServer;
use super::settings::Setup;

/// The tools of one server.
pub(crate) struct ServerTools<'a> {
    pub(crate) name: &'a str,
    pub(crate) server: &'a McpServer,
    pub(crate) tools: &'a [Tool],
}

impl Case {
    /// This case with the servers' tools under its `tools` entries, checked as if they had been
    /// there when it was loaded.
    pub(crate) fn with_server_tools(&self, lists: &[ServerTools<'_>]) -> Result<Self, LoadErrors> {
        let mut agent = self.setup.suites_agent().clone();
        for (position, list) in lists.iter().enumerate() {
            for tool in list.tools {
                let name = &tool.spec().name;
                if agent.find_tool(name).is_ok() {
                    return Err(clash(list, name, &lists[..position]).into());
                }
                verify_entries(&self.setup, name)?;
                agent = agent.tool(tool.clone());
            }
        }
        let setup = self.setup.over_listed_tools(agent)?;
        verify_spelling(&setup, lists)?;
        Self::under(self.scenario.clone(), setup)
    }
}

impl ServerTools<'_> {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().map(|tool| tool.spec().name.as_str())
    }

    pub(crate) fn has(&self, tool: &str) -> bool {
        self.names().any(|name| name == tool)
    }
}

fn clash(list: &ServerTools<'_>, tool: &str, earlier: &[ServerTools<'_>]) -> LoadError {
    let other = match earlier.iter().find(|other| other.has(tool)) {
        Some(other) => format!("the server `{}`", other.name),
        None => "the agent".to_owned(),
    };
    let why = format!("has a tool `{tool}`, and so has {other}; two tools cannot share a name");
    list.server.error(list.name, &why)
}

/// A stub must not make a promise that the server's tool could not keep.
fn verify_entries(setup: &Setup, tool: &str) -> Result<(), LoadError> {
    for (name, stub) in setup.stubs() {
        if name == tool && stub.effect == Some(Effect::Transactional) {
            return Err(stub.place.error(format!(
                "`{tool}` is an MCP server's tool, which acts outside the ledger's database and \
                 cannot be `transactional`; use `at_most_once` or `idempotent`"
            )));
        }
    }
    Ok(())
}

/// A misspelt stub would be a new tool, and leave the real one to run.
fn verify_spelling(setup: &Setup, lists: &[ServerTools<'_>]) -> Result<(), LoadError> {
    let has_an_entry = |tool: &str| setup.stubs().any(|(name, _)| name == tool);
    for (entry, stub) in setup.stubs() {
        let is_a_real_tool = setup.suites_agent().find_tool(entry).is_ok();
        let mut listed = lists.iter().flat_map(ServerTools::names);
        if !is_a_real_tool
            && let Some(meant) =
                listed.find(|tool| may_be_typo_of(entry, tool) && !has_an_entry(tool))
        {
            return Err(stub.place.error(format!(
                "no MCP server has `{entry}`, but one has `{meant}`; did you mean that? \
                 If they are two tools, list `{meant}: {{}}` under `tools`"
            )));
        }
    }
    Ok(())
}
