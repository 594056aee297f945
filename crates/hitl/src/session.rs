//! The interface between an agent and whoever drives it.

use std::time::Duration;

use async_trait::async_trait;
use dryturn_trajectory::{Choice, Record};

use crate::Outcome;

/// One conversation with an agent, as production drives it.
///
/// The caller asks where the agent has come to rest, and is never told through events. So there is
/// nothing to subscribe to in time, and no stale state to drain.
///
/// ```
/// use dryturn_hitl::{OneShot, Session};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut session: Box<dyn Session> = Box::new(OneShot::new(async |input: String| Ok::<_, String>(input)));
/// session.send("Hello.").await?;
/// let outcome = session.outcome().await?;
/// assert_eq!(session.outcome().await?, outcome);
/// assert_eq!(session.record().await?.text(), "Hello.");
/// # Ok(())
/// # }
/// ```
#[async_trait]
pub trait Session: Send {
    /// Begins a turn. It is refused while the last one is not over.
    async fn send(&mut self, input: &str) -> Result<(), SessionError>;

    /// Lets the turn run until it pauses or ends. Asked again, it says the same and runs nothing.
    async fn outcome(&mut self) -> Result<Outcome, SessionError>;

    /// Decides one waiting call and puts that in the record. A refusal leaves the pause open.
    async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<(), SessionError>;

    /// Decides about the last turn as a whole, and puts that in the record: to raise its budget, to
    /// resume it after a model outage, or to cancel it. The default refuses.
    async fn decide_turn(&mut self, choice: Choice, _by: &str) -> Result<(), SessionError> {
        let why = format!("this agent does not take `{}`", choice.kind());
        Err(SessionError::Refused(why))
    }

    /// All that has happened so far.
    async fn record(&mut self) -> Result<Record, SessionError>;

    /// Ends the conversation. Once this returns, nothing that the agent started is still acting, and
    /// only [`record`](Self::record) may be asked. A session that runs nothing in the background
    /// has nothing to do here.
    async fn close(&mut self) {}

    /// How much of the time so far went on starting the agent, as far as the session can tell. That
    /// is no part of its latency.
    fn start_up(&self) -> Duration {
        Duration::ZERO
    }

    /// The names of the agent's tools, if they are known.
    fn tools(&self) -> Option<Vec<String>> {
        None
    }
}

#[async_trait]
impl<S: Session + ?Sized> Session for Box<S> {
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        (**self).send(input).await
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        (**self).outcome().await
    }

    async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<(), SessionError> {
        (**self).decide(call, choice, by).await
    }

    async fn decide_turn(&mut self, choice: Choice, by: &str) -> Result<(), SessionError> {
        (**self).decide_turn(choice, by).await
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        (**self).record().await
    }

    async fn close(&mut self) {
        (**self).close().await
    }

    fn start_up(&self) -> Duration {
        (**self).start_up()
    }

    fn tools(&self) -> Option<Vec<String>> {
        (**self).tools()
    }
}

/// A session did not do what was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SessionError {
    /// The request does not fit where the conversation stands.
    #[error("{0}")]
    Refused(String),
    /// The agent or its machinery broke.
    #[error("{0}")]
    Broken(String),
}
