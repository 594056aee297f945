//! What the folder of each API provides.

use serde_json::Value;

use super::events::Stream;
use super::usage::UsageNames;
use super::{Incoming, Reader, request};
use crate::{Message, Reply, Request, ToolSpec};

/// One API's wire format. The methods with defaults read the layout that OpenAI's and Anthropic's
/// requests share.
pub(super) trait Format {
    /// Where requests go, after the base URL.
    fn path(&self) -> &'static str;

    /// What its `usage` calls each token count.
    fn usage_names(&self) -> &'static UsageNames;

    /// The body of a request.
    fn write_request(&self, request: Request<'_>, options: RequestOptions<'_>) -> Value;

    /// The conversation in the text of a request.
    fn read_conversation(&self, json: &str) -> Result<Vec<Message>, String> {
        request::read_messages(request::conversation_field(json)?)
    }

    /// The system prompts of a request, joined.
    fn read_instructions(&self, body: &Value) -> String {
        request::read_instructions(body)
    }

    /// The functions that a request offers.
    fn read_tools(&self, body: &Value) -> Vec<ToolSpec> {
        request::read_tools(body)
    }

    /// Where a request has the schema of the answer, as a JSON pointer.
    fn answer_schema_pointer(&self) -> &'static str;

    /// The schema of the answer as JSON Schema, where a request may have it in another form.
    fn convert_answer_schema(&self, _body: &Value) -> Option<Value> {
        None
    }

    /// The response that gives `reply` to `request`.
    fn write_response(&self, request: &Incoming, reply: &Reply) -> Value;

    /// What a response says about itself, or `None` if it holds no message.
    fn read_summary<'a>(&self, body: &'a Value) -> Option<Summary<'a>>;

    /// Gives `reader` the messages in the text of a response.
    fn read_output(&self, json: &str, reader: &mut Reader) -> Result<(), String>;

    /// The response `body` as later requests must repeat it, with any reasoning and its signatures.
    /// `new_ids` has the calls that came without an id. With `None`, `Reply` is written out instead.
    fn echo(&self, body: Value, new_ids: &[NewId]) -> Option<Vec<Value>>;

    /// `response` as server-sent events.
    fn write_stream(&self, request: &Incoming, response: Value) -> String;

    /// The response that a stream stands for, or `None` if the stream is not whole.
    fn read_stream(&self, stream: Stream) -> Option<Value>;
}

/// The settings of a request that are not part of the conversation.
#[derive(Clone, Copy)]
pub(super) struct RequestOptions<'a> {
    pub(super) model: &'a str,
    pub(super) max_tokens: Option<u32>,
    pub(super) stream: bool,
}

/// The fields of a response other than its messages. Each is null where the response lacks it.
pub(super) struct Summary<'a> {
    pub(super) stop_reason: &'a Value,
    pub(super) usage: &'a Value,
    pub(super) model: &'a Value,
}

/// The id that we gave to a call that came without one.
pub(super) struct NewId {
    /// The call's position in its reply.
    pub(super) position: usize,
    pub(super) id: String,
}
