//! What a tool does when it is called.

use std::any::Any;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use dryturn_hitl::Deadline;
use dryturn_ledger::rusqlite::Connection;
use dryturn_ledger::{Dialect, Ledger, ToolOutcome, Work, WorkResult};
use dryturn_messages::{MAX_NESTING, too_deep};
use dryturn_model::redact;
use dryturn_text::panicked;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::secrets::Secrets;
use crate::sub_agent::SubAgent;

/// The largest result that is stored and shown to the model.
pub const MAX_RESULT_BYTES: usize = 16 << 20;

/// What a tool may know about the call that it serves.
#[derive(Clone)]
#[non_exhaustive]
pub struct Context {
    /// The conversation's id.
    pub conversation: String,
    /// What the application stamped on the conversation.
    pub metadata: Value,
    /// The same whenever this call is run again, and different for every other call.
    pub idempotency_key: String,
    /// How many earlier calls to this tool have started in this conversation.
    pub earlier_calls: usize,
    /// The ledger, whose database may hold the application's tables.
    pub ledger: Ledger,
    pub(crate) attachment: Option<Arc<dyn Any + Send + Sync>>,
}

impl Context {
    /// What was given to [`Agent::attach`](crate::Agent::attach), if it is a `T`.
    pub fn attached<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.attachment.clone()?.downcast().ok()
    }
}

/// Why a tool has no result. Any error converts to one with `?`.
#[derive(Clone, Debug)]
pub struct ToolError {
    message: String,
    in_doubt: bool,
}

impl ToolError {
    /// The call failed. The model is told `message`, and may try again.
    pub fn new(message: impl Display) -> Self {
        Self {
            message: message.to_string(),
            in_doubt: false,
        }
    }

    /// What went wrong.
    pub fn into_message(self) -> String {
        self.message
    }

    /// The call may have acted, as when a payment's request was sent and no response came.
    pub fn in_doubt(message: impl Display) -> Self {
        Self {
            in_doubt: true,
            ..Self::new(message)
        }
    }
}

impl<E: std::error::Error> From<E> for ToolError {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

/// The code behind a tool.
#[derive(Clone)]
pub struct Body(pub(crate) Kind);

const BOTH: &[Dialect] = &[Dialect::Sqlite, Dialect::Postgres];

type Shared<T> = Arc<dyn Fn(Value, Context) -> T + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Kind {
    Async(Shared<BoxFuture<'static, Result<Value, ToolError>>>),
    /// With the databases that it can run on.
    Work(Shared<Work>, &'static [Dialect]),
    Question,
    Agent(Arc<SubAgent>),
    /// A program that has its own loop runs it.
    Own,
}

impl Body {
    /// An async function. It cannot be transactional, and it is dropped if it times out.
    pub fn new<A, R, F>(body: impl Fn(A, Context) -> F + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
        F: Future<Output = Result<R, ToolError>> + Send + 'static,
    {
        Self(Kind::Async(Arc::new(move |arguments, context| {
            let secrets = Secrets::of(&context.ledger);
            let started =
                serde_json::from_value(arguments).map(|arguments| body(arguments, context));
            async move { Ok(storable(started?.await?, secrets)) }.boxed()
        })))
    }

    /// A function of the ledger's SQLite connection. It runs in a transaction that it cannot end.
    pub fn sqlite<A: DeserializeOwned, R: Serialize>(
        body: impl Fn(A, &Connection, &Context) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let body = Arc::new(body);
        Self::work_on(&[Dialect::Sqlite], move |arguments, context| {
            let body = body.clone();
            let secrets = Secrets::of(&context.ledger);
            Work::sqlite(move |connection| {
                let arguments = A::deserialize(&arguments).map_err(|cause| cause.to_string())?;
                body(arguments, connection, &context)
                    .map(|result| storable(result, secrets))
                    .map_err(|error| secrets.text(error.message))
            })
        })
    }

    /// A function that says what [`Work`] to do in the ledger's database.
    pub fn work(body: impl Fn(Value, Context) -> Work + Send + Sync + 'static) -> Self {
        Self::work_on(BOTH, body)
    }

    fn work_on(
        dialects: &'static [Dialect],
        body: impl Fn(Value, Context) -> Work + Send + Sync + 'static,
    ) -> Self {
        Self(Kind::Work(Arc::new(body), dialects))
    }

    /// An async function of a transaction in the ledger's Postgres database, which it cannot end.
    /// Write it as `|arguments, db, context| Box::pin(async move { … })`.
    #[cfg(feature = "postgres")]
    pub fn postgres<A: DeserializeOwned, R: Serialize + 'static>(
        body: impl for<'a> Fn(
            A,
            &'a dryturn_ledger::tokio_postgres::Transaction<'a>,
            Context,
        ) -> dryturn_ledger::Pending<'a, Result<R, ToolError>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let body = Arc::new(body);
        Self::work_on(&[Dialect::Postgres], move |arguments, context| {
            let body = body.clone();
            let secrets = Secrets::of(&context.ledger);
            Work::postgres(move |transaction| {
                let started = A::deserialize(&arguments)
                    .map(|arguments| body(arguments, transaction, context.clone()));
                async move {
                    started
                        .map_err(|cause| cause.to_string())?
                        .await
                        .map(|result| storable(result, secrets))
                        .map_err(|error| secrets.text(error.message))
                }
                .boxed()
            })
        })
    }

    /// This body where it can run, and `other` on the other database.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Kind::Work(first, &[own]), Kind::Work(second, theirs)) if theirs != [own] => {
                Self::work(move |arguments, context| {
                    if context.ledger.dialect() == own {
                        first(arguments, context)
                    } else {
                        second(arguments, context)
                    }
                })
            }
            (first, _) => Self(first),
        }
    }

    /// This body, with `tell` given its arguments each time that it is about to run.
    pub(crate) fn watched(self, tell: impl Fn(&Value) + Send + Sync + 'static) -> Self {
        fn after<T: 'static>(
            tell: impl Fn(&Value) + Send + Sync + 'static,
            body: Shared<T>,
        ) -> Shared<T> {
            Arc::new(move |arguments, context| {
                tell(&arguments);
                body(arguments, context)
            })
        }
        Self(match self.0 {
            Kind::Async(body) => Kind::Async(after(tell, body)),
            Kind::Work(body, dialects) => Kind::Work(after(tell, body), dialects),
            without_code @ (Kind::Question | Kind::Agent(_) | Kind::Own) => without_code,
        })
    }

    /// This body, with `edit` given each result before it is stored.
    pub(crate) fn edited(self, edit: impl Fn(&mut Value) + Clone + Send + Sync + 'static) -> Self {
        Self(match self.0 {
            Kind::Async(body) => Kind::Async(Arc::new(move |arguments, context| {
                let running = body(arguments, context);
                let edit = edit.clone();
                Box::pin(async move {
                    let mut result = running.await?;
                    edit(&mut result);
                    Ok(result)
                })
            })),
            Kind::Work(body, dialects) => {
                let work =
                    move |arguments, context| body(arguments, context).edit_result(edit.clone());
                Kind::Work(Arc::new(work), dialects)
            }
            Kind::Agent(mut sub_agent) => {
                Arc::make_mut(&mut sub_agent).editors.push(Arc::new(edit));
                Kind::Agent(sub_agent)
            }
            Kind::Question => Kind::Question,
            Kind::Own => Kind::Own,
        })
    }

    pub(crate) fn runs_on(&self, dialect: Dialect) -> bool {
        !matches!(self.0, Kind::Work(_, dialects) if !dialects.contains(&dialect))
    }

    /// Whether it can share a transaction with the ledger.
    pub fn can_be_transactional(&self) -> bool {
        matches!(self.0, Kind::Work(..))
    }

    /// The work of a body that has some.
    pub(crate) fn to_work(&self, arguments: Value, context: Context, limit: Duration) -> Work {
        let Kind::Work(body, _) = &self.0 else {
            return Work::done(Err("the tool has no body for this database".to_owned()));
        };
        let work = catch_unwind(AssertUnwindSafe(|| body(arguments, context)));
        work.unwrap_or_else(|panic| Work::done(Err(panicked(&*panic))))
            .within(limit)
    }

    /// Runs the body outside the ledger's transactions.
    pub(crate) async fn run(
        &self,
        arguments: Value,
        context: Context,
        limit: Duration,
    ) -> ToolOutcome {
        let Kind::Async(body) = &self.0 else {
            let ledger = context.ledger.clone();
            let done: Result<WorkResult, _> =
                ledger.work(self.to_work(arguments, context, limit)).await;
            return done.map_or_else(
                |error| ToolOutcome::Unknown(error.to_string()),
                ToolOutcome::from,
            );
        };
        let secrets = Secrets::of(&context.ledger);
        match contained(limit, async { body(arguments, context).await }).await {
            Ok(Ok(result)) => ToolOutcome::Returned(result),
            Ok(Err(ToolError {
                message,
                in_doubt: false,
            })) => ToolOutcome::Failed(secrets.text(message)),
            Ok(Err(ToolError { message, .. })) | Err(message) => {
                ToolOutcome::Unknown(secrets.text(message))
            }
        }
    }
}

/// Awaits someone else's code, turning a timeout or a panic into a sentence.
pub(crate) async fn contained<T>(
    limit: Duration,
    code: impl Future<Output = T>,
) -> Result<T, String> {
    let finished = Deadline::after(limit).guard(code).await;
    finished.map_err(|stopped| redact(stopped.to_string()))
}

/// The tool has acted by now, so a result that cannot be kept must not turn into a failure.
pub(crate) fn storable(result: impl Serialize, secrets: Secrets) -> Value {
    let fault = match serde_json::to_value(result) {
        Err(cause) => format!("is not JSON: {cause}"),
        Ok(result) if too_deep(&result) => {
            format!("nests deeper than the limit of {MAX_NESTING} levels")
        }
        Ok(result) if weight(&result) > MAX_RESULT_BYTES => {
            format!("is over the limit of {MAX_RESULT_BYTES} bytes")
        }
        Ok(result) => match secrets.value(result) {
            Some(result) => return result,
            None => "holds a key".to_owned(),
        },
    };
    format!("The tool ran, but its result was dropped because it {fault}.").into()
}

/// Roughly the size of `value` as JSON.
fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(|item| 1 + weight(item)).sum(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| key.len() + weight(field))
            .sum(),
        _ => 4,
    }
}
