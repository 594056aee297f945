//! Listening, and sending each request to its endpoint.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use dryturn_agent::CallListener;
use dryturn_messages::Arguments;
use dryturn_messages::wire::ServiceRequest;
use dryturn_trajectory::Record;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

use super::caller::{Caller, HangUp, Sender};
use super::reports::{self, Unanswered};
use super::response::{NeverSent, error_response, json_response, panicked};
use super::sent::Sent;
use super::state::{Settings, Shared};
use super::target::Target;
use super::{mcp, model, routed, services, tools};
use crate::findings::Findings;
use crate::launches::Killed;
use crate::routes::suggest;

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
    pub(crate) async fn start(mut settings: Settings) -> io::Result<Self> {
        let connect_route_port = settings.connect_route_port.take();
        let shared = Arc::new(Shared::new(settings).map_err(io::Error::other)?);
        if let Some(connect) = connect_route_port {
            connect(&shared);
        }
        let token = new_token();
        let router = Router::new()
            .fallback(handle)
            .with_state((shared.clone(), Arc::clone(&token)));
        let (address, server) = listen(router).await?;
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

    /// A listener for `Agent::on_call`, where they serve only the routes that our own loop's tools call.
    pub fn loop_listener(&self) -> Arc<dyn CallListener> {
        self.shared.clone()
    }

    /// Waits for the calls at routes to end, and takes no more from the route port.
    pub async fn close_routes(&self) {
        self.shared.close_routes().await;
    }

    /// Adds the calls at routes to the record of that loop, each after the call that it came from.
    pub fn add_routed_calls(&self, record: &mut Record) {
        self.shared.recorder().add_routed_calls(record);
    }
}

impl Drop for Endpoints {
    fn drop(&mut self) {
        self.shared.launches.close();
        self.shared.launches.close_routes();
        self.server.abort();
    }
}

/// What makes a path impossible to guess.
pub(super) fn new_token() -> Arc<str> {
    Arc::from(uuid::Uuid::new_v4().simple().to_string())
}

/// Serves `router` on a free loopback port, until that is aborted.
pub(super) async fn listen(router: Router) -> io::Result<(SocketAddr, AbortHandle)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let server = tokio::spawn(axum::serve(listener, router).into_future());
    Ok((address, server.abort_handle()))
}

async fn handle(
    State((shared, token)): State<(Arc<Shared>, Arc<str>)>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let Some((launch, path)) = split_path(head.uri.path(), &token) else {
        routed::note_if_misdirected(&shared, &head.method, head.uri.path());
        return StatusCode::NOT_FOUND.into_response();
    };
    let closes_connections = shared.closes_connections;
    let mut response = receive_from_agent(shared, launch, &head, path, body).await;
    if closes_connections {
        let close = HeaderValue::from_static("close");
        response.headers_mut().insert(header::CONNECTION, close);
    }
    response
}

/// Reads a request for `path` that `launch` of the agent has made, and answers it.
pub(super) async fn receive_from_agent(
    shared: Arc<Shared>,
    launch: usize,
    head: &Parts,
    path: &str,
    body: Body,
) -> Response {
    if shared.launches.require_current(launch).is_ok() {
        // A program names its tools while it is still being imported.
        if path != reports::NAMING {
            shared.start_up().end();
        }
        shared.recorder().note_use_of_an_endpoint();
    }
    receive(shared, Sender::Agent, launch, head, path, body).await
}

/// Reads a request for `path`, and answers it.
pub(super) async fn receive(
    shared: Arc<Shared>,
    sender: Sender,
    launch: usize,
    head: &Parts,
    path: &str,
    body: Body,
) -> Response {
    let refuse_body = |status, why: &str| {
        if let Some(routed_path) = routed::under_tools_url(path) {
            let route = suggest(head.method.as_str(), routed_path);
            routed::note_unreadable(&shared, &route, why);
        }
        refuse(&shared, path, status, why)
    };
    let Ok(bytes) = to_bytes(body, MAX_REQUEST_BYTES).await else {
        if shared.launches.require_current(launch).is_err() {
            return StatusCode::BAD_REQUEST.into_response();
        }
        let limit = MAX_REQUEST_BYTES >> 20;
        let why = format!("the request is cut short, or over the limit of {limit} MiB");
        return refuse_body(StatusCode::PAYLOAD_TOO_LARGE, &why);
    };
    let Ok(body) = String::from_utf8(bytes.into()) else {
        return refuse_body(StatusCode::BAD_REQUEST, "the request is not UTF-8");
    };
    let sent = Sent::new(head, path, body);
    // Before the arrival is timed, so that each reply is either among these or earlier than that.
    let streams = shared.streams().still_open();
    let (connection, response) = oneshot::channel();
    // The server drops this future when its connection closes.
    let (_waiting, hang_up) = HangUp::on_drop();
    let caller = Caller {
        sender,
        launch,
        arrival: shared.recorder().arrival(),
        streams,
        connection,
        hang_up,
    };
    // A task of its own, so that a tool's result is stored even if the caller hangs up.
    tokio::spawn(async move {
        let _serving = shared.activity.begin();
        let response = serve(&shared, &caller, sent).await;
        let _ = caller.connection.send(response);
    });
    match response.await {
        Ok(Ok(response)) if response.extensions().get::<NeverSent>().is_some() => {
            std::future::pending().await
        }
        Ok(Ok(response)) => response,
        Ok(Err(Killed)) if sender == Sender::OtherProgram => routed::not_running(),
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
    caller.require_alive(&shared.launches)?;
    if let Some(path) = routed::under_tools_url(&sent.path)
        && (caller.sender == Sender::OtherProgram || !routed::calls_by_name(shared, &sent, path))
    {
        return routed::answer(shared, caller, &sent, path).await;
    }
    let Some(target) = Target::of(&sent) else {
        routed::note_if_misdirected(shared, &sent.method, &sent.path);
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
