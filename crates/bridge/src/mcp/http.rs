//! A server that is reached over Streamable HTTP.

use std::collections::HashMap;
use std::sync::Arc;

use dryturn_agent::MAX_RESULT_BYTES;
use dryturn_model::{keep_variable_secret, redact};
use dryturn_text::brief;
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Client, Url};
use rmcp::transport::common::client_side_sse::NeverRetry;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};

use crate::cause::root_cause;
use crate::http_client::client_for;

type HttpError = StreamableHttpError<reqwest::Error>;

/// Where a server is, and the headers to send it.
#[derive(Clone)]
#[must_use]
pub struct McpUrl {
    url: String,
    headers: Vec<(String, String)>,
}

impl McpUrl {
    /// The server's `http` or `https` URL.
    pub fn new(url: impl Into<String>) -> Self {
        let url = url.into();
        keep_variable_secret("URL", &url);
        Self {
            url,
            headers: Vec::new(),
        }
    }

    /// Adds a header. Its value is a secret from now on, as a credential's in the environment is.
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let value = value.into();
        keep_variable_secret("HEADER_TOKEN", &value);
        // A server may quote the token without the `Bearer` before it.
        if let Some((_, token)) = value.split_once(' ') {
            keep_variable_secret("HEADER_TOKEN", token);
        }
        self.public_header(name, value)
    }

    /// Adds a header whose value may be shown and stored.
    pub fn public_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// What makes a transport to the server. None sends a request twice.
    pub(super) fn transports(
        &self,
    ) -> Result<impl Fn() -> StreamableHttpClientTransport<Client>, String> {
        let url = Url::parse(&self.url).map_err(|why| format!("its `url` is not one: {why}"))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err("its `url` must begin with `http://` or `https://`".to_owned());
        }
        let client = client_for(&url).map_err(|cause| root_cause(&cause))?;
        let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .custom_headers(self.header_map()?)
            .max_sse_event_size(MAX_RESULT_BYTES)
            .max_json_response_size(MAX_RESULT_BYTES)
            .reinit_on_expired_session(false);
        config.retry_config = Arc::new(NeverRetry::default());
        Ok(move || StreamableHttpClientTransport::with_client(client.clone(), config.clone()))
    }

    fn header_map(&self) -> Result<HashMap<HeaderName, HeaderValue>, String> {
        let mut headers = HashMap::new();
        for (name, value) in &self.headers {
            let mut value = HeaderValue::try_from(value.trim())
                .map_err(|_| format!("the header `{name}` has a value that cannot be sent"))?;
            value.set_sensitive(true);
            let name = HeaderName::try_from(name)
                .map_err(|_| format!("`{name}` is not a name that a header can have"))?;
            headers.insert(name, value);
        }
        Ok(headers)
    }
}

/// What became of a request that has no result.
pub(super) enum Delivery {
    /// No tool can have run.
    NotAccepted,
    /// It may have arrived, and nothing came back.
    Unknown,
    UnreadableAnswer,
}

pub(super) fn delivery(error: &DynamicTransportError) -> Delivery {
    match error.error.downcast_ref::<HttpError>() {
        Some(HttpError::Client(cause)) if cause.is_connect() => Delivery::NotAccepted,
        Some(
            HttpError::AuthRequired(_)
            | HttpError::InsufficientScope(_)
            | HttpError::SessionExpired,
        ) => Delivery::NotAccepted,
        Some(
            HttpError::Deserialize(_)
            | HttpError::ResponseBodyTooLarge { .. }
            | HttpError::UnexpectedContentType(_)
            | HttpError::UnexpectedServerResponse(_),
        ) => Delivery::UnreadableAnswer,
        _ => Delivery::Unknown,
    }
}

/// The error in words. They leave out the URL, whose query may hold a key.
pub(super) fn describe_transport_error(error: &DynamicTransportError) -> String {
    match error.error.downcast_ref::<HttpError>() {
        Some(HttpError::Client(cause)) if cause.is_connect() => {
            format!("it could not be reached: {}", root_cause(cause))
        }
        Some(HttpError::Client(cause)) => root_cause(cause),
        Some(HttpError::AuthRequired(_)) => {
            "it answered HTTP 401; give it a credential under `headers`".to_owned()
        }
        _ => brief(redact(error.error.to_string())),
    }
}
