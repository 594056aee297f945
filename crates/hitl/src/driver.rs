//! Taking a session from pause to pause.

use std::time::Duration;

use dryturn_trajectory::{Choice, Record, TurnBudget, TurnFailure};

use crate::{Deadline, Outcome, Policy, Response, Session, SessionError, Stopped};

/// How long to wait for the record of a broken run, whose ledger a runaway tool may still hold.
pub const PARTIAL_RECORD_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Drives a [`Session`] with a timeout, checking each decision before the session sees it.
/// Dropping the driver drops the session.
///
/// ```
/// use dryturn_hitl::{DriveError, Driver, OneShot, approve};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = OneShot::new(async |input: String| Ok::<_, String>(input.to_uppercase()));
/// let mut driver = Driver::new(agent).named("ann");
/// assert_eq!(driver.send("Hello.").await?.refute_interrupt().text, "HELLO.");
///
/// let stray = driver.respond(approve("issue_refund")).await;
/// assert!(matches!(stray, Err(DriveError::Refused(_))));
/// # Ok(())
/// # }
/// ```
pub struct Driver<S> {
    session: S,
    name: String,
    timeout: Duration,
    max_decisions: usize,
    /// How many decisions policies have made in this turn.
    decided: usize,
}

/// Driving went wrong. After all but [`DriveError::Broken`] the session can still be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DriveError {
    /// The turn neither paused nor ended in time.
    #[error("the turn neither paused nor ended within {0:?}")]
    Timeout(Duration),
    /// A message or a decision did not fit. The pause is still open.
    #[error("{0}")]
    Refused(String),
    /// The policy has no rule for this pause.
    #[error("the policy has no rule for {0}")]
    Unhandled(Box<Outcome>),
    /// The agent went on pausing.
    #[error("the agent was still pausing after {0} automatic decisions")]
    Endless(usize),
    /// The turn failed.
    #[error("the turn failed as {0}")]
    Failed(TurnFailure),
    /// The agent or its machinery broke.
    #[error("{0}")]
    Broken(String),
}

impl From<SessionError> for DriveError {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Refused(why) => Self::Refused(why),
            SessionError::Broken(why) => Self::Broken(why),
        }
    }
}

impl From<Stopped> for DriveError {
    fn from(stopped: Stopped) -> Self {
        match stopped {
            Stopped::TimedOut(limit) => Self::Timeout(limit),
            Stopped::Panicked(_) => Self::Broken(stopped.to_string()),
        }
    }
}

impl<S: Session> Driver<S> {
    /// A driver that decides as `eval`, waits two minutes, and lets a policy decide 1,000 times a turn.
    pub fn new(session: S) -> Self {
        Self {
            session,
            name: "eval".to_owned(),
            timeout: DEFAULT_TIMEOUT,
            max_decisions: 1000,
            decided: 0,
        }
    }

    /// Sets the name that goes on record with each decision.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// Sets how long to wait for each outcome.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how many decisions a policy may make in one turn.
    #[must_use]
    pub fn max_decisions(self, max_decisions: usize) -> Self {
        Self {
            max_decisions,
            ..self
        }
    }

    /// The session itself.
    pub fn session(&mut self) -> &mut S {
        &mut self.session
    }

    /// Sends a message, and waits for the turn to pause or end.
    pub async fn send(&mut self, input: &str) -> Result<Outcome, DriveError> {
        self.session.send(input).await?;
        self.decided = 0;
        self.await_outcome().await
    }

    /// Waits for the turn to pause or end.
    pub async fn await_outcome(&mut self) -> Result<Outcome, DriveError> {
        match tokio::time::timeout(self.timeout, self.session.outcome()).await {
            Ok(outcome) => Ok(outcome?),
            Err(_) => Err(DriveError::Timeout(self.timeout)),
        }
    }

    /// Applies `response` to the open pause, and waits for the next outcome.
    pub async fn respond(&mut self, response: Response) -> Result<Outcome, DriveError> {
        let pause = self.await_outcome().await?;
        let Some((call, choice)) = response.address(&pause) else {
            let why = format!("nothing waits for {response}: there is {pause}");
            return Err(DriveError::Refused(why));
        };
        self.decide(&pause, call, choice).await
    }

    /// Applies `choice` to one of the calls that wait in `pause`, and waits for the next outcome.
    pub async fn decide(
        &mut self,
        pause: &Outcome,
        call: usize,
        choice: Choice,
    ) -> Result<Outcome, DriveError> {
        pause.validate(call, &choice).map_err(DriveError::Refused)?;
        self.session.decide(call, choice, &self.name).await?;
        self.await_outcome().await
    }

    /// Applies `choice` to the last turn as a whole, and waits for the next outcome.
    pub async fn decide_turn(&mut self, choice: Choice) -> Result<Outcome, DriveError> {
        self.session.decide_turn(choice, &self.name).await?;
        self.await_outcome().await
    }

    /// Gives new totals to a turn that has used up its budget, and waits for the next outcome.
    pub async fn raise_budget(&mut self, budget: TurnBudget) -> Result<Outcome, DriveError> {
        self.decide_turn(Choice::RaiseBudget { budget }).await
    }

    /// Takes up a turn that failed on a model outage, and waits for the next outcome.
    pub async fn resume(&mut self) -> Result<Outcome, DriveError> {
        self.decide_turn(Choice::Resume).await
    }

    /// Lets `policy` decide the first call that waits in `pause`, and waits for the next outcome.
    pub async fn follow(
        &mut self,
        pause: &Outcome,
        policy: &Policy,
    ) -> Result<Outcome, DriveError> {
        let (call, choice) = policy
            .choose(pause)
            .ok_or_else(|| DriveError::Unhandled(Box::new(pause.clone())))?;
        if self.decided >= self.max_decisions {
            return Err(DriveError::Endless(self.decided));
        }
        self.decided += 1;
        self.decide(pause, call, choice).await
    }

    /// Lets `policy` decide until the turn completes. The record's `decisions` are the audit log.
    pub async fn run_to_completion(&mut self, policy: &Policy) -> Result<Record, DriveError> {
        let mut outcome = self.await_outcome().await?;
        loop {
            outcome = match outcome {
                Outcome::Completed(_) => return self.record().await,
                Outcome::Error(failure) => return Err(DriveError::Failed(failure)),
                pause => self.follow(&pause, policy).await?,
            };
        }
    }

    /// What a broken or timed-out turn got done, as far as the session can say in [`PARTIAL_RECORD_TIMEOUT`].
    pub async fn partial_record(&mut self) -> Record {
        match Deadline::after(PARTIAL_RECORD_TIMEOUT)
            .guard(self.session.record())
            .await
        {
            Ok(Ok(record)) => record,
            Ok(Err(_)) | Err(_) => Record::default(),
        }
    }

    /// All that has happened so far.
    pub async fn record(&mut self) -> Result<Record, DriveError> {
        Ok(self.session.record().await?)
    }
}
