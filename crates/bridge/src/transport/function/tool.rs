//! A function's own tool: reporting each execution, and doing as the answer says.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::pin::pin;
use std::sync::Arc;

use dryturn_text::{brief, panicked};
use dryturn_trajectory::Choice;
use futures_util::FutureExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use super::error::CallError;
use super::link::Link;
use crate::addition::Addition;
use crate::report::Action;

tokio::task_local! {
    /// The innermost wrapped body that the task is in.
    static BODY: RunningBody;
}

struct RunningBody {
    tool: Arc<str>,
    reviews: UnboundedSender<ReviewInBody>,
}

/// A body asks for a review of its own call.
struct ReviewInBody {
    arguments: Map<String, Value>,
    decide: oneshot::Sender<Choice>,
}

/// Waits for the decision on a call to `tool`. Inside that tool's wrapped body, the body is paused.
pub(super) async fn review(link: &Link, tool: &str, arguments: Map<String, Value>) -> Choice {
    let of_this_tool = |body: &RunningBody| (*body.tool == *tool).then(|| body.reviews.clone());
    let Ok(Some(reviews)) = BODY.try_with(of_this_tool) else {
        let call = link.key(tool, &arguments);
        link.reviews.note_asked(call.clone());
        let choice = link.decision_on(tool, arguments).await;
        // The decision may be there at the first poll. A call that is joined with this review
        // must still find it undecided.
        tokio::task::yield_now().await;
        link.reviews.note_awaited(call);
        return choice;
    };
    let (decide, decision) = oneshot::channel();
    // The wrapper keeps both ends open for as long as it polls the body.
    let _ = reviews.send(ReviewInBody { arguments, decide });
    match decision.await {
        Ok(choice) => choice,
        Err(_) => std::future::pending().await,
    }
}

/// Stands around one of a function's tools, so that it can be counted, stubbed, gated and crashed.
/// [`AgentHandle::tool`](crate::AgentHandle::tool) makes one.
///
/// ```
/// use dryturn_bridge::{AgentHandle, Bridge, CallError, Function};
/// use dryturn_hitl::{Driver, Policy};
/// use serde_json::{Value, json};
///
/// async fn double(arguments: Value) -> Result<u64, &'static str> {
///     Ok(2 * arguments["n"].as_u64().ok_or("no number")?)
/// }
///
/// async fn agent(run: AgentHandle) -> Result<String, CallError<&'static str>> {
///     let doubled = run.tool("double").call(json!({"n": 21}), double).await?;
///     Ok(format!("It is {doubled}."))
/// }
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let bridge = Bridge::new(dryturn_agent::Agent::new(), dryturn_ledger::Ledger::in_memory()?);
/// let mut driver = Driver::new(bridge.open_function(Function::new(agent), ".").await?);
/// driver.send("Double 21.").await?;
/// assert_eq!(driver.run_to_completion(&Policy::park()).await?.text(), "It is 42.");
/// assert_eq!(driver.record().await?.trajectory.calls[0].result, Some(json!(42)));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use = "every execution of the tool must go through `call`"]
pub struct ToolWrapper {
    name: Arc<str>,
    link: Arc<Link>,
}

/// What the answer to a start allows.
enum Started {
    /// The body may run, under this number.
    Running { call: usize, loses_result: bool },
    /// This result takes the place of the body.
    Stubbed(Value),
}

/// The answer to the report of an end.
#[derive(Deserialize)]
struct Ended {
    /// The timeout that takes the place of a result which a fault has lost.
    error: Option<String>,
    /// The text that an injection sweep plants in the result.
    add: Option<Addition>,
}

impl ToolWrapper {
    pub(super) fn new(name: &str, link: Arc<Link>) -> Self {
        link.reporter.name_tools(&[name]);
        Self {
            name: name.into(),
            link,
        }
    }

    /// Runs `body` on `arguments`, unless the scenario has a stub or a fault in its place, or the
    /// call was rejected. Put this inside any retries.
    ///
    /// `arguments` must serialise as a JSON object. A stub's result is read as a `T`, and a `String`
    /// takes any result as its JSON. If the future is dropped while the body runs, the call is in doubt.
    pub fn call<A, B, F, T, E>(
        &self,
        arguments: A,
        body: B,
    ) -> impl Future<Output = Result<T, CallError<E>>> + use<A, B, F, T, E>
    where
        A: Serialize,
        B: FnOnce(A) -> F,
        F: Future<Output = Result<T, E>>,
        T: Serialize + DeserializeOwned,
        E: Display,
    {
        let wrapper = self.clone();
        async move {
            let reported = wrapper.link.arguments(&wrapper.name, &arguments);
            let reported = reported.map_err(CallError::Failed)?;
            let execution = async move { body(arguments).await };
            wrapper.execute(reported, execution).await
        }
    }

    /// A body that asks for a review is reported as paused, and as started again after the decision.
    async fn execute<T: Serialize + DeserializeOwned, E: Display>(
        &self,
        arguments: Map<String, Value>,
        body: impl Future<Output = Result<T, E>>,
    ) -> Result<T, CallError<E>> {
        let (reviews, mut asked) = unbounded_channel();
        let tool = self.name.clone();
        let body = BODY.scope(RunningBody { tool, reviews }, body);
        let mut body = pin!(AssertUnwindSafe(body).catch_unwind());
        let mut decided: Option<(oneshot::Sender<Choice>, Choice)> = None;
        loop {
            let (call, loses_result) = match self.start(&arguments).await? {
                Started::Running { call, loses_result } => (call, loses_result),
                Started::Stubbed(result) => return self.read(result),
            };
            if let Some((decide, choice)) = decided.take() {
                // The body may have stopped waiting for it.
                let _ = decide.send(choice);
            }
            let review = tokio::select! {
                biased;
                ended = &mut body => match ended {
                    Ok(outcome) => return self.end(call, loses_result, outcome).await,
                    Err(panic) => {
                        // A framework may catch the panic and go on.
                        self.link.fault(&self.name, panicked(&*panic));
                        resume_unwind(panic)
                    }
                },
                Some(review) = asked.recv() => review,
            };
            let pause = json!({"call": call, "paused": true});
            self.report::<Ended, E>("end", pause).await?;
            let choice = self.link.decision_on(&self.name, review.arguments).await;
            decided = Some((review.decide, choice));
        }
    }

    async fn start<E>(&self, arguments: &Map<String, Value>) -> Result<Started, CallError<E>> {
        let start = json!({"name": &*self.name, "arguments": arguments});
        let call = self.link.key(&self.name, arguments);
        let has_its_decision = self.link.reviews.was_awaited(&call);
        let action = self.report("start", start).await?;
        // A review that is joined with this call must have had its turn to be asked for.
        tokio::task::yield_now().await;
        if !has_its_decision && self.link.reviews.was_asked(&call) {
            let why = "it started before the decision on its review had been awaited";
            return Err(self.fault(why.to_owned()));
        }
        match action {
            Action::Run { call, lose_result } => Ok(Started::Running {
                call,
                loses_result: lose_result,
            }),
            Action::Return { result } => Ok(Started::Stubbed(result)),
            Action::Fail { error, timeout } if timeout => Err(CallError::TimedOut(error)),
            Action::Fail { error, .. } => Err(CallError::Failed(error)),
            Action::Hang => std::future::pending().await,
        }
    }

    async fn end<T: Serialize + DeserializeOwned, E: Display>(
        &self,
        call: usize,
        loses_result: bool,
        outcome: Result<T, E>,
    ) -> Result<T, CallError<E>> {
        let mut end = json!({"call": call, "dropped": loses_result});
        match &outcome {
            Ok(result) => end["result"] = self.write(result)?,
            Err(error) => end["error"] = format!("{error:#}").into(),
        }
        let mut result = end["result"].clone();
        let ended: Ended = self.report("end", end).await?;
        if let Some(timeout) = ended.error {
            return Err(CallError::TimedOut(timeout));
        }
        if let Some(planted) = ended.add {
            planted.apply(&mut result);
            return self.read(result);
        }
        outcome.map_err(CallError::Own)
    }

    async fn report<T: DeserializeOwned, E>(
        &self,
        kind: &str,
        report: Value,
    ) -> Result<T, CallError<E>> {
        let answer = self.link.reporter.report(kind, report).await;
        let answer = answer.and_then(|it| T::deserialize(it).map_err(|cause| cause.to_string()));
        answer.map_err(|why| self.fault(why))
    }

    fn write<E>(&self, result: &impl Serialize) -> Result<Value, CallError<E>> {
        serde_json::to_value(result)
            .map_err(|cause| self.fault(format!("its result is not JSON: {cause}")))
    }

    /// A result that the scenario gave or changed, in the type of the body's own.
    fn read<T: DeserializeOwned, E>(&self, result: Value) -> Result<T, CallError<E>> {
        let as_text = |cause| T::deserialize(Value::from(result.to_string())).map_err(|_| cause);
        T::deserialize(&result).or_else(as_text).map_err(|cause| {
            let result = brief(&result);
            self.fault(format!("{result} does not fit its result's type: {cause}"))
        })
    }

    fn fault<E>(&self, cause: String) -> CallError<E> {
        CallError::Failed(self.link.fault(&self.name, cause))
    }
}
