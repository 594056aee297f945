//! The state that a run starts from.

use std::sync::Arc;

use dryturn_agent::ToolError;
use dryturn_bridge::process::Exit;
use dryturn_ledger::Work;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::command::Command;
use crate::world::{CannotRun, World};

/// Steps that set up a run's world, in order. Every run gets a world of its own.
///
/// ```
/// use dryturn_eval::checks::sql;
/// use dryturn_eval::{Fixture, Status, Stub, Suite, scenario};
/// use serde_json::json;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let shop = Fixture::new().sql("CREATE TABLE stock (kettles INTEGER); INSERT INTO stock VALUES (3)");
/// let sale = scenario("a sale lowers the stock")
///     .fixture("shop")
///     .stub("sell", Stub::sql("UPDATE stock SET kettles = kettles - 1"))
///     .input("One kettle, please.")
///     .call("sell", json!({}))
///     .text("It is on its way.")
///     .expect(sql("SELECT kettles FROM stock", 2));
/// assert_eq!(Suite::default().fixture("shop", shop).run(sale).await?.status, Status::Passed);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Fixture(Vec<Step>);

#[derive(Clone)]
enum Step {
    Sql(Arc<str>),
    Run(Command),
    Rust(Arc<SetUp>),
}

type SetUp = dyn Fn(Arc<World>) -> BoxFuture<'static, Result<(), ToolError>> + Send + Sync;

/// Why a fixture could not be set up.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FixtureError {
    #[error("{0}")]
    Sql(String),
    #[error("{0}")]
    Rust(String),
    #[error(transparent)]
    CannotRun(#[from] CannotRun),
    #[error("{command}: {ending}")]
    Program { command: Command, ending: String },
}

impl Fixture {
    /// A fixture that does nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    fn then(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }

    /// Runs a script in the ledger's database.
    pub fn sql(self, script: impl Into<Arc<str>>) -> Self {
        self.then(Step::Sql(script.into()))
    }

    /// Runs a program, which must exit with 0. What it leaves running is killed when the run ends.
    pub fn run(self, command: Command) -> Self {
        self.then(Step::Run(command))
    }

    /// Runs an async function, once before the agent starts and not again after a crash.
    pub fn with<F>(self, set_up: impl Fn(Arc<World>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), ToolError>> + Send + 'static,
    {
        self.then(Step::Rust(Arc::new(move |world| set_up(world).boxed())))
    }

    pub(crate) fn runs_rust(&self) -> bool {
        self.0.iter().any(|step| matches!(step, Step::Rust(_)))
    }

    pub(crate) fn runs_a_command(&self) -> bool {
        self.0.iter().any(|step| matches!(step, Step::Run(_)))
    }

    pub(crate) async fn set_up(&self, world: &Arc<World>) -> Result<(), FixtureError> {
        for step in &self.0 {
            step.take(world).await?;
        }
        Ok(())
    }

    /// All of it but its closures, as text to be hashed.
    pub(crate) fn description(&self) -> String {
        let describe = |step: &Step| match step {
            Step::Sql(script) => format!("{script:?} "),
            Step::Run(command) => format!("{:?} ", command.argv()),
            Step::Rust(_) => "closure ".to_owned(),
        };
        self.0.iter().map(describe).collect()
    }
}

impl Step {
    async fn take(&self, world: &Arc<World>) -> Result<(), FixtureError> {
        match self {
            Self::Sql(script) => {
                world
                    .work(Work::script(&**script))
                    .await
                    .map_err(FixtureError::Sql)?;
            }
            Self::Rust(set_up) => {
                let done = set_up(world.clone()).await;
                done.map_err(|error| FixtureError::Rust(error.into_message()))?;
            }
            Self::Run(command) => {
                let finished = world.run(command, &[], "").await?;
                if !matches!(finished.exit, Exit::Success) {
                    let ending = finished.to_string();
                    return Err(FixtureError::Program {
                        command: command.clone(),
                        ending,
                    });
                }
                world.keep_running(finished.group);
            }
        }
        Ok(())
    }
}
