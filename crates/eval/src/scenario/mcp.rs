//! The `mcp` setting: servers whose tools join a scenario's.

use dryturn_results::{LoadError, Place};

use crate::command::Command;
use crate::world::{fill_before_a_run, keep_header_secret, outside_values_of};

/// An MCP server whose tools join a scenario's. It needs the feature `mcp`.
///
/// `${NAME}` in its command, URL and headers is filled from the run's own variables, then from this
/// process's.
#[derive(Clone)]
#[must_use]
pub struct McpServer {
    pub(crate) place: Place,
    pub(crate) address: Address,
    pub(crate) headers: Vec<(String, String)>,
}

/// How a server is reached.
#[derive(Clone)]
pub(crate) enum Address {
    Run(Command),
    Url(String),
}

impl Address {
    fn templates(&self) -> &[String] {
        match self {
            Self::Run(command) => command.argv(),
            Self::Url(url) => std::slice::from_ref(url),
        }
    }
}

impl McpServer {
    /// A program that speaks on stdin and stdout. It is started for each run, after the fixture.
    #[track_caller]
    pub fn run(command: Command) -> Self {
        Self::new(Address::Run(command))
    }

    /// A server that is already running, over Streamable HTTP. All runs share its state.
    #[track_caller]
    pub fn url(url: impl Into<String>) -> Self {
        Self::new(Address::Url(url.into()))
    }

    #[track_caller]
    fn new(address: Address) -> Self {
        Self {
            place: Place::caller(),
            address,
            headers: Vec::new(),
        }
    }

    /// Adds a header to each request to a `url` server. Its value is kept secret.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let name = name.into();
        let value = value.into();
        keep_header_secret(&name, &value);
        self.headers.push((name, value));
        self
    }

    pub(super) fn is_a_program(&self) -> bool {
        matches!(self.address, Address::Run(_))
    }

    /// Its command or URL, and its headers' values, as they were written.
    fn templates(&self) -> impl Iterator<Item = &String> {
        let values = self.headers.iter().map(|(_, value)| value);
        self.address.templates().iter().chain(values)
    }

    /// All of it, as text to be hashed.
    pub(super) fn description(&self) -> String {
        let templates: Vec<_> = self.templates().collect();
        let headers: Vec<_> = self.headers.iter().map(|(name, _)| name).collect();
        format!("{templates:?} {headers:?}")
    }

    /// What it takes from dryturn's environment, as text to be hashed. A dummy stands for each secret.
    pub(crate) fn outside_values(&self) -> Vec<String> {
        let mut values = Vec::new();
        for template in self.address.templates() {
            values.extend(outside_values_of("", template));
        }
        for (_, template) in &self.headers {
            // The name marks it as a secret.
            values.extend(outside_values_of("HEADER_TOKEN", template));
        }
        values
    }

    /// Checks all that can be checked before it is started.
    pub(super) fn verify(&self, name: &str) -> Result<(), LoadError> {
        if !cfg!(feature = "mcp") {
            return Err(self.error(
                name,
                "needs the Cargo feature `mcp`, which this build of dryturn lacks",
            ));
        }
        if self.is_a_program() && !self.headers.is_empty() {
            return Err(self.error(name, "has `headers`, which go with `url`; use `env`"));
        }
        for template in self.templates() {
            fill_before_a_run(template, &[]).map_err(|why| self.error(name, &why))?;
        }
        Ok(())
    }

    /// An error at its place. `why` completes the sentence "the MCP server `name` …".
    pub(crate) fn error(&self, name: &str, why: &str) -> LoadError {
        self.place.error(format!("the MCP server `{name}` {why}"))
    }
}
