//! Reading a request, and answering it, as a provider would.

use serde_json::Value;

use super::{Api, Delivery, Route, StoredResponses};
use crate::{History, Message, Reply, ToolCall, ToolSpec, too_deep};

/// A request that an agent has sent to one of the APIs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Incoming {
    /// The API that it was sent to.
    pub api: Api,
    /// All of it. What Gemini has in its URL is here as `model` and `stream`, as in the other APIs.
    pub body: Value,
    /// Its system prompts, joined.
    pub instructions: String,
    /// The conversation so far. Every call in it has a result.
    pub history: History,
    /// The functions on offer.
    pub tools: Vec<ToolSpec>,
    delivery: Delivery,
    converted_schema: Option<Value>,
}

impl Incoming {
    /// Reads a request's body, or says why a provider would refuse it. `route` is an [`Api`], or
    /// the [`Route`] of a URL that says more.
    pub fn read(route: impl Into<Route>, json: &str) -> Result<Self, String> {
        Self::read_after(route.into(), json, &StoredResponses::default())
    }

    /// Like [`read`](Self::read), for a request that may continue one of `stored`.
    pub fn read_after(route: Route, json: &str, stored: &StoredResponses) -> Result<Self, String> {
        let api = route.api;
        let mut body: Value = serde_json::from_str(json).map_err(|cause| cause.to_string())?;
        if too_deep(&body) {
            return Err("it nests too deeply".to_owned());
        }
        let format = api.format();
        let mut messages = format.read_conversation(json)?;
        messages.splice(..0, stored.before(&body)?);
        let instructions = format.read_instructions(&body);
        if messages.is_empty() && instructions.is_empty() {
            return Err("it has no messages".to_owned());
        }
        every_call_is_answered(&messages)?;
        let mut history = History::default();
        for message in messages {
            history.push(message);
        }
        let tools = format.read_tools(&body);
        if let Value::Object(fields) = &mut body {
            if let Some(model) = route.model {
                fields.insert("model".to_owned(), model.into());
            }
            if let Some(delivery) = route.delivery {
                fields.insert("stream".to_owned(), (delivery != Delivery::Whole).into());
            }
        }
        let delivery = match route.delivery {
            Some(delivery) => delivery,
            None if body["stream"] == true => Delivery::Events,
            None => Delivery::Whole,
        };
        Ok(Self {
            api,
            delivery,
            converted_schema: format.convert_answer_schema(&body),
            body,
            instructions,
            history,
            tools,
        })
    }

    /// The JSON Schema that it asks the answer to meet, in the field of any API.
    pub fn answer_schema(&self) -> Option<&Value> {
        Api::ALL
            .iter()
            .find_map(|api| self.body.pointer(api.format().answer_schema_pointer()))
            .or(self.converted_schema.as_ref())
    }

    /// Whether it asks for server-sent events.
    pub fn streams(&self) -> bool {
        self.delivery == Delivery::Events
    }

    /// The content type of a successful response to it.
    pub fn content_type(&self) -> &'static str {
        if self.streams() {
            "text/event-stream"
        } else {
            "application/json"
        }
    }

    /// The body of the response that gives `reply`: events if those were asked for, and else JSON.
    pub fn respond(&self, reply: &Reply) -> String {
        let format = self.api.format();
        let response = format.write_response(self, reply);
        match self.delivery {
            Delivery::Whole => response.to_string(),
            Delivery::Events => format.write_stream(self, response),
            Delivery::List => format!("[{response}]"),
        }
    }

    /// How every id in the response with `reply` begins. A trimmed history does not make two steps
    /// of a script share one, and it is new whenever the ids of the calls are.
    pub(super) fn id_prefix(&self, reply: &Reply) -> String {
        let mut prefix = format!("dryturn_{}", self.history.replies());
        if let Some(step) = reply.script_step {
            let call = reply.calls.first().map_or("text", |call| &call.id);
            prefix += &format!("_{step}_{call}");
        }
        prefix
    }

    /// Gives `response` its `model` and its `id`.
    pub(super) fn identify(&self, mut response: Value, reply: &Reply) -> Value {
        response["model"] = match &reply.model {
            Some(model) => model.as_str().into(),
            None => self.body["model"].clone(),
        };
        // LangGraph takes a message with an earlier one's id for an edit of it.
        response["id"] = format!(
            "{}_{}",
            self.id_prefix(reply),
            self.history.messages().len()
        )
        .into();
        response
    }
}

fn every_call_is_answered(messages: &[Message]) -> Result<(), String> {
    let mut unanswered: Vec<&ToolCall> = Vec::new();
    for message in messages {
        match message {
            Message::Tool(result) => {
                let id = &result.call_id;
                let Some(position) = unanswered.iter().position(|call| call.id == *id) else {
                    return Err(format!("the result for `{id}` follows no such call"));
                };
                unanswered.remove(position);
            }
            // Responses may put a reply's text after its calls.
            Message::Assistant(reply) => unanswered.extend(&reply.calls),
            Message::User(_) if unanswered.is_empty() => {}
            Message::User(_) => break,
        }
    }
    match unanswered.first() {
        Some(call) => Err(format!(
            "the call `{}` to {} has no result",
            call.id, call.name
        )),
        None => Ok(()),
    }
}
