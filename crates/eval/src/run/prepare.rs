//! What a run needs before its subject starts: the routes' port, the fixture and the MCP servers.

use dryturn_hitl::SessionError;

use super::context::Run;
use super::error::RunError;
#[cfg(feature = "mcp")]
pub(super) use super::servers::Servers;
use crate::scenario::Case;

/// Sets up the run's world. If it has servers, this gives its case with their tools.
pub(super) async fn prepare<'a>(
    run: &Run<'a>,
    servers: &mut Servers<'a>,
) -> Result<Option<Case>, RunError> {
    if run.case.needs_a_route_port() {
        let opened = run.world.open_route_port().await;
        opened.map_err(|cause| SessionError::Broken(cause.to_string()))?;
    }
    run.in_time(set_up_fixture(run)).await?;
    servers.start(run).await
}

async fn set_up_fixture(run: &Run<'_>) -> Result<(), RunError> {
    let (Some(fixture), Some((place, name))) = (run.case.fixture(), &run.case.scenario.fixture)
    else {
        return Ok(());
    };
    fixture
        .set_up(run.world)
        .await
        .map_err(|cause| RunError::Fixture {
            place: place.clone(),
            name: name.clone(),
            cause: Box::new(cause),
        })
}

/// Without the feature, a scenario that has a server is refused when it is loaded.
#[cfg(not(feature = "mcp"))]
#[derive(Default)]
pub(super) struct Servers<'a>(std::marker::PhantomData<&'a ()>);

#[cfg(not(feature = "mcp"))]
impl<'a> Servers<'a> {
    async fn start(&mut self, _: &Run<'a>) -> Result<Option<Case>, RunError> {
        Ok(None)
    }

    pub(super) async fn stop(&self) {}

    pub(super) async fn finish(self, _: &Run<'_>, _: &mut super::acted::Acted) {}
}
