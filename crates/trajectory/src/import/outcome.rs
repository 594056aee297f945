//! How a call in a log ended.

use serde_json::Value;

use crate::{Call, CallStatus};

/// The keys that are true in a result that reports its own failure. `isError` is MCP's.
const ERROR_FLAGS: [&str; 3] = ["isError", "is_error", "error"];

/// The whole result of a denied call, in the OpenAI Agents SDK, Microsoft Agent Framework and
/// Pydantic AI.
const DENIALS: [&str; 3] = [
    "Tool execution was not approved.",
    "Error: Tool call invocation was rejected by user.",
    "The tool call was denied.",
];
/// How the result begins that LangChain gives a denied call. The name of its tool follows.
const LANGCHAIN_DENIAL: &str = "User rejected the tool call for `";
/// How a framework's text begins where the tool gave no result.
const FAILURE_STARTS: [&str; 5] = [
    // The Agents SDK
    "An error occurred while running the tool.",
    // LangChain
    "Tool call limit exceeded. Do not ",
    // Pydantic AI
    "The tool call was interrupted before a result was produced.",
    "Tool not executed - a final result was already processed.",
    "Tool call deferred - the run ended on a final result",
];
/// How a framework's text ends that asks the model to try again.
const FAILURE_ENDS: [&str; 3] = [
    // Pydantic AI
    "\n\nFix the errors and try again.",
    // LangGraph
    "\n Please fix your mistakes.",
    "\n Please fix the error and try again.",
];

/// What a log says about a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Completed,
    Failed,
    /// A person or a policy did not let the tool run.
    Rejected,
}

impl Outcome {
    pub(super) fn failed_if(has_failed: bool) -> Self {
        if has_failed {
            Self::Failed
        } else {
            Self::Completed
        }
    }
}

/// Gives a call its result, and the status that follows from it.
pub(super) fn set_result(call: &mut Call, result: Option<Value>, mut outcome: Outcome) {
    if outcome == Outcome::Completed
        && let Some(result) = &result
    {
        outcome = outcome_shown_by(&call.name, result);
    }
    call.result = result;
    if call.status == CallStatus::Invalid {
        // The agent could read arguments that we cannot, and ran the tool, so checks must see the call.
        if outcome == Outcome::Completed {
            call.effects = Some(1);
        }
        return;
    }
    call.status = match outcome {
        Outcome::Completed => CallStatus::Ran,
        Outcome::Failed => CallStatus::Failed,
        Outcome::Rejected => CallStatus::Rejected,
    };
}

/// What a result of `tool` itself shows, where the log has no mark beside it.
fn outcome_shown_by(tool: &str, result: &Value) -> Outcome {
    // The SDK for JavaScript wraps a text in an object.
    let text = result
        .get("text")
        .unwrap_or(result)
        .as_str()
        .unwrap_or_default();
    if DENIALS.contains(&text) || is_denial_by_langchain(tool, text) {
        return Outcome::Rejected;
    }
    let is_a_failure = FAILURE_STARTS.iter().any(|start| text.starts_with(start))
        || FAILURE_ENDS.iter().any(|end| text.ends_with(end));
    Outcome::failed_if(is_a_failure || reports_error(result))
}

fn is_denial_by_langchain(tool: &str, text: &str) -> bool {
    let named = text.strip_prefix(LANGCHAIN_DENIAL);
    let named = named.and_then(|rest| rest.split_once('`'));
    named.is_some_and(|(name, _)| name == tool)
}

/// Whether a result, or the JSON in its text, is an object with one of the [`ERROR_FLAGS`].
fn reports_error(result: &Value) -> bool {
    let has_flag = |result: &Value| ERROR_FLAGS.iter().any(|&flag| result[flag] == true);
    match result.as_str() {
        Some(text) => {
            // To avoid parsing most results: each of the flags ends in `rror`.
            let may_have_flag = text.starts_with('{') && text.contains("rror\"");
            may_have_flag && serde_json::from_str(text).is_ok_and(|result| has_flag(&result))
        }
        None => has_flag(result),
    }
}
