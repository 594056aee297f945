//! A Codex rollout. Each line has a `payload`: a Responses item, an event, or bookkeeping.

use std::collections::{HashMap, HashSet};

use dryturn_messages::wire::{Object, Raw, Reader, prompt_text, result_content};
use dryturn_messages::{Message, json_text};

use super::action::{Action, fields};
use super::output::status_shown_by;
use crate::import::frameworks::conversation::{Conversation, ReplyPosition};
use crate::import::frameworks::fields::text;
use crate::import::frameworks::usage::usage;
use crate::import::items::Items;
use crate::import::source::Source;
use crate::{CallStatus, Record, TurnFailure};

pub(in crate::import) const SOURCE: Source = Source::Records { recognises, read };

fn recognises(line: &Object<'_>) -> bool {
    let kind = || line.text("type").unwrap_or_default();
    line.has("payload") && matches!(&*kind(), "session_meta" | "response_item" | "event_msg")
}

fn read(lines: &Items<'_>) -> Result<Vec<Record>, String> {
    let mut rollout = Rollout::default();
    lines.each(|line| rollout.survey(line))?;
    lines.each(|line| rollout.line(line))?;
    if rollout.turn_is_open {
        rollout.conversation.end_abruptly();
    }
    for (id, status) in rollout.outcomes {
        rollout.conversation.known_call(&id)?.status = Some(status);
    }
    rollout.conversation.into_runs()
}

#[derive(Default)]
struct Rollout<'a> {
    conversation: Conversation,
    /// The ids in the Responses items. An event about any other call is the only record of it.
    call_ids: HashSet<String>,
    /// For each tool that the provider runs, how many of its items no event has repeated yet.
    hosted_items: HashMap<String, usize>,
    /// Whether events give the user's prompts. The items mix those with context that Codex adds.
    has_prompt_events: bool,
    /// Whether token counts show where each reply ends.
    has_token_counts: bool,
    /// The reply that more calls may still belong to.
    unfinished_reply: Option<ReplyPosition>,
    last_total: Option<&'a str>,
    /// The calls that events or outputs show to have failed or been declined.
    outcomes: Vec<(String, CallStatus)>,
    turn_is_open: bool,
}

impl<'a> Rollout<'a> {
    /// Notes what has to be known of the whole file before a line is read.
    fn survey(&mut self, line: Raw<'a>) -> Result<(), String> {
        let line = Object::read(line)?;
        let Some(payload) = line.get("payload").filter(|payload| payload.is_object()) else {
            return Ok(());
        };
        let payload = Object::read(payload)?;
        if line.text("type").as_deref() == Some("response_item") {
            if let Some(id) = payload.text("call_id").or(payload.text("id")) {
                self.call_ids.insert(id.into_owned());
            }
            let kind = payload.text("type").unwrap_or_default();
            if let Some(tool @ ("web_search" | "image_generation")) = kind.strip_suffix("_call") {
                *self.hosted_items.entry(tool.to_owned()).or_default() += 1;
            }
        } else {
            self.has_prompt_events |= prompt(&payload).is_some();
            self.has_token_counts |= payload.text("type").as_deref() == Some("token_count");
        }
        Ok(())
    }

    fn line(&mut self, raw: Raw<'a>) -> Result<(), String> {
        let line = Object::read(raw)?;
        let Some(payload) = line.get("payload") else {
            return raw.skip();
        };
        line.skip_except(&["payload"])?;
        match &*line.text("type").unwrap_or_default() {
            "response_item" => self.response_item(payload),
            "event_msg" => self.event(&Object::read(payload)?),
            "session_meta" => {
                let meta = payload.value();
                let keys = ["base_instructions", "instructions"];
                if let Some(text) = keys.iter().find_map(|key| prompt_text(&meta[key])) {
                    self.conversation.instructions(text);
                }
                payload.skip()
            }
            // These repeat earlier items.
            "compacted" => {
                Object::read(payload)?.skip_except(&["replacement_history", "guardian_history"])
            }
            _ => payload.skip(),
        }
    }

    fn response_item(&mut self, raw: Raw<'_>) -> Result<(), String> {
        let item = Object::read(raw)?;
        let kind = item.text("type").unwrap_or_default();
        if kind != "message" && !kind.ends_with("_call") && !kind.ends_with("_output") {
            return raw.skip();
        }
        let mut reader = Reader::default();
        reader.entry(raw)?;
        for (_, text) in reader.system_messages {
            self.conversation.system_message(text);
        }
        for message in reader.messages {
            match &message {
                Message::User(_) if self.has_prompt_events => continue,
                Message::User(_) => self.unfinished_reply = None,
                Message::Assistant(reply) => {
                    if reply.calls.is_empty() {
                        self.conversation.end_reply();
                    } else if let Some(unfinished) = self.unfinished_reply {
                        // Some versions write each call of one reply next to its result.
                        self.conversation.resume_reply(unfinished);
                    }
                    if self.has_token_counts {
                        self.unfinished_reply = Some(self.conversation.reply());
                    }
                }
                Message::Tool(result) => {
                    if let Some(status) = status_shown_by(&result.content) {
                        // It goes first, so that an event about the call has the last word.
                        self.outcomes.insert(0, (result.call_id.clone(), status));
                    }
                }
            }
            self.conversation.add(message)?;
        }
        Ok(())
    }

    fn event(&mut self, event: &Object<'a>) -> Result<(), String> {
        if let Some(prompt) = prompt(event) {
            self.unfinished_reply = None;
            self.conversation.user(prompt);
            return event.skip_except(&["message", "item"]);
        }
        match &*event.text("type").unwrap_or_default() {
            "task_started" | "turn_started" => {
                if self.turn_is_open {
                    self.conversation.end_abruptly();
                }
                self.turn_is_open = true;
            }
            "task_complete" | "turn_complete" => {
                self.turn_is_open = false;
                if let Some(error) = event.get("error") {
                    self.fail(error);
                }
            }
            "error" => self.fail(event.raw()),
            "turn_aborted" => {
                self.turn_is_open = false;
                self.conversation.interrupt();
            }
            "token_count" => self.token_count(event)?,
            "item_completed" if let Some(item) = event.get("item") => {
                self.action(&Object::read(item)?)?;
                return event.skip_except(&["item"]);
            }
            "web_search_end" => return self.built_in_call(event, "web_search", "query"),
            "image_generation_end" => {
                return self.built_in_call(event, "image_generation", "revised_prompt");
            }
            "view_image_tool_call" => return self.built_in_call(event, "view_image", "path"),
            _ => return self.action(event),
        }
        event.skip_except(&["last_agent_message"])
    }

    /// Adds the call that an event tells of, unless an item has it. Their ids may differ.
    fn built_in_call(
        &mut self,
        event: &Object<'_>,
        tool: &str,
        argument: &str,
    ) -> Result<(), String> {
        if let Some(count @ 1..) = self.hosted_items.get_mut(tool) {
            *count -= 1;
            return Ok(());
        }
        let id = event.text("call_id").unwrap_or_default();
        if !self.call_ids.contains(&*id) {
            self.conversation
                .call(&id, tool, fields(event, &[argument]))?;
            self.conversation.end_reply();
        }
        Ok(())
    }

    fn token_count(&mut self, event: &Object<'a>) -> Result<(), String> {
        self.unfinished_reply = None;
        self.conversation.end_reply();
        let Some(info) = event.get("info") else {
            return Ok(());
        };
        let info = Object::read(info)?;
        // An event that only updates the rate limits repeats the last counts.
        let total = info.get("total_token_usage").map(Raw::json);
        if total != self.last_total {
            self.last_total = total;
            self.conversation
                .usages
                .push(usage(info.get("last_token_usage")));
        }
        Ok(())
    }

    fn action(&mut self, item: &Object<'_>) -> Result<(), String> {
        let Some(Action {
            call,
            status,
            result,
        }) = Action::read(item)?
        else {
            return self.skip_event(item);
        };
        if !self.call_ids.contains(&call.id) {
            self.conversation
                .call(&call.id, &call.name, call.arguments)?;
            if let Some(status) = status {
                self.conversation.result(&call.id, result, status)?;
            }
        } else if let Some(status @ (CallStatus::Failed | CallStatus::Rejected)) = status {
            self.outcomes.push((call.id, status));
        }
        Ok(())
    }

    /// Skips an event or an item that is not read as a call.
    fn skip_event(&self, event: &Object<'_>) -> Result<(), String> {
        let id = event.text("call_id").or(event.text("id"));
        let is_about_known_call = id.is_some_and(|id| self.call_ids.contains(&*id));
        let kind = event.text("type").unwrap_or_default();
        if is_about_known_call || kind.starts_with("agent_") || kind == "AgentMessage" {
            event.skip_except(&["message", "text", "content", "arguments", "invocation"])
        } else {
            event.raw().skip()
        }
    }

    fn fail(&mut self, error: Raw<'_>) {
        let error = error.value();
        let why = json_text(error.get("message").unwrap_or(&error));
        self.conversation
            .fail(TurnFailure::new(TurnFailure::MODEL_ERROR, why));
    }
}

/// What the user typed, if the event gives that.
fn prompt(event: &Object<'_>) -> Option<String> {
    if event.text("type")? == "user_message" {
        return Some(text(event.get("message")).into_owned());
    }
    let item = Object::read(event.get("item")?).ok()?;
    if item.text("type")? != "UserMessage" {
        return None;
    }
    Some(json_text(&result_content(item.get("content"))).to_string())
}
