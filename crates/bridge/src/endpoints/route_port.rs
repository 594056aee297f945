//! Where a run's programs other than the agent find the routes.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::Response;
use tokio::task::AbortHandle;

use super::caller::Sender;
use super::routed;
use super::server::{listen, new_token, receive};
use super::state::{Connector, Shared};
use crate::findings::Fault;
use crate::routes::suggest;

/// A loopback port for the programs that outlive an agent's crashes, such as tools and servers.
///
/// It has a URL before there is a [`Bridge`](crate::Bridge), so that they can be started first.
/// It stops when this is dropped.
pub struct RoutePort {
    url: String,
    state: Arc<PortState>,
    server: AbortHandle,
}

struct PortState {
    token: Arc<str>,
    link: Mutex<Link>,
}

enum Link {
    /// No bridge serves it yet. This holds the route of the first request that came too early.
    Waiting(Option<String>),
    Served(Weak<Shared>),
}

impl RoutePort {
    /// Starts to listen.
    pub async fn open() -> io::Result<Self> {
        let state = Arc::new(PortState {
            token: new_token(),
            link: Mutex::new(Link::Waiting(None)),
        });
        let router = Router::new().fallback(handle).with_state(state.clone());
        let (address, server) = listen(router).await?;
        Ok(Self {
            url: format!("http://{address}/{}/tools", state.token),
            state,
            server,
        })
    }

    /// What these programs get as `DRYTURN_TOOLS_URL`.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn connector(&self) -> Connector {
        let state = self.state.clone();
        Box::new(move |shared| state.connect(shared))
    }
}

impl Drop for RoutePort {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl PortState {
    fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends its requests to `shared` from now on.
    fn connect(&self, shared: &Arc<Shared>) {
        let served = Link::Served(Arc::downgrade(shared));
        let before = std::mem::replace(&mut *self.link(), served);
        if let Link::Waiting(Some(route)) = before {
            shared.recorder().note_fault(Fault::TooEarly { route });
        }
    }

    /// The run that is under way, if one is.
    fn run_for(&self, method: &str, path: &str) -> Option<Arc<Shared>> {
        match &mut *self.link() {
            Link::Served(shared) => shared.upgrade(),
            Link::Waiting(first) => {
                first.get_or_insert_with(|| suggest(method, path));
                None
            }
        }
    }
}

async fn handle(State(state): State<Arc<PortState>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let after_token = head.uri.path().strip_prefix(&format!("/{}/", state.token));
    let Some(path) = after_token else {
        return refuse_misdirected(&state, &head.method, head.uri.path());
    };
    let Some(routed_path) = routed::under_tools_url(path) else {
        return refuse_misdirected(&state, &head.method, path);
    };
    if let Some(shared) = state.run_for(head.method.as_str(), routed_path)
        && let Some(launch) = shared.launches.of_other_programs()
    {
        return receive(shared, Sender::OtherProgram, launch, &head, path, body).await;
    }
    routed::not_running()
}

fn refuse_misdirected(state: &PortState, method: &Method, path: &str) -> Response {
    if let Link::Served(shared) = &*state.link()
        && let Some(shared) = shared.upgrade()
    {
        routed::note_if_misdirected(&shared, method, path);
    }
    let why = "the path does not begin with that of DRYTURN_TOOLS_URL";
    routed::error(StatusCode::NOT_FOUND, "invalid_request_error", why)
}
