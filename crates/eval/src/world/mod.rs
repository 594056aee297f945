//! What one run has to itself: a ledger, a clock, a folder, its programs and its recording.

mod environment;
mod folder;
mod headers;
mod model_client;
mod models;
mod recording;
mod request_log;
mod retention;
mod script;
mod stage;
mod store;
mod tables;
mod without_secrets;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use dryturn_bridge::process::{self, Finished, Group};
use dryturn_bridge::{PythonHost, RoutePort, bypass_proxies, withhold_credentials};
use dryturn_ledger::{Ledger, LedgerError, ManualClock, SqliteStore, Store, Work, WorkResult};
use dryturn_model::{keep_variable_secret, redact};

#[cfg(feature = "mcp")]
pub(crate) use environment::names_the_run;
pub(crate) use environment::{
    Environment, LEDGER_URL, fill_before_a_run, fill_text, keep_secret_of, names_in,
    outside_values_of,
};
pub(crate) use headers::keep_header_secret;
pub(crate) use model_client::ModelClient;
pub(crate) use models::{ModelChoice, ModelPool, RunModels, Unavailable};
pub use recording::Recordings;
pub(crate) use recording::ToolOutput;
pub(crate) use retention::{make_scratch_folder, spare_resumed};
pub(crate) use script::{Script, ScriptPlayer, Step, with_first_call_ids};
pub(crate) use stage::SessionFactory;
pub use stage::Stage;
pub(crate) use store::{LEDGER_FILE, RunStore};

use crate::command::Command;
use crate::digest::digest;
use crate::sync::lock;
use folder::Folder;

/// The subfolder of a run's folder in which made-up paths lie.
pub(crate) const SCRATCH: &str = "scratch";

/// Everything that one run can change. No two runs share any of it.
pub struct World {
    scenario: String,
    iteration: u32,
    ledger: Mutex<Ledger>,
    clock: Arc<ManualClock>,
    /// How long the agent has waited on that clock alone.
    skipped: Mutex<Duration>,
    store: RunStore,
    /// The URL of the server that holds the store, if one does.
    server: Option<String>,
    folder: Folder,
    environment: Environment,
    faults: Mutex<Vec<String>>,
    /// The processes that fixtures left running.
    background: Mutex<Vec<Group>>,
    route_port: OnceLock<RoutePort>,
    python: Arc<PythonHost>,
}

/// Why a run has no world.
#[derive(Debug, thiserror::Error)]
pub(crate) enum WorldError {
    #[error(transparent)]
    Folder(#[from] io::Error),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

/// A program that could not be run at all, as opposed to one that ran and failed.
#[derive(Debug, thiserror::Error)]
#[error("{command} could not be run: {cause}")]
pub(crate) struct CannotRun {
    command: Command,
    cause: io::Error,
}

/// Makes the worlds of one plan's runs.
pub(crate) struct WorldPool {
    /// Where runs' folders are made, if not in the default place.
    root: Option<PathBuf>,
    /// The URL of the Postgres server that holds the ledgers, if SQLite does not.
    server: Option<String>,
    /// Emptied stores, which are quicker to use again than to make.
    spare_stores: Mutex<Vec<SqliteStore>>,
    python: Arc<PythonHost>,
}

impl WorldPool {
    pub(crate) fn new(root: Option<PathBuf>, server: Option<String>) -> Self {
        if let Some(url) = &server {
            keep_variable_secret(LEDGER_URL, url);
        }
        Self {
            root,
            server,
            spare_stores: Mutex::default(),
            python: Arc::default(),
        }
    }

    /// A new world. Its ledger is in memory unless it is on a server or `shared_with_programs`.
    pub(crate) async fn open(
        &self,
        scenario: &str,
        iteration: u32,
        shared_with_programs: bool,
        environment: Environment,
    ) -> Result<Arc<World>, WorldError> {
        let folder = Folder::new(self.root.clone(), &redact(scenario.to_owned()));
        let store = if let Some(url) = &self.server {
            RunStore::on_server(url).await?
        } else if shared_with_programs {
            RunStore::in_folder(&folder.path()?).await?
        } else {
            let spare = lock(&self.spare_stores).pop();
            RunStore::in_memory(spare)?
        };
        let clock = Arc::new(ManualClock::default());
        let key = digest(&format!("{iteration} {scenario}"));
        let ledger = Ledger::new(store.shared())
            .with_secrets_allowed()
            .with_clock(clock.clone())
            .with_keys(move || key.to_string());
        Ok(Arc::new(World {
            scenario: scenario.to_owned(),
            iteration,
            ledger: Mutex::new(ledger),
            clock,
            skipped: Mutex::default(),
            store,
            server: self.server.clone(),
            folder,
            environment,
            faults: Mutex::default(),
            background: Mutex::default(),
            route_port: OnceLock::new(),
            python: self.python.clone(),
        }))
    }

    /// Ends a world's processes, and removes its schema and its folder unless that was kept.
    pub(crate) async fn close(&self, world: Arc<World>) -> Result<(), LedgerError> {
        world.stop_background();
        let dropped = world.store.drop_schema().await;
        world.folder.remove();
        // A tool that is stuck may still hold the world, and then its store is not used again.
        if let Some(World { ledger, store, .. }) = Arc::into_inner(world) {
            drop(ledger);
            if let Some(spare) = store.into_spare() {
                lock(&self.spare_stores).push(spare);
            }
        }
        dropped
    }
}

impl World {
    /// The scenario's name.
    pub fn scenario(&self) -> &str {
        &self.scenario
    }

    /// Which of the scenario's runs this is, from 1.
    pub fn iteration(&self) -> u32 {
        self.iteration
    }

    /// The ledger, whose database holds the fixture's tables.
    pub fn ledger(&self) -> Ledger {
        lock(&self.ledger).clone()
    }

    /// The ledger's clock.
    pub fn clock(&self) -> &ManualClock {
        &self.clock
    }

    /// Lets the agent wait for `duration` at no real cost. It counts in the run's latency.
    pub(crate) fn skip(&self, duration: Duration) {
        self.clock.advance(duration);
        let mut skipped = lock(&self.skipped);
        *skipped = skipped.saturating_add(duration);
    }

    /// How long [`skip`](Self::skip) has let the agent wait.
    pub(crate) fn skipped(&self) -> Duration {
        *lock(&self.skipped)
    }

    /// The run's folder.
    pub fn dir(&self) -> io::Result<PathBuf> {
        self.folder.path()
    }

    /// Makes the subfolder for made-up paths, and gives the whole path of the run's folder.
    pub(crate) fn dir_with_scratch(&self) -> io::Result<String> {
        let folder = std::path::absolute(self.dir()?)?;
        std::fs::create_dir_all(folder.join(SCRATCH))?;
        Ok(folder.to_string_lossy().into_owned())
    }

    /// The run's folder, if anything has asked for it yet.
    pub(crate) fn dir_if_made(&self) -> Option<PathBuf> {
        self.folder.path_if_made()
    }

    pub(crate) fn has_a_ledger_file(&self) -> bool {
        matches!(self.store, RunStore::File(_))
    }

    /// A digest of the application's tables, if the ledger is a file and they can be read.
    pub(crate) fn digest_of_tables(&self) -> Option<u64> {
        if !self.has_a_ledger_file() {
            return None;
        }
        tables::digest_of_rows(&self.dir_if_made()?.join(LEDGER_FILE)).ok()
    }

    /// What starts Python for all the plan's runs.
    pub(crate) fn python(&self) -> &Arc<PythonHost> {
        &self.python
    }

    /// The base URL of the scenario's routes, if it has any. A tool in Rust gives it to a vendor's SDK.
    pub fn tools_url(&self) -> Option<&str> {
        self.route_port().map(RoutePort::url)
    }

    pub(crate) fn route_port(&self) -> Option<&RoutePort> {
        self.route_port.get()
    }

    /// Gives [`tools_url`](Self::tools_url) to every program that is started from now on.
    pub(crate) async fn open_route_port(&self) -> io::Result<()> {
        let port = RoutePort::open().await?;
        self.route_port.get_or_init(|| port);
        Ok(())
    }

    /// Makes the run an error, whatever its checks say.
    pub fn report_fault(&self, why: String) {
        let mut faults = lock(&self.faults);
        if !faults.contains(&why) {
            faults.push(why);
        }
    }

    /// What [`report_fault`](Self::report_fault) has been told.
    pub(crate) fn faults(&self) -> Vec<String> {
        lock(&self.faults).clone()
    }

    /// Puts `wrapper` between the store and every ledger that is handed out from now on.
    pub(crate) fn wrap_store(&self, wrapper: impl FnOnce(Arc<dyn Store>) -> Arc<dyn Store>) {
        let wrapped = self.ledger().with_store(wrapper(self.store.shared()));
        *lock(&self.ledger) = wrapped;
    }

    /// Does `work` in the ledger's database.
    pub(crate) async fn work(&self, work: Work) -> WorkResult {
        self.ledger()
            .work(work)
            .await
            .map_err(|cause| cause.to_string())?
    }

    /// The variables that the run gives to every program.
    fn variables(&self) -> io::Result<Vec<(&'static str, OsString)>> {
        let dir = std::path::absolute(self.dir()?)?;
        let mut variables = vec![
            (environment::RUN_DIR, dir.into()),
            (environment::SCENARIO, self.scenario.clone().into()),
            (environment::ITERATION, self.iteration.to_string().into()),
        ];
        if let Some(schema) = self.store.schema() {
            variables.push((environment::LEDGER_SCHEMA, schema.into()));
        }
        Ok(variables)
    }

    /// `template` with each `${NAME}` filled from the run's variables, then from dryturn's.
    #[cfg(feature = "mcp")]
    pub(crate) fn fill(&self, template: &str) -> Result<String, String> {
        self.fill_with(template, &[])
            .map_err(|why| format!("it {why}"))
    }

    /// `template` with each `${NAME}` filled from the run's variables and these further ones, then
    /// from dryturn's.
    pub(crate) fn fill_with(
        &self,
        template: &str,
        variables: &[(&str, &str)],
    ) -> Result<String, String> {
        let of_the_run = self
            .variables()
            .map_err(|why| format!("cannot be filled: {why}"))?;
        let mut own = borrowed(&of_the_run);
        for (name, value) in variables {
            own.push((name, value.as_ref()));
        }
        if let Some(url) = &self.server {
            own.push((LEDGER_URL, url.as_ref()));
        }
        fill_text(template, &own)
    }

    /// The [`Table`](dryturn_ledger::Table) that `sql` gives. No wrapper of the store sees the query.
    pub(crate) async fn query(&self, sql: &str) -> WorkResult {
        let done = self.store.shared().work(Work::query(sql)).await;
        done.map_err(|cause| cause.to_string())?
    }

    /// The ledger's store, unless it is on a server.
    pub(crate) fn sqlite(&self) -> Option<&SqliteStore> {
        self.store.sqlite()
    }

    /// The process for `command`, with the run's variables, these further ones, and `env`. It still
    /// inherits dryturn's credentials.
    pub(crate) fn process(
        &self,
        command: &Command,
        variables: &[(&str, &str)],
    ) -> io::Result<tokio::process::Command> {
        let of_the_run = self.variables()?;
        let mut own = borrowed(&of_the_run);
        for (name, value) in variables {
            own.push((name, value.as_ref()));
        }
        // The agent has a URL of its own.
        let has_url = own.iter().any(|(name, _)| *name == environment::TOOLS_URL);
        let tools_url = self.tools_url().filter(|_| !has_url);
        if let Some(url) = tools_url {
            own.push((environment::TOOLS_URL, url.as_ref()));
        }
        let mut process = command.process()?;
        process.envs(own.iter().copied());
        if let Some(url) = &self.server {
            own.push((LEDGER_URL, url.as_ref()));
        }
        process.envs(self.environment.values(&own).map_err(io::Error::other)?);
        if tools_url.is_some() {
            bypass_proxies(&mut process);
        }
        Ok(process)
    }

    /// Runs `command` to its end, with these further variables, and dummies for credentials.
    pub(crate) async fn run(
        &self,
        command: &Command,
        variables: &[(&str, &str)],
        stdin: &str,
    ) -> Result<Finished, CannotRun> {
        let mut process = self.process(command, variables);
        if let Ok(process) = &mut process {
            withhold_credentials(process);
        }
        run_to_end(command, process, stdin).await
    }

    /// Runs a judge's `command` to its end. It keeps its keys, since it may ask a real model.
    pub(crate) async fn run_judge(
        &self,
        command: &Command,
        stdin: &str,
    ) -> Result<Finished, CannotRun> {
        run_to_end(command, self.process(command, &[]), stdin).await
    }

    /// Keeps these processes alive until the run ends.
    pub(crate) fn keep_running(&self, group: Group) {
        lock(&self.background).push(group);
    }

    /// Kills the processes that fixtures left running.
    pub(crate) fn stop_background(&self) {
        lock(&self.background).clear();
    }

    /// Whether the run may be kept. It may not if nobody asked for it and enough others have been.
    pub(crate) fn reserve_room(&self) -> bool {
        self.folder.reserve(&self.scenario)
    }

    /// Keeps the run's folder from being removed, and gives its path.
    pub(crate) fn keep_folder(&self) -> io::Result<PathBuf> {
        self.folder.keep()
    }

    /// Leaves a SQLite ledger in the run's folder, if it is not there already.
    pub(crate) async fn keep_ledger(&self) -> Result<(), WorldError> {
        Ok(self.store.copy_into(&self.dir()?).await?)
    }
}

fn borrowed<'a>(variables: &'a [(&str, OsString)]) -> Vec<(&'a str, &'a OsStr)> {
    let pairs = variables.iter();
    pairs.map(|(name, value)| (*name, value.as_ref())).collect()
}

async fn run_to_end(
    command: &Command,
    process: io::Result<tokio::process::Command>,
    stdin: &str,
) -> Result<Finished, CannotRun> {
    let cannot_run = |cause| CannotRun {
        command: command.clone(),
        cause,
    };
    process::run(process.map_err(cannot_run)?, stdin.as_bytes())
        .await
        .map_err(cannot_run)
}
