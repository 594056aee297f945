//! What only the Rust API can say.

use dryturn_agent::{Agent, Approval, Tool};
use dryturn_eval::checks::*;
use dryturn_eval::{
    FailureKind, Fixture, Plan, Scenario, ScenarioResult, Status, Stub, Suite, scenario,
};
use dryturn_trajectory::{Call, CallStatus, Pattern, Record, Seen};
use serde_json::{Value, json};

use crate::support::*;

pub(crate) fn run_suite(suite: Suite, scenario: Scenario) -> ScenarioResult {
    let folder = tempfile::tempdir().unwrap();
    run_plan(
        Plan::load(&[suite.scenarios([scenario])], &[]).unwrap_or_else(|errors| panic!("{errors}")),
        folder.path(),
    )
    .remove(0)
}

fn paying() -> Scenario {
    scenario("s")
        .input("Pay.")
        .call("pay", json!({"pence": 5}))
        .text("Paid.")
}

fn payer() -> Suite {
    Suite::new(Agent::new().tool(
        Tool::new("pay", async |_: Value, context| Ok(context.metadata)).approval(Approval::Always),
    ))
}

#[test]
fn closures_serve_as_stubs_patterns_and_checks() {
    let scenario = paying()
        .stub(
            "pay",
            Stub::from_fn(|arguments| Ok(arguments["pence"].clone())),
        )
        .approve("pay")
        .expect(tool_arg(
            "pay",
            "pence",
            Pattern::from_fn(|pence| pence == 5),
        ))
        .expect(satisfies("the stub's result", |record| {
            record.trajectory.calls[0].result == Some(json!(5))
        }))
        .expect(answer_satisfies("a question", |answer| {
            answer.text.ends_with('?')
        }));
    let result = run_suite(payer(), scenario);
    assert_eq!(
        messages(&result),
        "expected a question, but the answer is \"Paid.\""
    );
    let place = &result.runs[0].failures[0].place;
    assert_eq!((&*place.file, place.line), (file!(), line!() - 9));
}

#[test]
fn a_call_counts_only_as_far_as_its_record_shows() {
    let kind = |call: Call, check: CallCheck| {
        let record = Record::new(Vec::new(), [call].into_iter().collect());
        let kind = Check::from(check.clone())
            .failure(&record)
            .map(|failure| failure.kind);
        assert_eq!(
            dryturn_runner::quietly(|| check.assert(&record)).is_ok(),
            kind.is_none()
        );
        kind
    };
    let ran = Call::new("pay", json!({})).with_status(CallStatus::Ran);
    let mut hearsay = ran.clone();
    hearsay.seen = Some(Seen::InModelTraffic);
    assert_eq!(
        kind(hearsay.clone(), tool_called("pay").times(1)),
        Some(FailureKind::Error)
    );
    assert_eq!(kind(hearsay, tool_requested("pay").times(1)), None);
    assert_eq!(
        kind(ran.clone(), no_tool_called("pay")),
        Some(FailureKind::Miss)
    );
    let blind = Call::new("pay", Value::Null).with_status(CallStatus::Rejected);
    assert_eq!(
        kind(blind, no_tool_called("pay").with(json!({"pence": 1}))),
        None
    );
}

#[test]
fn metadata_reaches_the_tools() {
    let result = run_suite(
        payer(),
        paying()
            .metadata(json!({"tenant": 7}))
            .approve("pay")
            .expect(tool_called("pay")),
    );
    assert_eq!(
        result.runs[0].record.trajectory.calls[0].result,
        Some(json!({"tenant": 7}))
    );
}

#[test]
fn a_panic_in_a_check_or_a_fixture_is_an_error_even_under_not() {
    let result = run_suite(
        payer(),
        paying()
            .approve("pay")
            .expect(not(satisfies("x", |_| panic!("bad check")))),
    );
    assert_eq!(result.status, Status::Errored);
    let suite = payer().fixture("bad", Fixture::new().with(async |_| panic!("bad fixture")));
    assert!(
        messages(&run_suite(
            suite,
            paying().fixture("bad").expect(parked(ANY_TOOL))
        ))
        .contains("bad fixture")
    );
}

#[test]
fn a_model_outage_is_an_error_even_where_the_turn_is_expected_to_fail() {
    struct Down;
    #[dryturn_hitl::async_trait]
    impl dryturn_model::Model for Down {
        async fn reply(
            &self,
            _: dryturn_model::Request<'_>,
        ) -> Result<dryturn_messages::Reply, dryturn_model::ModelError> {
            Err(dryturn_model::ModelError::Outage("503".to_owned()))
        }
    }
    let suite = payer().session(async |mut stage| {
        stage.model = std::sync::Arc::new(Down);
        stage.open()
    });
    assert_eq!(
        run_suite(suite, paying().expect(turn_failed())).status,
        Status::Errored
    );
}
