//! A tool, as far as a model can know it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::random::hash;
use crate::schema::Shape;
use crate::schema::compile::Compiler;
use crate::values::literals::{Sql, in_pattern};
use crate::values::name::{Name, Words};
use crate::values::numeric::{Column, numeric_parameters};
use crate::values::pool::{Known, Origin, Pool};

/// A tool that can be called. Its schema is compiled once, and clones share it.
///
/// ```
/// use dryturn_explore::{Explorer, Hints, Tool};
/// use serde_json::json;
///
/// let schema = json!({"type": "object", "properties": {"pence": {"type": "integer"}}, "required": ["pence"]});
/// let tools = [Tool::builder("refund").schema(&schema).build()];
///
/// let players = Explorer::new(Hints::default(), 1, 5).generation();
/// let mut calls = players.into_iter().filter_map(|mut player| player.next_step(&tools)).flatten();
/// assert!(calls.any(|call| call.arguments["pence"].is_i64()));
/// ```
#[derive(Clone, Debug)]
pub struct Tool(pub(crate) Arc<Compiled>);

#[derive(Debug)]
pub(crate) struct Compiled {
    pub(crate) name: String,
    pub(crate) key: u64,
    pub(crate) words: Words,
    /// The words of its name, and of the tables in its SQL.
    pub(crate) topics: Vec<u64>,
    pub(crate) shape: Shape,
    /// The literals in its SQL.
    pub(crate) literals: Pool,
}

impl Tool {
    /// Begins to describe the tool with this name.
    pub fn builder(name: &str) -> ToolBuilder {
        ToolBuilder {
            name: name.to_owned(),
            schema: Value::Null,
            approval: Vec::new(),
            sql: Sql::default(),
            numeric: BTreeSet::new(),
        }
    }

    /// The name by which it is called.
    pub fn name(&self) -> &str {
        &self.0.name
    }
}

/// Describes a [`Tool`].
#[derive(Debug)]
#[must_use]
pub struct ToolBuilder {
    name: String,
    schema: Value,
    approval: Vec<(String, Value)>,
    sql: Sql,
    /// The parameters that its SQL takes for numbers.
    numeric: BTreeSet<String>,
}

impl ToolBuilder {
    /// Sets the JSON Schema of its arguments.
    pub fn schema(mut self, schema: &Value) -> Self {
        self.schema = schema.clone();
        self
    }

    /// Names its arguments, in place of a schema. Their types are guessed from the names and from what works.
    pub fn parameters(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.schema = untyped_schema(names);
        self
    }

    /// Sets the pattern of the arguments that need a review. Values on either side of it are tried.
    pub fn approval(mut self, pattern: &Value) -> Self {
        self.approval = in_pattern(pattern);
        self
    }

    /// Sets its SQL body, whose literals are tried. If no schema names its arguments, each `:name` does.
    pub fn sql(self, sql: &str) -> Self {
        self.sql_on(sql, &[])
    }

    /// As [`sql`](Self::sql), on tables with these columns, each table's in their order. An argument
    /// with no type is a number if it goes into a numeric column or into arithmetic.
    pub fn sql_on(mut self, sql: &str, columns: &[Column]) -> Self {
        self.sql = Sql::read(sql);
        self.numeric = numeric_parameters(sql, columns);
        self
    }

    /// Compiles the description.
    pub fn build(mut self) -> Tool {
        let names_nothing = self.schema["properties"]
            .as_object()
            .is_none_or(Map::is_empty);
        if names_nothing && !self.sql.parameters.is_empty() {
            self.schema =
                untyped_schema(self.sql.parameters.iter().map(|parameter| &parameter.name));
        }
        let key = hash(&self.name);
        let words = Words::of(&self.name);
        let compiler = Compiler {
            root: &self.schema,
            tool: words,
            approval: &self.approval,
            sql: &self.sql,
            numeric: &self.numeric,
            parts: 0,
        };
        let shape = compiler.compile(key);
        let mut topics = words.all().to_vec();
        for table in &self.sql.tables {
            topics.extend(Words::of(table).all());
        }
        let mut literals = Pool::default();
        for (name, value) in self.sql.literals {
            literals.add(
                Origin::Literal,
                Name::new(&name, words),
                Known::standalone(value),
            );
        }
        Tool(Arc::new(Compiled {
            name: self.name,
            key,
            words,
            topics,
            shape,
            literals,
        }))
    }
}

fn untyped_schema(names: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    let properties: Map<String, Value> = names
        .into_iter()
        .map(|name| (name.as_ref().to_owned(), json!({})))
        .collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "required": required, "properties": properties})
}
