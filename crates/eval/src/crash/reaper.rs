//! A store that dies at a chosen point.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use dryturn_agent::Agent;
use dryturn_bridge::KillPoint;
use dryturn_hitl::async_trait;
use dryturn_ledger::{
    Change, Cursor, Dialect, LedgerError, OpenTurn, Rows, Search, Store, Work, WorkResult,
};
use tokio::sync::Notify;

use super::point::{Around, Point};
use crate::world::lock;

/// Where one run dies.
#[derive(Clone, Debug)]
pub(crate) enum Doom {
    /// At these points, counted from 1 over all its lives. The doubts that follow are settled truthfully.
    Points(Vec<usize>),
    /// Once, in a call to this tool, when it has or has not yet acted.
    Effect { tool: String, acted: bool },
}

/// Watches one run through all its lives.
pub(crate) struct Reaper {
    pub(super) doom: Doom,
    pub(super) died: Notify,
    log: Mutex<Log>,
}

#[derive(Default)]
pub(crate) struct Log {
    /// How many points have been reached.
    pub(crate) points: usize,
    pub(crate) deaths: Vec<Point>,
    /// How often each tool has acted, as seen at the tool.
    pub(crate) acts: BTreeMap<String, usize>,
    last_holder: Option<String>,
}

impl Reaper {
    pub(crate) fn new(doom: Doom) -> Arc<Self> {
        Arc::new(Self {
            doom,
            died: Notify::new(),
            log: Mutex::default(),
        })
    }

    pub(crate) fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }

    /// `agent`, with each act of its tools counted.
    pub(crate) fn watch(self: &Arc<Self>, agent: Agent) -> Agent {
        let reaper = self.clone();
        agent.watch(Arc::new(move |tool| {
            *reaper.log().acts.entry(tool.to_owned()).or_default() += 1
        }))
    }

    /// Its say over the moments of an outside agent.
    pub(crate) fn fate(self: &Arc<Self>) -> impl Fn(KillPoint) -> bool + Send + Sync + use<> {
        let reaper = self.clone();
        move |point| reaper.strikes(point.into())
    }

    /// `store`, as one life sees it. Once that life has ended nothing gets through, not even tidying up.
    pub(super) fn life(self: &Arc<Self>, store: Arc<dyn Store>) -> Arc<dyn Store> {
        Arc::new(Life {
            store,
            reaper: self.clone(),
            over: false.into(),
            has_worked: false.into(),
        })
    }

    /// Counts a point, and says whether the run dies there.
    fn strikes(&self, point: Point) -> bool {
        let mut log = self.log();
        log.points += 1;
        let strikes = match &self.doom {
            Doom::Points(points) => points.contains(&log.points),
            Doom::Effect { tool, acted } => {
                log.deaths.is_empty()
                    && point
                        .open_call
                        .as_ref()
                        .is_some_and(|call| call.tool == *tool && call.acted == *acted)
            }
        };
        log.deaths.extend(strikes.then_some(point));
        strikes
    }
}

struct Life {
    store: Arc<dyn Store>,
    reaper: Arc<Reaper>,
    over: AtomicBool,
    /// Whether work has been done since the last change, which no rollback of the next can undo.
    has_worked: AtomicBool,
}

impl Life {
    fn store(&self) -> Result<&dyn Store, LedgerError> {
        if self.over.load(Ordering::SeqCst) {
            Err(LedgerError::Database("the process has crashed".to_owned()))
        } else {
            Ok(&*self.store)
        }
    }

    fn around(&self, change: &Change) -> Option<Around> {
        let last_holder = std::mem::replace(
            &mut self.reaper.log().last_holder,
            change.turn.holder.clone(),
        );
        Around::of(change, last_holder.as_deref())
    }

    /// It never returns, so no code of this life runs again.
    async fn die<T>(&self) -> T {
        self.over.store(true, Ordering::SeqCst);
        self.reaper.died.notify_one();
        std::future::pending().await
    }

    async fn pass(&self, point: Point) {
        if self.reaper.strikes(point) {
            self.die().await
        }
    }
}

#[async_trait]
impl Store for Life {
    fn dialect(&self) -> Dialect {
        self.store.dialect()
    }

    async fn load(&self, conversation: &str, from: Cursor) -> Result<Rows, LedgerError> {
        self.store()?.load(conversation, from).await
    }

    async fn commit(&self, change: Change) -> Result<(), LedgerError> {
        let store = self.store()?;
        self.has_worked.store(false, Ordering::SeqCst);
        let Some(Around { before, after, .. }) = self.around(&change) else {
            return store.commit(change).await;
        };
        self.pass(before).await;
        store.commit(change).await?;
        self.pass(after).await;
        Ok(())
    }

    async fn transact(&self, change: Change, work: Work) -> Result<WorkResult, LedgerError> {
        let (store, has_worked) = (self.store()?, self.has_worked.swap(false, Ordering::SeqCst));
        let Some(Around {
            mut before,
            inside: Some(inside),
            after,
        }) = self.around(&change)
        else {
            return store.transact(change, work).await;
        };
        before.open_call = inside.open_call.clone().map(|call| super::point::OpenCall {
            acted: false,
            ..call
        });
        let tool = inside
            .open_call
            .as_ref()
            .map(|call| call.tool.clone())
            .unwrap_or_default();
        let dies_before = self.reaper.strikes(before);
        if dies_before || self.reaper.strikes(inside) {
            if !dies_before {
                store.work(work.undone()).await?.ok();
            }
            // It was counted when it was handed over, and nothing of it is left.
            if !has_worked {
                self.reaper
                    .log()
                    .acts
                    .entry(tool)
                    .and_modify(|acts| *acts = acts.saturating_sub(1));
            }
            return self.die().await;
        }
        let result = store.transact(change, work).await?;
        self.pass(after).await;
        Ok(result)
    }

    async fn work(&self, work: Work) -> Result<WorkResult, LedgerError> {
        self.has_worked.store(true, Ordering::SeqCst);
        self.store()?.work(work).await
    }

    async fn search(&self, search: Search) -> Result<Vec<OpenTurn>, LedgerError> {
        self.store()?.search(search).await
    }
}
