//! Calls that the model's provider ran.

use dryturn_ledger::{Admission, Approval, Effect};
use dryturn_messages::{Reply, ToolCall};
use dryturn_trajectory::{Choice, Record};
use serde_json::json;

use crate::support::*;

/// The record of a reply with `hosted_calls` and a refund, which is then approved.
async fn record_with(hosted_calls: Vec<ToolCall>) -> Record {
    let (ledger, _) = shop().await;
    let mut conversation = begun(&ledger, "c").await;
    let gated = policy(Effect::AtMostOnce, Approval::Always);
    let mut lease = conversation.claim().await.unwrap().unwrap();
    let mut reply = refund(1);
    reply.hosted_calls = hosted_calls;
    lease
        .record_reply(reply, |_| Admission::Tool(&gated))
        .unwrap();
    lease.next().await.unwrap();
    let mut inbox = ledger.conversation("c");
    inbox.decide(0, Choice::Approve, "ops").await.unwrap();
    ledger.conversation("c").record().await.unwrap()
}

#[tokio::test]
async fn they_are_in_the_record_and_a_decision_keeps_its_call() {
    let hosted = Reply::call("search", json!({})).and_call("fetch", json!({}));
    let record = record_with(hosted.calls).await;
    let trajectory = &record.trajectory;
    let names: Vec<_> = trajectory.calls.iter().map(|call| &call.name).collect();
    assert_eq!(names, ["search", "fetch", "refund"]);
    assert_eq!(record.decisions[0].call, Some(2));
    let why = trajectory.sees_all_executions().unwrap_err().to_string();
    assert!(why.contains("provider ran search"), "{why}");
    assert!(trajectory.sees_executions_of("refund").is_ok());

    let without = record_with(Vec::new()).await;
    assert_eq!(without.decisions[0].call, Some(0));
    assert!(without.trajectory.sees_all_executions().is_ok());
}
