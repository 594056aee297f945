//! What `codex exec --json` prints. It shows neither the prompt nor the model's replies, so calls
//! are one step if they overlap.

use std::collections::HashSet;

use dryturn_messages::wire::Object;

use super::action::Action;
use crate::import::frameworks::conversation::Conversation;
use crate::import::frameworks::fields::value;
use crate::import::frameworks::usage::usage;
use crate::import::items::Items;
use crate::import::source::Source;
use crate::{Record, TurnFailure};

pub(in crate::import) const SOURCE: Source = Source::Records { recognises, read };

fn recognises(event: &Object<'_>) -> bool {
    let kind = event.text("type").unwrap_or_default();
    matches!(
        &*kind,
        "thread.started" | "turn.started" | "item.started" | "item.completed"
    )
}

fn read(events: &Items<'_>) -> Result<Vec<Record>, String> {
    let mut output = Output::default();
    events.each(|event| output.event(&Object::read(event)?))?;
    output.end_open_turn();
    output.conversation.into_runs()
}

#[derive(Default)]
struct Output {
    conversation: Conversation,
    /// The ids of the calls that have begun and not ended.
    under_way: HashSet<String>,
    turn_is_open: bool,
}

impl Output {
    fn event(&mut self, event: &Object<'_>) -> Result<(), String> {
        match &*event.text("type").unwrap_or_default() {
            "turn.started" => {
                self.end_open_turn();
                self.turn_is_open = true;
                self.under_way = HashSet::new();
                self.conversation.user(String::new());
            }
            "turn.completed" => {
                self.turn_is_open = false;
                self.conversation.usages.push(usage(event.get("usage")));
            }
            "turn.failed" => {
                let error = value(event.get("error"));
                let why = error["message"].as_str().unwrap_or_default();
                self.conversation
                    .fail(TurnFailure::new(TurnFailure::MODEL_ERROR, why));
                self.end_open_turn();
            }
            kind @ ("item.started" | "item.updated" | "item.completed") => {
                let item = Object::read(event.get("item").ok_or("it has no `item`")?)?;
                self.turn_is_open = true;
                self.item(&item, kind == "item.completed")?;
                return event.skip_except(&["item"]);
            }
            _ => {}
        }
        event.raw().skip()
    }

    fn item(&mut self, item: &Object<'_>, is_complete: bool) -> Result<(), String> {
        let conversation = &mut self.conversation;
        let kind = item.text("type").unwrap_or_default();
        let Some(Action {
            call,
            status,
            result,
        }) = Action::read(item)?
        else {
            match &*kind {
                "agent_message" if is_complete => {
                    conversation.end_reply();
                    conversation.text(&item.text("text").unwrap_or_default());
                }
                "agent_message" | "reasoning" | "plan" | "error" => {}
                // Every other item is something that the agent did.
                _ => {
                    return Err(format!(
                        "an item of type `{kind}` may be a tool call, and cannot be read"
                    ));
                }
            }
            return item.skip_except(&["text"]);
        };
        if self.under_way.insert(call.id.clone()) {
            conversation.call(&call.id, &call.name, call.arguments.clone())?;
            // A plan stays open until the turn ends, though the call that made it is over.
            if kind == "todo_list" {
                conversation.end_reply();
            }
        }
        if is_complete && let Some(status) = status {
            self.under_way.remove(&call.id);
            // A search has its query only once it has ended.
            conversation.known_call(&call.id)?.call.arguments = call.arguments;
            conversation.result(&call.id, result, status)?;
            conversation.end_reply();
        }
        Ok(())
    }

    fn end_open_turn(&mut self) {
        if self.turn_is_open {
            self.turn_is_open = false;
            self.conversation.usages.push(None);
            self.conversation.end_abruptly();
        }
    }
}
