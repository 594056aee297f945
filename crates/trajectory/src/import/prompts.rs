//! The system prompt and the definitions of tools, as logs write them.

use dryturn_messages::wire::{Object, prompt_text, read_tool};
use dryturn_messages::{ToolSpec, parse_json};
use serde_json::Value;

use super::builder::Builder;

/// Where a request has its system prompt, if that is not among its messages.
pub(super) const SYSTEM_KEYS: [&str; 5] = [
    "system",
    "instructions",
    "system_prompt",
    "systemInstruction",
    "system_instruction",
];

/// Where a definition has others inside it.
const INNER_KEYS: [&str; 5] = [
    "functionDeclarations",
    "function_declarations",
    "toolSpec",
    "tools",
    "json_schema",
];

/// Where a definition has its schema, if not where OpenAI or Anthropic has it.
const SCHEMA_POINTERS: [&str; 4] = [
    "/inputSchema/json",
    "/inputSchema",
    "/parametersJsonSchema",
    "/parameters_json_schema",
];

/// Adds the system prompt and the tools that `request` has beside its messages.
pub(super) fn add_from_request(request: &Object<'_>, builder: &mut Builder) {
    for key in SYSTEM_KEYS {
        if let Some(text) = request.get(key).and_then(|it| prompt_text(&it.value())) {
            builder.system_message(&text);
        }
    }
    let mut keys = ["tools", "functions", "toolConfig"].into_iter();
    if let Some(tools) = keys.find_map(|key| definitions(&request.get(key)?.value())) {
        builder.offer(Some(&tools));
    }
}

/// The tools in a list of definitions. It is `None` if that only names one of them.
pub(super) fn definitions(list: &Value) -> Option<Vec<ToolSpec>> {
    if let Some(inner) = INNER_KEYS.iter().find_map(|key| list.get(key)) {
        return definitions(inner);
    }
    match list {
        Value::Array(items) => {
            let each: Option<Vec<_>> = items.iter().map(definitions).collect();
            Some(each?.concat())
        }
        Value::String(json) => definitions(&parse_json(json).ok().filter(|it| !it.is_string())?),
        Value::Object(_) => {
            // A tool that the provider runs has a type and nothing to tell.
            let Some(mut tool) = read_tool(list) else {
                return list["type"].is_string().then(Vec::new);
            };
            let mut schemas = SCHEMA_POINTERS.iter().filter_map(|at| list.pointer(at));
            if let Some(schema) = schemas.next() {
                tool.parameters = schema.clone();
            }
            let is_described = !tool.description.is_empty() || !tool.parameters.is_null();
            is_described.then(|| vec![tool])
        }
        _ => None,
    }
}
