//! Looking at a conversation while the loop stands still.

use async_trait::async_trait;
use dryturn_ledger::Rows;
use serde_json::Value;

/// Is told when the loop runs a call.
pub trait CallListener: Send + Sync {
    /// The call at `position` in the ledger is about to run. If a reviewer approved it, `approved`
    /// holds its arguments.
    fn call_starts(&self, position: usize, approved: Option<&Value>);

    /// That call has ended.
    fn call_ends(&self);
}

/// Is shown a conversation's rows as its turn goes on. The loop waits for it.
#[async_trait]
pub trait Watcher: Send + Sync {
    /// The model is about to be asked.
    fn before_reply(&self, rows: &Rows);

    /// A call has ended, and no other has started.
    async fn after_call(&self, rows: &Rows);
}
