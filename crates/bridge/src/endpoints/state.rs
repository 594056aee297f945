//! What the endpoints and the session both work on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dryturn_agent::{Agent, AgentError, CallListener, Executor};
use dryturn_ledger::Ledger;
use dryturn_messages::wire::StoredResponses;
use dryturn_model::Model;
use serde_json::Value;

use super::background::Background;
use super::tool_response::ToolResponse;
use crate::activity::Activity;
use crate::addition::OwnResultEditor;
use crate::launches::{KillRule, Launches};
use crate::open_streams::OpenStreams;
use crate::recorder::Recorder;
use crate::report::{BodyEvent, BodyWatcher, TablesReader};
use crate::routes::Routes;
use crate::start_up::StartUp;
use crate::watcher::Watcher;

/// The id of the ledger's conversation that holds the executions.
const CONVERSATION: &str = "tools";
/// The id of the one that holds those of tools with a route.
const ROUTED_CONVERSATION: &str = "routes";

/// Gives the state of a run, once there is one, to a listener that was there before it.
pub(crate) type Connector = Box<dyn FnOnce(&Arc<Shared>) + Send + Sync>;

/// What a `Bridge` has been told.
pub(crate) struct Settings {
    pub(crate) agent: Agent,
    pub(crate) ledger: Ledger,
    pub(crate) metadata: Value,
    pub(crate) model: Option<Arc<dyn Model>>,
    pub(crate) background: Vec<Background>,
    pub(crate) routes: Routes,
    pub(crate) connect_route_port: Option<Connector>,
    pub(crate) kills: Option<KillRule>,
    pub(crate) body_watchers: Vec<BodyWatcher>,
    pub(crate) own_result_editor: Option<OwnResultEditor>,
    pub(crate) tables: Option<TablesReader>,
    pub(crate) watcher: Option<Arc<dyn Watcher>>,
    pub(crate) may_exit: bool,
    pub(crate) gathers_model_input: bool,
    pub(crate) closes_connections: bool,
}

/// The state of one run. It outlives the program's crashes.
pub(crate) struct Shared {
    pub(crate) agent: Agent,
    pub(crate) ledger: Ledger,
    pub(crate) launches: Launches,
    pub(crate) activity: Activity,
    /// Whether an exit code other than 0 only fails the turn.
    pub(crate) may_exit: bool,
    /// Whether a connection ends with its first response.
    pub(super) closes_connections: bool,
    pub(super) model: Option<Arc<dyn Model>>,
    pub(super) background: Vec<Background>,
    /// Held for the whole of a call, so that calls take turns as they do in our loop.
    tools: tokio::sync::Mutex<ToolRunner>,
    /// The same for tools with a route, which another tool's body may call.
    routed_tools: tokio::sync::Mutex<ToolRunner>,
    pub(super) routes: Routes,
    pub(super) responses: StoredResponses,
    body_watchers: Vec<BodyWatcher>,
    pub(super) own_result_editor: Option<OwnResultEditor>,
    tables: Option<TablesReader>,
    pub(super) watcher: Option<Arc<dyn Watcher>>,
    /// Held while the watcher looks at what a call has left, so that no own body starts meanwhile.
    pub(super) watching: tokio::sync::Mutex<()>,
    streams: Mutex<OpenStreams>,
    recorder: Mutex<Recorder>,
    start_up: Mutex<StartUp>,
}

/// What runs the tools, one call at a time.
pub(super) struct ToolRunner {
    pub(super) executor: Executor,
    /// The first call with each tool and idempotency key.
    pub(super) keyed_calls: HashMap<(String, String), KeyedCall>,
}

/// A call that came with an idempotency key.
pub(super) struct KeyedCall {
    /// Its position in the record.
    pub(super) position: usize,
    pub(super) response: ToolResponse,
}

impl Shared {
    pub(super) fn new(settings: Settings) -> Result<Self, AgentError> {
        let runner = |id| {
            let conversation = settings.ledger.conversation(id);
            let conversation = conversation.with_metadata(settings.metadata.clone());
            Ok::<_, AgentError>(tokio::sync::Mutex::new(ToolRunner {
                executor: settings.agent.executor(conversation)?,
                keyed_calls: HashMap::new(),
            }))
        };
        let mut recorder = Recorder::new(settings.agent.clone(), settings.routes.clone());
        if settings.gathers_model_input {
            recorder.gather_model_input();
        }
        Ok(Self {
            recorder: Mutex::new(recorder),
            tools: runner(CONVERSATION)?,
            routed_tools: runner(ROUTED_CONVERSATION)?,
            routes: settings.routes,
            responses: StoredResponses::default(),
            activity: Activity::default(),
            streams: Mutex::default(),
            start_up: Mutex::default(),
            launches: Launches::new(settings.kills),
            agent: settings.agent,
            ledger: settings.ledger,
            model: settings.model,
            background: settings.background,
            body_watchers: settings.body_watchers,
            own_result_editor: settings.own_result_editor,
            tables: settings.tables,
            watcher: settings.watcher,
            may_exit: settings.may_exit,
            closes_connections: settings.closes_connections,
            watching: tokio::sync::Mutex::default(),
        })
    }

    /// Waits for its turn to run `tool`.
    pub(super) async fn runner_for(&self, tool: &str) -> tokio::sync::MutexGuard<'_, ToolRunner> {
        if self.routes.has(tool) {
            self.routed_tools.lock().await
        } else {
            self.tools.lock().await
        }
    }

    pub(crate) fn recorder(&self) -> MutexGuard<'_, Recorder> {
        self.recorder.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn start_up(&self) -> MutexGuard<'_, StartUp> {
        self.start_up.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn streams(&self) -> MutexGuard<'_, OpenStreams> {
        self.streams.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn digest_of_tables(&self) -> Option<u64> {
        self.tables.as_ref()?()
    }

    pub(super) fn tell_watcher(&self, event: BodyEvent, tool: &str, arguments: &Value) {
        for watcher in &self.body_watchers {
            watcher(event, tool, arguments);
        }
    }

    /// Lets the watcher look before the model is asked.
    pub(super) fn show_request(&self) {
        if let Some(watcher) = &self.watcher {
            let record = self.recorder().record();
            let named = self.recorder().findings().named;
            watcher.before_reply(&record, named.as_deref());
        }
    }

    /// Lets the watcher look at what a call has left.
    pub(super) async fn show_end_of_call(&self) {
        if let Some(watcher) = &self.watcher {
            let _watching = self.watching.lock().await;
            let record = self.recorder().record();
            watcher.after_call(record).await;
        }
    }

    /// Waits until the replies that are streaming are in the record.
    pub(crate) async fn wait_for_streams(&self) {
        let streams = self.streams().still_open();
        streams.ended().await;
    }

    /// Waits for the streams that have begun, and the tool calls that have arrived, to end.
    pub(crate) async fn wait_for_requests(&self) {
        self.wait_for_streams().await;
        drop(self.tools.lock().await);
        drop(self.routed_tools.lock().await);
    }

    /// Waits for the calls at routes to end, and takes no more from the route port.
    pub(crate) async fn close_routes(&self) {
        let _no_call_runs = self.routed_tools.lock().await;
        self.launches.close_routes();
    }
}

impl CallListener for Shared {
    fn call_starts(&self, position: usize, approved: Option<&Value>) {
        let is_run_again = self.recorder().note_loop_call(position, approved);
        if is_run_again {
            self.launches.restart();
        }
    }

    fn call_ends(&self) {
        self.recorder().note_end_of_loop_call();
    }
}
