//! Looking at a conversation while the loop stands still.

use async_trait::async_trait;
use dryturn_ledger::Rows;

/// Is shown a conversation's rows as its turn goes on. The loop waits for it.
#[async_trait]
pub trait Watcher: Send + Sync {
    /// The model is about to be asked.
    fn before_reply(&self, rows: &Rows);

    /// A call has ended, and no other has started.
    async fn after_call(&self, rows: &Rows);
}
