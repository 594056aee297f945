//! The `env` setting: variables for a scenario's programs.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use dryturn_bridge::{ENDPOINT_VARIABLES, PORT_VARIABLE};
use dryturn_model::{dummy_for, keep_variable_secret};
use dryturn_results::{LoadError, Place};

pub(super) const RUN_DIR: &str = "DRYTURN_RUN_DIR";
pub(super) const SCENARIO: &str = "DRYTURN_SCENARIO";
pub(super) const ITERATION: &str = "DRYTURN_ITERATION";
pub(super) const LEDGER_SCHEMA: &str = "DRYTURN_LEDGER_SCHEMA";
pub(super) const TOOLS_URL: &str = "DRYTURN_TOOLS_URL";
/// The URL of `--ledger`. A program gets it, with its password, only through `env`.
pub(crate) const LEDGER_URL: &str = "DRYTURN_LEDGER";

/// The variables that a run gives to every program.
const OF_THE_RUN: [&str; 4] = [RUN_DIR, SCENARIO, ITERATION, LEDGER_SCHEMA];
/// Those that it gives to a single call or launch.
const OF_ONE_START: [&str; 3] = ["DRYTURN_IDEMPOTENCY_KEY", "DRYTURN_RECOVER", PORT_VARIABLE];

/// Variables by name, as they were written.
#[derive(Clone, Default)]
pub(crate) struct Environment(BTreeMap<String, Entry>);

#[derive(Clone)]
struct Entry {
    place: Place,
    /// With `${NAME}` where another variable's value goes.
    template: String,
}

/// Why an entry has no value.
#[derive(Debug, thiserror::Error)]
enum Unfilled {
    #[error("has a `${{` with no `NAME}}` after it; write `$${{` for the text itself")]
    Malformed,
    #[error("needs `${{{0}}}`, which is not set; export it, or write the value")]
    NotSet(String),
    #[error("needs `${{{0}}}`, which only a run with `--ledger` has")]
    NoServer(String),
    #[error("needs `${{{0}}}`, which only an outside agent has")]
    NoEndpoints(String),
    #[error("needs `${{DRYTURN_PORT}}`, which only a service that is started with `run` has")]
    NoPort,
}

impl Environment {
    /// Its names and templates, as text to be hashed.
    pub(crate) fn description(&self) -> String {
        let entries = self
            .0
            .iter()
            .map(|(name, entry)| format!("{name}={:?} ", entry.template));
        entries.collect()
    }

    /// Sets a variable. A secret that it gives is one from now on, and not only once it runs.
    pub(crate) fn set(&mut self, place: Place, name: String, template: String) {
        keep_secret_of(&name, &template);
        self.0.insert(name, Entry { place, template });
    }

    /// What it takes from dryturn's environment, as text to be hashed. A dummy stands for each secret.
    pub(crate) fn outside_values(&self) -> Vec<String> {
        let mut values = Vec::new();
        for (name, entry) in &self.0 {
            values.extend(outside_values_of(name, &entry.template));
        }
        values
    }

    /// Lays a nearer layer's variables over these.
    pub(crate) fn merge(&mut self, nearer: &Self) {
        self.0.extend(nearer.0.clone());
    }

    /// Whether it gives `DRYTURN_TOOLS_URL` another name, as for a vendor's SDK.
    pub(crate) fn uses_tools_url(&self) -> bool {
        let mut entries = self.0.values();
        entries.any(|entry| entry.template.contains(TOOLS_URL))
    }

    /// Where one of its variables was written, if it has any.
    pub(crate) fn place(&self) -> Option<&Place> {
        self.0.values().next().map(|entry| &entry.place)
    }

    /// All that can be found wrong with it before a run.
    pub(crate) fn errors(&self, has_outside_agent: bool) -> Vec<LoadError> {
        let mut errors = Vec::new();
        for (name, entry) in &self.0 {
            if let Err(why) = verify(name, &entry.template, has_outside_agent) {
                errors.push(entry.place.error(format!("`{name}` in `env` {why}")));
            }
        }
        errors
    }

    /// The values for a program, filled from `own` and then from dryturn's environment. One that
    /// needs an endpoint or a port is left out for a program that has none.
    pub(super) fn values(&self, own: &[(&str, &OsStr)]) -> Result<Vec<(&str, OsString)>, String> {
        let mut values = Vec::new();
        for (name, entry) in &self.0 {
            match fill(&entry.template, own) {
                Ok(value) => {
                    keep_variable_secret(name, &value.to_string_lossy());
                    values.push((name.as_str(), value));
                }
                Err(Unfilled::NoEndpoints(_) | Unfilled::NoPort) => {}
                Err(why) => return Err(format!("`{name}` in `env` {why}")),
            }
        }
        Ok(values)
    }
}

/// What the template of `name` takes from dryturn's environment. A dummy stands for each secret.
pub(crate) fn outside_values_of(name: &str, template: &str) -> Vec<String> {
    let mut values = Vec::new();
    for source in names_in(template) {
        if let Ok(value) = value_of(source, &[]) {
            let value = value.to_string_lossy().into_owned();
            let value = dummy_for(source, &value).unwrap_or(value);
            let value = dummy_for(name, &value).unwrap_or(value);
            values.push(format!("{source}={value}"));
        }
    }
    values
}

/// Whether `template` holds one of the variables that tell a run from the others.
#[cfg(feature = "mcp")]
pub(crate) fn names_the_run(template: &str) -> bool {
    let mut names = OF_THE_RUN.iter();
    names.any(|name| template.contains(&format!("${{{name}}}")))
}

/// The names that `template` has in the form `${NAME}`.
pub(crate) fn names_in(template: &str) -> Vec<&str> {
    let starts = template.match_indices("${");
    let unescaped = starts.filter(|(at, _)| !template[..*at].ends_with('$'));
    unescaped
        .filter_map(|(at, mark)| template[at + mark.len()..].split_once('}'))
        .map(|(name, _)| name)
        .collect()
}

/// `template` as a run with these further variables will fill it, with the run's own left empty.
pub(crate) fn fill_before_a_run(
    template: &str,
    variables: &[(&str, &str)],
) -> Result<String, String> {
    let names = OF_THE_RUN.into_iter().chain([LEDGER_URL]);
    let mut known: Vec<_> = names.map(|name| (name, OsStr::new(""))).collect();
    for (name, value) in variables {
        known.push((name, value.as_ref()));
    }
    fill_text(template, &known)
}

/// `template` filled from `own` and then from dryturn's environment.
pub(crate) fn fill_text(template: &str, own: &[(&str, &OsStr)]) -> Result<String, String> {
    let filled = fill(template, own).map_err(|why| why.to_string())?;
    filled
        .into_string()
        .map_err(|_| "needs a variable whose value is not UTF-8".to_owned())
}

/// Makes the secret that an entry gives known as one, if it can be filled without a run.
pub(crate) fn keep_secret_of(name: &str, template: &str) {
    if let Ok(value) = fill(template, &[]) {
        keep_variable_secret(name, &value.to_string_lossy());
    }
}

fn verify(name: &str, template: &str, has_outside_agent: bool) -> Result<(), String> {
    if name.is_empty() || name.contains(['=', '\0']) {
        return Err("is not a name that a variable can have".to_owned());
    }
    if OF_THE_RUN.contains(&name) || OF_ONE_START.contains(&name) {
        return Err("is set by the run; give your variable another name".to_owned());
    }
    if has_outside_agent && is_an_endpoint(name) {
        let why = "would point the agent away from dryturn's endpoints; \
                   to use another server, set `base_url` under `model`";
        return Err(why.to_owned());
    }
    let names = OF_THE_RUN.into_iter().chain([LEDGER_URL, PORT_VARIABLE]);
    let known_later: Vec<_> = names
        .chain(ENDPOINT_VARIABLES.map(|(name, _)| name))
        .map(|name| (name, OsStr::new("")))
        .collect();
    match fill(template, &known_later) {
        Ok(_) => Ok(()),
        Err(why) => Err(why.to_string()),
    }
}

fn is_an_endpoint(name: &str) -> bool {
    ENDPOINT_VARIABLES.iter().any(|(known, _)| *known == name)
}

fn fill(template: &str, own: &[(&str, &OsStr)]) -> Result<OsString, Unfilled> {
    let mut filled = OsString::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            filled.push(before);
            filled.push("${");
            rest = after;
            continue;
        }
        let (name, after) = after.split_once('}').ok_or(Unfilled::Malformed)?;
        filled.push(before);
        filled.push(value_of(name, own)?);
        rest = after;
    }
    filled.push(rest);
    Ok(filled)
}

fn value_of(name: &str, own: &[(&str, &OsStr)]) -> Result<OsString, Unfilled> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    if name.is_empty() || !name.chars().all(is_allowed) {
        return Err(Unfilled::Malformed);
    }
    if let Some((_, value)) = own.iter().find(|(known, _)| *known == name) {
        return Ok(value.into());
    }
    // dryturn's own value for one of these would lead to a real provider or to another run.
    if is_an_endpoint(name) {
        return Err(Unfilled::NoEndpoints(name.to_owned()));
    }
    if name == PORT_VARIABLE {
        return Err(Unfilled::NoPort);
    }
    if name == LEDGER_SCHEMA || name == LEDGER_URL {
        return Err(Unfilled::NoServer(name.to_owned()));
    }
    std::env::var_os(name).ok_or_else(|| Unfilled::NotSet(name.to_owned()))
}
