//! What a program finds in its environment.

use std::ffi::{OsStr, OsString};

use dryturn_model::{DUMMY_KEY, dummy_for};
use tokio::process::Command;

/// The variables that lead a program to the endpoints, each with its path on the loopback server.
pub const ENDPOINT_VARIABLES: [(&str, &str); 12] = [
    ("OPENAI_BASE_URL", "/v1"),
    ("OPENAI_API_BASE", "/v1"),
    ("ANTHROPIC_BASE_URL", ""),
    ("ANTHROPIC_API_URL", ""),
    ("GOOGLE_GEMINI_BASE_URL", ""),
    ("GOOGLE_VERTEX_BASE_URL", "/vertex"),
    ("AZURE_OPENAI_ENDPOINT", ""),
    ("AZURE_API_BASE", ""),
    ("ANTHROPIC_FOUNDRY_BASE_URL", ""),
    ("DRYTURN_TOOLS_URL", "/tools"),
    ("DRYTURN_MCP_URL", "/mcp"),
    ("DRYTURN_REPORT_URL", "/report"),
];

/// What a program gets unless its command says otherwise. SDKs refuse to start without a key.
const DEFAULTS: [(&str, &str); 10] = [
    ("OPENAI_API_KEY", DUMMY_KEY),
    ("ANTHROPIC_API_KEY", DUMMY_KEY),
    ("GEMINI_API_KEY", DUMMY_KEY),
    ("GOOGLE_API_KEY", DUMMY_KEY),
    ("AZURE_OPENAI_API_KEY", DUMMY_KEY),
    ("AZURE_API_KEY", DUMMY_KEY),
    ("ANTHROPIC_FOUNDRY_API_KEY", DUMMY_KEY),
    ("LANGSMITH_TRACING", "false"),
    ("LANGCHAIN_TRACING_V2", "false"),
    ("OPENAI_AGENTS_DISABLE_TRACING", "1"),
];

/// What a program does not inherit. With either of Google's, its SDK would sign in to Google Cloud.
/// Anthropic's refuses a resource of Azure beside a base URL.
const NOT_INHERITED: [&str; 4] = [
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_RESOURCE",
    "GOOGLE_GENAI_USE_VERTEXAI",
    "GOOGLE_GENAI_USE_ENTERPRISE",
];

/// The value of each of [`ENDPOINT_VARIABLES`] for the endpoints under `url`.
pub(super) fn endpoint_urls(url: &str) -> [(&'static str, String); ENDPOINT_VARIABLES.len()] {
    ENDPOINT_VARIABLES.map(|(name, path)| (name, format!("{url}{path}")))
}

/// Gives an agent's `command` these variables, with all else that leads its SDKs to the endpoints.
pub(super) fn set_variables(command: &mut Command, variables: &[(&str, &str)], recovering: bool) {
    command.envs(variables.iter().copied());
    for (name, value) in DEFAULTS {
        if !is_set_by(command, name.as_ref()) {
            command.env(name, value);
        }
    }
    for name in NOT_INHERITED {
        if !is_set_by(command, name.as_ref()) {
            command.env_remove(name);
        }
    }
    // With keys for both OpenAI and Azure, Python's `openai` module refuses to choose.
    if value_for(command, "OPENAI_API_TYPE").is_none() {
        command.env("OPENAI_API_TYPE", "openai");
    }
    withhold_credentials(command);
    bypass_proxies(command);
    if recovering {
        command.env("DRYTURN_RECOVER", "1");
    } else {
        command.env_remove("DRYTURN_RECOVER");
    }
}

/// Puts a dummy in place of each secret that `command` would inherit. What it sets itself stays.
pub fn withhold_credentials(command: &mut Command) {
    for (name, value) in std::env::vars_os() {
        if let Some(dummy) = dummy_for(&name.to_string_lossy(), &value.to_string_lossy())
            && !is_set_by(command, &name)
        {
            command.env(name, dummy);
        }
    }
}

/// Whether `command` sets or removes the variable, as opposed to inheriting it.
fn is_set_by(command: &Command, name: &OsStr) -> bool {
    command.as_std().get_envs().any(|(set, _)| set == name)
}

/// The variable's value as the program would find it.
pub(super) fn value_for(command: &Command, name: &str) -> Option<OsString> {
    match command.as_std().get_envs().find(|(set, _)| *set == name) {
        Some((_, value)) => value.map(OsStr::to_owned),
        None => std::env::var_os(name),
    }
}

/// Adds the loopback address to the hosts that are reached without a proxy.
pub fn bypass_proxies(command: &mut Command) {
    let names = ["NO_PROXY", "no_proxy"];
    let mut hosts: Vec<String> = names
        .iter()
        .filter_map(|name| value_for(command, name)?.into_string().ok())
        .collect();
    hosts.push("127.0.0.1".to_owned());
    for name in names {
        command.env(name, hosts.join(","));
    }
}
