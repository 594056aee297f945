//! OpenAI's Responses API.

mod request;
mod response;
mod stream;
mod tools;
mod usage;

use serde_json::Value;

use crate::wire::events::Stream;
use crate::wire::format::{Format, NewId, RequestOptions, Summary};
use crate::wire::usage::UsageNames;
use crate::wire::{Incoming, Reader};
use crate::{Message, Reply, Request, ToolSpec};

pub(super) struct Responses;

impl Format for Responses {
    fn path(&self) -> &'static str {
        "/responses"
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

    fn read_tools(&self, body: &Value) -> Vec<ToolSpec> {
        tools::read(body)
    }

    fn answer_schema_pointer(&self) -> &'static str {
        "/text/format/schema"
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

    fn echo(&self, body: Value, new_ids: &[NewId]) -> Option<Vec<Value>> {
        response::echo(body, new_ids)
    }

    fn write_stream(&self, _request: &Incoming, response: Value) -> String {
        stream::write(&response)
    }

    fn read_stream(&self, stream: Stream) -> Option<Value> {
        stream::read(stream)
    }
}
