use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::{Agent, Approval, Effect, MAX_SUB_AGENT_DEPTH, Tool, ToolError, TurnBudget};
use dryturn_hitl::{
    Choice, Driver, Outcome, Resolution, ReviewChoice, Schema, Session, answer, approve, edit,
    resolve,
};
use dryturn_ledger::{Ledger, ManualClock};
use dryturn_messages::{Message, Reply};
use dryturn_trajectory::{CallStatus, Record};
use serde_json::{Value, json};

use crate::support::*;

fn task(agent: &str) -> Reply {
    Reply::call(agent, json!({"task": "Do it."}))
}

fn call(tool: &str) -> Reply {
    Reply::call(tool, json!({}))
}

/// An agent whose sub-agent `billing` has `tool`.
fn desk(tool: Tool) -> Agent {
    Agent::new().tool(Tool::agent("billing", Agent::new().tool(tool)))
}

fn refunding() -> Arc<Spy> {
    let replies = [
        task("billing"),
        call("refund"),
        Reply::text("Paid."),
        Reply::text("Done."),
    ];
    Spy::new(replies)
}

fn calls(record: &Record) -> Vec<String> {
    let calls = record.trajectory.calls.iter();
    let words =
        calls.map(|it| format!("{}: {} {}", it.agent.as_ref().unwrap(), it.name, it.status));
    words.collect()
}

#[tokio::test]
async fn a_review_reaches_the_inbox_and_its_decision_reaches_the_sub_agent_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger.db");
    let (refund, log) = logging("refund");
    let schema = Schema::try_from(json!({"properties": {"pence": {"type": "integer"}}})).unwrap();
    let allowed = [ReviewChoice::Edit, ReviewChoice::Reject];
    let agent = desk(
        refund
            .parameters(schema)
            .approval(Approval::Always)
            .allowed_decisions(allowed),
    );
    let model = refunding();
    let mut driver = drive_on(&Ledger::open(&path).await.unwrap(), &agent, &model);
    let pause = driver.send("Refund me.").await.unwrap();
    assert_eq!(model.seen(), [Message::User("Do it.".to_owned())]);
    drop(driver);

    let ledger = Ledger::open(&path).await.unwrap();
    let mut waiting = ledger
        .waiting(None, 9)
        .await
        .unwrap()
        .conversations
        .remove(0);
    assert_eq!(agent.outcome(waiting.rows()), Some(pause.clone()));
    assert!(matches!(&pause, Outcome::Review(reviews) if reviews[0].tool == "refund"));
    assert_eq!(
        waiting.rows().agent_of(waiting.rows().blockers()[0].step),
        "billing"
    );
    let arguments = json!({"pence": "many"});
    for refused in [Choice::Approve, Choice::Edit { arguments }] {
        assert!(
            agent
                .decide(&mut waiting, 1, refused, "dana")
                .await
                .is_err()
        );
    }
    assert!(log.lock().unwrap().is_empty());

    let mut driver = drive_on(&ledger, &agent, &model);
    driver
        .respond(edit("refund", json!({"pence": 5})))
        .await
        .unwrap();
    let record = driver.record().await.unwrap();
    assert_eq!(record.text(), "Done.");
    assert_eq!(calls(&record), ["main: billing ran", "billing: refund ran"]);
    assert_eq!(*log.lock().unwrap(), [json!({"pence": 5})]);
    // The parent's model is shown the sub-agent's answer, and nothing else of its work.
    assert_eq!(model.seen().len(), 3);
    assert_eq!(model.results()[0].content, "Paid.");
}

#[tokio::test]
async fn questions_and_doubts_of_a_sub_agent_park_the_turn() {
    let lost = Tool::new("refund", async |_: Value, _| {
        Err::<(), _>(ToolError::in_doubt("lost"))
    });
    let ask = Reply::call(
        "ask_user",
        json!({"question": "Which?", "response_type": "freeform"}),
    );
    let model = Spy::new([
        task("billing"),
        ask,
        call("refund"),
        Reply::text("Paid."),
        Reply::text("Done."),
    ]);
    let mut driver = drive(&desk(lost), &model);
    assert!(matches!(
        driver.send("Go.").await.unwrap(),
        Outcome::Question(_)
    ));
    assert!(matches!(
        driver.respond(answer("7")).await.unwrap(),
        Outcome::InDoubt(_)
    ));
    let ran = Resolution::Ran { result: json!(1) };
    driver.respond(resolve("refund", ran)).await.unwrap();
    assert_eq!(driver.record().await.unwrap().text(), "Done.");
}

#[tokio::test]
async fn several_sub_agents_run_in_the_order_asked_and_the_record_shows_that_order() {
    let stamp = Tool::new("stamp", async |_: Value, context| Ok(context.earlier_calls));
    let inner = Tool::agent("inner", Agent::new().tool(stamp.clone()));
    let middle = Agent::new().tool(inner.clone());
    let agent = Agent::new()
        .tool(Tool::agent("middle", middle))
        .tool(inner)
        .tool(stamp)
        .tool(logging("pay").0);
    let first = task("middle")
        .and_call("pay", json!({}))
        .and_call("stamp", json!({}));
    let model = Spy::new([
        first.and_call("inner", json!({"task": "Again."})),
        task("inner"),
        call("stamp"),
        Reply::text("Inner."),
        Reply::text("Middle."),
        call("stamp"),
        Reply::text("Second."),
        Reply::text("Done."),
    ]);
    let mut driver = drive(&agent, &model);
    driver.send("Go.").await.unwrap();
    let results: Value = model.results().into_iter().map(|it| it.content).collect();
    assert_eq!(results, json!(["Middle.", "done", 1, "Second."]));

    let record = driver.record().await.unwrap();
    let of_inner = record.of_agent("inner").trajectory.calls;
    let stamps: Value = of_inner.into_iter().map(|it| it.result).collect();
    assert_eq!(stamps, json!([0, 2]));
    // `pay` was asked for before any `stamp`, and ran after one whose model had not seen its result.
    assert!(record.trajectory.called_before("stamp", "pay"));
    assert!(!record.trajectory.called_before("pay", "middle"));
    let mut without_mains_stamp = record.trajectory.clone();
    without_mains_stamp.calls.remove(2);
    assert!(!without_mains_stamp.always_before("pay", "stamp"));
}

#[tokio::test]
async fn an_agent_cannot_call_the_tools_of_another() {
    let (refund, refunds) = logging("refund");
    let (pay, payments) = logging("pay");
    let model = Spy::new([call("refund"), task("billing"), call("pay")]);
    let mut driver = drive(&desk(refund).tool(pay), &model);
    driver.send("Go.").await.unwrap();
    assert_eq!(
        calls(&driver.record().await.unwrap()),
        [
            "main: refund invalid",
            "main: billing ran",
            "billing: pay invalid"
        ]
    );
    assert!(refunds.lock().unwrap().is_empty() && payments.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_sub_agent_has_its_own_cap_and_its_failure_is_an_error_result() {
    let billing = Agent::new().tool(logging("refund").0).max_steps(2);
    let agent = Agent::new()
        .tool(Tool::agent("billing", billing))
        .max_steps(2);
    let model = Spy::new([
        task("billing"),
        call("refund"),
        call("refund"),
        Reply::text("Sorry."),
    ]);
    let mut driver = drive(&agent, &model);
    driver.send("Go.").await.unwrap();
    assert_eq!(driver.record().await.unwrap().text(), "Sorry.");
    let result = &model.results()[0];
    assert!(result.is_error && result.content.as_str().unwrap().contains("max_steps"));
}

#[tokio::test]
async fn canceling_and_expiry_close_the_calls_of_every_agent() {
    for expires in [false, true] {
        let clock = Arc::new(ManualClock::default());
        let ledger = Ledger::in_memory().unwrap().with_clock(clock.clone());
        let (refund, refunds) = logging("refund");
        let (email, emails) = logging("email");
        let agent = desk(refund.approval(Approval::Always)).tool(email);
        let first = task("billing").and_call("email", json!({}));
        let model = Spy::new([first, call("refund"), Reply::text("Hello again.")]);
        let mut driver = drive_on(&ledger, &agent, &model);
        driver.send("Go.").await.unwrap();
        if expires {
            clock.advance(Duration::from_secs(8 * 24 * 3600));
            assert_eq!(ledger.expire().await.unwrap(), 1);
        } else {
            driver.decide_turn(Choice::CancelTurn).await.unwrap();
        }
        assert!(driver.respond(approve("refund")).await.is_err());

        driver.send("Hello?").await.unwrap();
        let record = driver.record().await.unwrap();
        assert_eq!(record.text(), "Hello again.");
        assert_eq!(
            calls(&record),
            [
                "main: billing in doubt",
                "main: email pending",
                "billing: refund pending"
            ]
        );
        assert!(
            model
                .results()
                .iter()
                .all(|it| it.is_error && it.content.is_string())
        );
        assert!(refunds.lock().unwrap().is_empty() && emails.lock().unwrap().is_empty());
    }
}

#[tokio::test]
async fn a_sub_agent_that_a_deploy_has_removed_fails_its_task() {
    let ledger = Ledger::in_memory().unwrap();
    let (refund, log) = logging("refund");
    let model = refunding();
    let before = desk(refund.clone().approval(Approval::Always));
    drive_on(&ledger, &before, &model)
        .send("Go.")
        .await
        .unwrap();

    let after = Agent::new().tool(Tool::agent("sales", Agent::new()));
    let mut driver = drive_on(&ledger, &after.tool(refund), &model);
    driver.respond(approve("refund")).await.unwrap();
    let record = driver.record().await.unwrap();
    let statuses: Vec<_> = record.trajectory.calls.iter().map(|it| it.status).collect();
    assert_eq!(statuses, [CallStatus::Failed, CallStatus::Invalid]);
    assert!(log.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_sub_agent_may_have_its_own_model_parameters_and_answer() {
    let schema = |key: &str| Schema::try_from(json!({"required": [key]})).unwrap();
    let billing = Tool::agent("billing", Agent::new().final_answer(schema("paid")));
    let agent = Agent::new().tool(billing.parameters(schema("order")));
    let main = Spy::new([Reply::call("billing", json!({"order": 7}))]);
    let own = Spy::new([Reply::default(), Reply::data(json!({"paid": true}))]);
    let open = || {
        agent
            .open(Ledger::in_memory().unwrap().conversation("c"), main.clone())
            .unwrap()
    };
    assert!(open().with_model_for("biling", own.clone()).is_err());
    assert!(open().with_model_for("ask_user", own.clone()).is_err());

    let mut driver = Driver::new(open().with_model_for("billing", own.clone()).unwrap());
    driver.send("Go.").await.unwrap();
    assert_eq!(own.seen(), [Message::User(r#"{"order":7}"#.to_owned())]);
    assert_eq!(main.results()[0].content, json!({"paid": true}));
    assert!(
        driver
            .session()
            .tools()
            .unwrap()
            .contains(&"billing".to_owned())
    );
}

#[test]
fn a_definition_that_could_not_take_effect_is_refused() {
    let with = |tool: Tool| Agent::new().tool(tool);
    let around = |inner, level| with(Tool::agent(&format!("level_{level}"), inner));
    let nested = |depth| (0..depth).fold(Agent::new(), around);
    nested(MAX_SUB_AGENT_DEPTH).verify().unwrap();
    let plain = || Tool::agent("billing", Agent::new());
    let refund = || logging("refund").0;
    let budget = TurnBudget::default().tokens(1);
    for (agent, why) in [
        (
            nested(MAX_SUB_AGENT_DEPTH + 1),
            "past the limit of 8 levels",
        ),
        (with(Tool::agent("main", Agent::new())), "choose another"),
        (
            with(plain().effect(Effect::Idempotent)),
            "no `effect` or `timeout`",
        ),
        (
            with(plain().timeout(Duration::ZERO)),
            "no `effect` or `timeout`",
        ),
        (
            with(Tool::agent("billing", Agent::new().budget(budget))),
            "set the budget on",
        ),
        (
            with(Tool::agent("billing", Agent::new().attach(Arc::new(1)))),
            "set them there",
        ),
        (
            desk(refund()).tool(refund().effect(Effect::Idempotent)),
            "rename one",
        ),
        (desk(refund().effect(Effect::Transactional)), "acts outside"),
    ] {
        let error = agent.verify().unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
    let conversation = Ledger::in_memory().unwrap().conversation("c");
    assert!(with(plain()).executor(conversation).is_err());
}

#[test]
fn agents_share_a_name_only_for_clones_of_one_tool() {
    let pay = logging("pay").0;
    let verify = |other: &Tool| desk(pay.clone()).tool(other.clone()).verify();
    assert!(verify(&pay).is_ok());
    for other in [logging("pay").0, pay.clone().approval(Approval::Always)] {
        assert!(
            verify(&other)
                .unwrap_err()
                .to_string()
                .contains("rename one")
        );
    }
}
