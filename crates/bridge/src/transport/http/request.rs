//! The request that gives a service a turn's input.

use std::sync::Arc;

use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::answer;
use crate::cause::root_cause;
use crate::http_client::{client_for, host_of, is_loopback};
use crate::transport::FromProgram;

/// Where and how a service is given an input, and where its reply has the answer.
#[derive(Clone)]
#[must_use]
pub struct TurnRequest {
    url: Url,
    headers: HeaderMap,
    body: Arc<dyn Fn(&str) -> Value + Send + Sync>,
    answer: Option<String>,
}

impl TurnRequest {
    /// A POST to `url` of what `body` makes of the input, whose whole reply is the answer.
    pub fn new(
        url: &str,
        body: impl Fn(&str) -> Value + Send + Sync + 'static,
    ) -> Result<Self, String> {
        let url = Url::parse(url).map_err(|cause| format!("`url` is not a URL: {cause}"))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err("`url` must begin with http:// or https://".to_owned());
        }
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Ok(Self {
            url,
            headers,
            body: Arc::new(body),
            answer: None,
        })
    }

    /// Sets a header. An error never shows its value.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, String> {
        let key = HeaderName::try_from(name)
            .map_err(|_| format!("`{name}` is not a name that a header can have"))?;
        let mut value = HeaderValue::try_from(value.trim())
            .map_err(|_| format!("the header `{name}` has a line break or a control character"))?;
        value.set_sensitive(true);
        self.headers.insert(key, value);
        Ok(self)
    }

    /// Takes the answer from a path in the reply, such as `choices.0.text`.
    pub fn answer(mut self, path: impl Into<String>) -> Self {
        self.answer = Some(path.into());
        self
    }

    /// Whether it stays on this machine.
    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.url)
    }

    /// Fails unless it goes to `port` on this machine.
    pub fn require_port(&self, port: u16) -> Result<(), String> {
        if self.is_loopback() && self.url.port() == Some(port) {
            return Ok(());
        }
        let why = "each run starts the service on a port of its own, so `url` must begin with \
                   http://127.0.0.1:${DRYTURN_PORT}";
        Err(why.to_owned())
    }

    pub(super) fn host(&self) -> &str {
        host_of(&self.url)
    }

    /// Posts `input` once, and reads the answer.
    pub(super) async fn post(self, input: String) -> Result<FromProgram, String> {
        // The rest of the URL may hold a password.
        let origin = self.url.origin().ascii_serialization();
        let service = format!("the service at {origin}{}", self.url.path());
        let unreachable = |cause| format!("{service} gave no reply: {}", root_cause(&cause));
        let client = client_for(&self.url).map_err(unreachable)?;
        let request = client.post(self.url.clone()).headers(self.headers.clone());
        let request = request.body((self.body)(&input).to_string());
        let response = request.send().await.map_err(unreachable)?;
        match answer::read(response, self.answer.as_deref()).await {
            Ok(FromProgram::Unanswered(why)) => {
                Ok(FromProgram::Unanswered(format!("{service} {why}")))
            }
            Ok(answer) => Ok(answer),
            Err(why) => Err(format!("{service} {why}")),
        }
    }
}
