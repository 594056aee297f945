//! Setting up what stands behind a program's endpoints.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use dryturn_agent::Agent;
use dryturn_ledger::Ledger;
use dryturn_model::Model;
use serde_json::Value;

use crate::addition::Addition;
use crate::endpoints::{Background, Endpoints, RoutePort, Settings};
use crate::kill_point::{KillPoint, Occasion};
use crate::report::BodyEvent;
use crate::routes::Routes;
use crate::session::OutsideSession;
use crate::transport::{Function, Program, Service, Transport};
use crate::watcher::Watcher;

/// The model and the tools that one run of a program gets.
///
/// ```
/// use dryturn_agent::{Agent, Tool};
/// use dryturn_bridge::Bridge;
/// use dryturn_ledger::Ledger;
/// use serde_json::Value;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let lookup = Tool::new("lookup_order", async |_: Value, _| Ok("It has shipped."));
/// let endpoints = Bridge::new(Agent::new().tool(lookup), Ledger::in_memory()?).serve().await?;
///
/// // What a program in any language does:
/// let client = reqwest::Client::builder().tls_certs_only([]).no_proxy().build()?;
/// let url = format!("{}/tools/lookup_order", endpoints.url());
/// let response = client.post(url).body("{}").send().await?;
/// assert!(response.text().await?.contains("It has shipped."));
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Bridge(Settings);

impl Bridge {
    /// Serves the tools of `agent`, with every execution in `ledger`, and no model.
    pub fn new(agent: Agent, ledger: Ledger) -> Self {
        Self(Settings {
            agent,
            ledger,
            metadata: Value::Null,
            model: None,
            background: Vec::new(),
            routes: Routes::default(),
            connect_route_port: None,
            kills: None,
            body_watchers: Vec::new(),
            own_result_editor: None,
            tables: None,
            watcher: None,
            may_exit: false,
            gathers_model_input: false,
            closes_connections: false,
        })
    }

    /// Sets who answers at the model endpoint.
    pub fn model(mut self, model: Arc<dyn Model>) -> Self {
        self.0.model = Some(model);
        self
    }

    /// Gives a fixed reply to requests that are no part of the conversation.
    pub fn background(mut self, background: Background) -> Self {
        self.0.background.push(background);
        self
    }

    /// Also serves tools as an outside API, under the tool endpoint. MCP does not list those.
    pub fn routes(mut self, routes: Routes) -> Self {
        self.0.routes = routes;
        self
    }

    /// Serves the routes at `port` too. A request there is no point at which the program is killed.
    pub fn route_port(mut self, port: &RoutePort) -> Self {
        self.0.connect_route_port = Some(port.connector());
        self
    }

    /// Stamps the tools' conversation with `metadata`.
    pub fn metadata(mut self, metadata: Value) -> Self {
        self.0.metadata = metadata;
        self
    }

    /// Kills the program at each point for which `kills` is true, and then starts it again.
    pub fn kill_at(self, kills: impl Fn(KillPoint) -> bool + Send + Sync + 'static) -> Self {
        self.kill_on(move |point, _| kills(point))
    }

    /// Like [`kill_at`](Self::kill_at), for a rule that must know a point again in another run.
    pub fn kill_on(
        mut self,
        kills: impl Fn(KillPoint, Occasion) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.0.kills = Some(Box::new(kills));
        self
    }

    /// Tells `watcher` what happens to each body that the program runs itself and reports, with the
    /// tool's name and the arguments.
    pub fn watch_bodies(
        mut self,
        watcher: impl Fn(BodyEvent, &str, &Value) + Send + Sync + 'static,
    ) -> Self {
        self.0.body_watchers.push(Box::new(watcher));
        self
    }

    /// Gives `edit` the tool's name and the result of each body that the program runs itself and
    /// reports. The program is told to make the addition that `edit` has made.
    pub fn edit_own_results(
        mut self,
        edit: impl Fn(&str, &mut Value) -> Option<Addition> + Send + Sync + 'static,
    ) -> Self {
        self.0.own_result_editor = Some(Box::new(edit));
        self
    }

    /// Lets the bridge see whether an own body changes the team's tables, of which `digest` gives a
    /// digest if they can be read.
    pub fn watch_tables(
        mut self,
        digest: impl Fn() -> Option<u64> + Send + Sync + 'static,
    ) -> Self {
        self.0.tables = Some(Box::new(digest));
        self
    }

    /// Shows `watcher` the record before each reply and after each call.
    pub fn watched_by(mut self, watcher: Arc<dyn Watcher>) -> Self {
        self.0.watcher = Some(watcher);
        self
    }

    /// Takes an exit code other than 0 for an exception, which fails the turn. Otherwise it breaks
    /// the session.
    pub fn may_exit(mut self) -> Self {
        self.0.may_exit = true;
        self
    }

    /// Puts all that the program sends its model in the record, as `model_input`.
    pub fn gather_model_input(mut self) -> Self {
        self.0.gathers_model_input = true;
        self
    }

    /// Starts the endpoints alone, for a client that is started some other way.
    pub async fn serve(self) -> io::Result<Endpoints> {
        Endpoints::start(self.0).await
    }

    /// A session with `program`, which starts when it is first awaited.
    pub async fn open(self, program: Program) -> io::Result<OutsideSession> {
        Ok(OutsideSession::new(
            Transport::Stdio(program),
            self.serve().await?,
        ))
    }

    /// A session with `function`, which is given `dir` as its folder.
    pub async fn open_function(
        mut self,
        function: Function,
        dir: impl Into<PathBuf>,
    ) -> io::Result<OutsideSession> {
        // A connection in a client's pool would be a task that never ends.
        self.0.closes_connections = true;
        let dir = dir.into();
        let transport = Transport::InProcess { function, dir };
        Ok(OutsideSession::new(transport, self.serve().await?))
    }

    /// A session with `service`. One that is not running yet starts when it is first awaited.
    pub async fn open_service(self, service: Service) -> io::Result<OutsideSession> {
        Ok(OutsideSession::new(
            Transport::Http(service),
            self.serve().await?,
        ))
    }
}
