//! A session that is opened afresh whenever it crashes.

use std::sync::Arc;
use std::time::Duration;

use dryturn_hitl::{Choice, Outcome, Record, Session, SessionError, async_trait};

use super::injector::{CrashInjector, Target};
use super::point::Truth;
use super::store::CrashingStore;
use crate::world::{SessionFactory, Stage};

/// The name on record when a sweep settles a doubt.
const SWEEP: &str = "sweep";

pub(super) struct RecoveringSession {
    stage: Stage,
    factory: SessionFactory,
    injector: Arc<CrashInjector>,
    session: Box<dyn Session>,
    /// How many crashes have had their doubt settled, or left none.
    settled_crashes: usize,
}

impl RecoveringSession {
    pub(super) async fn open(
        stage: Stage,
        factory: SessionFactory,
        injector: Arc<CrashInjector>,
    ) -> Result<Self, SessionError> {
        let session = open_on_crashing_store(&stage, &factory, &injector).await?;
        Ok(Self {
            stage,
            factory,
            injector,
            session,
            settled_crashes: 0,
        })
    }

    /// Opens a new session, and gives the record that it finds. Nothing but the rows is carried
    /// over. Time passes, as it must for the dead worker's lease to end.
    async fn recover(&mut self) -> Result<Record, SessionError> {
        let world = &self.stage.world;
        world.clock().advance(world.ledger().lease());
        self.session = open_on_crashing_store(&self.stage, &self.factory, &self.injector).await?;
        let stored = self.session.record().await?;
        self.injector.note_stored(&stored);
        Ok(stored)
    }

    /// The truth about the doubt that a sweep's crash has left, if `outcome` is that doubt. After a
    /// single crash, a doubt is left to the scenario.
    fn truth_about(&mut self, outcome: &Outcome) -> Option<Truth> {
        let log = self.injector.log();
        let unsettled = &log.crashes[self.settled_crashes..];
        self.settled_crashes = log.crashes.len();
        let Target::Points(_) = self.injector.target else {
            return None;
        };
        let Outcome::InDoubt(doubts) = outcome else {
            return None;
        };
        let doubted = doubts.first()?.call;
        let last_crash_in_a_call = unsettled
            .iter()
            .rev()
            .find_map(|crash| crash.open_call.as_ref())?;
        last_crash_in_a_call
            .truth
            .clone()
            .filter(|truth| truth.call == doubted)
    }
}

async fn open_on_crashing_store(
    stage: &Stage,
    factory: &SessionFactory,
    injector: &Arc<CrashInjector>,
) -> Result<Box<dyn Session>, SessionError> {
    stage
        .world
        .wrap_store(|store| Arc::new(CrashingStore::new(store, injector.clone())));
    factory(stage.clone()).await
}

/// What `operation` gives, unless the session crashes during it.
async fn unless_crashed<T>(
    injector: &CrashInjector,
    operation: impl Future<Output = T>,
) -> Option<T> {
    tokio::select! {
        biased;
        () = injector.crashed.notified() => None,
        done = operation => Some(done),
    }
}

/// A client whose request was cut off looks whether it was stored, and sends it again if not.
#[async_trait]
impl Session for RecoveringSession {
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        loop {
            if let Some(sent) = unless_crashed(&self.injector, self.session.send(input)).await {
                return sent;
            }
            let record = self.recover().await?;
            let was_stored = record.state().is_some_and(|state| !state.is_final());
            if was_stored {
                return Ok(());
            }
        }
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        loop {
            let Some(outcome) = unless_crashed(&self.injector, self.session.outcome()).await else {
                self.recover().await?;
                continue;
            };
            let outcome = outcome?;
            let Some(truth) = self.truth_about(&outcome) else {
                return Ok(outcome);
            };
            self.decide(truth.call, Choice::Resolve(truth.resolution), SWEEP)
                .await?;
        }
    }

    async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<(), SessionError> {
        loop {
            let deciding = self.session.decide(call, choice.clone(), by);
            if let Some(decided) = unless_crashed(&self.injector, deciding).await {
                return decided;
            }
            let record = self.recover().await?;
            let was_stored = record
                .trajectory
                .calls
                .get(call)
                .is_none_or(|call| call.hold.is_none());
            if was_stored {
                return Ok(());
            }
        }
    }

    async fn decide_turn(&mut self, choice: Choice, by: &str) -> Result<(), SessionError> {
        let earlier_decisions = self.session.record().await?.decisions.len();
        loop {
            let deciding = self.session.decide_turn(choice.clone(), by);
            if let Some(decided) = unless_crashed(&self.injector, deciding).await {
                return decided;
            }
            if self.recover().await?.decisions.len() > earlier_decisions {
                return Ok(());
            }
        }
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        self.session.record().await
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
