//! What is remembered of each time that a step was given.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use dryturn_messages::{Message, Reply, Request};
use dryturn_model::ModelError;
use regex::Regex;

use super::Script;

/// What comes between a call's id and a count, when its step is given again.
const AGAIN: &str = "_again_";

static REPEAT_SUFFIX: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"{AGAIN}\d+")).ok());

/// `text` with each call id in it as it was when its step was first given.
pub(crate) fn with_first_call_ids(text: &str) -> Cow<'_, str> {
    match &*REPEAT_SUFFIX {
        Some(suffix) => suffix.replace_all(text, ""),
        None => text.into(),
    }
}

/// Enough of a request to know it again, at a cost that does not grow with the conversation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Asked {
    /// The hash of its system prompt.
    pub(super) prompt: u64,
    /// The hash of its history's length, and of its messages from the last reply on.
    ending: u64,
    /// Its place in the conversation, if it is from our own loop with sub-agents.
    pub(super) shared_step: Option<usize>,
}

impl Asked {
    pub(super) fn of(request: Request<'_>) -> Self {
        let mut hasher = DefaultHasher::new();
        request.instructions.hash(&mut hasher);
        let prompt = hasher.finish();

        let messages = request.history.messages();
        messages.len().hash(&mut hasher);
        for message in messages.iter().rev() {
            match message {
                Message::User(text) => text.hash(&mut hasher),
                Message::Tool(result) => result.call_id.hash(&mut hasher),
                Message::Assistant(reply) => {
                    reply.text.hash(&mut hasher);
                    break;
                }
            }
        }
        Self {
            prompt,
            ending: hasher.finish(),
            shared_step: request.shared_step,
        }
    }
}

/// One time that a step was given.
#[derive(Clone, Copy)]
pub(super) struct Serving {
    pub(super) asked: Asked,
    pub(super) step: usize,
    /// The position of the step's lane.
    pub(super) lane: usize,
    /// How often the step had been given before.
    pub(super) repeat: u32,
    /// Whether the agent crashed before it had the reply safe.
    pub(super) was_lost: bool,
}

impl Serving {
    pub(super) fn new(asked: Asked, step: usize, lane: usize) -> Self {
        Self {
            asked,
            step,
            lane,
            repeat: 0,
            was_lost: false,
        }
    }

    /// What the model gives: the step's reply or its fault, with its delay.
    pub(super) fn give(&self, script: &Script) -> Result<Reply, ModelError> {
        let delay = script.delays.get(&self.step).copied().unwrap_or_default();
        if let Some(&fault) = script.errors.get(&self.step) {
            return Err(ModelError::Injected { fault, delay });
        }
        let mut reply = self.reply(script);
        reply.delay = delay;
        Ok(reply)
    }

    /// The reply as it was given. A real model that is asked again makes up new call ids.
    fn reply(&self, script: &Script) -> Reply {
        let mut reply = script.replies.reply(self.step);
        if self.repeat > 0 {
            for call in &mut reply.calls {
                call.id = format!("{}{AGAIN}{}", call.id, self.repeat);
            }
        }
        reply
    }

    /// Whether its reply is in the request's history. One with calls is known by their ids.
    pub(super) fn is_held_by(&self, request: Request<'_>, script: &Script) -> bool {
        if self.was_lost || script.errors.contains_key(&self.step) {
            return false;
        }
        let given = self.reply(script);
        let text = given.whole_text();
        let is_given = |held: &Reply| match given.calls.first() {
            Some(first) => held.calls.iter().any(|call| call.id == first.id),
            None => held.calls.is_empty() && held.whole_text() == text,
        };
        let mut messages = request.history.messages().iter().rev();
        messages.any(|message| matches!(message, Message::Assistant(held) if is_given(held)))
    }
}
