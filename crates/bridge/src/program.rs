//! How to start the program, and what it finds in its environment.

use std::io;
use std::sync::Arc;

use dryturn_model::redact;
use tokio::process::Command;

use crate::{Endpoints, Protocol};

const DUMMY_KEY: &str = "dryturn-dummy-key";

/// An agent's program.
#[derive(Clone)]
#[must_use]
pub struct Program {
    command: Arc<dyn Fn() -> io::Result<Command> + Send + Sync>,
    pub(crate) protocol: Protocol,
}

impl Program {
    /// The program that `command` starts. It is called again after each crash.
    pub fn new(command: impl Fn() -> io::Result<Command> + Send + Sync + 'static) -> Self {
        Self {
            command: Arc::new(command),
            protocol: Protocol::default(),
        }
    }

    /// Sets what it speaks on stdin and stdout.
    pub fn protocol(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    pub(crate) fn command(&self, endpoints: &Endpoints, recovering: bool) -> io::Result<Command> {
        let mut command = (self.command)()?;
        let holds_a_key = |value: &str| redact(value.to_owned()) != value;
        for (name, _) in
            std::env::vars_os().filter(|(_, value)| holds_a_key(&value.to_string_lossy()))
        {
            command.env(name, DUMMY_KEY);
        }
        let (anthropic, openai) = (endpoints.url(), format!("{}/v1", endpoints.url()));
        let direct = ["NO_PROXY", "no_proxy"]
            .into_iter()
            .filter_map(|name| std::env::var(name).ok());
        let direct = direct
            .chain(["127.0.0.1".to_owned()])
            .collect::<Vec<_>>()
            .join(",");
        command
            .envs([("OPENAI_BASE_URL", &openai), ("OPENAI_API_BASE", &openai)])
            .envs([
                ("ANTHROPIC_BASE_URL", &anthropic),
                ("ANTHROPIC_API_URL", &anthropic),
            ])
            .envs([
                ("OPENAI_API_KEY", DUMMY_KEY),
                ("ANTHROPIC_API_KEY", DUMMY_KEY),
            ])
            .env_remove("ANTHROPIC_AUTH_TOKEN")
            .envs([("NO_PROXY", &direct), ("no_proxy", &direct)])
            .envs([
                ("LANGSMITH_TRACING", "false"),
                ("LANGCHAIN_TRACING_V2", "false"),
            ])
            .env("OPENAI_AGENTS_DISABLE_TRACING", "1")
            .env("DRYTURN_TOOLS_URL", format!("{anthropic}/tools"))
            .env("DRYTURN_MCP_URL", format!("{anthropic}/mcp"))
            .env_remove("DRYTURN_RECOVER")
            .envs(recovering.then_some(("DRYTURN_RECOVER", "1")));
        Ok(command)
    }
}
