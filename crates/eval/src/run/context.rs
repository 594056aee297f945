//! What every stage of one run works with.

use std::sync::Arc;

use dryturn_hitl::Deadline;

use super::error::RunError;
use super::trial::Trial;
use crate::scenario::Case;
use crate::subject::Subject;
use crate::world::{RunModels, World};

/// A run that is under way.
pub(super) struct Run<'a> {
    pub(super) case: &'a Case,
    pub(super) subject: &'a dyn Subject,
    pub(super) trial: &'a dyn Trial,
    pub(super) world: &'a Arc<World>,
    pub(super) models: &'a RunModels<'a>,
    /// It covers the fixture, the conversation and the observations together.
    pub(super) deadline: Deadline,
}

impl Run<'_> {
    /// Awaits one step of the run. A timeout or a panic breaks the run as any error does.
    pub(super) async fn in_time<T>(
        &self,
        step: impl Future<Output = Result<T, RunError>>,
    ) -> Result<T, RunError> {
        self.deadline.guard(step).await?
    }
}
