//! A path that was right once, kept as a file that reads well in a review.

use std::io;
use std::path::Path;

use dryturn_messages::Arguments;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Call, Expected, ExpectedCall, Pattern, Rules, Trajectory, Undecidable};
use dryturn_text::read_versioned;

const VERSION: u32 = 1;
/// What stands in the file for a value that may vary.
const VARIES: &str = "<varies>";

/// The calls of a good run. They are literal: `$` means nothing here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Golden {
    version: u32,
    /// How later runs are compared with it.
    #[serde(default)]
    pub rules: Rules,
    /// Fields whose values may vary, such as `request_id`, `items.*.id` or `send_email:subject`.
    #[serde(default)]
    pub vary: Vec<String>,
    calls: Vec<GoldenCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GoldenCall {
    name: String,
    arguments: Arguments,
}

impl Golden {
    /// A golden of the calls that `rules` see in `trajectory`.
    pub fn record(trajectory: &Trajectory, rules: Rules, vary: Vec<String>) -> Self {
        let recorded = |call: &Call| {
            let mut arguments = call.arguments.clone();
            if let Arguments::Object(object) = &mut arguments {
                paths(&vary, &call.name).for_each(|path| blank(object, &path));
                object.sort_all_objects();
            }
            GoldenCall {
                name: call.name.clone(),
                arguments,
            }
        };
        let calls = trajectory
            .calls
            .iter()
            .filter(|call| rules.calls_seen.sees(call))
            .map(recorded)
            .collect();
        Self {
            version: VERSION,
            rules,
            vary,
            calls,
        }
    }

    /// Reads a golden's text.
    pub fn parse(json: &str) -> Result<Self, String> {
        dryturn_messages::parse_json(json).map_err(|cause| cause.to_string())?;
        read_versioned(json, VERSION)
    }

    /// Reads a golden's file, if it exists.
    pub fn read(path: impl AsRef<Path>) -> Result<Option<Self>, String> {
        let path = path.as_ref();
        let read = || {
            Self::parse(&dryturn_text::read_text(
                path,
                dryturn_text::MAX_STORED_BYTES,
            )?)
        };
        path.exists()
            .then(read)
            .transpose()
            .map_err(|why| format!("{} is not a golden: {why}", path.display()))
    }

    /// Writes the file whole or not at all.
    pub fn write(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        std::fs::create_dir_all(path.with_file_name(""))?;
        let draft = path.with_added_extension(format!("{:?}.draft", std::thread::current().id()));
        std::fs::write(&draft, serde_json::to_string_pretty(self)? + "\n")?;
        std::fs::rename(draft, path)
    }

    /// This golden, with the calls of `trajectory` in place of its own unless they already match.
    pub fn updated(self, trajectory: &Trajectory) -> Result<Self, Undecidable> {
        if self.expected().matches(trajectory) == Ok(true) {
            return Ok(self);
        }
        Self::record(trajectory, self.rules, self.vary).checked(trajectory)
    }

    /// Refuses a golden that not even its own run would match.
    pub fn checked(self, source: &Trajectory) -> Result<Self, Undecidable> {
        self.expected().matches(source).map(|_| self)
    }

    /// What a later run must match.
    pub fn expected(&self) -> Expected {
        let calls = self
            .calls
            .iter()
            .map(|GoldenCall { name, arguments }| match arguments {
                Arguments::Object(object) => ExpectedCall::new(
                    name,
                    paths(&self.vary, name)
                        .fold(Pattern::literal(object.clone()), |pattern, path| {
                            pattern.freeing(&path)
                        }),
                ),
                other => ExpectedCall::literal(name, other.clone()),
            });
        Expected::new(calls).rules(self.rules.clone())
    }
}

/// The paths in `vary` that apply to `tool`.
fn paths<'a>(vary: &'a [String], tool: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
    let applies = move |entry: &'a String| match entry.rsplit_once(':') {
        Some((named, path)) => (named == tool).then_some(path),
        None => Some(entry.as_str()),
    };
    vary.iter()
        .filter_map(applies)
        .map(|path| path.split('.').collect())
}

fn blank(value: &mut Value, path: &[&str]) {
    let Some((&step, rest)) = path.split_first() else {
        return *value = VARIES.into();
    };
    let picks = |key: &str| step == "*" || step == key;
    match value {
        Value::Object(fields) => fields
            .iter_mut()
            .filter(|(key, _)| picks(key))
            .for_each(|(_, field)| blank(field, rest)),
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| picks(&at.to_string()))
            .for_each(|(_, item)| blank(item, rest)),
        _ => {}
    }
}
