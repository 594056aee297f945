//! Every tool that an exploration has met, compiled once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, OnceLock};

use dryturn_agent::{Agent, Approval};
use dryturn_explore::{Column, Tool};
use serde_json::Value;

use super::hints::as_json;
use crate::scenario::{Action, Setup, argument_names};
use crate::sync::lock;

pub(super) struct Catalog {
    setup: Setup,
    met: Mutex<Met>,
    /// Those of the fixture's tables. The first run sets them, before it meets a tool.
    pub(super) columns: OnceLock<Vec<Column>>,
}

#[derive(Default)]
struct Met {
    /// Each with the schema that it was last met with.
    tools: BTreeMap<String, (Value, Tool)>,
    arguments: BTreeSet<String>,
}

impl Catalog {
    pub(super) fn new(setup: Setup) -> Self {
        Self {
            setup,
            met: Mutex::default(),
            columns: OnceLock::new(),
        }
    }

    /// The agent as the scenario has it.
    pub(super) fn agent(&self) -> &Agent {
        &self.setup.agent
    }

    /// The tool that an agent offers under this name and schema.
    pub(super) fn meet(&self, name: &str, offered: &Value) -> Tool {
        let described = self.agent().gate().described(name);
        let schema = match described {
            Some(tool) if !has_properties(offered) => &tool.spec().parameters,
            _ => offered,
        };
        let mut met = lock(&self.met);
        if let Some((known, tool)) = met.tools.get(name)
            && known == schema
        {
            return tool.clone();
        }
        let sql = self.setup.action_of(name).and_then(Action::sql);
        let mut builder = Tool::builder(name);
        if has_properties(schema) || sql.is_none() {
            builder = builder.schema(schema);
        }
        if let Some(sql) = sql {
            builder = builder.sql_on(sql, self.columns.get().map_or(&[], Vec::as_slice));
        }
        if let Some(Approval::When(pattern)) = described.map(|tool| &tool.policy().approval) {
            builder = builder.approval(&as_json(pattern));
        }
        let tool = builder.build();
        met.arguments.extend(argument_names(schema, sql));
        met.tools
            .insert(name.to_owned(), (schema.clone(), tool.clone()));
        tool
    }

    /// How many calls `tool` has results for, if they can run out.
    pub(super) fn most_calls(&self, tool: &str) -> Option<usize> {
        match self.setup.action_of(tool)? {
            Action::ReturnsEach(results) => Some(results.len()),
            _ => None,
        }
    }

    /// Whether `tool` only gives the results or the error that the scenario has for it.
    pub(super) fn has_a_fixed_result(&self, tool: &str) -> bool {
        self.setup.has_a_fixed_result(tool)
    }

    /// The statements of each `sql` tool.
    pub(super) fn sql_tools(&self) -> BTreeMap<String, String> {
        let mut tools = BTreeMap::new();
        for (tool, _) in self.setup.stubs() {
            if let Some(sql) = self.setup.action_of(tool).and_then(Action::sql) {
                tools.insert(tool.clone(), sql.to_owned());
            }
        }
        tools
    }

    /// The names of the tools that have been met.
    pub(super) fn names(&self) -> Vec<String> {
        lock(&self.met).tools.keys().cloned().collect()
    }

    /// The names of their arguments.
    pub(super) fn arguments(&self) -> BTreeSet<String> {
        lock(&self.met).arguments.clone()
    }
}

fn has_properties(schema: &Value) -> bool {
    let properties = schema["properties"].as_object();
    properties.is_some_and(|it| !it.is_empty()) || schema.get("$ref").is_some()
}
