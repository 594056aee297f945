//! What the runs of one plan share.

use super::goldens::PendingGoldens;
use crate::world::{ModelPool, WorldPool};

/// All that outlives a run.
pub(crate) struct Resources {
    pub(crate) worlds: WorldPool,
    pub(crate) models: ModelPool,
    pub(crate) keep: Keep,
    pub(crate) update_goldens: bool,
    pub(crate) goldens: PendingGoldens,
}

/// Which runs' folders are kept.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    All,
    /// Those of the runs that stop a deploy.
    Failures,
    None,
}
