//! Anthropic's Messages API.

mod request;
mod response;
mod schema;
mod stream;
mod usage;

use serde_json::Value;

use crate::wire::events::Stream;
use crate::wire::format::{Format, NewId, RequestOptions, Summary};
use crate::wire::usage::UsageNames;
use crate::wire::{Incoming, Reader};
use crate::{Reply, Request};

pub(super) use usage::{uncounted_input, uncounted_iterations};

pub(super) struct Messages;

impl Format for Messages {
    fn path(&self) -> &'static str {
        "/v1/messages"
    }

    fn usage_names(&self) -> &'static UsageNames {
        &usage::NAMES
    }

    fn write_request(&self, request: Request<'_>, options: RequestOptions<'_>) -> Value {
        request::write(request, options)
    }

    fn answer_schema_pointer(&self) -> &'static str {
        "/output_config/format/schema"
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
