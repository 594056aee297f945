//! Requests and responses that pass between an agent and a provider as they were written.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Usage;
use crate::api::Api;

/// An HTTP request as an agent sent it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RawRequest<'a> {
    /// What follows the `?` of its URL.
    pub query: &'a str,
    /// Its headers, with their names in lower case.
    pub headers: &'a [(String, String)],
    /// Its body, which may be empty.
    pub body: &'a str,
}

/// An HTTP response as a provider sent it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RawResponse {
    /// Its status code.
    pub status: u16,
    /// Its headers, with their names in lower case.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub body: String,
}

impl RawResponse {
    /// Whether its status is one of success.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether its body is server-sent events.
    pub fn is_event_stream(&self) -> bool {
        self.headers.iter().any(|(name, value)| {
            name == "content-type" && value.to_ascii_lowercase().starts_with("text/event-stream")
        })
    }
}

/// The way back to an agent, for a provider's own response.
pub trait ResponseSink: Sync {
    /// Begins a stream with the status and the headers of `head`.
    fn begin_stream(&self, head: &RawResponse);

    /// Sends the next part of the stream.
    fn write(&self, text: &str);

    /// Takes the whole response, streamed or not. A stream that broke off never gets here.
    fn finish(&self, response: RawResponse);

    /// What [`finish`](Self::finish) was given.
    fn finished(&self) -> Option<&RawResponse>;
}

impl fmt::Debug for dyn ResponseSink + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ResponseSink")
    }
}

/// An agent's request for a reply, and where the provider's response to it goes.
#[derive(Clone, Copy, Debug)]
pub struct Relay<'a> {
    /// Where it was sent, after the base URL and a slash.
    pub path: &'a str,
    /// The request.
    pub request: RawRequest<'a>,
    /// It is given nothing by a model that translates the request, or that has no server.
    pub sink: &'a dyn ResponseSink,
}

/// What an agent may ask of a provider, other than a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Service {
    /// The list of models, or one of them.
    Models,
    /// Vectors for texts.
    Embeddings,
    /// How many tokens a request has.
    TokenCount,
}

/// An agent's request to a [`Service`].
#[derive(Clone, Copy, Debug)]
pub struct ServiceRequest<'a> {
    /// What it asks for.
    pub service: Service,
    /// An API of the provider that it is meant for.
    pub api: Api,
    /// Where it goes, after the base URL that the provider's SDK takes.
    pub path: &'a str,
    /// The request.
    pub request: RawRequest<'a>,
}

/// A provider's response to a [`ServiceRequest`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServiceResponse {
    /// The response, which may be an error.
    pub response: RawResponse,
    /// What it cost, if that is known.
    pub usage: Option<Usage>,
}
