//! How a session in this process meets injected faults and delays: as the client of a real model
//! would, but on the run's clock.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use dryturn_hitl::{Choice, Outcome, Session, SessionError, async_trait};
use dryturn_messages::wire::{ServiceRequest, ServiceResponse};
use dryturn_messages::{Reply, Request};
use dryturn_model::{Model, ModelError, ModelFault, RetryPolicy};
use dryturn_trajectory::{InjectedFault, Record, Sight, TurnFailure, TurnState};

use super::request_log::RequestLog;
use super::{Stage, World};
use crate::sync::lock;

/// A layer that waits for delays and retries injected faults. A real model has already retried its
/// own faults, so its outage goes straight through.
pub(crate) struct ModelClient {
    model: Arc<dyn Model>,
    world: Weak<World>,
    policy: RetryPolicy,
    /// How long one reply may take, retries included.
    time_for_a_reply: Duration,
    log: Mutex<FaultLog>,
    requests: Mutex<RequestLog>,
}

#[derive(Default)]
struct FaultLog {
    turns_begun: usize,
    faults: Vec<InjectedFault>,
    /// Whether the session was handed the last of them, and has neither asked again nor come to rest.
    is_unrecovered: bool,
}

impl ModelClient {
    /// Puts a client around the model of `stage`.
    pub(crate) fn install(stage: &mut Stage, policy: RetryPolicy) -> Arc<Self> {
        let client = Arc::new(Self {
            model: stage.model.clone(),
            world: Arc::downgrade(&stage.world),
            policy,
            time_for_a_reply: stage.agent.time_for_a_reply(),
            log: Mutex::default(),
            requests: Mutex::new(RequestLog::new(stage.gathers_model_input)),
        });
        stage.model = client.clone();
        client
    }

    /// `session`, with the requests and faults in its record, and a failed turn where it gave up on one.
    pub(crate) fn watch(self: Arc<Self>, session: Box<dyn Session>) -> Box<dyn Session> {
        Box::new(WatchedSession {
            session,
            client: self,
            given_up: None,
        })
    }

    /// Lets `duration` pass, and takes it from `time_left`.
    fn wait(&self, duration: Duration, time_left: &mut Duration) {
        *time_left = time_left.saturating_sub(duration);
        if !duration.is_zero()
            && let Some(world) = self.world.upgrade()
        {
            world.skip(duration);
        }
    }

    /// Asks once, and waits out any delay unless that is longer than a timeout.
    async fn attempt(
        &self,
        request: Request<'_>,
        time_left: &mut Duration,
    ) -> Result<Reply, ModelError> {
        let mut replied = self.model.reply(request).await;
        let delay = ModelError::take_delay(&mut replied);
        let timeout = self.policy.timeout().min(*time_left);
        self.wait(delay.min(timeout), time_left);
        if delay > timeout {
            return Err(ModelFault::Timeout.into());
        }
        replied
    }

    fn note(&self, request: Request<'_>, fault: ModelFault) {
        let mut log = lock(&self.log);
        let turn = log.turns_begun.saturating_sub(1);
        let step = request.step();
        log.faults.push(InjectedFault::new(turn, step, fault));
    }
}

#[async_trait]
impl Model for ModelClient {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        lock(&self.log).is_unrecovered = false;
        let turn = lock(&self.log).turns_begun.saturating_sub(1);
        lock(&self.requests).note_request(turn, request);
        let mut time_left = self.time_for_a_reply;
        let mut retries = 0;
        loop {
            let fault = match self.attempt(request, &mut time_left).await {
                Err(ModelError::Injected { fault, .. }) => fault,
                replied => {
                    lock(&self.log).is_unrecovered = false;
                    if replied.is_ok() {
                        lock(&self.requests).note_reply();
                    }
                    return replied;
                }
            };
            self.note(request, fault);
            let pause = self.policy.pause_after(fault, retries);
            let Some(pause) = pause.filter(|pause| *pause < time_left) else {
                lock(&self.log).is_unrecovered = true;
                return Err(fault.into());
            };
            self.wait(pause, &mut time_left);
            retries += 1;
        }
    }

    async fn pass_on(
        &self,
        asked: ServiceRequest<'_>,
    ) -> Result<Option<ServiceResponse>, ModelError> {
        self.model.pass_on(asked).await
    }
}

struct WatchedSession {
    session: Box<dyn Session>,
    client: Arc<ModelClient>,
    given_up: Option<GivenUp>,
}

/// The end of a last turn that failed after an injected fault.
struct GivenUp {
    failure: TurnFailure,
    /// Whether the session returned an error, so that its record may lack what it did in that turn.
    broke_off: bool,
}

#[async_trait]
impl Session for WatchedSession {
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        self.given_up = None;
        lock(&self.client.log).turns_begun += 1;
        self.session.send(input).await
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        if let Some(given_up) = &self.given_up {
            return Ok(Outcome::Error(given_up.failure.clone()));
        }
        let outcome = self.session.outcome().await;
        let mut log = lock(&self.client.log);
        let was_unrecovered = std::mem::take(&mut log.is_unrecovered);
        let Some(fault) = log.faults.last_mut().filter(|_| was_unrecovered) else {
            return outcome;
        };
        let broke_off = outcome.is_err();
        let failure = fault.give_up(match outcome {
            Ok(Outcome::Error(failure)) => failure,
            Err(SessionError::Broken(why)) => TurnFailure::new(TurnFailure::EXCEPTION, why),
            other => return other,
        });
        self.given_up = Some(GivenUp {
            failure: failure.clone(),
            broke_off,
        });
        Ok(Outcome::Error(failure))
    }

    async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<(), SessionError> {
        self.session.decide(call, choice, by).await
    }

    async fn decide_turn(&mut self, choice: Choice, by: &str) -> Result<(), SessionError> {
        let resumes = choice == Choice::Resume;
        self.session.decide_turn(choice, by).await?;
        if resumes {
            self.given_up = None;
            if let Some(fault) = lock(&self.client.log).faults.last_mut() {
                fault.gave_up = false;
            }
        }
        Ok(())
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        let mut record = self.session.record().await?;
        record.model_faults = lock(&self.client.log).faults.clone();
        lock(&self.client.requests).add_to(&mut record);
        if let Some(given_up) = &self.given_up
            && let Some(turn) = record.turns.last_mut()
        {
            turn.state = TurnState::Failed(given_up.failure.clone());
            if given_up.broke_off {
                record.trajectory.sight = Sight::Answers;
                record.trajectory.usage = None;
            }
        }
        Ok(record)
    }

    async fn close(&mut self) {
        self.session.close().await;
    }

    fn start_up(&self) -> Duration {
        self.session.start_up()
    }

    fn tools(&self) -> Option<Vec<String>> {
        self.session.tools()
    }
}
