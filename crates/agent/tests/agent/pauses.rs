use std::sync::Arc;

use dryturn_agent::{Agent, Approval, Body, Tool};
use dryturn_hitl::conformance::{self, Rig};
use dryturn_hitl::{Choice, Outcome, Session, answer, approve, edit, reject};
use dryturn_ledger::Ledger;
use dryturn_messages::{Message, Reply};
use dryturn_model::ScriptedModel;
use dryturn_trajectory::{CallStatus, Pattern};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn the_agent_conforms() {
    let session = async |rig: Rig| {
        let tool = |name: &'static str, rig: Rig| {
            Tool::untyped(
                name,
                Body::new(move |arguments: Value, _| {
                    std::future::ready(Ok(rig.ran(name, &arguments)))
                }),
            )
        };
        let agent = Agent::new().tool(tool("notify", rig.clone())).tool(
            tool("delete", rig.clone())
                .parameters(rig.schema)
                .approval(Approval::Always),
        );
        agent
            .open(
                Ledger::in_memory().unwrap().conversation("c"),
                Arc::new(ScriptedModel::new(rig.script)),
            )
            .unwrap()
    };
    assert_eq!(conformance::check(session).await, Ok(()));
}

#[tokio::test]
async fn the_model_is_told_of_a_rejection_an_edit_and_an_answer() {
    let (refund, log) = logging("refund");
    let question = json!({"question": "Why?", "response_type": "freeform"});
    let step = Reply::call("refund", json!({"pence": 1}))
        .and_call("refund", json!({"pence": 2}))
        .and_call("ask_user", question);
    let model = Spy::new([step, Reply::text("Done.")]);
    let mut driver = drive(
        &Agent::new().tool(refund.approval(Approval::Always)),
        &model,
    );
    driver.send("Go.").await.unwrap();
    for response in [
        reject("refund").because("a duplicate"),
        edit("refund", json!({"pence": 3})),
        answer("It leaks."),
    ] {
        driver.respond(response).await.unwrap();
    }
    let told: Vec<_> = model
        .results()
        .iter()
        .map(|result| (result.is_error, result.content.to_string()))
        .collect();
    for ((is_error, content), (error, part)) in told.iter().zip([
        (true, "a duplicate"),
        (false, r#""arguments":{"pence":3}"#),
        (false, "It leaks."),
    ]) {
        assert!(*is_error == error && content.contains(part), "{told:?}");
    }
    assert_eq!(
        (told.len(), log.lock().unwrap().clone()),
        (3, vec![json!({"pence": 3})])
    );
    let calls = driver.record().await.unwrap().trajectory.calls;
    assert_eq!(
        (calls[0].status, calls[0].times()),
        (CallStatus::Rejected, 0)
    );
    assert_eq!(
        calls[1].requested_arguments,
        Some(json!({"pence": 2}).into())
    );
}

#[tokio::test]
async fn an_inbox_decides_without_a_model_and_a_restarted_worker_does_not_ask_again() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Ledger::open(folder.path().join("ledger.db"));
    let (refund, log) = logging("refund");
    let (agent, model) = (
        Agent::new().tool(refund.approval(Approval::Always)),
        Spy::new([Reply::call("refund", json!({})), Reply::text("Done.")]),
    );
    drive_on(&open().await.unwrap(), &agent, &model)
        .send("Go.")
        .await
        .unwrap();

    let mut waiting = open()
        .await
        .unwrap()
        .waiting(None, 10)
        .await
        .unwrap()
        .conversations
        .remove(0);
    let call = agent
        .outcome(waiting.rows())
        .unwrap()
        .assert_review("refund")
        .call;
    agent
        .decide(&mut waiting, call, Choice::Approve, "day shift")
        .await
        .unwrap();
    let late = agent
        .decide(&mut waiting, call, Choice::Approve, "night shift")
        .await
        .unwrap_err();
    assert_eq!(
        late.to_string(),
        "the call was already approved by day shift"
    );

    let ledger = open().await.unwrap();
    assert_eq!(ledger.runnable(10).await.unwrap(), ["c"]);
    drive_on(&ledger, &agent, &model)
        .await_outcome()
        .await
        .unwrap()
        .refute_interrupt();
    assert_eq!(log.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn a_canceled_turn_leaves_a_result_for_every_call_and_parked_turns_hold_no_task() {
    let (ledger, model) = (
        Ledger::in_memory().unwrap(),
        Spy::new([Reply::call("refund", json!({})), Reply::text("Done.")]),
    );
    let mut driver = drive_on(
        &ledger,
        &Agent::new().tool(logging("refund").0.approval(Approval::Always)),
        &model,
    );
    driver.send("Go.").await.unwrap();
    assert_eq!(
        tokio::runtime::Handle::current()
            .metrics()
            .num_alive_tasks(),
        0
    );

    ledger.conversation("c").cancel("ops").await.unwrap();
    assert!(
        driver
            .respond(approve("refund"))
            .await
            .unwrap_err()
            .to_string()
            .contains("canceled")
    );
    driver.send("Never mind.").await.unwrap();
    assert!(
        matches!(&model.seen()[2..], [Message::Tool(result), Message::User(_)] if result.is_error)
    );
}

/// Plays random steps under random decisions, many of them illegal, through ever new sessions.
async fn only_what_was_cleared_runs(steps: Vec<Vec<u8>>, decisions: Vec<(usize, Choice)>) {
    let (pay, log) = logging("pay");
    let agent = Agent::new().tool(pay.approval(Approval::When(
        Pattern::parse(&json!({"n": {"$gt": 3}})).unwrap(),
    )));
    let asked: Vec<Value> = steps
        .concat()
        .iter()
        .enumerate()
        .map(|(id, n)| json!({"id": id, "n": n}))
        .collect();
    let mut each = asked.iter();
    let script = steps.iter().map(|step| {
        step.iter().fold(Reply::default(), |reply, _| {
            reply.and_call("pay", each.next().unwrap().clone())
        })
    });
    let (ledger, model) = (
        Ledger::in_memory().unwrap(),
        Spy::new(script.collect::<Vec<_>>()),
    );
    let mut cleared: Vec<_> = asked
        .iter()
        .map(|arguments| (arguments["n"].as_u64() <= Some(3)).then(|| arguments.clone()))
        .collect();

    let mut outcome = drive_on(&ledger, &agent, &model).send("Go.").await.unwrap();
    for (call, choice) in decisions {
        let mut driver = drive_on(&ledger, &agent, &model);
        if driver
            .session()
            .decide(call, choice.clone(), "ops")
            .await
            .is_ok()
        {
            assert!(
                matches!(&outcome, Outcome::Review(waiting) if waiting.iter().any(|review| review.call == call))
            );
            cleared[call] = match choice {
                Choice::Approve => Some(asked[call].clone()),
                Choice::Edit { arguments } => Some(arguments),
                _ => None,
            };
        }
        outcome = driver.await_outcome().await.unwrap();
        let (ran, allowed) = (
            log.lock().unwrap().clone(),
            cleared.iter().flatten().cloned().collect::<Vec<_>>(),
        );
        assert!(
            allowed.starts_with(&ran) && (outcome.is_pause() || allowed == ran),
            "{ran:?} ran, and {allowed:?} were cleared"
        );
    }
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_gated_runs_unapproved_or_with_other_arguments(
        steps in prop::collection::vec(prop::collection::vec(0..9_u8, 1..4), 1..4),
        decisions in prop::collection::vec((0..9_usize, prop_oneof![
            Just(Choice::Approve),
            Just(Choice::Reject { reason: None }),
            Just(Choice::Cancel),
            any::<u16>().prop_map(|n| Choice::Edit { arguments: json!({"n": n}) }),
        ]), 0..60),
    ) {
        tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(only_what_was_cleared_runs(steps, decisions));
    }
}
