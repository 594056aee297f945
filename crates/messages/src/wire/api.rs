//! The one place that maps each API to its implementation.

use serde_json::Value;

use super::format::{Format, RequestOptions};
use super::{WireError, anthropic, chat, events, gemini, response, responses};
use crate::api::Api;
use crate::{Reply, Request};

impl Api {
    /// Every API. Where a proxy gives a token count under two APIs' names, the earlier one is read.
    pub(super) const ALL: &[Self] = &[Self::Messages, Self::Chat, Self::Responses, Self::Gemini];

    pub(super) fn format(self) -> &'static dyn Format {
        match self {
            Self::Chat => &chat::Chat,
            Self::Responses => &responses::Responses,
            Self::Messages => &anthropic::Messages,
            Self::Gemini => &gemini::Gemini,
        }
    }

    /// Where requests go, after the base URL that the provider's SDK takes. Gemini's path names
    /// the model, and has a query if it asks for a stream.
    pub fn path(self, model: &str, stream: bool) -> String {
        let mut path = self.format().path().to_owned();
        if self == Self::Gemini {
            path += &gemini::write_path(model, stream);
        }
        path
    }

    /// Where a request that an agent sent to `sent_to` goes at the provider, without a query. Gemini
    /// has several versions, and the agent's is kept.
    pub fn relayed_path(self, sent_to: &str, model: &str, stream: bool) -> String {
        let mut path = self.path(model, stream);
        if let Some(query) = path.find('?') {
            path.truncate(query);
        }
        match Self::gemini_version(sent_to) {
            Some(version) if self == Self::Gemini => {
                path.replacen(self.format().path(), &format!("/{version}"), 1)
            }
            _ => path,
        }
    }

    /// The version of Gemini's API with which `path` begins, if it begins with one.
    pub fn gemini_version(path: &str) -> Option<&str> {
        let (version, _) = path.split_once('/')?;
        matches!(version, "v1" | "v1beta" | "v1alpha").then_some(version)
    }

    /// Takes out of the body of an [`Incoming`](super::Incoming) what this API has in its path.
    pub fn remove_path_fields(self, body: &mut Value) {
        if self == Self::Gemini
            && let Value::Object(fields) = body
        {
            fields.retain(|key, _| key != "model" && key != "stream");
        }
    }

    /// The body of a request. It sets no sampling options, which some models refuse.
    pub fn request(
        self,
        model: &str,
        request: Request<'_>,
        max_tokens: Option<u32>,
        stream: bool,
    ) -> Value {
        let options = RequestOptions {
            model,
            max_tokens,
            stream,
        };
        self.format().write_request(request, options)
    }

    /// The reply in a response's JSON.
    pub fn reply_from_json(self, json: &str) -> Result<Reply, WireError> {
        // Unless it is asked for events, Gemini streams a list of chunks.
        if self == Self::Gemini && json.trim_start().starts_with('[') {
            return self.reply_from_stream(events::read_list(json)?);
        }
        response::read(self, json)
    }

    /// The reply in a whole stream of server-sent events. A stream that only stops is an error, not
    /// a short answer.
    pub fn reply_from_events(self, events: &str) -> Result<Reply, WireError> {
        self.reply_from_stream(events::read(events)?)
    }

    fn reply_from_stream(self, stream: events::Stream) -> Result<Reply, WireError> {
        match self.format().read_stream(stream) {
            Some(response) => self.reply_from_json(&response.to_string()),
            None => Err(WireError::cut_short(
                "the stream ended before the reply did",
            )),
        }
    }
}
