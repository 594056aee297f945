//! A store at whose writes a test can step in.

use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use dryturn_ledger::{
    Change, Cursor, Deletion, Dialect, LedgerError, OpenTurn, Rows, Search, Store, Work, WorkResult,
};

type Step = Pin<Box<dyn Future<Output = Result<(), LedgerError>> + Send>>;

/// Counts a point before each write and another after it, from 0.
pub(crate) struct Interposed {
    inner: Arc<dyn Store>,
    passed: AtomicUsize,
    point: usize,
    step: Mutex<Option<Step>>,
}

impl Interposed {
    /// Awaits `step` at `point`. Its error becomes the write's.
    pub(crate) fn at(
        point: usize,
        inner: &Arc<dyn Store>,
        step: impl Future<Output = Result<(), LedgerError>> + Send + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            inner: inner.clone(),
            passed: AtomicUsize::new(0),
            point,
            step: Mutex::new(Some(Box::pin(step))),
        })
    }

    async fn pass(&self) -> Result<(), LedgerError> {
        if self.passed.fetch_add(1, Ordering::SeqCst) != self.point {
            return Ok(());
        }
        let step = self.step.lock().unwrap().take().unwrap();
        step.await
    }

    async fn around<T>(
        &self,
        write: impl Future<Output = Result<T, LedgerError>>,
    ) -> Result<T, LedgerError> {
        self.pass().await?;
        let written = write.await?;
        self.pass().await?;
        Ok(written)
    }
}

#[async_trait]
impl Store for Interposed {
    fn dialect(&self) -> Dialect {
        self.inner.dialect()
    }

    async fn load(&self, conversation: &str, from: Cursor) -> Result<Rows, LedgerError> {
        self.inner.load(conversation, from).await
    }

    async fn commit(&self, change: Change) -> Result<(), LedgerError> {
        self.around(self.inner.commit(change)).await
    }

    async fn transact(&self, change: Change, work: Work) -> Result<WorkResult, LedgerError> {
        self.around(self.inner.transact(change, work)).await
    }

    async fn work(&self, work: Work) -> Result<WorkResult, LedgerError> {
        self.around(self.inner.work(work)).await
    }

    async fn delete(&self, deletion: Deletion) -> Result<(), LedgerError> {
        self.around(self.inner.delete(deletion)).await
    }

    async fn search(&self, search: Search) -> Result<Vec<OpenTurn>, LedgerError> {
        self.inner.search(search).await
    }
}
