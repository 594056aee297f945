//! An async function in this process, with a loop and tools of its own.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use dryturn_bridge::{AgentHandle, Background, Function};
use dryturn_hitl::{SessionError, async_trait};
use dryturn_text::listed;
use dryturn_trajectory::{Call, Record, Seen, Sight};
use serde::Serialize;

use super::{Abilities, Ability, Findings, Opened, Subject, bridged};
use crate::perturbation::Perturbation;
use crate::world::Stage;

/// An agent in Rust that is put under test in place of the built-in loop. It is an async function,
/// which is called for each turn, and again after a crash.
///
/// ```
/// use dryturn_eval::checks::{contains, tool_called};
/// use dryturn_eval::{AgentHandle, CallError, InProcess, Status, Stub, Suite, scenario};
/// use serde_json::{Value, json};
///
/// async fn count_stock(_: Value) -> Result<u32, &'static str> {
///     Err("the warehouse is closed")
/// }
///
/// async fn agent(run: AgentHandle) -> Result<String, CallError<&'static str>> {
///     let stock = run.tool("count_stock");
///     let count = stock.call(json!({"item": run.input()}), count_stock).await?;
///     Ok(format!("We have {count}."))
/// }
///
/// # #[tokio::main]
/// # async fn main() {
/// let in_stock = scenario("it says how many there are")
///     .in_process(InProcess::new(agent))
///     .stub("count_stock", Stub::returns(json!(3)))
///     .input("kettle")
///     .expect(tool_called("count_stock"))
///     .expect(contains("We have 3"));
/// assert_eq!(Suite::default().run(in_stock).await.unwrap().status, Status::Passed);
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct InProcess {
    function: Function,
    background: Vec<Background>,
    idempotent: Vec<String>,
}

impl InProcess {
    /// A string that `agent` returns is its answer, and any other value a structured answer. An error
    /// fails the turn. A panic makes the run an error.
    pub fn new<F, A, E>(agent: impl Fn(AgentHandle) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<A, E>> + Send + 'static,
        A: Serialize,
        E: Display,
    {
        Self {
            function: Function::new(agent),
            background: Vec::new(),
            idempotent: Vec::new(),
        }
    }

    /// Lets it have tasks that never end. After the last answer they are dropped, once it has used
    /// neither its model nor its tools for `quiet`. By default a task that is left makes the run an error.
    pub fn settle(self, quiet: Duration) -> Self {
        Self {
            function: self.function.settle(quiet),
            ..self
        }
    }

    /// Gives a fixed reply, which spends no step, to requests that are no part of the conversation.
    pub fn background(mut self, background: Background) -> Self {
        self.background.push(background);
        self
    }

    /// Declares that a tool which it does not wrap is harmless to repeat. A call to any other such
    /// tool makes a sweep an error.
    pub fn idempotent(mut self, tool: impl Into<String>) -> Self {
        self.idempotent.push(tool.into());
        self
    }
}

#[async_trait]
impl Subject for InProcess {
    fn description(&self) -> String {
        let settle = self.function.time_to_settle();
        format!("{settle:?} {:?} {:?}", self.background, self.idempotent)
    }

    fn abilities(&self) -> Abilities {
        bridged::ABILITIES
    }

    fn verify(&self) -> Result<(), String> {
        bridged::verify_background(&self.background)
    }

    fn serves_routes(&self) -> Ability {
        Ability::Yes
    }

    fn is_harmless_to_repeat(&self, tool: &str) -> bool {
        self.idempotent.iter().any(|listed| listed == tool)
    }

    /// The bridge says which endpoints it used.
    fn sight(&self, record: &Record) -> Sight {
        record.trajectory.sight.clone()
    }

    /// The errors' own remedies name variables, which only a program has.
    fn remedy(&self, record: &Record, findings: &Findings) -> Option<String> {
        if findings.ignored_the_model {
            return Some(
                "in this process, give it `AgentHandle::openai_url` or `model_url`".into(),
            );
        }
        let is_unwrapped = |call: &&Call| {
            call.seen == Some(Seen::InModelTraffic) && !call.hosted && !call.left_to_body
        };
        let calls = record.trajectory.calls.iter().filter(is_unwrapped);
        let tools: BTreeSet<_> = calls.map(|call| &call.name).collect();
        if tools.is_empty() {
            return None;
        }
        Some(format!(
            "in this process, run each execution of {} through `AgentHandle::tool`",
            listed(tools)
        ))
    }

    async fn open(
        &self,
        stage: Stage,
        perturbation: Arc<dyn Perturbation>,
    ) -> Result<Opened, SessionError> {
        let dir = stage.world.dir().and_then(std::path::absolute);
        let dir = dir.map_err(|cause| SessionError::Broken(cause.to_string()))?;
        bridged::open(stage, perturbation, &self.background, |bridge| {
            bridge.open_function(self.function.clone(), dir)
        })
        .await
    }
}
