//! A store that dies at a chosen point.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dryturn_hitl::async_trait;
use dryturn_ledger::{
    Change, Cursor, Deletion, Dialect, LedgerError, OpenTurn, Rows, Search, Store, Work, WorkResult,
};
use dryturn_trajectory::TurnState;

use super::commit::CommitPoints;
use super::injector::CrashInjector;
use super::point::{OpenCall, Point};

/// The store as one session sees it. Once that has crashed nothing gets through, not even tidying up.
pub(super) struct CrashingStore {
    store: Arc<dyn Store>,
    injector: Arc<CrashInjector>,
    has_crashed: AtomicBool,
    /// Whether work has been done since the last change, which no rollback of the next can undo.
    has_worked: AtomicBool,
}

impl CrashingStore {
    pub(super) fn new(store: Arc<dyn Store>, injector: Arc<CrashInjector>) -> Self {
        Self {
            store,
            injector,
            has_crashed: false.into(),
            has_worked: false.into(),
        }
    }

    fn store(&self) -> Result<&dyn Store, LedgerError> {
        if self.has_crashed.load(Ordering::SeqCst) {
            return Err(LedgerError::Database("the process has crashed".to_owned()));
        }
        Ok(&*self.store)
    }

    fn points_of(&self, change: &Change) -> Option<CommitPoints> {
        let turn = &change.turn;
        let mut log = self.injector.log();
        if turn.state != TurnState::Running {
            log.rested_turns
                .insert((change.conversation.clone(), turn.index));
        }
        let last_holder = std::mem::replace(&mut log.last_holder, turn.holder.clone());
        CommitPoints::of(change, last_holder.as_deref())
    }

    /// It never returns, so no code of this session runs again.
    async fn crash<T>(&self) -> T {
        self.has_crashed.store(true, Ordering::SeqCst);
        self.injector.crashed.notify_one();
        std::future::pending().await
    }

    /// Goes past `point`, unless the run dies there.
    async fn pass(&self, point: Point) {
        if self.injector.crashes_at(point) {
            self.crash().await
        }
    }
}

#[async_trait]
impl Store for CrashingStore {
    fn dialect(&self) -> Dialect {
        self.store.dialect()
    }

    async fn load(&self, conversation: &str, from: Cursor) -> Result<Rows, LedgerError> {
        self.store()?.load(conversation, from).await
    }

    async fn commit(&self, change: Change) -> Result<(), LedgerError> {
        let store = self.store()?;
        // An effect by key is part of a tool's body, and is no point of the turn.
        if change.is_effect() {
            return store.commit(change).await;
        }
        self.has_worked.store(false, Ordering::SeqCst);
        let Some(points) = self.points_of(&change) else {
            return store.commit(change).await;
        };
        self.pass(points.before).await;
        store.commit(change).await?;
        self.pass(points.after).await;
        Ok(())
    }

    async fn transact(&self, change: Change, work: Work) -> Result<WorkResult, LedgerError> {
        let store = self.store()?;
        if change.is_effect() {
            self.has_worked.store(true, Ordering::SeqCst);
            return store.transact(change, work).await;
        }
        let has_worked = self.has_worked.swap(false, Ordering::SeqCst);
        let Some(CommitPoints {
            mut before,
            inside: Some(inside),
            after,
        }) = self.points_of(&change)
        else {
            return store.transact(change, work).await;
        };
        let tool = inside.acted_tool().unwrap_or_default().to_owned();
        before.open_call = Some(OpenCall {
            tool: tool.clone(),
            has_acted: false,
            truth: None,
        });

        if !self.injector.crashes_at(before) {
            if !self.injector.crashes_at(inside) {
                let result = store.transact(change, work).await?;
                self.pass(after).await;
                return Ok(result);
            }
            // The tool acts, and the crash rolls its transaction back.
            let _undone = store.work(work.undone()).await?;
        }
        // The effect was counted when the work was handed over, and nothing of it is left.
        if !has_worked {
            self.injector.counter.uncount_last(&tool);
        }
        self.crash().await
    }

    async fn work(&self, work: Work) -> Result<WorkResult, LedgerError> {
        self.has_worked.store(true, Ordering::SeqCst);
        self.store()?.work(work).await
    }

    async fn delete(&self, deletion: Deletion) -> Result<(), LedgerError> {
        self.store()?.delete(deletion).await
    }

    async fn search(&self, search: Search) -> Result<Vec<OpenTurn>, LedgerError> {
        self.store()?.search(search).await
    }
}
