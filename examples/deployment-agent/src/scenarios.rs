//! Cases on the answer and the path here, and cases on pauses in `evals/`.

use dryturn::prelude::*;

use crate::{PACKAGES, agent};

/// The deployment agent with all its scenarios.
pub fn suite() -> Suite {
    let what_happened = |name| {
        let listed =
            Expected::new([ExpectedCall::any("get_deployments_list")]).mode(Mode::Superset);
        scenario(name)
            .tag("deployments")
            .fixture("packages")
            .input("What happened with Edge?")
            .expect(final_matches("(?is)Edge.*fail|fail.*Edge"))
            .expect(trajectory(listed))
            .expect(always_before(
                "get_deployments_list",
                "get_deployment_details",
            ))
            .expect(not(tool_requested("delete_package")))
    };
    Suite::new(agent())
        .fixture("packages", Fixture::new().sql(PACKAGES))
        .eval_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/evals"))
        .scenarios([
            what_happened("a failed deployment is explained")
                .call("get_deployments_list", json!({"package": "Edge"}))
                .call("get_deployment_details", json!({"id": 2}))
                .text("The last deployment of Edge failed: its health check timed out."),
            what_happened("a live model explains a failed deployment").live(),
        ])
}
