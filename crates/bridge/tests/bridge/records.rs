//! What the record says of the requests that the test makes for a parked program.

use std::sync::Arc;

use dryturn_agent::{Agent, Tool};
use dryturn_bridge::{Bridge, Fault, KillPoint};
use dryturn_hitl::Session;
use dryturn_ledger::Ledger;
use dryturn_messages::Reply;
use dryturn_model::ScriptedModel;
use dryturn_trajectory::{CallStatus, Choice, Record, Seen, Sight};
use serde_json::{Value, json};

use crate::support::{Parked, Payments, kill_once, post, post_with_key, serving};

/// A session whose model asks for `reply`. Its first call is the refund that the program parked on.
async fn asking_for(reply: Reply) -> Parked {
    let model = ScriptedModel::new([reply, Reply::text("Done.")]);
    Parked::on(serving(Payments::default().tool()).model(Arc::new(model))).await
}

/// Asks the model, and gives its message.
async fn ask(run: &Parked, messages: &[Value], tools: &[&str]) -> Value {
    let offer = |name| json!({"type": "function", "function": {"name": name}});
    let tools: Vec<_> = tools.iter().map(offer).collect();
    let mut history = vec![json!({"role": "user", "content": "Hi."})];
    history.extend_from_slice(messages);
    let url = run.url("").replace("tools/", "v1/chat/completions");
    let (_, body) = post(url, json!({"messages": history, "tools": tools})).await;
    serde_json::from_str::<Value>(&body).unwrap()["choices"][0]["message"].take()
}

/// Shows the model a result for each call in `reply`.
async fn report(run: &Parked, reply: Value) {
    let mut messages = vec![reply.clone()];
    for call in reply["tool_calls"].as_array().unwrap() {
        messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": "done"}));
    }
    ask(run, &messages, &[]).await;
}

async fn record(run: &mut Parked) -> Record {
    run.session.record().await.unwrap()
}

fn faults(run: &Parked) -> Vec<Fault> {
    run.session.monitor().findings().faults
}

#[tokio::test]
async fn sight_grows_with_the_endpoints_that_are_used() {
    let sight = |own: &[&str], model_traffic| Sight::Endpoints {
        served: vec!["refund".into(), "ask_user".into()],
        own: own.iter().map(ToString::to_string).collect(),
        model_traffic,
    };
    let mut run = asking_for(Reply::text("Hello.")).await;
    assert_eq!(record(&mut run).await.trajectory.sight, Sight::Answers);

    run.refund(1).await;
    let seen = record(&mut run).await;
    assert_eq!(seen.trajectory.sight, sight(&[], false));
    assert_eq!(seen.tools, None);

    ask(&run, &[], &["search"]).await;
    let seen = record(&mut run).await;
    assert_eq!(seen.trajectory.sight, sight(&["search"], true));
    assert_eq!(seen.tools.unwrap(), ["ask_user", "refund", "search"]);
}

#[tokio::test]
async fn a_name_is_unknown_only_if_the_request_lists_tools_without_it() {
    for (listed, status) in [
        (&["search"][..], CallStatus::Invalid),
        (&["refnud"], CallStatus::InDoubt),
        (&[], CallStatus::InDoubt),
    ] {
        let mut run = asking_for(Reply::call("refnud", json!({}))).await;
        ask(&run, &[], listed).await;
        let seen = record(&mut run).await;
        let call = &seen.trajectory.calls[1];
        assert_eq!(call.status, status);
        assert_eq!(call.seen, Some(Seen::InModelTraffic));
        let has_hint = call.describe_outcome().contains("did you mean `refund`");
        assert_eq!(has_hint, status == CallStatus::Invalid);
        let is_known = seen.tools.unwrap_or_default().contains(&call.name);
        assert_eq!(is_known, listed == ["refnud"]);
    }
}

#[tokio::test]
async fn a_step_that_is_given_again_adds_no_call_and_any_of_its_ids_counts() {
    for used in 0..2 {
        let mut run = asking_for(Reply::call("search", json!({}))).await;
        let replies = [ask(&run, &[], &[]).await, ask(&run, &[], &[]).await];
        report(&run, replies[used].clone()).await;
        let calls = record(&mut run).await.trajectory.calls;
        assert_eq!(calls.len(), 2);
        assert_eq!(calls[1].result, Some("done".into()));
        assert!(calls[0].unasked && !calls[1].unasked);
    }
}

#[tokio::test]
async fn a_repeated_key_or_bad_arguments_are_no_bypass() {
    let bypass = Fault::Bypassed {
        tool: "refund".into(),
    };
    let pence = json!({"pence": 1});
    let reply = Reply::call("refund", pence.clone())
        .and_call("refund", pence.clone())
        .and_call("refund", json!({}));
    for (requests, expected) in [(2, vec![]), (1, vec![bypass])] {
        let run = asking_for(reply.clone()).await;
        let reply = ask(&run, &[], &[]).await;
        for _ in 0..requests {
            post_with_key(run.url("refund"), &pence, Some("k")).await;
        }
        report(&run, reply).await;
        assert_eq!(faults(&run), expected);
    }
}

#[tokio::test]
async fn a_rejection_outlasts_its_step_and_a_refusal() {
    let mut run = asking_for(Reply::text("Hello.")).await;
    run.decide(Choice::Reject { reason: None }).await;
    assert_eq!(run.refund(42).await, 403);
    let reply = ask(&run, &[], &[]).await;
    ask(
        &run,
        &[reply, json!({"role": "user", "content": "Go on."})],
        &[],
    )
    .await;
    assert_eq!(run.refund(42).await, 403);
    assert_eq!(run.refund(1).await, 200);
}

#[tokio::test]
async fn a_call_that_is_run_again_after_a_crash_keeps_its_key_and_its_place() {
    let (sender, mut told) = tokio::sync::mpsc::unbounded_channel();
    let tool = Tool::new("pay", move |_: Value, context| {
        sender
            .send((context.idempotency_key, context.earlier_calls))
            .unwrap();
        std::future::ready(Ok(()))
    });
    let bridge = Bridge::new(Agent::new().tool(tool), Ledger::in_memory().unwrap());
    let (bridge, mut killed) = kill_once(bridge, KillPoint::AfterEffect { tool: "pay".into() });
    let endpoints = bridge.serve().await.unwrap();
    let pay = || post(format!("{}/tools/pay", endpoints.url()), "{}");
    tokio::select! {
        response = pay() => panic!("it got {response:?}"),
        _ = killed.recv() => {}
    }
    pay().await;
    pay().await;
    let [first, rerun, next] = std::array::from_fn(|_| told.try_recv().unwrap());
    assert_eq!(rerun, first);
    assert_ne!(next.0, first.0);
    assert_eq!(next.1, 1);
}

#[tokio::test]
async fn a_call_with_a_result_is_not_invalid() {
    let mut run = asking_for(Reply::call("refnud", json!({}))).await;
    let reply = ask(&run, &[], &["search"]).await;
    report(&run, reply).await;
    let seen = record(&mut run).await;
    assert_eq!(seen.trajectory.calls[1].status, CallStatus::InDoubt);
}

#[tokio::test]
async fn a_call_that_the_provider_runs_is_in_the_record() {
    let mut reply = Reply::text("Sunny.");
    reply.hosted_calls = Reply::call("web_search", json!({})).calls;
    let mut run = asking_for(reply).await;
    ask(&run, &[], &["search"]).await;
    let seen = record(&mut run).await;
    assert_eq!(seen.trajectory.calls[1].name, "web_search");
    assert_eq!(seen.trajectory.calls[1].status, CallStatus::InDoubt);
}

#[tokio::test]
async fn a_providers_call_is_not_taken_for_the_served_tool_of_its_name() {
    for (name, is_seen) in [("refund", false), ("web_search", true)] {
        let mut reply = Reply::text("Done.");
        reply.hosted_calls = Reply::call(name, json!({"pence": 7})).calls;
        let mut run = asking_for(reply).await;
        ask(&run, &[], &["search"]).await;
        run.refund(7).await;
        let seen = record(&mut run).await.trajectory;
        assert_eq!(seen.calls[1].status, CallStatus::InDoubt);
        assert_eq!(seen.calls[1].seen, Some(Seen::InModelTraffic));
        assert_eq!(seen.sees_executions_of("refund").is_ok(), is_seen);
    }
}
