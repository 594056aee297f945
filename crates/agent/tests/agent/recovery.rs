use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::{Agent, Context, Effect, Tool};
use dryturn_hitl::{DriveError, Outcome, Resolution, resolve};
use dryturn_ledger::{Ledger, ManualClock};
use dryturn_messages::Reply;
use serde_json::{Value, json};

use crate::support::*;

/// Runs a tool that acts and then hangs, drops its worker there, and lets another take over.
async fn die_after_the_effect(
    before: Effect,
    after: Effect,
) -> (dryturn_hitl::Driver<dryturn_agent::AgentSession>, Log) {
    let keys = Log::default();
    let log = keys.clone();
    let tool = Tool::new("refund", move |_: Value, context: Context| {
        let mut log = log.lock().unwrap();
        log.push(context.idempotency_key.into());
        let first = log.len() == 1;
        async move {
            if first {
                std::future::pending().await
            } else {
                Ok("paid")
            }
        }
    });
    // The clock stands still, so the heir gets the turn only because the dropped session gave it up.
    let ledger = Ledger::in_memory()
        .unwrap()
        .with_clock(Arc::new(ManualClock::default()));
    let model = Spy::new([Reply::call("refund", json!({})), Reply::text("Refunded.")]);
    let mut first = drive_on(
        &ledger,
        &Agent::new().tool(tool.clone().effect(before)),
        &model,
    )
    .timeout(Duration::from_secs(1));
    assert!(matches!(
        first.send("Go.").await,
        Err(DriveError::Timeout(_))
    ));
    drop(first);

    (
        drive_on(&ledger, &Agent::new().tool(tool.effect(after)), &model),
        keys,
    )
}

#[tokio::test(start_paused = true)]
async fn killed_after_a_refund_there_is_a_hold_and_never_a_second_refund() {
    let (mut heir, keys) = die_after_the_effect(Effect::AtMostOnce, Effect::AtMostOnce).await;
    assert!(matches!(
        heir.await_outcome().await.unwrap(),
        Outcome::InDoubt(_)
    ));
    let outcome = heir
        .respond(resolve(
            "refund",
            Resolution::Ran {
                result: json!("paid"),
            },
        ))
        .await
        .unwrap();
    assert!(matches!(outcome, Outcome::Completed(Some(_))));
    assert_eq!(keys.lock().unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_idempotent_tool_runs_again_with_the_same_key() {
    let (mut heir, keys) = die_after_the_effect(Effect::Idempotent, Effect::Idempotent).await;
    assert!(!heir.await_outcome().await.unwrap().is_pause());
    let keys = keys.lock().unwrap();
    assert_eq!((keys.len(), &keys[0]), (2, &keys[1]));
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_has_stopped_being_idempotent_is_not_run_again() {
    let (mut heir, keys) = die_after_the_effect(Effect::Idempotent, Effect::AtMostOnce).await;
    heir.await_outcome().await.unwrap();
    assert_eq!(keys.lock().unwrap().len(), 1);
}
