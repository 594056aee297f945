//! The eval sets of Google's Agent Development Kit. Each case is a run: the one that it expects.

use dryturn_messages::wire::{GeminiReader, Object, Raw};
use dryturn_messages::{Message, Reply};

use super::adk_session::{either, read_events};
use super::builder::Builder;
use super::items::Items;
use super::source::Source;
use crate::Record;

pub(super) const SOURCE: Source = Source::Document {
    recognises: |object| either(object, "evalCases", "eval_cases").is_some(),
    read,
};

fn read(raw: Raw<'_>) -> Result<Vec<Record>, String> {
    let set = Object::read(raw)?;
    set.skip_except(&["evalCases", "eval_cases"])?;
    let mut runs = Vec::new();
    list(&set, "case", "evalCases", "eval_cases")?.each(|case| {
        runs.push(read_case(&Object::read(case)?)?);
        Ok(())
    })?;
    if runs.is_empty() {
        return Err("the eval set has no cases".to_owned());
    }
    Ok(runs)
}

/// The items under a field with these two names, of which there are none if it is absent.
fn list<'a>(
    object: &Object<'a>,
    noun: &'static str,
    camel: &str,
    snake: &str,
) -> Result<Items<'a>, String> {
    match either(object, camel, snake) {
        Some(list) => Items::of_list(noun, list),
        None => Ok(Items::new(noun, Vec::new())),
    }
}

fn read_case(case: &Object<'_>) -> Result<Record, String> {
    case.skip_except(&[
        "conversation",
        "sessionInput",
        "session_input",
        "finalSessionState",
        "final_session_state",
    ])?;
    if let Some(session) = either(case, "sessionInput", "session_input") {
        let session = Object::read(session)?;
        if !session.objects("events").is_empty() {
            return Err("its session begins with earlier `events`, which are not read".to_owned());
        }
        session.skip_except(&["state"])?;
    }
    let mut builder = Builder::default();
    if let Some(conversation) = case.get("conversation") {
        Items::of_list("invocation", conversation)?
            .each(|invocation| add_invocation(&Object::read(invocation)?, &mut builder))?;
    }
    if builder.is_empty() {
        let why = "it has no `conversation`; a case with a simulated user has no fixed messages";
        return Err(why.to_owned());
    }
    Ok(builder.finish())
}

fn add_invocation(invocation: &Object<'_>, builder: &mut Builder) -> Result<(), String> {
    invocation.skip_except(&[
        "userContent",
        "user_content",
        "intermediateData",
        "intermediate_data",
        "finalResponse",
        "final_response",
    ])?;
    let input = either(invocation, "userContent", "user_content");
    add_content(input.ok_or("it has no `user_content`")?, "user", builder)?;
    if let Some(data) = either(invocation, "intermediateData", "intermediate_data") {
        let data = Object::read(data)?;
        data.skip_except(&[
            "toolUses",
            "tool_uses",
            "toolResponses",
            "tool_responses",
            "invocationEvents",
            "invocation_events",
        ])?;
        add_tool_uses(&data, builder)?;
        let events = list(&data, "event", "invocationEvents", "invocation_events")?;
        read_events(&events, builder)?;
    }
    if let Some(answer) = either(invocation, "finalResponse", "final_response") {
        add_content(answer, "model", builder)?;
    }
    Ok(())
}

fn add_content(content: Raw<'_>, role: &str, builder: &mut Builder) -> Result<(), String> {
    let mut reader = GeminiReader::default();
    reader.content(content, role)?;
    builder.push_all(reader.messages)
}

/// Calls and results are listed apart, and in order. Each call is given a step of its own, which
/// keeps that order. The list does not show whether a call waited for another's result.
fn add_tool_uses(data: &Object<'_>, builder: &mut Builder) -> Result<(), String> {
    let mut results = Vec::new();
    list(data, "tool response", "toolResponses", "tool_responses")?.each(|response| {
        results.push(GeminiReader::function_response(response)?);
        Ok(())
    })?;
    let mut results = results.into_iter().peekable();
    let first_call = builder.calls_mut().len();
    list(data, "tool use", "toolUses", "tool_uses")?.each(|tool_use| {
        let call = GeminiReader::function_call(tool_use)?;
        let result = results.next_if(|result| {
            let lacks_an_id = result.call_id.is_empty() || call.id.is_empty();
            result.name == call.name && (lacks_an_id || result.call_id == call.id)
        });
        let mut reply = Reply::default();
        reply.calls.push(call);
        builder.push(Message::Assistant(reply))?;
        match result {
            Some(result) => builder.push(Message::Tool(result)),
            None => Ok(()),
        }
    })?;
    for result in results {
        builder.push(Message::Tool(result))?;
    }
    if let [earlier @ .., last] = &mut builder.calls_mut()[first_call..] {
        for call in earlier {
            call.note_unseen_in(last.step);
        }
    }
    Ok(())
}
