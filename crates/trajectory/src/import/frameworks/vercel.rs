//! The Vercel AI SDK's messages.
//!
//! A model message has calls and results as parts of its `content`. A UI message holds a whole
//! turn, with one part for each call and its result. Version 4 lists those in `toolInvocations`.

use std::collections::HashSet;

use dryturn_messages::wire::{Object, Raw, result_content};
use serde::Deserialize;
use serde_json::Value;

use super::conversation::{Conversation, Role};
use super::fields::{arguments, result_status, skip_unused, text, value};
use crate::import::builder::Builder;
use crate::import::items::Items;
use crate::import::source::Source;
use crate::{CallStatus, TurnFailure};

pub(in crate::import) const MESSAGES: Source = Source::Messages { recognises, read };

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct Message<'a> {
    role: Role,
    content: Option<Raw<'a>>,
    parts: Option<Vec<Raw<'a>>>,
    tool_invocations: Option<Vec<Raw<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct Part<'a> {
    #[serde(default, rename = "type")]
    kind: String,
    text: Option<Raw<'a>>,
    state: Option<String>,
    step: Option<u64>,
    tool_call_id: Option<String>,
    tool_name: Option<String>,
    #[serde(alias = "args")]
    input: Option<Raw<'a>>,
    raw_input: Option<Raw<'a>>,
    output: Option<Raw<'a>>,
    result: Option<Raw<'a>>,
    #[serde(alias = "error")]
    error_text: Option<Raw<'a>>,
    is_error: Option<bool>,
    preliminary: Option<bool>,
    provider_executed: Option<bool>,
    approval: Option<Value>,
    approval_id: Option<String>,
    approved: Option<bool>,
    tool_invocation: Option<Raw<'a>>,
    /// What the user said while the agent was at work.
    parts: Option<Raw<'a>>,
    /// Earlier results of calls that have parts of their own.
    #[serde(rename = "runningToolResults")]
    _running_tool_results: Option<Raw<'a>>,
}

/// A result in a model message.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Output<'a> {
    r#type: String,
    #[serde(alias = "reason")]
    value: Option<Raw<'a>>,
}

/// Reads the parts of one message.
struct Parts<'c> {
    conversation: &'c mut Conversation,
    /// The ids of the calls so far, which `toolInvocations` may repeat.
    call_ids: HashSet<String>,
    /// The step that version 4 gave the last call.
    step: Option<u64>,
    has_step_starts: bool,
    /// Whether text that comes next was written after the model had seen a result.
    text_begins_step: bool,
}

fn recognises(message: &Object<'_>) -> bool {
    let is_vercels = |part: &Object<'_>| {
        let kind = part.text("type").unwrap_or_default();
        kind.starts_with("tool-")
            || kind == "dynamic-tool"
            || kind == "step-start"
            || part.text("state").as_deref() == Some("streaming")
    };
    let has_a_part = |key| message.objects(key).iter().any(is_vercels);
    let is_version_4 = message.has("toolInvocations")
        || (message.has("content") && message.get("parts").is_some_and(Raw::is_list));
    message.has("role") && (is_version_4 || has_a_part("parts") || has_a_part("content"))
}

fn read(messages: &Items<'_>, builder: &mut Builder) -> Result<(), String> {
    Conversation::read(messages, builder, read_message)
}

fn read_message(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let message: Message<'_> = raw.read_whole()?;
    conversation.begin_message(message.role);
    let mut reader = Parts {
        conversation,
        call_ids: HashSet::new(),
        step: None,
        has_step_starts: false,
        text_begins_step: false,
    };
    let mut parts = message.parts.unwrap_or_default();
    let mut plain_text = None;
    match message.content {
        Some(list) if list.is_list() => parts.extend(list.read::<Vec<Raw<'_>>>()?),
        Some(part) if part.is_object() => parts.push(part),
        // Beside parts, this only repeats their text.
        content if parts.is_empty() => plain_text = content,
        _ => {}
    }
    Items::new("part", parts).each(|part| reader.part(part))?;
    let invocations = message.tool_invocations.unwrap_or_default();
    Items::new("tool invocation", invocations).each(|raw| {
        let invocation: Part<'_> = raw.read_whole()?;
        if reader.call_ids.contains(invocation.id()) {
            return Ok(());
        }
        reader.invocation(&invocation)
    })?;
    reader.text(&text(plain_text));
    Ok(())
}

impl Part<'_> {
    fn id(&self) -> &str {
        self.tool_call_id.as_deref().unwrap_or_default()
    }

    fn name(&self) -> &str {
        let in_type = self
            .kind
            .strip_prefix("tool-")
            .filter(|_| self.state.is_some());
        self.tool_name.as_deref().or(in_type).unwrap_or_default()
    }
}

impl Parts<'_> {
    fn part(&mut self, raw: Raw<'_>) -> Result<(), String> {
        let part: Part<'_> = raw.read_whole()?;
        skip_unused(&[part.parts])?;
        if let Some(invocation) = part.tool_invocation {
            return self.invocation(&invocation.read_whole()?);
        }
        // A UI part's type ends in the tool's name, which may be `call` or `result`.
        if part.state.is_some() && part.tool_call_id.is_some() {
            return self.invocation(&part);
        }
        let conversation = &mut *self.conversation;
        let approval_id = part.approval_id.as_deref().unwrap_or_default();
        match part.kind.as_str() {
            "text" => {
                self.text(&text(part.text));
                if part.state.as_deref() == Some("streaming") {
                    self.conversation.fail(TurnFailure::cut_off());
                }
            }
            "reasoning" if part.state.as_deref() == Some("streaming") => {
                conversation.fail(TurnFailure::cut_off());
            }
            "step-start" => {
                self.has_step_starts = true;
                conversation.end_reply();
            }
            "steering-message" => {
                let said = result_content(part.parts);
                conversation.user(dryturn_messages::json_text(&said).to_string());
            }
            "tool-call" => conversation.call(part.id(), part.name(), arguments(part.input))?,
            "tool-result" | "tool-error" => self.result(&part)?,
            "tool-approval-request" => {
                conversation
                    .approvals
                    .insert(approval_id.to_owned(), part.id().to_owned());
                conversation.approval(part.id(), None)?;
            }
            "tool-approval-response" => {
                let id = conversation.approvals.get(approval_id).cloned();
                let id =
                    id.ok_or_else(|| format!("the approval `{approval_id}` was never asked for"))?;
                conversation.approval(&id, part.approved)?;
            }
            _ => raw.skip()?,
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        if self.text_begins_step && !text.is_empty() {
            self.text_begins_step = false;
            self.conversation.end_reply();
        }
        self.conversation.text(text);
    }

    /// Adds the result in a model message.
    fn result(&mut self, part: &Part<'_>) -> Result<(), String> {
        let mut status = result_status(part.is_error == Some(true) || part.kind == "tool-error");
        let mut content = value(part.output.or(part.result).or(part.error_text));
        if let Some(raw) = part.output
            && raw.read::<Output<'_>>().is_ok()
        {
            let output: Output<'_> = raw.read_whole()?;
            match output.r#type.as_str() {
                "text" | "json" => content = value(output.value),
                "content" => content = result_content(output.value),
                "error-text" | "error-json" => {
                    status = CallStatus::Failed;
                    content = value(output.value);
                }
                "execution-denied" => {
                    status = CallStatus::Rejected;
                    content = value(output.value);
                }
                _ => {}
            }
        }
        self.conversation.end_reply();
        self.conversation.result(part.id(), content, status)
    }

    /// Adds a call in a UI message, with what became of it.
    fn invocation(&mut self, part: &Part<'_>) -> Result<(), String> {
        let conversation = &mut *self.conversation;
        if self.step.is_some() && part.step != self.step {
            conversation.end_reply();
        }
        self.step = part.step;
        self.text_begins_step = !self.has_step_starts || part.provider_executed == Some(true);
        let id = part.id();
        self.call_ids.insert(id.to_owned());
        conversation.call(id, part.name(), arguments(part.input.or(part.raw_input)))?;

        let approval = part.approval.as_ref().unwrap_or(&Value::Null);
        let output = value(part.output.or(part.result));
        match part.state.as_deref().unwrap_or_default() {
            "output-available" if part.preliminary == Some(true) => {}
            "output-available" | "result" => conversation.result(id, output, CallStatus::Ran)?,
            "output-error" => {
                conversation.result(id, value(part.error_text), CallStatus::Failed)?
            }
            "output-denied" => {
                conversation.result(id, approval["reason"].clone(), CallStatus::Rejected)?;
            }
            "approval-requested" | "approval-responded" => {
                conversation.approval(id, approval["approved"].as_bool())?;
            }
            "input-streaming" | "partial-call" => conversation.fail(TurnFailure::cut_off()),
            // The first releases of version 4 give no state.
            "" if part.result.is_some() => conversation.result(id, output, CallStatus::Ran)?,
            "input-available" | "call" | "" => {}
            state => return Err(format!("`{state}` is not a known state of a call")),
        }
        Ok(())
    }
}
