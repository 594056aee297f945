//! A session that is opened afresh whenever it dies.

use std::sync::Arc;

use dryturn_hitl::{Choice, Outcome, Record, Session, SessionError, async_trait};

use super::{Doom, Reaper};
use crate::Stage;
use crate::suite::Factory;

/// The name on record when a sweep settles a doubt.
const SWEEP: &str = "sweep";

pub(crate) struct Phoenix {
    stage: Stage,
    factory: Option<Factory>,
    reaper: Arc<Reaper>,
    session: Box<dyn Session>,
    /// How many deaths have had their doubt settled, or left none.
    settled: usize,
}

impl Phoenix {
    pub(crate) async fn new(
        mut stage: Stage,
        factory: Option<Factory>,
        reaper: Arc<Reaper>,
    ) -> Result<Self, SessionError> {
        stage.agent = reaper.watch(stage.agent);
        let session = Self::hatch(&stage, factory.as_ref(), &reaper).await?;
        Ok(Self {
            stage,
            factory,
            reaper,
            session,
            settled: 0,
        })
    }

    async fn hatch(
        stage: &Stage,
        factory: Option<&Factory>,
        reaper: &Arc<Reaper>,
    ) -> Result<Box<dyn Session>, SessionError> {
        stage.world.see_store_through(|store| reaper.life(store));
        stage.clone().session(factory).await
    }

    /// Nothing but the rows is carried over. Time passes, as it must for the dead worker's lease to end.
    async fn rise(&mut self) -> Result<Record, SessionError> {
        self.stage
            .world
            .clock()
            .advance(self.stage.world.ledger().lease());
        self.session = Self::hatch(&self.stage, self.factory.as_ref(), &self.reaper).await?;
        self.session.record().await
    }

    /// The doubt that a death has left, with the truth about it.
    fn doubt_to_settle(&mut self, outcome: &Outcome) -> Option<(usize, Choice)> {
        let deaths = std::mem::replace(&mut self.settled, self.reaper.log().deaths.len());
        let (Outcome::InDoubt(doubts), Doom::Points(_)) = (outcome, &self.reaper.doom) else {
            return None;
        };
        let log = self.reaper.log();
        let call = log.deaths[deaths..]
            .iter()
            .filter_map(|death| death.open_call.as_ref())
            .rfind(|call| call.index == doubts[0].call)?;
        Some((call.index, Choice::Resolve(call.truth.clone()?)))
    }
}

/// What `operation` gives, unless the run dies during it.
async fn mortal<T>(reaper: &Reaper, operation: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        () = reaper.died.notified() => None,
        done = operation => Some(done),
    }
}

/// A client whose request was cut off looks whether it was stored, and sends it again if not.
#[async_trait]
impl Session for Phoenix {
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        loop {
            if let Some(sent) = mortal(&self.reaper, self.session.send(input)).await {
                return sent;
            }
            if self
                .rise()
                .await?
                .state()
                .is_some_and(|state| !state.is_final())
            {
                return Ok(());
            }
        }
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        loop {
            let Some(outcome) = mortal(&self.reaper, self.session.outcome())
                .await
                .transpose()?
            else {
                self.rise().await?;
                continue;
            };
            match self.doubt_to_settle(&outcome) {
                Some((call, truth)) => self.decide(call, truth, SWEEP).await?,
                None => return Ok(outcome),
            }
        }
    }

    async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<(), SessionError> {
        loop {
            if let Some(decided) =
                mortal(&self.reaper, self.session.decide(call, choice.clone(), by)).await
            {
                return decided;
            }
            if self
                .rise()
                .await?
                .trajectory
                .calls
                .get(call)
                .is_none_or(|call| call.hold.is_none())
            {
                return Ok(());
            }
        }
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        self.session.record().await
    }

    fn tools(&self) -> Option<Vec<String>> {
        self.session.tools()
    }
}
