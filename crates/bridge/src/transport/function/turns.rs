//! The function, and calling it for each input.

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use dryturn_text::panic_message;
use dryturn_trajectory::TurnFailure;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::handle::{AgentHandle, Input};
use super::link::{Event, Link};
use super::memory::Memory;
use crate::transport::protocol::FromProgram;

type TakeTurn = dyn Fn(AgentHandle) -> BoxFuture<'static, Result<Value, String>> + Send + Sync;

/// An agent that is an async function in this process. It is called for each turn, and again after
/// a crash, on a tokio runtime that no other run shares.
///
/// ```
/// use dryturn_bridge::{AgentHandle, Bridge, Function};
/// use dryturn_hitl::{Driver, Policy};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let shout = Function::new(async |run: AgentHandle| std::io::Result::Ok(run.input().to_uppercase()));
/// let bridge = Bridge::new(dryturn_agent::Agent::new(), dryturn_ledger::Ledger::in_memory()?);
/// let mut driver = Driver::new(bridge.open_function(shout, ".").await?);
/// driver.send("Hello.").await?;
/// assert_eq!(driver.run_to_completion(&Policy::park()).await?.text(), "HELLO.");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Function {
    take_turn: Arc<TakeTurn>,
    settle: Option<Duration>,
}

impl Function {
    /// A string that `agent` returns is its answer, and any other value a structured answer. An error
    /// fails the turn. A panic breaks the session.
    pub fn new<F, A, E>(agent: impl Fn(AgentHandle) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<A, E>> + Send + 'static,
        A: Serialize,
        E: Display,
    {
        let as_json = |returned: Result<A, E>| match returned {
            Ok(answer) => serde_json::to_value(answer)
                .map_err(|cause| format!("the answer is not JSON: {cause}")),
            Err(error) => Err(format!("{error:#}")),
        };
        Self {
            take_turn: Arc::new(move |handle| agent(handle).map(as_json).boxed()),
            settle: None,
        }
    }

    /// Lets it have tasks that never end. After the last answer they are dropped, once it has used
    /// neither its model nor its tools for `quiet`. By default a task that is left is a fault.
    pub fn settle(self, quiet: Duration) -> Self {
        Self {
            settle: Some(quiet),
            ..self
        }
    }

    /// What [`settle`](Self::settle) has set.
    pub fn time_to_settle(&self) -> Option<Duration> {
        self.settle
    }

    /// Takes a turn for each of `inputs`.
    pub(super) async fn take_turns(
        self,
        mut inputs: UnboundedReceiver<Input>,
        dir: Arc<Path>,
        link: Arc<Link>,
    ) {
        let memory = Arc::new(Memory::default());
        while let Some(input) = inputs.recv().await {
            let handle = AgentHandle {
                input,
                dir: dir.clone(),
                link: link.clone(),
                memory: Arc::downgrade(&memory),
            };
            let turn = async { (self.take_turn)(handle).await };
            link.tell(match AssertUnwindSafe(turn).catch_unwind().await {
                Ok(returned) => Event::Returned(as_message(returned)),
                Err(panic) => Event::Panicked(panic_message(&*panic)),
            });
        }
    }
}

fn as_message(returned: Result<Value, String>) -> FromProgram {
    let (text, data) = match returned {
        Ok(Value::String(text)) => (Some(text), None),
        Ok(Value::Null) => (None, None),
        Ok(data) => (None, Some(data)),
        Err(why) => return FromProgram::Failed(TurnFailure::new(TurnFailure::EXCEPTION, why)),
    };
    FromProgram::Answer { text, data }
}
