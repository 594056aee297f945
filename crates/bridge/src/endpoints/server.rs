//! Listening, and sending each request to its endpoint.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use dryturn_messages::Arguments;
use dryturn_messages::wire::ServiceRequest;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

use super::caller::Caller;
use super::reports::{self, Unanswered};
use super::response::{error_response, json_response, panicked};
use super::sent::Sent;
use super::state::{Settings, Shared};
use super::target::Target;
use super::{mcp, model, services, tools};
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

    /// What `/v1/…`, `/tools/NAME`, `/mcp` and `/report/…` are under. Its path cannot be guessed, and changes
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
        // A program names its tools while it is still being imported.
        if path != reports::NAMING {
            shared.start_up().end();
        }
        shared.recorder().note_use_of_an_endpoint();
    }
    let Ok(bytes) = to_bytes(body, MAX_REQUEST_BYTES).await else {
        if shared.launches.require_current(launch).is_err() {
            return StatusCode::BAD_REQUEST.into_response();
        }
        let limit = MAX_REQUEST_BYTES >> 20;
        let why = format!("the request is cut short, or over the limit of {limit} MiB");
        return refuse(&shared, path, StatusCode::PAYLOAD_TOO_LARGE, &why);
    };
    let Ok(body) = String::from_utf8(bytes.into()) else {
        return refuse(
            &shared,
            path,
            StatusCode::BAD_REQUEST,
            "the request is not UTF-8",
        );
    };
    let sent = Sent::new(&head, path, body);
    // Before the arrival is timed, so that each reply is either among these or earlier than that.
    let streams = shared.streams().still_open();
    let (connection, response) = oneshot::channel();
    let caller = Caller {
        launch,
        arrival: shared.recorder().arrival(),
        streams,
        connection,
    };
    // A task of its own, so that a tool's result is stored even if the caller hangs up.
    tokio::spawn(async move {
        let response = serve(&shared, &caller, sent).await;
        let _ = caller.connection.send(response);
    });
    match response.await {
        Ok(Ok(response)) => response,
        Ok(Err(Killed)) => std::future::pending().await,
        Err(_) => panicked(),
    }
}

/// An error response. If the request was a report, the run has a fault too.
fn refuse(shared: &Shared, path: &str, status: StatusCode, why: &str) -> Response {
    if let Some(kind) = path.strip_prefix(reports::PREFIX) {
        reports::note_refusal(shared, kind, why);
    }
    error_response(status, why)
}

/// The launch and the rest of a path of the form `/TOKEN/LAUNCH/REST`.
fn split_path<'a>(path: &'a str, token: &str) -> Option<(usize, &'a str)> {
    let path = path.strip_prefix('/')?.strip_prefix(token)?;
    let (launch, rest) = path.strip_prefix('/')?.split_once('/')?;
    Some((launch.parse().ok()?, rest))
}

async fn serve(shared: &Arc<Shared>, caller: &Caller, sent: Sent) -> Result<Response, Killed> {
    shared.launches.require_current(caller.launch)?;
    let Some(target) = Target::of(&sent) else {
        let why = format!("dryturn does not serve /{}", sent.path);
        return Ok(error_response(StatusCode::NOT_FOUND, &why));
    };
    if sent.method != target.method() {
        let why = format!("only {} is served", target.method());
        return Ok(refuse(
            shared,
            &sent.path,
            StatusCode::METHOD_NOT_ALLOWED,
            &why,
        ));
    }
    match target {
        Target::Tool(tool) => {
            let tool = percent_encoding::percent_decode_str(tool).decode_utf8_lossy();
            let arguments = Arguments::parse(&sent.body);
            let key = sent.header("idempotency-key");
            let result = tools::call(shared, caller, &tool, arguments, key).await?;
            Ok(result.into_response())
        }
        Target::Report(kind) => match reports::answer(shared, caller, kind, &sent.body).await {
            Ok(answer) => Ok(json_response(StatusCode::OK, &answer)),
            Err(Unanswered::Killed) => Err(Killed),
            Err(Unanswered::Refused(why)) => {
                Ok(refuse(shared, &sent.path, StatusCode::BAD_REQUEST, &why))
            }
        },
        Target::Mcp => mcp::answer(shared, caller, &sent.body).await,
        Target::Model(route) => model::answer(shared, caller, route, sent).await,
        Target::Service { service, api, path } => {
            let asked = ServiceRequest {
                service,
                api,
                path: &path,
                request: sent.raw(),
            };
            Ok(services::answer(shared, asked).await)
        }
    }
}
