//! Listening, and sending each request to its endpoint.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use dryturn_messages::Arguments;
use dryturn_messages::wire::{Api, Route};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

use super::caller::Caller;
use super::response::error_response;
use super::state::{Settings, Shared};
use super::{mcp, model, tools};
use crate::findings::Findings;
use crate::launches::Killed;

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
    pub(crate) async fn start(settings: Settings) -> io::Result<Self> {
        let shared = Arc::new(Shared::new(settings).map_err(io::Error::other)?);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let token = Arc::from(uuid::Uuid::new_v4().simple().to_string());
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

    /// What `/v1/…`, `/tools/NAME` and `/mcp` are under. Its path cannot be guessed, and changes
    /// each time that the client is killed.
    pub fn url(&self) -> String {
        let launch = self.shared.launches.current().unwrap_or_default();
        format!("http://{}/{}/{launch}", self.address, self.token)
    }

    /// What they have seen that no check need ask about.
    pub fn findings(&self) -> Findings {
        self.shared.recorder().findings()
    }
}

impl Drop for Endpoints {
    fn drop(&mut self) {
        self.shared.launches.close();
        self.server.abort();
    }
}

async fn handle(
    State((shared, token)): State<(Arc<Shared>, Arc<str>)>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let Some((launch, path)) = split_path(head.uri.path(), &token) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if shared.launches.require_current(launch).is_ok() {
        shared.start_up().end();
        shared.recorder().note_use_of_an_endpoint();
    }
    if head.method != Method::POST {
        return error_response(StatusCode::METHOD_NOT_ALLOWED, "only POST is served");
    }
    let Ok(bytes) = to_bytes(body, MAX_REQUEST_BYTES).await else {
        let limit = MAX_REQUEST_BYTES >> 20;
        let why = format!("the request is cut short, or over the limit of {limit} MiB");
        return error_response(StatusCode::PAYLOAD_TOO_LARGE, &why);
    };
    let Ok(body) = String::from_utf8(bytes.into()) else {
        return error_response(StatusCode::BAD_REQUEST, "the request is not UTF-8");
    };
    let key = head.headers.get("idempotency-key");
    let key = key.map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    let path = path.to_owned();
    let gemini = Route::of_gemini(&head.uri.to_string());
    let (connection, response) = oneshot::channel();
    let caller = Caller {
        launch,
        arrival: shared.recorder().arrival(),
        connection,
    };
    // A task of its own, so that a tool's result is stored even if the caller hangs up.
    tokio::spawn(async move {
        let response = route(&shared, &caller, &path, gemini, &body, key.as_deref()).await;
        let _ = caller.connection.send(response);
    });
    match response.await {
        Ok(Ok(response)) => response,
        Ok(Err(Killed)) => std::future::pending().await,
        Err(_) => error_response(StatusCode::INTERNAL_SERVER_ERROR, "the endpoint panicked"),
    }
}

/// The launch and the rest of a path of the form `/TOKEN/LAUNCH/REST`.
fn split_path<'a>(path: &'a str, token: &str) -> Option<(usize, &'a str)> {
    let path = path.strip_prefix('/')?.strip_prefix(token)?;
    let (launch, rest) = path.strip_prefix('/')?.split_once('/')?;
    Some((launch.parse().ok()?, rest))
}

async fn route(
    shared: &Shared,
    caller: &Caller,
    path: &str,
    gemini: Option<Route>,
    body: &str,
    key: Option<&str>,
) -> Result<Response, Killed> {
    let launch = caller.launch;
    shared.launches.require_current(launch)?;
    if let Some(tool) = path.strip_prefix("tools/") {
        let tool = percent_encoding::percent_decode_str(tool).decode_utf8_lossy();
        let result = tools::call(shared, caller, &tool, Arguments::parse(body), key).await?;
        return Ok(result.into_response());
    }
    if let Some(route) = gemini {
        return model::answer(shared, launch, route, body).await;
    }
    match path.trim_end_matches('/') {
        // Google's Python SDK adds no path to this URL when it has neither a key nor a project.
        "vertex" => model::answer(shared, launch, Api::Gemini, body).await,
        "v1/chat/completions" => model::answer(shared, launch, Api::Chat, body).await,
        "v1/responses" => model::answer(shared, launch, Api::Responses, body).await,
        "v1/messages" => model::answer(shared, launch, Api::Messages, body).await,
        "mcp" => mcp::answer(shared, caller, body).await,
        _ => {
            let why = format!("dryturn does not serve /{path}");
            Ok(error_response(StatusCode::NOT_FOUND, &why))
        }
    }
}
