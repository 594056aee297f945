//! Looking at a run while the program waits for an endpoint.

use async_trait::async_trait;
use dryturn_trajectory::Record;

use crate::report::NamedTool;

/// Is shown a program's record as it grows. The program's request waits for it.
#[async_trait]
pub trait Watcher: Send + Sync {
    /// The model is about to be asked. `named` is what the program reports, if it reports at all.
    fn before_reply(&self, record: &Record, named: Option<&[NamedTool]>);

    /// Whether the program may run its own body of `tool`. If not, why the call fails.
    fn permit_body(&self, tool: &str) -> Result<(), String>;

    /// A call that is not at a route has ended. No own body starts until this returns.
    async fn after_call(&self, record: Record);
}
