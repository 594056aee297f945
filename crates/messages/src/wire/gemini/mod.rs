//! Google's `generateContent`, which the Gemini API and Vertex AI share.

mod contents;
mod fields;
mod part;
mod path;
mod request;
mod response;
mod settings;
mod stream;
mod usage;

use serde_json::Value;

use crate::wire::events::Stream;
use crate::wire::format::{Format, NewId, RequestOptions, Summary};
use crate::wire::usage::UsageNames;
use crate::wire::{Incoming, Reader};
use crate::{Message, Reply, Request, ToolSpec};

pub use contents::GeminiReader;
pub(super) use path::{read as read_path, write as write_path};
pub(super) use usage::read as read_usage;

pub(super) struct Gemini;

impl Format for Gemini {
    fn path(&self) -> &'static str {
        "/v1beta"
    }

    fn usage_names(&self) -> &'static UsageNames {
        &usage::NAMES
    }

    fn write_request(&self, request: Request<'_>, options: RequestOptions<'_>) -> Value {
        request::write(request, options)
    }

    fn read_conversation(&self, json: &str) -> Result<Vec<Message>, String> {
        request::read_conversation(json)
    }

    fn read_instructions(&self, body: &Value) -> String {
        settings::instructions(body)
    }

    fn read_tools(&self, body: &Value) -> Vec<ToolSpec> {
        settings::tools(body)
    }

    fn answer_schema_pointer(&self) -> &'static str {
        "/generationConfig/responseJsonSchema"
    }

    fn convert_answer_schema(&self, body: &Value) -> Option<Value> {
        settings::answer_schema(body)
    }

    fn write_response(&self, request: &Incoming, reply: &Reply) -> Value {
        response::write(request, reply)
    }

    fn read_summary<'a>(&self, body: &'a Value) -> Option<Summary<'a>> {
        response::read_summary(body)
    }

    fn read_output(&self, json: &str, reader: &mut Reader) -> Result<(), String> {
        response::read_output(json, reader)
    }

    /// A call that came without an id goes back without one, and so does its result.
    fn echo(&self, body: Value, _new_ids: &[NewId]) -> Option<Vec<Value>> {
        response::echo(body)
    }

    fn write_stream(&self, _request: &Incoming, response: Value) -> String {
        format!("data: {response}\r\n\r\n")
    }

    fn read_stream(&self, stream: Stream) -> Option<Value> {
        stream::read(stream)
    }
}
