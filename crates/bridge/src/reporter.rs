//! How an agent in this process reports its own tools to the endpoints.

use async_trait::async_trait;
use serde_json::Value;

use crate::findings::Fault;

/// Takes the reports of one launch, as `DRYTURN_REPORT_URL` takes a program's.
#[async_trait]
pub(crate) trait Reporter: Send + Sync {
    /// Promises to report every execution of these tools.
    fn name_tools(&self, names: &[&str]);

    /// The answer to the report `kind`, or why it was refused. It never comes if the launch is over.
    async fn report(&self, kind: &str, report: Value) -> Result<Value, String>;

    /// Makes the run an error.
    fn note_fault(&self, fault: Fault);

    /// Which turn of the conversation is the last, from 1.
    fn turn(&self) -> usize;
}
