//! The entries of `mcp`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::headers;
use crate::file::yaml::{At, Form, NoKeys, Source};
use crate::{LoadError, McpServer};

/// An MCP server. It takes either `run` or `url`.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct McpSpec {
    /// A program that speaks on stdin and stdout. It is started for each run, after the fixture.
    run: Option<At<Vec<String>>>,
    /// A server that is already running, over Streamable HTTP.
    url: Option<String>,
    /// With `url`: headers for each request, by name. Their values are kept secret.
    #[serde(default)]
    headers: BTreeMap<String, At<Form<NoKeys>>>,
}

pub(super) fn servers(
    specs: Option<BTreeMap<String, At<Box<McpSpec>>>>,
    source: &Source,
) -> Result<BTreeMap<String, McpServer>, LoadError> {
    let mut servers = BTreeMap::new();
    for (name, spec) in specs.unwrap_or_default() {
        servers.insert(name, server(spec, source)?);
    }
    Ok(servers)
}

fn server(spec: At<Box<McpSpec>>, source: &Source) -> Result<McpServer, LoadError> {
    let place = source.place(&spec);
    let spec = *spec.value;
    let mut server = match (spec.run, spec.url) {
        (Some(argv), None) => McpServer::run(source.command(argv)?),
        (None, Some(url)) => McpServer::url(url),
        _ => return Err(place.error("an MCP server takes either `run` or `url`")),
    };
    server.place = place;
    for (name, value) in spec.headers {
        let template = headers::template(&name, value, source)?;
        server = server.header(name, template);
    }
    Ok(server)
}
