//! Passing an agent's request to a provider, and the response back, as they were written.

use dryturn_messages::wire::{RawRequest, RawResponse, ResponseSink};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Response, Url};

use super::endpoint::Endpoint;
use super::retry::Fault;
use super::transport::{Opened, Transport, failure, next_chunk};
use crate::{ModelError, redact, redact_bytes};

/// Headers that describe one connection, and not the message that it carries.
const CONNECTION_HEADERS: [&str; 12] = [
    "accept-encoding",
    "alt-svc",
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// Headers that hold a key.
const KEY_HEADERS: [&str; 4] = ["api-key", "authorization", "x-api-key", "x-goog-api-key"];

/// Other headers that stay behind. With `location` the agent would leave the endpoint.
const WITHHELD_HEADERS: [&str; 4] = ["cookie", "location", "proxy-authorization", "set-cookie"];

/// The parameter of a query in which Google takes a key.
const KEY_PARAMETER: &str = "key";

/// A shorter key is a placeholder, which ordinary text may hold.
const SHORTEST_KEY: usize = 8;

/// One request on its way to a provider.
pub(super) struct Upstream<'a> {
    pub(super) transport: &'a Transport,
    pub(super) endpoint: &'a Endpoint,
    pub(super) method: Method,
    pub(super) url: Url,
    /// Whether a successful response loses its secrets. An error always does.
    pub(super) removes_secrets: bool,
}

/// A response that has arrived whole.
pub(super) struct Relayed {
    pub(super) response: RawResponse,
    /// What its status and its body say, if it is an error.
    pub(super) error: Option<ModelError>,
}

impl Upstream<'_> {
    /// Sends `request`. If a stream comes back, `sink` gets it as it arrives.
    pub(super) async fn send(
        &self,
        request: RawRequest<'_>,
        sink: Option<&dyn ResponseSink>,
    ) -> Result<Relayed, ModelError> {
        let url = with_query(&self.url, request.query);
        let headers = request_headers(request);
        let opened = self
            .transport
            .open(&self.method, &url, &headers, request.body);
        match opened.await? {
            Opened::Accepted(response) => match self.receive(response, sink).await {
                Ok(response) => Ok(Relayed {
                    response,
                    error: None,
                }),
                Err(fault) => Err(failure(&url, &fault, "")),
            },
            Opened::Refused {
                response,
                body,
                error,
            } => Ok(Relayed {
                response: RawResponse {
                    body: without_secrets(body.as_bytes()),
                    ..head_of(&response)
                },
                error: Some(error),
            }),
        }
    }

    async fn receive(
        &self,
        mut response: Response,
        sink: Option<&dyn ResponseSink>,
    ) -> Result<RawResponse, Fault> {
        let mut whole = head_of(&response);
        let stream = sink.filter(|_| whole.is_event_stream());
        if let Some(stream) = stream {
            stream.begin_stream(&whole);
        }
        let mut received = Vec::new();
        let mut passed = 0;
        loop {
            let before = received.len();
            let has_ended = !next_chunk(&mut response, &mut received).await?;
            // A stream goes on in whole lines, or a key could pass in two halves.
            let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
            let end = match received[before..].iter().rposition(is_line_end) {
                Some(last) if stream.is_some() => before + last + 1,
                _ if has_ended => received.len(),
                _ => continue,
            };
            let text = self.text_for_agent(&received[passed..end])?;
            passed = end;
            if let Some(stream) = stream {
                stream.write(&text);
            }
            whole.body += &text;
            if has_ended {
                return Ok(whole);
            }
        }
    }

    fn text_for_agent(&self, bytes: &[u8]) -> Result<String, Fault> {
        if self.removes_secrets {
            return Ok(without_secrets(bytes));
        }
        let text = String::from_utf8_lossy(bytes);
        if self.key().is_some_and(|key| text.contains(key)) {
            let why = "the response holds the provider's key, so it was not passed on";
            return Err(Fault::permanent(why.to_owned()));
        }
        Ok(text.into_owned())
    }

    fn key(&self) -> Option<&str> {
        let headers = &self.endpoint.headers;
        let value = KEY_HEADERS.iter().find_map(|name| headers.get(*name))?;
        let key = value.to_str().ok()?.trim_start_matches("Bearer ");
        Some(key).filter(|key| key.len() >= SHORTEST_KEY)
    }
}

fn without_secrets(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&redact_bytes(bytes)).into_owned()
}

fn is_passed_on(header: &str) -> bool {
    !CONNECTION_HEADERS.contains(&header)
        && !KEY_HEADERS.contains(&header)
        && !WITHHELD_HEADERS.contains(&header)
}

/// `url` with the agent's parameters, other than its key and those that `url` has already.
fn with_query(url: &Url, query: &str) -> Url {
    let mut parameters: Vec<&str> = url.query().into_iter().collect();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let name = parameter.split('=').next().unwrap_or_default();
        if name != KEY_PARAMETER && !url.query_pairs().any(|(own, _)| own == name) {
            parameters.push(parameter);
        }
    }
    let mut whole = url.clone();
    if !parameters.is_empty() {
        whole.set_query(Some(&parameters.join("&")));
    }
    whole
}

fn request_headers(request: RawRequest<'_>) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for (name, value) in request.headers {
        if is_passed_on(name)
            && let Ok(name) = HeaderName::try_from(name)
            && let Ok(value) = HeaderValue::try_from(value)
        {
            headers.append(name, value);
        }
    }
    if !request.body.is_empty() {
        let json = HeaderValue::from_static("application/json");
        headers.entry(CONTENT_TYPE).or_insert(json);
    }
    headers
}

/// The status and the headers of `response`, with no body.
fn head_of(response: &Response) -> RawResponse {
    let mut headers = Vec::new();
    for (name, value) in response.headers() {
        if is_passed_on(name.as_str()) {
            let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
            headers.push((name.to_string(), redact(value)));
        }
    }
    RawResponse {
        status: response.status().as_u16(),
        headers,
        body: String::new(),
    }
}
