//! Every way by which an edit can arrive, and that an invalid one never reaches the tool's body.

use std::num::NonZeroU32;
use std::sync::Arc;

use dryturn_agent::{Agent, Approval, Body, Effect, Tool};
use dryturn_hitl::{Choice, DriveError, Policy, Session, SessionError, edit};
use dryturn_ledger::{Ledger, LedgerError, Work};
use dryturn_messages::Reply;
use dryturn_trajectory::CallStatus;
use serde_json::{Value, json};

use crate::support::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[expect(dead_code, reason = "only its schema and its parser are used")]
struct Refund {
    pence: NonZeroU32,
}

/// The first two break the schema. The last meets it, but is too large for the type.
fn invalid_edits() -> [Value; 3] {
    [
        json!({"pence": "all"}),
        json!([1]),
        json!({"pence": u64::MAX}),
    ]
}

/// A gated refund whose body takes anything, so that only the checks stand in an edit's way.
fn desk(effect: Effect) -> (Agent, Log) {
    let log = Log::default();
    let writer = log.clone();
    let body = Body::work(move |arguments, _| {
        writer.lock().unwrap().push(arguments);
        Work::done(Ok(json!("paid")))
    });
    let refund = Tool::untyped("refund", body).typed::<Refund>();
    let gated = refund.effect(effect).approval(Approval::Always);
    (Agent::new().tool(gated), log)
}

fn model() -> Arc<Spy> {
    Spy::new([
        Reply::call("refund", json!({"pence": 42})),
        Reply::text("Done."),
    ])
}

#[tokio::test]
async fn each_path_refuses_an_invalid_edit_and_leaves_the_pause_open_after_a_restart_too() {
    let folder = tempfile::tempdir().unwrap();
    let restart = async || Ledger::open(folder.path().join("ledger.db")).await.unwrap();
    let (agent, log) = desk(Effect::AtMostOnce);
    let model = model();
    let mut first = drive_on(&restart().await, &agent, &model);
    let pause = first.send("Go.").await.unwrap();
    let restarted = drive_on(&restart().await, &agent, &model);

    for mut driver in [first, restarted] {
        for arguments in invalid_edits() {
            let choice = Choice::Edit {
                arguments: arguments.clone(),
            };

            let by_session = driver.session().decide(0, choice.clone(), "ann").await;
            assert!(matches!(by_session, Err(SessionError::Refused(_))));
            let by_response = driver.respond(edit("refund", arguments)).await;
            assert!(matches!(by_response, Err(DriveError::Refused(_))));
            let by_position = driver.decide(&pause, 0, choice.clone()).await;
            assert!(matches!(by_position, Err(DriveError::Refused(_))));
            let standing = choice.clone();
            let policy = Policy::park().on_review(move |_| standing.clone());
            let by_policy = driver.run_to_completion(&policy).await;
            assert!(matches!(by_policy, Err(DriveError::Refused(_))));

            let mut conversation = restart().await.conversation("c");
            let by_inbox = agent
                .decide(&mut conversation, 0, choice.clone(), "ann")
                .await;
            assert!(matches!(by_inbox, Err(LedgerError::InvalidEdit(_))));
            let by_ledger = conversation.decide(0, choice, "ann").await;
            assert!(matches!(by_ledger, Err(LedgerError::NotAllowed(_))));

            assert_eq!(driver.await_outcome().await.unwrap(), pause);
        }
    }

    let mut last = drive_on(&restart().await, &agent, &model);
    last.respond(edit("refund", json!({"pence": 1})))
        .await
        .unwrap();
    assert_eq!(*log.lock().unwrap(), [json!({"pence": 1})]);
}

#[tokio::test]
async fn a_worker_refuses_an_edit_that_an_inbox_with_a_wider_schema_accepted() {
    for effect in [
        Effect::AtMostOnce,
        Effect::Idempotent,
        Effect::Transactional,
    ] {
        let ledger = Ledger::in_memory().unwrap();
        let (agent, log) = desk(effect);
        let model = model();
        drive_on(&ledger, &agent, &model).send("Go.").await.unwrap();

        let wider = Agent::new().tool(logging("refund").0);
        let choice = Choice::Edit {
            arguments: json!({"pence": 0}),
        };
        let mut conversation = ledger.conversation("c");
        wider
            .decide(&mut conversation, 0, choice, "ann")
            .await
            .unwrap();

        let mut worker = drive_on(&ledger, &agent, &model);
        let record = worker.run_to_completion(&Policy::park()).await.unwrap();
        assert_eq!(record.trajectory.calls[0].status, CallStatus::Invalid);
        assert!(log.lock().unwrap().is_empty());
        let told = &model.results()[0];
        assert!(told.is_error && told.content.to_string().contains("do not fit refund"));
    }
}

#[tokio::test]
async fn an_inbox_that_lacks_the_tool_cannot_edit_its_call() {
    let ledger = Ledger::in_memory().unwrap();
    let (agent, _) = desk(Effect::AtMostOnce);
    drive_on(&ledger, &agent, &model())
        .send("Go.")
        .await
        .unwrap();

    let choice = Choice::Edit {
        arguments: json!({"pence": 1}),
    };
    let edited = Agent::new()
        .decide(&mut ledger.conversation("c"), 0, choice, "ann")
        .await;
    assert!(matches!(edited, Err(LedgerError::InvalidEdit(_))));
}
