//! What is said in a conversation.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::Api;
use crate::{Arguments, Billing, Usage};

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// What the user said.
    User(String),
    /// What the model replied.
    Assistant(Reply),
    /// What came of one of the model's calls.
    Tool(ToolResult),
}

/// One reply of a model.
///
/// ```
/// use dryturn_messages::Reply;
/// use serde_json::json;
///
/// let reply = Reply::text("Let me look.").and_call("lookup_order", json!({"number": "A-17"}));
/// assert_eq!(reply.text, "Let me look.");
/// assert_eq!(reply.calls[0].name, "lookup_order");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reply {
    /// Its text, which may be empty.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// What the model said of its work in progress. It is no part of an answer.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub commentary: String,
    /// A structured answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    /// The tools that it asks for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// The calls in a live reply that the provider runs itself, and the agent must not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosted_calls: Vec<ToolCall>,
    /// Why it ends.
    pub stop: Stop,
    /// What it cost, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// What else bears on the cost of a reply that has just been read. It is not stored.
    #[serde(skip)]
    pub billing: Option<Box<Billing>>,
    /// The model that gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The reply as its API wants it back, with any reasoning and its signatures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub native: Option<(Api, Vec<Value>)>,
    /// Which step of a script it is, from 0. A step that is given again has new call ids, and the
    /// same number here.
    #[serde(skip)]
    pub script_step: Option<usize>,
    /// How long a scenario's run holds it back, on whichever clock the agent has. It is not stored.
    #[serde(skip)]
    pub delay: Duration,
}

impl Reply {
    /// Its text, followed by the JSON of any structured answer.
    pub fn whole_text(&self) -> String {
        match &self.data {
            Some(data) => format!("{}\n{data}", self.text).trim_start().to_owned(),
            None => self.text.clone(),
        }
    }

    /// All that it says: any commentary, and then its text.
    pub fn said(&self) -> String {
        if self.commentary.is_empty() || self.text.is_empty() {
            [self.commentary.as_str(), &self.text].concat()
        } else {
            format!("{}\n{}", self.commentary, self.text)
        }
    }

    /// A reply of text alone.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// A structured answer.
    pub fn data(data: Value) -> Self {
        Self {
            data: Some(data),
            ..Self::default()
        }
    }

    /// A reply that calls one tool.
    pub fn call(name: impl Into<String>, arguments: impl Into<Arguments>) -> Self {
        Self::default().and_call(name, arguments)
    }

    /// Adds a call to the same reply.
    #[must_use]
    pub fn and_call(mut self, name: impl Into<String>, arguments: impl Into<Arguments>) -> Self {
        self.calls.push(ToolCall::new("", name, arguments));
        self
    }

    /// Sets why it ends.
    #[must_use]
    pub fn with_stop(mut self, stop: Stop) -> Self {
        self.stop = stop;
        self
    }

    /// Sets what it is taken to have cost.
    #[must_use]
    pub fn with_usage(mut self, usage: Usage) -> Self {
        self.usage = Some(usage);
        self
    }
}

/// Why a reply ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The model said all that it meant to.
    #[default]
    Finished,
    /// It hit a limit. Nothing in it can be trusted to be whole.
    CutOff,
    /// The model declined.
    Refused,
    /// A scripted model had no step left.
    EndOfScript,
}

/// A model's request to run a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// The provider's id. Providers reuse these, so it is never a key.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// What to run it with.
    pub arguments: Arguments,
}

impl ToolCall {
    /// A call with the provider's id, which may be empty.
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<Arguments>,
    ) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            arguments: arguments.into(),
        }
    }
}

/// What the model is told about a call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolResult {
    /// The [`ToolCall::id`] that this answers.
    pub call_id: String,
    /// The tool's name, or empty where the source does not say.
    pub name: String,
    /// The tool's result, or the reason that there is none.
    pub content: Value,
    /// Whether the call did not succeed.
    pub is_error: bool,
}

/// What the model is told about a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// The name to call it by.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

impl ToolSpec {
    /// Its parameters, with the `type` and `properties` that providers insist on.
    pub fn object_schema(&self) -> Value {
        let mut schema = self.parameters.as_object().cloned().unwrap_or_default();
        schema.entry("type").or_insert("object".into());
        schema
            .entry("properties")
            .or_insert(serde_json::Map::new().into());
        schema.into()
    }
}

/// A conversation so far.
///
/// ```
/// use dryturn_messages::{History, Message, Reply};
///
/// let mut history = History::default();
/// history.push(Message::User("Hello.".into()));
/// history.push(Message::Assistant(Reply::text("How can I help?")));
/// assert_eq!((history.messages().len(), history.replies()), (2, 1));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    messages: Vec<Message>,
    replies: usize,
    id: HistoryId,
}

/// A number that no other history has, not even a clone. It is no part of a history's value.
#[derive(Debug)]
struct HistoryId(u64);

impl Default for HistoryId {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Clone for HistoryId {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for HistoryId {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl History {
    /// Appends a message.
    pub fn push(&mut self, message: Message) {
        if matches!(message, Message::Assistant(_)) {
            self.replies += 1;
        }
        self.messages.push(message);
    }

    /// The messages, oldest first.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Tells it from every other history. One only grows, so a reader that knows it again need read
    /// only its new messages.
    pub fn id(&self) -> u64 {
        self.id.0
    }

    /// How many of them are the model's.
    pub fn replies(&self) -> usize {
        self.replies
    }
}
