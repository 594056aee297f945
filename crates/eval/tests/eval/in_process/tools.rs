//! Counts, stubs and gates on a function's own tools.

use std::io;

use dryturn_agent::Approval;
use dryturn_eval::Status::{Errored, Failed, Passed};
use dryturn_eval::checks::{contains, no_tool_called, parked, tool_called, tool_failed};
use dryturn_eval::{AgentHandle, InProcess, Scenario, Stub};
use dryturn_hitl::{Policy, reject};
use dryturn_messages::Reply;
use serde_json::json;

use super::desk::{Way, asking, desk, has_paid, refunding, run};
use crate::support::assert_ends;

fn gated(way: Way) -> Scenario {
    refunding(way).stub("refund", Stub::real().approval(Approval::Always))
}

#[test]
fn a_wrapped_tool_is_counted() {
    let once = tool_called("refund").with(json!({"pence": 42})).times(1);
    let counted = refunding(Way::Plain).expect(once).expect(has_paid(&[42]));
    assert_ends(&run(counted.expect(no_tool_called("lookup"))), Passed, "");
    let never = refunding(Way::Plain).expect(no_tool_called("refund"));
    assert_ends(&run(never), Failed, "refund");
}

#[test]
fn an_error_of_the_body_is_a_failed_call() {
    let lacking = asking(desk(Way::Plain)).call("refund", json!({"pence": "a lot"}));
    let result = run(lacking.text("Done.").expect(tool_failed("refund")));
    assert_ends(&result, Passed, "");
    let call = &result.runs[0].record.trajectory.calls[0];
    assert_eq!(call.result, Some("no amount".into()));
}

#[test]
fn a_stub_takes_the_place_of_the_body() {
    let stubbed = |stub| {
        refunding(Way::Plain)
            .stub("refund", stub)
            .expect(has_paid(&[]))
    };
    let returns = stubbed(Stub::returns(json!("queued")));
    let returns = returns.expect(tool_called("refund").giving("queued"));
    assert_ends(&run(returns), Passed, "");
    let fails = stubbed(Stub::fails("closed")).expect(tool_failed("refund"));
    assert_ends(&run(fails), Passed, "");
}

#[test]
fn a_stub_must_fit_the_type_of_the_result() {
    let number = InProcess::new(async |run: AgentHandle| {
        let counted = run.tool("count").call((), async |()| io::Result::Ok(1_u32));
        io::Result::Ok(format!("{:?}", counted.await.ok()))
    });
    let text = InProcess::new(async |run: AgentHandle| {
        let body = async |()| io::Result::Ok(String::new());
        run.tool("count").call((), body).await
    });
    let stubbed = |agent| asking(agent).stub("count", Stub::returns(json!({"n": 2})));
    let swallowed = run(stubbed(number).expect(contains("None")));
    assert_ends(&swallowed, Errored, "does not fit its result's type");
    assert_ends(&run(stubbed(text).expect(contains("\"n\""))), Passed, "");
}

#[test]
fn arguments_that_are_no_object_are_an_error() {
    let agent = InProcess::new(async |run: AgentHandle| {
        let _ = run.tool("count").call(7, async |n| io::Result::Ok(n)).await;
        io::Result::Ok("Done.")
    });
    let result = run(asking(agent).expect(no_tool_called("count")));
    assert_ends(&result, Errored, "not a struct or a map");
}

#[test]
fn a_tool_that_gets_past_its_wrapper_never_passes() {
    for way in [Way::Unwrapped, Way::SkipsTheWrapper] {
        let stubbed = refunding(way).stub("refund", Stub::returns(json!("paid")));
        for scenario in [
            refunding(way).expect(no_tool_called("refund")),
            refunding(way).expect(tool_called("refund").times(1)),
            stubbed.expect(contains("Done")),
            gated(way).expect(contains("Done")),
        ] {
            assert_ends(
                &run(scenario),
                Errored,
                "refund through `AgentHandle::tool`",
            );
        }
    }
}

#[test]
fn a_review_decides_whether_the_body_runs() {
    for way in [Way::Asks, Way::AsksInTheBody] {
        let approved = gated(way).approve("refund").expect(has_paid(&[42]));
        assert_ends(&run(approved), Passed, "");
        let rejected = gated(way).human(reject("refund")).expect(has_paid(&[]));
        assert_ends(&run(rejected), Passed, "");
        let undecided = gated(way).expect(parked("refund")).expect(has_paid(&[]));
        assert_ends(&run(undecided), Passed, "");
    }
}

#[test]
fn a_gated_tool_that_runs_unasked_fails() {
    let result = run(gated(Way::Plain).expect(contains("Done")));
    assert_ends(&result, Failed, "without an approval");
}

#[test]
fn a_call_after_its_rejection_is_refused_and_fails() {
    let rejected = gated(Way::IgnoresTheDecision).human(reject("refund"));
    let result = run(rejected.expect(has_paid(&[])));
    assert_ends(&result, Failed, "after it was rejected");
    assert_eq!(result.runs[0].failures.len(), 1);
}

#[test]
fn what_a_body_does_after_its_own_rejection_cannot_be_told() {
    let rejected = gated(Way::AsksInTheBody).human(reject("refund"));
    let result = run(rejected.expect(no_tool_called("refund")));
    assert_ends(&result, Errored, "inside its body");
}

#[test]
fn a_call_that_does_not_wait_for_its_review_never_passes() {
    for pays_first in [false, true] {
        let agent = InProcess::new(move |run: AgentHandle| async move {
            let paying = run.tool("refund").call((), async |()| io::Result::Ok(()));
            let asking = run.review("refund", ());
            if pays_first {
                let _ = tokio::join!(paying, asking);
            } else {
                let _ = tokio::join!(asking, paying);
            }
            io::Result::Ok("Done.")
        });
        let approved = asking(agent).approve("refund").expect(contains("Done"));
        let result = run(approved.iterations(10));
        for run in &result.runs {
            let failures = format!("{:?}", run.failures);
            assert!(failures.contains("before the decision"), "{failures}");
        }
        assert_ne!(result.status, Passed);
    }
}

#[test]
fn two_equal_calls_in_one_reply_can_each_be_rejected_in_the_body() {
    let pence = || json!({"pence": 42});
    let twice = Reply::call("refund", pence()).and_call("refund", pence());
    let asked = asking(desk(Way::AsksInTheBody)).reply(twice).text("No.");
    let gated = asked.stub("refund", Stub::real().approval(Approval::Always));
    let rejected = gated.policy(Policy::reject_all()).expect(has_paid(&[]));
    assert_ends(&run(rejected), Passed, "");
}
