//! The loopback server.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use dryturn_messages::wire::Api;
use dryturn_messages::{Arguments, json_text};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::AbortHandle;

use crate::bridge::{Dead, Shared};
use crate::desk::Served;
use crate::{Findings, desk, mcp, relay};

/// The largest request that the endpoints read.
pub const MAX_REQUEST_BYTES: usize = 64 << 20;

/// One run's endpoints, on a loopback port of their own. They stop when this is dropped.
pub struct Endpoints {
    pub(crate) shared: Arc<Shared>,
    address: SocketAddr,
    token: Arc<str>,
    server: AbortHandle,
}

impl Endpoints {
    pub(crate) async fn start(shared: Arc<Shared>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, token) = (
            listener.local_addr()?,
            Arc::from(uuid::Uuid::new_v4().simple().to_string()),
        );
        let router = Router::new()
            .fallback(handle)
            .with_state((shared.clone(), Arc::clone(&token)));
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server = tokio::spawn(axum::serve(listener, router).into_future()).abort_handle();
        Ok(Self {
            shared,
            address,
            token,
            server,
        })
    }

    /// What `/v1/…`, `/tools/NAME` and `/mcp` are under. Its path cannot be guessed.
    pub fn url(&self) -> String {
        format!(
            "http://{}/{}/{}",
            self.address,
            self.token,
            *self.shared.life.borrow()
        )
    }

    /// What they have seen that no check need ask about.
    pub fn findings(&self) -> Findings {
        self.shared.book().findings()
    }
}

impl Drop for Endpoints {
    fn drop(&mut self) {
        self.shared.life.send_replace(usize::MAX);
        self.server.abort();
    }
}

pub(crate) fn reply(status: StatusCode, body: &Value) -> Response {
    (
        status,
        [(header::CONTENT_TYPE, "application/json")],
        body.to_string(),
    )
        .into_response()
}

/// An error in a shape that the OpenAI and Anthropic SDKs both read, and do not retry.
pub(crate) fn refusal(status: StatusCode, why: &str) -> Response {
    let body = json!({"type": "error", "error": {"type": "invalid_request_error", "message": why}});
    ([("x-should-retry", "false")], reply(status, &body)).into_response()
}

async fn handle(
    State((shared, token)): State<(Arc<Shared>, Arc<str>)>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let path = head.uri.path().strip_prefix('/').and_then(|path| {
        path.strip_prefix(&*token)?
            .strip_prefix('/')?
            .split_once('/')
    });
    let Some((Ok(life), path)) = path.map(|(life, path)| (life.parse::<usize>(), path.to_owned()))
    else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if head.method != Method::POST {
        return refusal(StatusCode::METHOD_NOT_ALLOWED, "only POST is served");
    }
    let body = match to_bytes(body, MAX_REQUEST_BYTES)
        .await
        .map(|bytes| String::from_utf8(bytes.into()))
    {
        Ok(Ok(body)) => body,
        Ok(Err(_)) => return refusal(StatusCode::BAD_REQUEST, "the request is not UTF-8"),
        Err(_) => {
            return refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                &format!(
                    "the request is cut short, or over the limit of {} MiB",
                    MAX_REQUEST_BYTES >> 20
                ),
            );
        }
    };
    let key = head
        .headers
        .get("idempotency-key")
        .map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    // A task of its own, so that a tool's result is stored even if the caller hangs up.
    match tokio::spawn(async move { route(&shared, life, &path, &body, key).await }).await {
        Ok(Ok(response)) => response,
        Ok(Err(Dead)) => std::future::pending().await,
        Err(cause) => refusal(StatusCode::INTERNAL_SERVER_ERROR, &cause.to_string()),
    }
}

async fn route(
    shared: &Shared,
    life: usize,
    path: &str,
    body: &str,
    key: Option<String>,
) -> Result<Response, Dead> {
    shared.alive(life)?;
    if let Some(tool) = path.strip_prefix("tools/") {
        let tool = percent_encoding::percent_decode_str(tool).decode_utf8_lossy();
        return desk::call(shared, life, &tool, Arguments::parse(body), key)
            .await
            .map(over_http);
    }
    match path.trim_end_matches('/') {
        "v1/chat/completions" => relay::ask(shared, life, Api::Chat, body).await,
        "v1/responses" => relay::ask(shared, life, Api::Responses, body).await,
        "v1/messages" => relay::ask(shared, life, Api::Messages, body).await,
        "mcp" => mcp::answer(shared, life, body).await,
        _ => Ok(refusal(
            StatusCode::NOT_FOUND,
            &format!("dryturn does not serve /{path}"),
        )),
    }
}

fn over_http(served: Served) -> Response {
    match served {
        Ok(result) => reply(StatusCode::OK, &result),
        Err((status, why)) => reply(status, &json!({"error": json_text(&why)})),
    }
}
