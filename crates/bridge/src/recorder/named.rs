//! The tools that the program has promised to report.

use std::collections::{BTreeMap, BTreeSet};

use dryturn_messages::{Arguments, Schema, ToolSpec};
use dryturn_text::no_such;
use serde_json::Value;

use super::Recorder;
use super::coercion::is_coerced;
use crate::report::{NamedTool, Naming};

/// All that the program has named, in any of its launches.
#[derive(Default)]
pub(super) struct Named {
    pub(super) tools: BTreeMap<String, NamedTool>,
    /// A call to one of these is an answer, and no call in the record.
    pub(super) output_tools: BTreeSet<String>,
    /// The tools whose calls in one reply may run at the same time.
    pub(super) parallel: BTreeSet<String>,
    /// The names of its agents.
    pub(super) agents: BTreeSet<String>,
    /// The last launch that named tools, if any has.
    pub(super) launch: Option<usize>,
}

impl Recorder {
    /// Adds to the tools that the program reports.
    pub(crate) fn name_tools(&mut self, naming: Naming, launch: usize) -> Result<(), String> {
        let named = &mut self.named;
        named.launch = Some(launch);
        let output_tools = naming.output_tools.unwrap_or_default();
        named.output_tools.extend(output_tools);
        named.agents.extend(naming.agents.unwrap_or_default());
        for mut tool in naming.tools {
            if tool.name.trim().is_empty() {
                return Err("a tool has no name".to_owned());
            }
            if naming.parallel == Some(true) {
                named.parallel.insert(tool.name.clone());
            }
            if let Some(earlier) = named.tools.remove(&tool.name) {
                tool.description = tool.description.or(earlier.description);
                tool.parameters = tool.parameters.or(earlier.parameters);
                // Two bodies may have one name, and each of them must be watched.
                if tool.watched.is_none() || earlier.watched != Some(true) {
                    tool.watched = earlier.watched;
                }
            }
            named.tools.insert(tool.name.clone(), tool);
        }
        for name in &named.output_tools {
            if named.tools.contains_key(name) {
                return Err(format!("{name} is named as a tool and as an output tool"));
            }
        }
        // An output tool may be named only once the model has called it.
        while let Some(last) = self.entries.last()
            && last.paused_in.is_none()
            && last.called_at.is_none()
            && named.output_tools.contains(&last.call.name)
        {
            self.entries.pop();
        }
        Ok(())
    }

    /// Notes which agent makes the call at `position`, if the program says.
    pub(super) fn note_agent(&mut self, position: usize, agent: Option<&str>) {
        if let Some(agent) = agent.filter(|name| !name.is_empty()) {
            self.entries[position].call.agent = Some(agent.to_owned());
            self.named.agents.insert(agent.to_owned());
        }
    }

    pub(super) fn is_named(&self, tool: &str) -> bool {
        self.named.tools.contains_key(tool)
    }

    pub(super) fn is_watched(&self, tool: &str) -> bool {
        let named = self.named.tools.get(tool);
        named.is_some_and(|named| named.watched == Some(true))
    }

    pub(crate) fn require_named(&self, tool: &str) -> Result<(), String> {
        if self.is_named(tool) {
            return Ok(());
        }
        let names = self.named.tools.keys().map(String::as_str);
        Err(format!(
            "a tool must be named at /tools first, and {}",
            no_such("named tool", tool, names)
        ))
    }

    /// The output tool among `offered`, if there is exactly one.
    pub(crate) fn only_output_tool<'a>(&self, offered: &'a [ToolSpec]) -> Option<&'a ToolSpec> {
        let is_output = |tool: &&ToolSpec| self.named.output_tools.contains(&tool.name);
        let mut output_tools = offered.iter().filter(is_output);
        let first = output_tools.next();
        first.filter(|_| output_tools.next().is_none())
    }

    /// The schemas of a named tool: as it was named, and as it was offered to the model.
    pub(super) fn own_schemas(&self, tool: &str) -> impl Iterator<Item = &Value> {
        let named = self.named.tools.get(tool);
        let offered = named.and(self.offered.get(tool));
        let as_named = named.and_then(|named| named.parameters.as_ref());
        as_named.into_iter().chain(offered)
    }

    /// The first valid schema of a named tool.
    pub(super) fn own_schema(&self, tool: &str) -> Option<Schema> {
        let mut schemas = self.own_schemas(tool);
        schemas.find_map(|json| json.clone().try_into().ok())
    }

    /// Why the program's own schema for a named tool refuses `arguments`, if it does.
    pub(super) fn own_objection(&self, tool: &str, arguments: &Arguments) -> Option<String> {
        if !self.is_named(tool) {
            return None;
        }
        let arguments = match arguments.object() {
            Ok(arguments) => arguments,
            Err(why) => return Some(why),
        };
        first_objection(self.own_schemas(tool), arguments)
    }

    /// Whether `given` is what a framework makes of `asked` for a named tool.
    pub(super) fn is_coerced(&self, tool: &str, asked: &Arguments, given: &Arguments) -> bool {
        if !self.is_named(tool) {
            return false;
        }
        let (Ok(asked), Ok(given)) = (asked.object(), given.object()) else {
            return false;
        };
        let schema = self.own_schemas(tool).next().unwrap_or(&Value::Null);
        is_coerced(asked, given, schema)
    }
}

/// Why `arguments` do not fit one of the valid schemas among `schemas`, if they do not.
pub(super) fn first_objection<'a>(
    schemas: impl Iterator<Item = &'a Value>,
    arguments: &Value,
) -> Option<String> {
    schemas
        .filter_map(|json| Schema::try_from(json.clone()).ok())
        .find_map(|schema| schema.check(arguments).err())
}
