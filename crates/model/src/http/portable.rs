//! A request in a form that every provider takes, and its reply in the form that was asked for.

use std::collections::HashMap;

use dryturn_messages::wire::Raw;
use dryturn_messages::{History, Message, Reply, Request, ToolSpec};
use serde_json::{Map, Value, json};

const MAX_NAME_LENGTH: usize = 64;
/// The field that holds an answer which is not itself an object.
const WRAPPER_FIELD: &str = "value";
/// What providers refuse at the root of a tool's schema.
const NOT_AT_THE_ROOT: [&str; 5] = ["anyOf", "oneOf", "allOf", "enum", "not"];

/// The parts of a request that providers are particular about.
pub(super) struct Portable {
    pub(super) tools: Vec<ToolSpec>,
    /// The history, if it names a tool that had to be renamed.
    history: Option<History>,
    answer_schema: Option<Value>,
    /// The name that is sent, for each tool whose own name cannot be.
    renamed: HashMap<String, String>,
    wraps_the_answer: bool,
}

impl Portable {
    pub(super) fn of(request: Request<'_>) -> Self {
        let renamed = new_names(request.tools);
        let mut tools = Vec::new();
        for tool in request.tools {
            tools.push(ToolSpec {
                name: renamed.get(&tool.name).unwrap_or(&tool.name).clone(),
                description: tool.description.clone(),
                parameters: parameters(&tool.parameters),
            });
        }
        let mut answer_schema = request.answer_schema.map(with_defs);
        let wraps_the_answer = answer_schema.as_ref().is_some_and(needs_a_wrapper);
        if wraps_the_answer {
            answer_schema = answer_schema.map(wrapped);
        }
        let mut history = None;
        if !renamed.is_empty() {
            history = Some(with_new_names(request.history, &renamed));
        }
        Self {
            tools,
            history,
            answer_schema,
            renamed,
            wraps_the_answer,
        }
    }

    /// `request` in this form. `tools` are references to [`Self::tools`].
    pub(super) fn request<'a>(
        &'a self,
        mut request: Request<'a>,
        tools: &'a [&'a ToolSpec],
    ) -> Request<'a> {
        request.tools = tools;
        request.answer_schema = self.answer_schema.as_ref();
        if let Some(history) = &self.history {
            request.history = history;
        }
        request
    }

    /// Gives the calls their tools' own names, and takes the answer out of its wrapper.
    pub(super) fn restore(&self, reply: &mut Reply) {
        for call in &mut reply.calls {
            if let Some((own, _)) = self.renamed.iter().find(|(_, sent)| **sent == call.name) {
                call.name.clone_from(own);
            }
        }
        if self.wraps_the_answer
            && let Ok(fields) = serde_json::from_str::<Wrapper<'_>>(&reply.text)
        {
            reply.text = fields.value.json().to_owned();
        }
    }
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapper<'a> {
    #[serde(borrow)]
    value: Raw<'a>,
}

fn new_names(tools: &[&ToolSpec]) -> HashMap<String, String> {
    let mut renamed: HashMap<String, String> = HashMap::new();
    for tool in tools {
        let plain = plain_name(&tool.name);
        if plain == tool.name {
            continue;
        }
        let is_taken = |name: &String| {
            tools.iter().any(|tool| tool.name == *name) || renamed.values().any(|sent| sent == name)
        };
        let mut name = plain.clone();
        let mut number = 1;
        while is_taken(&name) {
            number += 1;
            let suffix = format!("_{number}");
            let kept = plain.len().min(MAX_NAME_LENGTH - suffix.len());
            name = format!("{}{suffix}", &plain[..kept]);
        }
        renamed.insert(tool.name.clone(), name);
    }
    renamed
}

/// `name` in ASCII letters, digits, `_` and `-`. Gemini wants a letter or `_` first.
fn plain_name(name: &str) -> String {
    let mut plain = String::new();
    if name.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        plain.push('_');
    }
    for letter in name.chars() {
        let is_allowed = letter.is_ascii_alphanumeric() || letter == '-';
        plain.push(if is_allowed { letter } else { '_' });
    }
    plain.truncate(MAX_NAME_LENGTH);
    plain
}

fn with_new_names(history: &History, renamed: &HashMap<String, String>) -> History {
    let rename = |name: &mut String| {
        if let Some(sent) = renamed.get(name) {
            name.clone_from(sent);
        }
    };
    let mut changed = History::default();
    for message in history.messages() {
        let mut message = message.clone();
        match &mut message {
            Message::Assistant(reply) => {
                for call in &mut reply.calls {
                    rename(&mut call.name);
                }
            }
            Message::Tool(result) => rename(&mut result.name),
            Message::User(_) => {}
        }
        changed.push(message);
    }
    changed
}

/// A tool's schema, with what may not be at its root moved into its description.
fn parameters(schema: &Value) -> Value {
    let mut schema = with_defs(schema);
    let Value::Object(keywords) = &mut schema else {
        return schema;
    };
    let mut moved = Map::new();
    for keyword in NOT_AT_THE_ROOT {
        if let Some(value) = keywords.remove(keyword) {
            moved.insert(keyword.to_owned(), value);
        }
    }
    if !moved.is_empty() {
        let written = schema["description"].as_str().unwrap_or_default();
        let description = format!("{written} {}", Value::Object(moved));
        schema["description"] = description.trim_start().into();
    }
    schema
}

/// `schema` with its `definitions` under `$defs`, the only place where providers look for them.
fn with_defs(schema: &Value) -> Value {
    let mut schema = schema.clone();
    let Value::Object(keywords) = &mut schema else {
        return schema;
    };
    keywords.remove("$schema");
    let Some(Value::Object(definitions)) = keywords.remove("definitions") else {
        return schema;
    };
    // The prefix keeps them apart from those that are there already.
    let has_both = keywords.contains_key("$defs");
    let prefix = if has_both { "definitions_" } else { "" };
    if let Value::Object(defs) = keywords.entry("$defs").or_insert(json!({})) {
        for (name, definition) in definitions {
            defs.insert(format!("{prefix}{name}"), definition);
        }
    }
    change_references(&mut schema, &|target| {
        let name = target.strip_prefix("#/definitions/")?;
        Some(format!("#/$defs/{prefix}{name}"))
    });
    schema
}

fn needs_a_wrapper(schema: &Value) -> bool {
    let has_any = |keywords: &[&str]| keywords.iter().any(|key| schema.get(key).is_some());
    match schema.get("type") {
        Some(kind) => kind != "object" || has_any(&["anyOf", "oneOf"]),
        None => has_any(&["anyOf", "oneOf", "enum", "const", "items", "$ref"]),
    }
}

/// An object whose only field meets `schema`.
fn wrapped(mut schema: Value) -> Value {
    change_references(&mut schema, &|target| {
        let path = target.strip_prefix('#')?;
        let moves = path.is_empty() || (path.starts_with('/') && !path.starts_with("/$defs/"));
        moves.then(|| format!("#/properties/{WRAPPER_FIELD}{path}"))
    });
    let defs = schema.as_object_mut().and_then(|root| root.remove("$defs"));
    let mut wrapper = json!({
        "type": "object",
        "properties": {WRAPPER_FIELD: schema},
        "required": [WRAPPER_FIELD],
        "additionalProperties": false,
    });
    if let Some(defs) = defs {
        wrapper["$defs"] = defs;
    }
    wrapper
}

/// Points each `$ref` at what `change` gives for it, if that is anything.
fn change_references(schema: &mut Value, change: &dyn Fn(&str) -> Option<String>) {
    match schema {
        Value::Array(items) => {
            for item in items {
                change_references(item, change);
            }
        }
        Value::Object(fields) => {
            if let Some(Value::String(target)) = fields.get_mut("$ref")
                && let Some(changed) = change(target)
            {
                *target = changed;
            }
            for field in fields.values_mut() {
                change_references(field, change);
            }
        }
        _ => {}
    }
}
