//! What a tool's span shows of its call. Tracers wrap arguments and results in their own ways.

use dryturn_messages::{Arguments, json_text};
use serde_json::Value;

use super::fields::take;
use super::layers::{Node, Tree};
use super::payload::parsed;
use super::span::Span;
use crate::import::builder::{Outcome, set_result};
use crate::{Call, CallStatus};

const ARGUMENT_KEYS: &[&str] = &[
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "tool_arguments",
    "ai.toolCall.args",
    "traceloop.entity.input",
    Span::INPUT,
];
const RESULT_KEYS: &[&str] = &[
    "gen_ai.tool.call.result",
    "gcp.vertex.agent.tool_response",
    "tool_response",
    "ai.toolCall.result",
    "traceloop.entity.output",
    "gen_ai.output",
    Span::OUTPUT,
];

/// One execution of a tool.
pub(super) struct Execution {
    /// The call's id, which may be empty.
    pub(super) id: String,
    arguments: Arguments,
    result: Option<Value>,
    failed: bool,
    is_unfinished: bool,
}

impl Execution {
    pub(super) fn read<'a>(tree: &Tree<'a>, node: &Node<'a>) -> Self {
        let attribute = |keys: &[&str]| tree.find(node, |layer| layer.attribute(keys));
        let result = attribute(RESULT_KEYS);
        let mut arguments = attribute(ARGUMENT_KEYS);
        if arguments.is_none() {
            // With capture off, ADK writes `{}` for both the arguments and the result.
            let has_result = result.is_some_and(|result| result != "{}");
            arguments = attribute(&["gcp.vertex.agent.tool_call_args"])
                .filter(|arguments| *arguments != "{}" || has_result);
        }
        let id = tree.find(node, Span::tool_call_id);
        let failure = node.span.failure();
        // Some tracers record an exception and leave the status unset.
        let has_thrown = result.is_none() && attribute(&["exception.type"]).is_some();
        let mut execution = Self {
            id: id.map(json_text).unwrap_or_default().into_owned(),
            arguments: unwrapped(arguments.cloned().unwrap_or_default().into()),
            result: result.cloned().or(failure.map(Value::from)),
            failed: failure.is_some() || has_thrown,
            is_unfinished: node.span.is_unfinished && failure.is_none(),
        };
        if let Some(result) = result {
            execution.read_wrapped_result(result);
        }
        execution
    }

    /// Reads LangChain's `ToolMessage`, and the error flag of an MCP result.
    fn read_wrapped_result(&mut self, result: &Value) {
        let may_be_wrapped = |text: &str| text.contains("tool_call_id") || text.contains("isError");
        if !result.is_object() && !result.as_str().is_some_and(may_be_wrapped) {
            return;
        }
        let mut message = parsed(result.clone());
        self.failed |= message["isError"] == true;
        for wrapper in ["output", "kwargs", "data"] {
            if message[wrapper].is_object() {
                message = take(&mut message, wrapper);
            }
        }
        if let Some(id) = message["tool_call_id"].as_str() {
            if self.id.is_empty() {
                self.id = id.to_owned();
            }
            self.failed |= message["status"] == "error";
            self.result = Some(take(&mut message, "content"));
        }
    }

    /// Gives `call`, which has what the model asked for if that is known, what became of it.
    pub(super) fn complete(self, call: &mut Call) {
        // The span shows that the tool ran, whatever its arguments look like.
        call.status = CallStatus::Unknown;
        // LangChain traces the arguments as Python prints them, perhaps under `input`.
        let is_exact = match &self.arguments {
            Arguments::Object(object) => !is_lone_input(object),
            _ => false,
        };
        if is_exact || call.arguments == Arguments::NotCaptured {
            call.arguments = self.arguments;
        }
        if !self.is_unfinished {
            set_result(call, self.result, Outcome::failed_if(self.failed));
        }
    }
}

fn is_lone_input(arguments: &Value) -> bool {
    arguments["input"].is_string()
        && arguments
            .as_object()
            .is_some_and(|fields| fields.len() == 1)
}

/// The arguments inside what a tracer wrote around them.
fn unwrapped(arguments: Arguments) -> Arguments {
    let Arguments::Object(mut object) = arguments else {
        return arguments;
    };
    if is_lone_input(&object) && json_text(&object["input"]).starts_with('{') {
        return take(&mut object, "input").into();
    }
    // Traceloop's, of a tool of LangChain.
    if object["input_str"].is_string() && object["kwargs"].is_object() {
        let key = if object["inputs"].is_object() {
            "inputs"
        } else {
            "input_str"
        };
        return take(&mut object, key).into();
    }
    // A decorator's. Arguments that were given by position have lost their names.
    match object["args"].as_array() {
        Some(positional) if object["kwargs"].is_object() => {
            if positional.is_empty() {
                take(&mut object, "kwargs").into()
            } else {
                Arguments::NotCaptured
            }
        }
        _ => Arguments::Object(object),
    }
}
