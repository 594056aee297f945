//! The tools that a request offers, and the items with which a reply calls them.

use serde_json::{Value, json};

use crate::wire::openai::{arguments_text, custom_input};
use crate::wire::request::{arguments_object, read_tool};
use crate::wire::values::{items, type_of, with};
use crate::{ToolCall, ToolSpec};

/// A tool that the agent runs itself.
struct Offered<'a> {
    definition: &'a Value,
    namespace: Option<&'a Value>,
    spec: ToolSpec,
}

pub(super) fn read(body: &Value) -> Vec<ToolSpec> {
    offered(body).into_iter().map(|tool| tool.spec).collect()
}

/// The tools in `tools`, and those that items of the input add, as a search for tools does.
fn offered(body: &Value) -> Vec<Offered<'_>> {
    let mut definitions: Vec<&Value> = items(&body["tools"]).iter().collect();
    for item in items(&body["input"]) {
        match type_of(item) {
            "tool_search_output" | "additional_tools" => definitions.extend(items(&item["tools"])),
            "configuration_update" => {
                definitions.extend(items(&item["tools"]["add"]));
                definitions.extend(items(&item["tools"]["replace"]));
            }
            _ => {}
        }
    }
    let mut offered = Vec::new();
    for definition in definitions {
        if type_of(definition) == "namespace" {
            for member in items(&definition["tools"]) {
                add(&mut offered, member, definition.get("name"));
            }
        } else {
            add(&mut offered, definition, None);
        }
    }
    offered
}

fn add<'a>(offered: &mut Vec<Offered<'a>>, definition: &'a Value, namespace: Option<&'a Value>) {
    let specs = match read_tool(definition) {
        Some(spec) => vec![spec],
        None => built_in(definition),
    };
    for spec in specs {
        if offered.iter().all(|tool| tool.spec.name != spec.name) {
            offered.push(Offered {
                definition,
                namespace,
                spec,
            });
        }
    }
}

/// A tool that has a type and no name, as the functions that would stand for it in another API.
/// There are none if the provider runs it.
fn built_in(definition: &Value) -> Vec<ToolSpec> {
    let function = |name: &str, description: &str, properties: Value| ToolSpec {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: json!({"type": "object", "properties": properties}),
    };
    let text = json!({"type": "string"});
    let texts = json!({"type": "array", "items": text});
    let runs_at_client = definition["execution"] == "client";
    let in_container = type_of(&definition["environment"]).starts_with("container");
    match type_of(definition) {
        "shell" if !in_container => {
            let properties = json!({"commands": texts});
            vec![function("shell", "Runs shell commands.", properties)]
        }
        "local_shell" => {
            let properties = json!({"command": texts});
            vec![function("local_shell", "Runs one program.", properties)]
        }
        "apply_patch" => {
            let kinds = json!({"enum": ["create_file", "update_file", "delete_file"]});
            let properties = json!({"type": kinds, "path": text, "diff": text});
            vec![function("apply_patch", "Changes one file.", properties)]
        }
        "computer" | "computer_use_preview" => {
            let properties = json!({"actions": {"type": "array", "items": {"type": "object"}}});
            vec![function("computer", "Operates a computer.", properties)]
        }
        "tool_search" if runs_at_client => {
            let properties = definition["parameters"]["properties"].as_object();
            let properties = properties.cloned().unwrap_or_default().into();
            vec![function("tool_search", "Finds more tools.", properties)]
        }
        "video_read" if runs_at_client => {
            let properties = json!({"video_id": text});
            vec![
                function("video_metadata", "Describes a video.", properties.clone()),
                function("video_read", "Reads part of a video.", properties),
            ]
        }
        _ => Vec::new(),
    }
}

/// `call` as the type of item that the request `body` expects for that tool.
pub(super) fn call_item(call: &ToolCall, body: &Value) -> Value {
    let offered = offered(body);
    let Some(tool) = offered.iter().find(|tool| tool.spec.name == call.name) else {
        return function_call(call);
    };
    let arguments = arguments_object(call);
    let built_in = |fields: Value| {
        let item = json!({"type": format!("{}_call", call.name), "call_id": call.id});
        with(&fields, item)
    };
    let mut item = match type_of(tool.definition) {
        "custom" => json!({
            "type": "custom_tool_call",
            "call_id": call.id,
            "name": call.name,
            "input": custom_input(call),
        }),
        "shell" => built_in(json!({"action": arguments})),
        "local_shell" => {
            let action = with(&json!({"type": "exec", "env": {}}), arguments);
            built_in(json!({"action": action}))
        }
        "apply_patch" => built_in(json!({"operation": arguments})),
        "computer" | "computer_use_preview" => match arguments.get("actions") {
            Some(actions) => built_in(json!({"actions": actions, "pending_safety_checks": []})),
            None => built_in(json!({"action": arguments, "pending_safety_checks": []})),
        },
        "tool_search" => built_in(json!({"arguments": arguments, "execution": "client"})),
        "video_read" => built_in(with(&arguments, json!({"execution": "client"}))),
        _ => function_call(call),
    };
    if let Some(namespace) = tool.namespace {
        item["namespace"] = namespace.clone();
    }
    item
}

fn function_call(call: &ToolCall) -> Value {
    json!({
        "type": "function_call",
        "call_id": call.id,
        "name": call.name,
        "arguments": arguments_text(call),
    })
}
