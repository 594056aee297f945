//! A model's response in a log, whether it stands alone or lies beside its request.

use dryturn_messages::Usage;
use dryturn_messages::wire::{Object, Raw, STOP_KEYS, read_usage, stop_in_log};

use super::builder::Builder;
use crate::TurnFailure;

/// Where an object may have the reply, or the whole response in turn.
const RESPONSE_KEYS: [&str; 4] = ["choices", "output", "response", "completion"];
/// An object with one of these is a message, or a wrapper around one.
const MESSAGE_KEYS: [&str; 5] = ["role", "type", "message", "content", "parts"];

/// What an object says about a response. All of it may be missing.
#[derive(Default)]
pub(super) struct Response<'a> {
    /// The key under which the reply was, or would have been.
    pub(super) key: &'static str,
    pub(super) messages: Vec<Raw<'a>>,
    /// A reply that was stored as bare text.
    pub(super) text: Option<String>,
    pub(super) usage: Option<Usage>,
    /// The status or stop reason that shows it to be unfinished, or else empty.
    pub(super) status: String,
    pub(super) error: Option<String>,
}

impl<'a> Response<'a> {
    pub(super) fn read(object: &Object<'a>) -> Result<Self, String> {
        let mut response = Self {
            key: "output",
            ..Self::default()
        };
        response.note_ending(object);
        if let Some((key, reply)) = first_of(object, &RESPONSE_KEYS) {
            response.key = key;
            response
                .add_reply_or_body(reply)
                .map_err(|why| format!("`{key}`: {why}"))?;
        }
        Ok(response)
    }

    /// Fails the turn if the response failed or was cut off.
    pub(super) fn end_turn(self, builder: &mut Builder) {
        builder.stop(&self.status);
        if let Some(error) = self.error {
            builder.fail_turn(TurnFailure::new(TurnFailure::MODEL_ERROR, error));
        }
    }

    fn note_ending(&mut self, object: &Object<'a>) {
        // Braintrust has the tokens among its `metrics`.
        if let Some((_, usage)) = first_of(object, &["usage", "metrics"]) {
            self.usage = read_usage(&usage.value()).or(self.usage);
        }
        let reason = STOP_KEYS.iter().find_map(|key| object.text(key));
        for ending in [object.text("status"), reason].into_iter().flatten() {
            if stop_in_log(&ending).is_some() {
                self.status = ending.into_owned();
            }
        }
        if let Some(error) = object.get("error")
            && !matches!(error.json(), "false" | r#""""#)
        {
            self.error = Some(error.text_or_json().into_owned());
        }
    }

    fn add_reply_or_body(&mut self, raw: Raw<'a>) -> Result<(), String> {
        let Ok(body) = Object::read(raw) else {
            return self.add_reply(raw);
        };
        if is_message(&body) {
            return self.add_reply(raw);
        }
        self.note_ending(&body);
        let Some((key, reply)) = first_of(&body, &RESPONSE_KEYS) else {
            return raw.skip();
        };
        body.skip_except(&[key])?;
        self.add_reply(reply)
    }

    fn add_reply(&mut self, reply: Raw<'a>) -> Result<(), String> {
        if reply.is_list() {
            self.messages = reply.read()?;
            return self.drop_other_choices();
        }
        if Object::read(reply).is_ok_and(|reply| is_message(&reply)) {
            self.messages.push(reply);
            return Ok(());
        }
        self.text = reply.text().map(String::from);
        // A logger may have made text of a reply that has calls.
        reply.skip()
    }

    /// A request for several choices has several replies, of which an agent takes the first.
    fn drop_other_choices(&mut self) -> Result<(), String> {
        if let [first, others @ ..] = &self.messages[..]
            && !others.is_empty()
            && Object::read(*first).is_ok_and(|first| first.has("message") && !first.has("type"))
        {
            for (number, choice) in (2..).zip(others) {
                choice
                    .skip()
                    .map_err(|why| format!("choice {number}: {why}"))?;
            }
            self.messages.truncate(1);
        }
        Ok(())
    }
}

fn is_message(object: &Object<'_>) -> bool {
    first_of(object, &MESSAGE_KEYS).is_some() && !object.has("choices")
}

/// The first of `keys` that `object` has, with its value.
pub(super) fn first_of<'a>(
    object: &Object<'a>,
    keys: &[&'static str],
) -> Option<(&'static str, Raw<'a>)> {
    keys.iter().find_map(|&key| Some((key, object.get(key)?)))
}
