//! Posting JSON to an endpoint, with retries.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use dryturn_messages::wire::WireError;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, Method, Response, Url};

use super::endpoint::Endpoint;
use super::retry::{DEFAULT_READ_TIMEOUT, DEFAULT_RETRIES, Fault, Throttle, header};
use super::{ConnectError, ModelConfig};
use crate::{ModelError, redact};

const MAX_RESPONSE_MIB: usize = 64;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Transport {
    client: Client,
    throttle: Arc<Throttle>,
    /// How often to try again, if the user has said.
    retries: Option<u32>,
}

/// A response to an agent's own request.
pub(super) enum Opened {
    /// A success, whose body is still to be read.
    Accepted(Response),
    Refused {
        response: Response,
        body: String,
        error: ModelError,
    },
}

/// The body of a successful response.
pub(super) struct Body {
    pub(super) text: String,
    pub(super) is_event_stream: bool,
}

impl Transport {
    pub(super) fn new(config: &ModelConfig, endpoint: &Endpoint) -> Result<Self, ConnectError> {
        let mut builder = Client::builder()
            .default_headers(endpoint.headers.clone())
            .user_agent(concat!("dryturn/", env!("CARGO_PKG_VERSION")))
            // A redirect would take the key somewhere that it was not meant for.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(config.timeout.unwrap_or(DEFAULT_READ_TIMEOUT));
        if endpoint.base.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        if matches!(
            endpoint.base.host_str(),
            Some("localhost" | "127.0.0.1" | "[::1]")
        ) {
            builder = builder.no_proxy();
        }
        let client = builder
            .build()
            .map_err(|cause| ConnectError::Invalid(with_causes(&cause)))?;
        Ok(Self {
            client,
            throttle: Throttle::of(&endpoint.base),
            retries: config.retries,
        })
    }

    /// Posts until `read` takes a response, a fault is not worth retrying, or the retries run out.
    pub(super) async fn post<T>(
        &self,
        url: &Url,
        request: &str,
        read: impl Fn(Body) -> Result<T, WireError>,
    ) -> Result<T, ModelError> {
        let mut retries = 0;
        loop {
            self.throttle.wait().await;
            let fault = match self.attempt(url, request).await {
                Ok(body) => match read(body) {
                    Ok(value) => return Ok(value),
                    Err(error) => Fault::in_body(error),
                },
                Err(fault) => fault,
            };
            let max_retries = self.retries.unwrap_or(DEFAULT_RETRIES);
            self.wait_to_retry(url, &fault, retries, max_retries)
                .await?;
            retries += 1;
        }
    }

    /// Sends an agent's own request until the server responds. An error response is the agent's to
    /// retry, unless the user has set `retries`.
    pub(super) async fn open(
        &self,
        method: &Method,
        url: &Url,
        headers: &HeaderMap,
        body: &str,
    ) -> Result<Opened, ModelError> {
        let mut retries = 0;
        loop {
            self.throttle.wait().await;
            let request = self.client.request(method.clone(), url.clone());
            let request = request.headers(headers.clone()).body(body.to_owned());
            match request.send().await {
                Ok(response) if response.status().is_success() => {
                    return Ok(Opened::Accepted(response));
                }
                Ok(mut response) => {
                    let body = read_text(&mut response).await;
                    let body = body.map_err(|fault| failure(url, &fault, ""))?;
                    let fault = Fault::of_status(response.status(), response.headers(), &body);
                    let max_retries = self.retries.unwrap_or(0);
                    if let Err(error) = self.wait_to_retry(url, &fault, retries, max_retries).await
                    {
                        return Ok(Opened::Refused {
                            response,
                            body,
                            error,
                        });
                    }
                }
                Err(cause) => {
                    let max_retries = self.retries.unwrap_or(DEFAULT_RETRIES);
                    self.wait_to_retry(url, &connection_fault(cause), retries, max_retries)
                        .await?;
                }
            }
            retries += 1;
        }
    }

    /// Waits before the next attempt, or gives the error if there is to be none.
    async fn wait_to_retry(
        &self,
        url: &Url,
        fault: &Fault,
        retries: u32,
        max_retries: u32,
    ) -> Result<(), ModelError> {
        let pause = fault.pause(retries);
        if fault.holds_others_back(pause) {
            self.throttle.hold(pause);
        }
        if let Some(note) = fault.why_give_up(pause, retries, max_retries) {
            return Err(failure(url, fault, &note));
        }
        tokio::time::sleep(pause).await;
        Ok(())
    }

    async fn attempt(&self, url: &Url, request: &str) -> Result<Body, Fault> {
        let post = self
            .client
            .post(url.clone())
            .header(CONTENT_TYPE, "application/json")
            .body(request.to_owned());
        let mut response = post.send().await.map_err(connection_fault)?;
        let text = read_text(&mut response).await?;
        if !response.status().is_success() {
            return Err(Fault::of_status(
                response.status(),
                response.headers(),
                &text,
            ));
        }
        let content_type = header(response.headers(), "content-type").unwrap_or_default();
        let is_event_stream = content_type
            .to_ascii_lowercase()
            .starts_with("text/event-stream");
        Ok(Body {
            text,
            is_event_stream,
        })
    }
}

async fn read_text(response: &mut Response) -> Result<String, Fault> {
    let mut bytes = Vec::new();
    while next_chunk(response, &mut bytes).await? {}
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Adds the next chunk of the body to `bytes`, and says whether there was one.
pub(super) async fn next_chunk(
    response: &mut Response,
    bytes: &mut Vec<u8>,
) -> Result<bool, Fault> {
    let Some(chunk) = response.chunk().await.map_err(connection_fault)? else {
        return Ok(false);
    };
    bytes.extend_from_slice(&chunk);
    if bytes.len() > MAX_RESPONSE_MIB * 1024 * 1024 {
        return Err(Fault::permanent(format!(
            "the response is over the limit of {MAX_RESPONSE_MIB} MiB"
        )));
    }
    Ok(true)
}

fn connection_fault(error: reqwest::Error) -> Fault {
    if error.is_timeout() {
        Fault::of_connection("it timed out".to_owned())
    } else {
        Fault::of_connection(with_causes(&error.without_url()))
    }
}

/// It shows only the URL's origin and path, since the rest may hold a password.
pub(super) fn failure(url: &Url, fault: &Fault, note: &str) -> ModelError {
    let origin = url.origin().ascii_serialization();
    ModelError::Outage(redact(format!(
        "{origin}{}: {}{note}",
        url.path(),
        fault.message
    )))
}

fn with_causes(error: &dyn Error) -> String {
    let mut text = error.to_string();
    let mut source = error.source();
    while let Some(cause) = source {
        text += &format!(": {cause}");
        source = cause.source();
    }
    text
}
