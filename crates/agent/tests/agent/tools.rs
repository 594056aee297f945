use std::time::Duration;

use dryturn_agent::{Agent, Effect, Tool, ToolError};
use dryturn_hitl::Outcome;
use dryturn_messages::{Message, Reply};
use dryturn_trajectory::CallStatus;
use serde_json::{Value, json};

use crate::support::*;

/// Doubles a number.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Double {
    n: u8,
}

fn double() -> Tool {
    Tool::new("double", async |Double { n }, _| {
        n.checked_mul(2).ok_or_else(|| ToolError::new("too big"))
    })
}

#[test]
fn a_typed_tool_takes_its_schema_and_description_from_its_arguments() {
    let tool = double();
    assert_eq!(tool.spec().description, "Doubles a number.");
    assert_eq!(tool.spec().parameters["required"], json!(["n"]));
}

#[tokio::test]
async fn errors_unknown_tools_and_bad_arguments_each_reach_the_model() {
    let calls = Reply::call("double", json!({"n": 2}))
        .and_call("double", json!({"n": 200}))
        .and_call("dubble", json!({}))
        .and_call("double", json!({"n": "2"}))
        .and_call("double", json!("{\"n\":"));
    let model = Spy::new([calls, Reply::text("Four.")]);
    let mut driver = drive(&Agent::new().tool(double()), &model);
    assert!(matches!(
        driver.send("Go.").await.unwrap(),
        Outcome::Completed(Some(_))
    ));

    let expected = [
        (CallStatus::Ran, "4"),
        (CallStatus::Failed, "too big"),
        (CallStatus::Invalid, "did you mean `double`?"),
        (CallStatus::Invalid, "is not of type"),
        (CallStatus::Invalid, "not valid JSON"),
    ];
    let calls = driver.record().await.unwrap().trajectory.calls;
    assert_eq!((calls.len(), model.results().len()), (5, 5));
    for ((call, result), (status, text)) in calls.iter().zip(model.results()).zip(expected) {
        assert_eq!(
            (call.status, result.is_error),
            (status, status != CallStatus::Ran)
        );
        assert!(result.content.to_string().contains(text), "{result:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_or_a_timeout_is_a_doubt_unless_the_tool_is_idempotent() {
    let panics = Tool::new("t", async |_: Value, _| -> Result<(), _> { panic!("boom") });
    let hangs = Tool::new("t", |_: Value, _| std::future::pending::<Result<(), _>>())
        .timeout(Duration::from_secs(25));
    let unsure = Tool::new("t", async |_: Value, _| {
        Err::<(), _>(ToolError::in_doubt("no response"))
    });
    for (tool, cause) in [
        (panics, "boom"),
        (hangs, "timed out"),
        (unsure, "no response"),
    ] {
        let model = Spy::new([Reply::call("t", json!({})), Reply::text("Sorry.")]);
        let outcome = drive(&Agent::new().tool(tool.clone()), &model)
            .send("Go.")
            .await
            .unwrap();
        assert!(
            matches!(&outcome, Outcome::InDoubt(doubts) if doubts[0].cause.contains(cause)),
            "{outcome}"
        );

        let outcome = drive(&Agent::new().tool(tool.effect(Effect::Idempotent)), &model)
            .send("Go.")
            .await
            .unwrap();
        assert!(!outcome.is_pause());
        assert!(
            model.results()[0]
                .content
                .to_string()
                .contains("tried 3 times")
        );
    }
}

#[tokio::test]
async fn a_result_too_deep_to_store_does_not_make_the_call_a_failure() {
    let deep = Tool::new("t", async |_: Value, _| {
        Ok((0..200).fold(json!(1), |inner, _| json!([inner])))
    });
    let mut driver = drive(
        &Agent::new().tool(deep),
        &Spy::new([Reply::call("t", json!({}))]),
    );
    driver.send("Go.").await.unwrap();
    let call = driver.record().await.unwrap().trajectory.calls.remove(0);
    assert_eq!(call.status, CallStatus::Ran);
    assert!(call.result.unwrap().to_string().contains("nests deeper"));
}

#[tokio::test]
async fn later_turns_see_earlier_ones_and_reused_ids_stay_apart() {
    let mut reply = Reply::call("double", json!({"n": 1}));
    reply.calls[0].id = "call_1".to_owned();
    let model = Spy::new([
        reply.clone(),
        Reply::text("Two."),
        reply,
        Reply::text("Two again."),
    ]);
    let mut driver = drive(&Agent::new().tool(double()), &model);
    driver.send("First.").await.unwrap();
    driver.send("Second.").await.unwrap();
    assert_eq!(
        (model.seen().len(), &model.seen()[4]),
        (7, &Message::User("Second.".to_owned()))
    );
    let calls = driver.record().await.unwrap().trajectory.calls;
    assert_eq!(
        calls
            .iter()
            .map(|call| (call.turn, call.step))
            .collect::<Vec<_>>(),
        [(0, 0), (1, 2)]
    );
}

#[test]
fn a_definition_that_cannot_work_is_refused_at_the_start() {
    for (agent, cause) in [
        (
            Agent::new().tool(double()).tool(double()),
            "another tool has its name",
        ),
        (
            Agent::new().tool(double().effect(Effect::Transactional)),
            "acts outside the ledger's database",
        ),
        (
            Agent::new().tool(double().allowed_decisions([])),
            "no decision",
        ),
    ] {
        assert!(agent.verify().unwrap_err().cause.contains(cause));
    }
}

#[test]
fn a_typed_tool_keeps_the_order_of_its_fields() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Refund {
        reasoning: Option<String>,
        amount: u8,
    }
    let tool = Tool::new("refund", async |Refund { reasoning, amount }, _| {
        Ok((reasoning, amount))
    });
    let order = tool.schema().unwrap().key_order();
    let sent = dryturn_messages::KeyOrder::write(&tool.spec().parameters, &[order]);
    assert!(sent.starts_with(r#"{"properties":{"reasoning":"#), "{sent}");
}

#[test]
fn a_tool_whose_arguments_are_a_list_is_refused() {
    double().verify().unwrap();
    let list = json!({"type": "array"}).try_into().unwrap();
    let error = double().parameters(list).verify().unwrap_err();
    assert!(error.to_string().contains("always an object"), "{error}");
}

#[tokio::test]
async fn a_script_is_no_body_for_a_transactional_tool() {
    let body =
        dryturn_agent::Body::work(|_, _| dryturn_ledger::Work::script("CREATE TABLE paid (n)"));
    let pay = Tool::untyped("pay", body).effect(dryturn_agent::Effect::Transactional);
    let model = Spy::new([Reply::call("pay", json!({})), Reply::text("No.")]);
    drive(&Agent::new().tool(pay), &model)
        .send("Go.")
        .await
        .unwrap();
    assert!(
        model.results()[0]
            .content
            .to_string()
            .contains("Work::statements")
    );
}
