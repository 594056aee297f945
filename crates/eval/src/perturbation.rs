//! The seam at which a run is made to go differently, as by a crash.

use std::sync::Arc;

use dryturn_bridge::Bridge;
use dryturn_hitl::{Session, SessionError, async_trait};

use crate::world::{SessionFactory, Stage};

/// Layers around the parts of one run. Each method leaves its part as it is by default.
#[async_trait]
pub(crate) trait Perturbation: Send + Sync + 'static {
    /// Wraps the model and the tools, for every kind of subject.
    fn wrap_stage(self: Arc<Self>, stage: Stage) -> Stage {
        stage
    }

    /// Wraps the endpoints of an outside agent.
    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        bridge
    }

    /// Opens the session of the built-in loop or of a factory. It may wrap the store first, and
    /// may open the session again later.
    async fn open_session(
        self: Arc<Self>,
        stage: Stage,
        factory: SessionFactory,
    ) -> Result<Box<dyn Session>, SessionError> {
        factory(stage).await
    }
}

/// The perturbation of a plain run.
pub(crate) struct Unperturbed;

impl Perturbation for Unperturbed {}
