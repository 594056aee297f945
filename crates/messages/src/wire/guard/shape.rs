//! What a call or a result looks like, in any format.
//!
//! Names are compared by their letters alone, so `toolcallid` stands for `tool_call_id` and
//! `toolCallId`.

use crate::wire::{Object, Raw};
use crate::{Arguments, ToolCall};

/// Every shape below has one of these in its JSON, or else an escape that could spell one.
const CLUES: [&str; 10] = [
    "name", "action", "tool", "call", "function", "exec", "ground", "citation", "retriev", "\\u00",
];

const NAME_KEYS: &[&str] = &["name", "toolname", "functionname", "tool", "function"];
const ARGUMENT_KEYS: &[&str] = &[
    "arguments",
    "args",
    "input",
    "inputparameters",
    "parameters",
    "params",
    "toolargs",
    "toolarguments",
    "toolinput",
    "toolkwargs",
];
const RESULT_KEYS: &[&str] = &["content", "output", "result", "response"];
const CALL_ID_KEYS: &[&str] = &["callid", "toolcallid", "tooluseid", "sourcecallid"];
/// The keys that say what kind of thing an object is.
const KIND_KEYS: &[&str] = &["type", "kind", "partkind", "blocktype"];
/// How a kind, or the key above an object, ends if the object is a call or a result.
const CALL_ENDINGS: &[&str] = &[
    "toolcall",
    "toolcalls",
    "toolscalled",
    "calledtools",
    "toolsused",
    "usedtools",
    "tooluse",
    "tooluses",
    "toolinvocation",
    "toolinvocations",
    "toolresult",
    "toolresults",
    "toolreturn",
    "functioncall",
    "functioncalls",
    "functionresponse",
    "functionresult",
    "calloutput",
    "callresult",
    "callresponse",
    "executablecode",
];
/// The keys under which a provider leaves the only sign of a tool that it ran itself.
const HOSTED_KEYS: &[&str] = &[
    "executedtools",
    "websearchqueries",
    "imagesearchqueries",
    "retrievalqueries",
    "groundingchunks",
    "urlmetadata",
    "urlcitation",
];

/// Whether a search of this JSON could find anything.
pub(super) fn has_clue(json: &str) -> bool {
    CLUES.iter().any(|clue| {
        let mut pieces = json.as_bytes().windows(clue.len());
        pieces.any(|piece| piece.eq_ignore_ascii_case(clue.as_bytes()))
    })
}

/// Whether `object`, which lies under `key`, is a call or a result.
pub(super) fn is_call(key: &str, object: &Object<'_>) -> bool {
    let has_name = name(object).is_some();
    let has_arguments = arguments(object).is_some();
    let has_call_id = text_under(object, CALL_ID_KEYS).is_some();
    let has_result = under(object, RESULT_KEYS).next().is_some();
    // Counts of calls lie under the same keys as calls do, but have no text.
    let has_text = object
        .fields()
        .any(|(_, value)| value.json().starts_with('"'));

    (has_name && has_arguments)
        || (has_call_id && (has_name || has_arguments || has_result))
        || (has_text && is_key_of_calls(key))
        || is_any(key, HOSTED_KEYS)
        || has_kind_of_call(object)
        || wraps_function(object)
        || is_react_step(object)
        || is_tool_span(object)
}

fn has_kind_of_call(object: &Object<'_>) -> bool {
    let is_tool_message = object.text("role").is_some_and(|role| role == "tool");
    let mut kinds = under(object, KIND_KEYS).filter_map(Raw::text);
    is_tool_message
        || kinds.any(|kind| {
            ends_with_any(&kind, CALL_ENDINGS)
                || kind.ends_with("_call")
                || kind.starts_with("tool-")
        })
}

/// Whether it is `{id, function: {name, …}}`. A tool's definition has no id.
fn wraps_function(object: &Object<'_>) -> bool {
    object.has("id") && function(object).is_some_and(|function| function.has("name"))
}

/// Whether it is `{action, action_input}`. An `action` alone is as often an audit's.
fn is_react_step(object: &Object<'_>) -> bool {
    under(object, &["actioninput"]).next().is_some()
}

fn is_tool_span(object: &Object<'_>) -> bool {
    let is_tool = |key| {
        let kind = object.text(key);
        kind.is_some_and(|kind| kind.eq_ignore_ascii_case("tool"))
    };
    // `{type: tool, name}` without an id only tells a model which tool to choose.
    is_tool("run_type")
        || is_tool("openinference.span.kind")
        || (is_tool("type") && object.has("id"))
        || object
            .text("key")
            .is_some_and(|key| is_attribute_of_call(&key))
}

/// Whether a span's attribute of this name is part of a call.
pub(super) fn is_attribute_of_call(key: &str) -> bool {
    matches!(key, "tool.name" | "gen_ai.tool.name" | "ai.toolCall.name")
        || key.contains(".tool_calls.")
        || key.contains(".function_call")
}

/// Whether text that begins as JSON and cannot be parsed, perhaps because it was cut or Python printed it,
/// has a call's key or kind in quotes.
pub(super) fn mentions_call(text: &str) -> bool {
    let mentions = |names| text.split(['"', '\'']).any(|piece| is_any(piece, names));
    mentions(CALL_ENDINGS)
        || mentions(CALL_ID_KEYS)
        || (mentions(NAME_KEYS) && mentions(ARGUMENT_KEYS))
}

/// Whether a list under this key is one of calls or results, whatever its items look like.
pub(super) fn is_key_of_calls(key: &str) -> bool {
    ends_with_any(key, CALL_ENDINGS) || is_any(key, HOSTED_KEYS)
}

/// Whether a call has its name, arguments or result under this key.
pub(super) fn is_field_of_call(key: &str) -> bool {
    is_any(key, NAME_KEYS) || is_any(key, ARGUMENT_KEYS) || is_any(key, RESULT_KEYS)
}

/// Whether this is a JSON Schema in a definition, whose properties may have any names.
pub(super) fn is_schema(key: &str, value: Raw<'_>) -> bool {
    if !value.is_object() || !ends_with_any(key, &["parameters", "schema"]) {
        return false;
    }
    Object::read(value).is_ok_and(|schema| {
        let kind = schema.text("type").unwrap_or_default();
        kind.eq_ignore_ascii_case("object") || schema.has("properties") || schema.has("$schema")
    })
}

/// What tells a call from others. Any of it may be missing.
#[derive(Default)]
pub(super) struct Identity {
    id: Option<String>,
    name: Option<String>,
    arguments: Option<Arguments>,
}

impl Identity {
    pub(super) fn of(object: &Object<'_>) -> Self {
        let function = function(object);
        let function = function.as_ref().unwrap_or(object);
        Self {
            id: text_under(object, CALL_ID_KEYS).or_else(|| text_under(object, &["id"])),
            name: name(function),
            arguments: arguments(function).map(Raw::arguments),
        }
    }

    pub(super) fn has_id(&self, id: &str) -> bool {
        self.id.as_deref() == Some(id)
    }

    /// Whether this is `call` again, or its result.
    pub(super) fn is_of(&self, call: &ToolCall) -> bool {
        match &self.id {
            Some(id) => *id == call.id && self.name.as_ref().is_none_or(|name| *name == call.name),
            None => {
                self.name.as_ref() == Some(&call.name)
                    && self.arguments.as_ref() == Some(&call.arguments)
            }
        }
    }
}

fn function<'a>(object: &Object<'a>) -> Option<Object<'a>> {
    Object::read(object.get("function")?).ok()
}

fn name(object: &Object<'_>) -> Option<String> {
    text_under(object, NAME_KEYS)
}

fn arguments<'a>(object: &Object<'a>) -> Option<Raw<'a>> {
    // A definition has `parameters` too.
    let is_definition = |key: &str, value| {
        is_schema(key, value) || (key == "parameters" && object.has("description"))
    };
    let mut fields = object.fields();
    let (_, value) =
        fields.find(|&(key, value)| is_any(key, ARGUMENT_KEYS) && !is_definition(key, value))?;
    Some(value)
}

/// The first text under one of `keys` that is not empty.
fn text_under(object: &Object<'_>, keys: &[&str]) -> Option<String> {
    let mut texts = under(object, keys).filter_map(Raw::text);
    texts.find(|text| !text.is_empty()).map(String::from)
}

fn under<'a>(object: &Object<'a>, keys: &[&str]) -> impl Iterator<Item = Raw<'a>> {
    let fields = object.fields().filter(|(key, _)| is_any(key, keys));
    fields.map(|(_, value)| value)
}

fn is_any(name: &str, known: &[&str]) -> bool {
    known.iter().any(|known| letters(name).eq(known.bytes()))
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| {
        let last = letters(name).rev().take(ending.len());
        last.eq(ending.bytes().rev())
    })
}

fn letters(name: &str) -> impl DoubleEndedIterator<Item = u8> {
    let letters = name.bytes().filter(|byte| !matches!(byte, b'_' | b'-'));
    letters.map(|letter| letter.to_ascii_lowercase())
}
