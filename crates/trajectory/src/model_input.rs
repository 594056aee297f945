//! All that a model was sent during a run, with each text once.

use std::collections::HashSet;
use std::sync::Arc;

use dryturn_messages::wire::{Shown, shown_in, shown_in_request};
use dryturn_messages::{Arguments, Message, Reply, Request, ToolSpec, json_text};
use serde_json::Value;

use crate::{Record, Undecidable};

/// How many layers of escapes are taken off a text, as from JSON within JSON.
const MAX_ENCODINGS: usize = 4;

/// The texts of a run's requests to its model. Requests repeat each other, so this grows with the
/// conversation and not with the traffic.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelInput {
    /// Each with the position of the first turn in which it was sent.
    texts: Vec<(Arc<str>, usize)>,
    known: HashSet<Arc<str>, foldhash::fast::RandomState>,
    gap: Option<String>,
    /// What else a log holds, of which it does not say whether it was sent.
    perhaps: Vec<Arc<str>>,
    /// The id of the last request's history, and how many of its messages have been read.
    read: Option<(u64, usize)>,
}

impl ModelInput {
    /// Each text, with the position of the first turn in which it was sent.
    pub fn texts(&self) -> impl Iterator<Item = (&str, usize)> + Clone {
        self.texts.iter().map(|(text, turn)| (&**text, *turn))
    }

    /// The other texts of a log, any of which the model may have been sent.
    pub fn perhaps(&self) -> impl Iterator<Item = &str> {
        self.perhaps.iter().map(|text| &**text)
    }

    /// Takes what `add` adds as only perhaps sent.
    pub(crate) fn add_perhaps(&mut self, add: impl FnOnce(&mut Self)) {
        let certain = self.texts.len();
        add(self);
        let added = self.texts.drain(certain..).map(|(text, _)| text);
        self.perhaps.extend(added);
    }

    /// Leaves `text` out of what is added from now on.
    pub(crate) fn leave_out(&mut self, text: &str) {
        self.known.insert(text.into());
    }

    /// Why the model may have been sent more than these texts, if it may.
    pub fn gap(&self) -> Option<&str> {
        self.gap.as_deref()
    }

    /// Notes why the model may have been sent more. The first reason is kept.
    pub fn note_gap(&mut self, why: impl Into<String>) {
        self.gap.get_or_insert_with(|| why.into());
    }

    /// Adds a request that was made in `turn`.
    pub fn add_request(&mut self, turn: usize, request: Request<'_>) {
        if let Some((_, body)) = request.original {
            self.add_body(turn, body);
        }
        self.add_text(turn, request.instructions);
        for tool in request.tools {
            self.add_tool(turn, tool);
        }
        if let Some(schema) = request.answer_schema {
            self.add_data(turn, schema);
        }
        let messages = request.history.messages();
        let first_new = match self.read {
            Some((id, count)) if id == request.history.id() => count,
            _ => 0,
        };
        for message in &messages[first_new..] {
            self.add_message(turn, message);
        }
        self.read = Some((request.history.id(), messages.len()));
    }

    /// Adds the body of a request to any provider.
    pub fn add_body(&mut self, turn: usize, body: &Value) {
        shown_in_request(body, &mut |shown| self.add_shown(turn, shown));
    }

    /// Adds messages, or any other piece of a request, in any provider's format.
    pub(crate) fn add_piece(&mut self, turn: usize, piece: &Value) {
        shown_in(piece, &mut |shown| self.add_shown(turn, shown));
    }

    fn add_shown(&mut self, turn: usize, shown: Shown<'_>) {
        match shown {
            Shown::Text(text) => self.add_text(turn, text),
            Shown::Data(data) => self.add_data(turn, data),
            Shown::Unreadable(kind) => self.note_gap(format!(
                "the model was sent `{kind}`, which cannot be read as text"
            )),
        }
    }

    /// Adds one message of a request.
    pub fn add_message(&mut self, turn: usize, message: &Message) {
        match message {
            Message::User(text) => self.add_text(turn, text),
            Message::Assistant(reply) => self.add_reply(turn, reply),
            Message::Tool(result) => self.add_data(turn, &result.content),
        }
    }

    fn add_reply(&mut self, turn: usize, reply: &Reply) {
        self.add_text(turn, &reply.said());
        if let Some(data) = &reply.data {
            self.add_data(turn, data);
        }
        for call in &reply.calls {
            self.add_call(turn, &call.name, &call.arguments);
        }
        for piece in reply.native.iter().flat_map(|(_, pieces)| pieces) {
            self.add_piece(turn, piece);
        }
    }

    pub(crate) fn add_call(&mut self, turn: usize, name: &str, arguments: &Arguments) {
        self.add_text(turn, name);
        match arguments {
            Arguments::Object(object) => self.add_data(turn, object),
            Arguments::Unreadable(text) => self.add_text(turn, text),
            Arguments::NotCaptured => {
                self.note_gap(format!("the arguments of {name} were not captured"));
            }
        }
    }

    pub(crate) fn add_tool(&mut self, turn: usize, tool: &ToolSpec) {
        self.add_text(turn, &tool.name);
        self.add_text(turn, &tool.description);
        if !tool.parameters.is_null() {
            self.add_data(turn, &tool.parameters);
        }
    }

    pub(crate) fn add_data(&mut self, turn: usize, data: &Value) {
        self.add_text(turn, &json_text(data));
    }

    pub(crate) fn add_text(&mut self, turn: usize, text: &str) {
        self.add_encoded(turn, text, MAX_ENCODINGS);
    }

    /// Adds `text` and, since a model reads `\u00e9` as `é`, what its escapes stand for.
    fn add_encoded(&mut self, turn: usize, text: &str, encodings: usize) {
        if text.is_empty() || self.known.contains(text) {
            return;
        }
        let kept: Arc<str> = text.into();
        self.known.insert(kept.clone());
        self.texts.push((kept, turn));
        if encodings > 0 && text.contains('\\') {
            self.add_encoded(turn, &unescaped(text), encodings - 1);
        }
    }
}

impl Record {
    /// Fails unless `model_input` has all that the model was sent.
    pub fn sees_model_input(&self) -> Result<(), Undecidable> {
        let Some(input) = &self.model_input else {
            return Err(Undecidable(
                "the agent's requests to its model were not seen; run it in a scenario that has \
                 a `script` or `mode: real`"
                    .to_owned(),
            ));
        };
        if let Some(why) = input.gap() {
            return Err(Undecidable(why.to_owned()));
        }
        match self.trajectory.calls.iter().find(|call| call.hosted) {
            Some(call) => Err(Undecidable(format!(
                "the model's provider ran {} itself, and what that gave the model was not seen",
                call.name
            ))),
            None => Ok(()),
        }
    }
}

/// `text` with JSON's escapes replaced. The text around them need not be JSON.
fn unescaped(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find('\\') {
        plain += &rest[..start];
        rest = &rest[start..];
        // Such as `\n`, `\u00e9`, or two of those for a character past 16 bits.
        let read = [2, 6, 12].into_iter().find_map(|length| {
            let quoted = format!("\"{}\"", rest.get(..length)?);
            Some((serde_json::from_str::<char>(&quoted).ok()?, length))
        });
        let (character, length) = read.unwrap_or(('\\', 1));
        plain.push(character);
        rest = &rest[length..];
    }
    plain + rest
}
