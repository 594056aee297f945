//! OpenAI's Chat Completions API.

mod request;
mod response;
mod stream;
mod usage;

use serde_json::Value;

use crate::wire::events::Stream;
use crate::wire::format::{Format, NewId, RequestOptions, Summary};
use crate::wire::usage::UsageNames;
use crate::wire::{Incoming, Reader};
use crate::{Reply, Request};

pub(super) struct Chat;

impl Format for Chat {
    fn path(&self) -> &'static str {
        "/chat/completions"
    }

    fn usage_names(&self) -> &'static UsageNames {
        &usage::NAMES
    }

    fn write_request(&self, request: Request<'_>, options: RequestOptions<'_>) -> Value {
        request::write(request, options)
    }

    fn answer_schema_pointer(&self) -> &'static str {
        "/response_format/json_schema/schema"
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

    fn write_stream(&self, request: &Incoming, response: Value) -> String {
        stream::write(request, response)
    }

    fn read_stream(&self, stream: Stream) -> Option<Value> {
        stream::read(stream)
    }
}
