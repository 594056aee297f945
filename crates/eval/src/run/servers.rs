//! A run's MCP servers, from their start after the fixture to their stop before the checks.

use std::time::Duration;

use dryturn_agent::AgentUse;
use dryturn_bridge::{McpClient, McpUrl, withhold_credentials};
use dryturn_results::Failure;
use dryturn_trajectory::{Call, CallStatus};
use futures_util::future::{join_all, try_join_all};

use super::acted::Acted;
use super::context::Run;
use super::error::RunError;
use crate::checks::calls_not_excused;
use crate::scenario::{Address, Case, McpServer, ServerTools};
use crate::world::names_the_run;

/// How long a server may take to start and list its tools.
const START_TIME: Duration = Duration::from_secs(60);

/// The servers of one run. They are killed when this is dropped, as at an interruption.
#[derive(Default)]
pub(super) struct Servers<'a>(Vec<Started<'a>>);

struct Started<'a> {
    name: &'a str,
    server: &'a McpServer,
    client: McpClient,
}

impl<'a> Servers<'a> {
    /// Starts the run's servers and, if it has any, gives its case with their tools.
    pub(super) async fn start(&mut self, run: &Run<'a>) -> Result<Option<Case>, RunError> {
        let servers = run.case.mcp_servers();
        if servers.is_empty() {
            return Ok(None);
        }
        let starts = servers.into_iter().map(|(name, server)| async move {
            let client = connect(run, server).await.map_err(|why| {
                RunError::Server(server.error(name, &format!("cannot be used: {why}")))
            })?;
            Ok::<_, RunError>(Started {
                name,
                server,
                client,
            })
        });
        self.0 = try_join_all(starts).await?;
        let lists: Vec<_> = self.0.iter().map(Started::tools).collect();
        match run.case.with_server_tools(&lists) {
            Ok(case) => Ok(Some(case)),
            Err(mut errors) => Err(RunError::Server(errors.0.remove(0))),
        }
    }

    /// Tells the servers to end, and waits until they have, so that none acts while the checks look.
    pub(super) async fn stop(&self) {
        join_all(self.0.iter().map(|started| started.client.stop())).await;
    }

    /// Stops the servers if the run broke off before that, and notes what was wrong with them.
    pub(super) async fn finish(self, run: &Run<'_>, acted: &mut Acted) {
        self.stop().await;
        for started in &self.0 {
            if let Some(why) = started.client.fault() {
                let name = started.name;
                let fault = format!("the MCP server `{name}` is broken: {why}");
                acted.faults.insert(0, fault);
            }
            acted.unplayed.extend(started.ignored_by_a_session(acted));
            acted.unplayed.extend(started.unexpected_doubt(run, acted));
        }
    }
}

impl Started<'_> {
    fn tools(&self) -> ServerTools<'_> {
        ServerTools {
            name: self.name,
            server: self.server,
            tools: self.client.tools(),
        }
    }

    /// A miss if a program's call ended in doubt. Unlike the built-in loop a program does not wait
    /// then, and its script goes on as if the call had worked.
    fn unexpected_doubt(&self, run: &Run<'_>, acted: &Acted) -> Option<Failure> {
        let scenario = &run.case.scenario;
        if scenario.live || !run.subject.abilities().is_outside {
            return None;
        }
        let call = calls_not_excused(&scenario.checks, &acted.record)
            .into_iter()
            .find(|call| call.status == CallStatus::InDoubt && self.tools().has(&call.name))?;
        let tool = &call.name;
        let expected =
            format!("every call to {tool} to work, unless `tool_requested: {tool}` is expected");
        let why = self.client.first_doubt();
        let why = why.as_deref().unwrap_or("it got no answer in time");
        let happened = format!("{call} was left in doubt: {why}");
        Some(Failure::miss(&scenario.place, expected, happened))
    }

    /// An error if a session of the user's own made no use of the server's tools, or ran one of its
    /// own in the place of one.
    fn ignored_by_a_session(&self, acted: &Acted) -> Option<Failure> {
        let uptake = acted.findings.uptake.as_ref()?;
        let mut was_taken_up = uptake.uses.contains(&AgentUse::Opened);
        let mut was_bypassed = false;
        for tool in self.client.tools() {
            let name = &tool.spec().name;
            let mut calls = acted.record.trajectory.calls_by_name(name);
            if uptake.tools_run.contains(name) {
                was_taken_up = true;
            } else if calls.any(Call::may_have_started) {
                was_bypassed = true;
            }
        }
        if was_taken_up && !was_bypassed {
            return None;
        }
        let why = format!(
            "the session did not take up the tools of the MCP server `{}`; have the factory call \
             `stage.open()`, or build on `stage.agent`",
            self.name
        );
        Some(Failure::error(&self.server.place, why).always())
    }
}

impl Drop for Started<'_> {
    fn drop(&mut self) {
        // A tool that is stuck may still hold the connection.
        self.client.kill();
    }
}

async fn connect(run: &Run<'_>, server: &McpServer) -> Result<McpClient, String> {
    let world = run.world;
    // The client keeps the time, since it can say what a silent server wrote on stderr.
    let limit = START_TIME.min(run.deadline.left());
    let connected = match &server.address {
        Address::Run(command) => {
            let command = command.filled(|argument| world.fill(argument))?;
            let mut process = world
                .process(&command, &[])
                .map_err(|why| why.to_string())?;
            withhold_credentials(&mut process);
            McpClient::start(process, limit).await
        }
        Address::Url(url) => {
            let mut url = McpUrl::new(world.fill(url)?);
            for (name, template) in &server.headers {
                let value = world.fill(template)?;
                url = if names_the_run(template) {
                    url.public_header(name, value)
                } else {
                    url.header(name, value)
                };
            }
            McpClient::connect(&url, limit).await
        }
    };
    connected.map_err(|why| why.to_string())
}
