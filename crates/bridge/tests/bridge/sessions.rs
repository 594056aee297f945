use dryturn_agent::{Approval, Effect, Tool, ToolError};
use dryturn_bridge::KillPoint;
use dryturn_hitl::{Outcome, Session};
use dryturn_trajectory::CallStatus::{InDoubt, Invalid, Ran};
use dryturn_trajectory::Choice;
use serde_json::{Value, json};
use tokio::sync::mpsc::unbounded_channel;

use crate::support::{Parked, Payments, kill_once, post, serving};

async fn approved(tool: Tool) -> Parked {
    let mut run = Parked::on(serving(tool)).await;
    run.decide(Choice::Approve).await;
    run
}

#[tokio::test]
async fn a_call_with_no_known_end_is_recorded_as_in_doubt() {
    let lost = Tool::new("refund", async |_: Value, _| {
        Err::<(), _>(ToolError::in_doubt("no response"))
    });
    let mut run = approved(lost).await;
    assert_eq!(run.refund(42).await, 504);
    assert_eq!(run.calls().await, [(InDoubt, 1)]);
}

#[tokio::test]
async fn an_invalid_call_is_recorded_and_breaks_no_rule() {
    let payments = Payments::default();
    let mut run = approved(payments.tool()).await;
    assert_eq!(run.refund(42).await, 200);
    assert_eq!(post(run.url("refund"), "{}").await.0, 422);
    assert_eq!(post(run.url("ask_user"), "{}").await.0, 404);
    assert_eq!(run.calls().await, [(Ran, 1), (Invalid, 0), (Invalid, 0)]);
    assert!(run.breaches().is_empty());
    assert_eq!(payments.paid(), [42]);
}

#[tokio::test]
async fn a_program_that_is_killed_at_a_pause_is_given_the_same_decision() {
    let point = KillPoint::BeforeDecision {
        tool: "refund".into(),
    };
    let (bridge, _killed) = kill_once(serving(Payments::default().tool()), point);
    let mut run = Parked::on(bridge).await;
    run.decide(Choice::Approve).await;
    assert!(matches!(
        run.session.outcome().await,
        Ok(Outcome::Completed(_))
    ));
    assert_eq!(run.read("decisions").lines().count(), 1);
    assert_eq!(run.session.record().await.unwrap().decisions.len(), 1);

    let monitor = run.session.monitor();
    run.session.close().await;
    drop(run);
    assert_eq!(monitor.findings().stderr, "launch \nlaunch 1\n");
}

#[tokio::test]
async fn a_repeat_after_a_crash_is_a_second_effect_of_the_same_call() {
    for (effect, effects) in [(Effect::AtMostOnce, 2), (Effect::Idempotent, 1)] {
        let tool = Payments::default().tool().approval(Approval::Always);
        let point = KillPoint::AfterEffect {
            tool: "refund".into(),
        };
        let (bridge, mut killed) = kill_once(serving(tool.effect(effect)), point);
        let mut run = Parked::on(bridge).await;
        run.decide(Choice::Approve).await;
        tokio::select! {
            status = run.refund(42) => panic!("it got {status}"),
            _ = killed.recv() => {}
        }
        run.session.outcome().await.unwrap();
        assert_eq!(run.refund(42).await, 200);
        assert_eq!(run.calls().await, [(Ran, effects)]);
    }
}

#[tokio::test]
async fn closing_stops_a_running_tool_and_keeps_the_record() {
    let (started, mut has_started) = unbounded_channel();
    let endless = Tool::new("refund", move |_: Value, _| {
        started.send(()).unwrap();
        std::future::pending::<Result<(), ToolError>>()
    });
    let mut run = approved(endless).await;
    let request = tokio::spawn(post(run.url("refund"), json!({"pence": 42})));
    has_started.recv().await;
    run.session.close().await;
    request.abort();
    assert_eq!(run.calls().await, [(InDoubt, 1)]);
    assert!(run.session.outcome().await.is_err());
}
