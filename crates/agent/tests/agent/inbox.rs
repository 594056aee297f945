//! What a web handler gets from the inbox: typed errors, and listings as JSON.

use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::{Agent, Approval, InboxPage, Tool, ToolError};
use dryturn_hitl::{Choice, DriveError, Driver, Outcome, ReviewChoice};
use dryturn_ledger::{Ledger, LedgerError, ManualClock, rusqlite};
use dryturn_messages::Reply;
use serde_json::{Value, json};

use crate::support::*;

const A_WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

fn desk() -> Agent {
    let schema = json!({"type": "object", "required": ["pence"]});
    let refund = logging("refund")
        .0
        .parameters(schema.try_into().unwrap())
        .approval(Approval::Always)
        .allowed_decisions([ReviewChoice::Approve, ReviewChoice::Edit]);
    let wire = Tool::new("wire", async |_: Value, _| {
        Err::<(), _>(ToolError::in_doubt("no response came"))
    });
    Agent::new().tool(refund).tool(wire)
}

fn refund() -> Reply {
    Reply::call("refund", json!({"pence": 42}))
}

/// A refused call and then a question, so that the question is not at position 0.
fn question() -> Reply {
    let asked = json!({
        "question": "Which?",
        "response_type": "single_select",
        "options": ["kettle", "toaster"],
        "allow_cancel": false,
    });
    Reply::call("missing", json!({})).and_call("ask_user", asked)
}

async fn run(ledger: &Ledger, id: &str, reply: Reply) -> Outcome {
    let conversation = ledger.conversation(id).with_metadata(json!({"team": "eu"}));
    let session = desk().open(conversation, Spy::new([reply])).unwrap();
    Driver::new(session).send("Go.").await.unwrap()
}

async fn decide(ledger: &Ledger, id: &str, call: usize, choice: Choice) -> Result<(), LedgerError> {
    let mut conversation = ledger.conversation(id);
    desk().decide(&mut conversation, call, choice, "ann").await
}

#[tokio::test]
async fn each_reason_for_refusing_a_review_has_its_own_variant() {
    let clock = Arc::new(ManualClock::default());
    let ledger = Ledger::in_memory().unwrap().with_clock(clock.clone());
    run(&ledger, "c", refund()).await;
    run(&ledger, "late", refund()).await;

    let unknown = decide(&ledger, "unknown", 0, Choice::Approve).await;
    assert!(matches!(unknown, Err(LedgerError::NoSuchConversation(_))));
    let stray = decide(&ledger, "c", 1, Choice::Approve).await;
    assert!(matches!(stray, Err(LedgerError::NotWaiting(1))));
    let rejection = decide(&ledger, "c", 0, Choice::Reject { reason: None }).await;
    assert!(matches!(rejection, Err(LedgerError::NotAllowed(_))));
    let edit = decide(
        &ledger,
        "c",
        0,
        Choice::Edit {
            arguments: json!({}),
        },
    )
    .await;
    assert!(matches!(edit, Err(LedgerError::InvalidEdit(_))));

    decide(&ledger, "c", 0, Choice::Approve).await.unwrap();
    let second = decide(&ledger, "c", 0, Choice::Approve).await;
    assert!(matches!(second, Err(LedgerError::AlreadyDecided(first)) if first.by == "ann"));

    clock.advance(A_WEEK);
    for _ in 0..2 {
        let late = decide(&ledger, "late", 0, Choice::Approve).await;
        assert!(matches!(late, Err(LedgerError::Expired)));
    }
}

#[tokio::test]
async fn an_answer_that_does_not_fit_is_told_from_a_decision_that_is_not_on_offer() {
    let ledger = Ledger::in_memory().unwrap();
    run(&ledger, "c", question()).await;
    let answer = |value: &str| Choice::Answer {
        selected: vec![value.to_owned()],
        text: None,
    };

    let unlisted = decide(&ledger, "c", 1, answer("oven")).await;
    assert!(matches!(unlisted, Err(LedgerError::InvalidAnswer(_))));
    for choice in [Choice::Cancel, Choice::Approve] {
        let refused = decide(&ledger, "c", 1, choice).await;
        assert!(matches!(refused, Err(LedgerError::NotAllowed(_))));
    }
    decide(&ledger, "c", 1, answer("kettle")).await.unwrap();
}

#[tokio::test]
async fn a_store_that_fails_is_no_refusal() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ledger.db");
    let ledger = Ledger::open(&file).await.unwrap();
    run(&ledger, "c", refund()).await;
    let other = rusqlite::Connection::open(&file).unwrap();
    other.execute_batch("DROP TABLE dryturn_decisions").unwrap();

    let error = decide(&ledger, "c", 0, Choice::Approve).await.unwrap_err();
    assert!(matches!(error, LedgerError::Database(_)));
    assert!(!error.is_refusal());
}

#[tokio::test]
async fn a_listing_is_json_and_its_cursor_comes_back_from_json() {
    let clock = Arc::new(ManualClock::default());
    let ledger = Ledger::in_memory().unwrap().with_clock(clock);
    run(&ledger, "a", Reply::call("wire", json!({}))).await;
    run(&ledger, "b", refund()).await;
    run(&ledger, "c", question()).await;

    let page = desk().inbox(&ledger, None, 2).await.unwrap();
    let first = json!(page);
    let review = json!({
        "call": 0,
        "tool": "refund",
        "arguments": {"pence": 42},
        "allowed": ["approve", "edit"],
        "schema": {"type": "object", "required": ["pence"]},
    });
    let entry = json!({
        "conversation": "b",
        "pause": ledger.conversation("b").refresh().await.unwrap().pause(),
        "metadata": {"team": "eu"},
        "deadline": ledger.now() + A_WEEK,
        "outcome": {"kind": "review", "detail": [review]},
    });
    assert_eq!(first["entries"][0], entry);
    assert_eq!(first["entries"][1]["outcome"]["detail"][0]["call"], 1);
    assert_eq!(
        serde_json::from_str::<InboxPage>(&first.to_string()).unwrap(),
        page
    );

    let after = serde_json::from_value(first["next"].clone()).unwrap();
    let second = json!(desk().inbox(&ledger, after, 2).await.unwrap());
    assert_eq!(second["entries"][0]["outcome"]["kind"], "in_doubt");
    assert_eq!(second["entries"][0]["deadline"], Value::Null);
    assert_eq!(second["next"], Value::Null);
}

#[tokio::test]
async fn every_outcome_comes_back_from_json() {
    let cut_off = Reply::text("So").with_stop(dryturn_messages::Stop::CutOff);
    let replies = [
        refund(),
        question(),
        Reply::call("wire", json!({})),
        Reply::text("Done."),
        cut_off,
    ];
    let mut outcomes = vec![
        Outcome::Completed(None),
        Outcome::Interrupt {
            kind: "login".to_owned(),
            data: json!({"site": "bank"}),
        },
    ];
    for reply in replies {
        outcomes.push(run(&Ledger::in_memory().unwrap(), "c", reply).await);
    }
    for outcome in outcomes {
        let text = serde_json::to_string(&outcome).unwrap();
        assert_eq!(serde_json::from_str::<Outcome>(&text).unwrap(), outcome);
    }
}

#[tokio::test]
async fn a_session_on_a_deleted_conversation_is_refused_and_a_new_one_has_no_history() {
    let ledger = Ledger::in_memory().unwrap();
    let model = Spy::new([Reply::text("Noted.")]);
    let mut stale = drive_on(&ledger, &desk(), &model);
    stale.send("My address is 1 High Street.").await.unwrap();
    ledger.conversation("c").delete().await.unwrap();

    drive_on(&ledger, &desk(), &model)
        .send("Hello.")
        .await
        .unwrap();
    assert_eq!(model.seen().len(), 1);
    let gone = DriveError::Refused("there is no conversation \"c\"".to_owned());
    assert_eq!(stale.send("Are you there?").await, Err(gone.clone()));
    assert_eq!(stale.await_outcome().await, Err(gone.clone()));
    assert_eq!(stale.record().await.unwrap_err(), gone);
}

async fn pause_on_the_page(ledger: &Ledger) -> String {
    let page = desk().inbox(ledger, None, 1).await.unwrap();
    page.entries[0].pause.clone()
}

#[tokio::test]
async fn a_page_decides_all_of_its_own_pause_and_no_later_one() {
    let ledger = Ledger::in_memory().unwrap();
    let approve = async |pause: &str, call| {
        let mut conversation = ledger.conversation("c").at_pause(pause);
        desk()
            .decide(&mut conversation, call, Choice::Approve, "ann")
            .await
    };
    run(&ledger, "c", refund()).await;
    let stale = pause_on_the_page(&ledger).await;
    ledger.conversation("c").cancel("bob").await.unwrap();
    ledger.conversation("c").delete().await.unwrap();

    run(
        &ledger,
        "c",
        refund().and_call("refund", json!({"pence": 9999})),
    )
    .await;
    assert!(matches!(
        approve(&stale, 0).await,
        Err(LedgerError::PauseOver)
    ));
    let current = pause_on_the_page(&ledger).await;
    approve(&current, 0).await.unwrap();
    approve(&current, 1).await.unwrap();
}

#[tokio::test]
async fn a_gate_that_a_deploy_adds_holds_a_call_that_has_not_started() {
    let ledger = Ledger::in_memory().unwrap();
    let (pay, log) = logging("pay");
    let model = Spy::new([refund().and_call("pay", json!({})), Reply::text("Done.")]);
    let before = desk().tool(pay.clone());
    drive_on(&ledger, &before, &model)
        .send("Go.")
        .await
        .unwrap();

    let after = desk().tool(pay.approval(Approval::Always));
    let mut driver = drive_on(&ledger, &after, &model);
    let outcome = driver
        .respond(dryturn_hitl::approve("refund"))
        .await
        .unwrap();
    assert!(matches!(outcome, Outcome::Review(_)), "{outcome}");
    assert!(log.lock().unwrap().is_empty());
    driver.respond(dryturn_hitl::approve("pay")).await.unwrap();
    assert_eq!(log.lock().unwrap().len(), 1);
}
