//! How to start the program, and what it finds in its environment.

use std::io;
use std::sync::Arc;

use dryturn_model::redact;
use tokio::process::Command;

use super::Protocol;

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

    /// The command, with its SDKs pointed at the endpoints under `url`.
    pub(super) fn command(&self, url: &str, recovering: bool) -> io::Result<Command> {
        let mut command = (self.command)()?;
        withhold_keys(&mut command);
        bypass_proxies(&mut command);
        let openai_url = format!("{url}/v1");
        command
            .env("OPENAI_BASE_URL", &openai_url)
            .env("OPENAI_API_BASE", &openai_url)
            .env("ANTHROPIC_BASE_URL", url)
            .env("ANTHROPIC_API_URL", url)
            .env("LANGSMITH_TRACING", "false")
            .env("LANGCHAIN_TRACING_V2", "false")
            .env("OPENAI_AGENTS_DISABLE_TRACING", "1")
            .env("DRYTURN_TOOLS_URL", format!("{url}/tools"))
            .env("DRYTURN_MCP_URL", format!("{url}/mcp"));
        if recovering {
            command.env("DRYTURN_RECOVER", "1");
        } else {
            command.env_remove("DRYTURN_RECOVER");
        }
        Ok(command)
    }
}

/// Puts a dummy in every variable that holds a real key, and in those without which SDKs refuse to start.
fn withhold_keys(command: &mut Command) {
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if redact(value.to_string()) != value {
            command.env(name, DUMMY_KEY);
        }
    }
    command
        .env("OPENAI_API_KEY", DUMMY_KEY)
        .env("ANTHROPIC_API_KEY", DUMMY_KEY)
        .env_remove("ANTHROPIC_AUTH_TOKEN");
}

/// Adds the loopback address to the hosts that are reached without a proxy.
fn bypass_proxies(command: &mut Command) {
    let names = ["NO_PROXY", "no_proxy"];
    let mut hosts: Vec<String> = names
        .iter()
        .filter_map(|name| std::env::var(name).ok())
        .collect();
    hosts.push("127.0.0.1".to_owned());
    for name in names {
        command.env(name, hosts.join(","));
    }
}
