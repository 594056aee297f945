//! The endpoints, with no program behind them.

use std::sync::Arc;

use dryturn_agent::{Agent, Tool, ToolError};
use dryturn_bridge::{Bridge, Endpoints, MAX_REQUEST_BYTES};
use dryturn_ledger::Ledger;
use dryturn_messages::wire::Api;
use dryturn_messages::{History, Message, Reply, Request, Stop, Usage};
use dryturn_model::ScriptedModel;
use serde_json::{Value, json};

use crate::support::post;

async fn serve(reply: Reply, ledger: Ledger) -> Endpoints {
    let echo = Tool::new("echo", async |given: Value, _| Ok(given));
    let lost = Tool::new("lost", async |_: Value, _| {
        Err::<(), _>(ToolError::in_doubt("no response"))
    });
    let bridge = Bridge::new(Agent::new().tool(echo).tool(lost), ledger);
    bridge
        .model(Arc::new(ScriptedModel::new([reply])))
        .serve()
        .await
        .unwrap()
}

async fn playing(reply: Reply) -> Endpoints {
    serve(reply, Ledger::in_memory().unwrap()).await
}

async fn ask(endpoints: &Endpoints, api: Api, stream: bool) -> Reply {
    let mut history = History::default();
    history.push(Message::User("Hi.".into()));
    let url = format!(
        "{}/v1{}",
        endpoints.url(),
        api.path("m", stream).trim_start_matches("/v1")
    );
    let (_, body) = post(url, api.request("m", Request::new(&history), None, stream)).await;
    if stream {
        api.reply_from_events(&body)
    } else {
        api.reply_from_json(&body)
    }
    .unwrap()
}

#[tokio::test]
async fn every_reply_comes_through_every_api() {
    let usage = Some(Usage::new(7, 3));
    let replies = [
        Reply::text("a\n\ndata: b")
            .and_call("echo", json!({"a": "é"}))
            .and_call("echo", json!({})),
        Reply::text("So").with_stop(Stop::CutOff),
        Reply::text("No.").with_stop(Stop::Refused),
        Reply::default(),
    ];
    let gist = |reply: &Reply| {
        let calls: Vec<_> = reply
            .calls
            .iter()
            .map(|call| (&call.name, &call.arguments))
            .collect();
        json!([reply.text, calls, reply.stop, reply.usage])
    };
    for mut reply in replies {
        reply.usage = usage;
        let endpoints = playing(reply.clone()).await;
        for api in [Api::Chat, Api::Responses, Api::Messages, Api::Gemini] {
            for stream in [false, true] {
                assert_eq!(
                    gist(&ask(&endpoints, api, stream).await),
                    gist(&reply),
                    "{api:?} {stream}"
                );
            }
        }
        assert_eq!(endpoints.findings().replies, 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn sixty_four_runs_never_see_each_others_traffic() {
    let runs = (0..64).map(|number| {
        tokio::spawn(async move {
            let ledger = Ledger::in_memory().unwrap();
            let endpoints = serve(Reply::text(number.to_string()), ledger.clone()).await;
            assert_eq!(
                ask(&endpoints, Api::Chat, false).await.text,
                number.to_string()
            );
            post(
                format!("{}/tools/echo", endpoints.url()),
                json!({"run": number}),
            )
            .await;
            let calls = ledger
                .conversation("tools")
                .record()
                .await
                .unwrap()
                .trajectory
                .calls;
            assert_eq!(
                calls
                    .into_iter()
                    .map(|call| call.result)
                    .collect::<Vec<_>>(),
                [Some(json!({"run": number}))]
            );
        })
    });
    for run in runs.collect::<Vec<_>>() {
        run.await.unwrap();
    }
}

#[tokio::test]
async fn a_request_needs_its_own_token_and_a_bounded_size() {
    let ours = playing(Reply::default()).await;
    let theirs = playing(Reply::default()).await;
    let token = |endpoints: &Endpoints| endpoints.url().split('/').nth(3).unwrap().to_owned();
    let echo = format!("{}/tools/echo", ours.url());
    assert_eq!(post(echo.clone(), "{}").await.0, 200);
    for wrong in [token(&theirs), String::new(), token(&ours) + "0"] {
        assert_eq!(post(echo.replace(&token(&ours), &wrong), "{}").await.0, 404);
    }
    assert_eq!(post(echo, " ".repeat(MAX_REQUEST_BYTES + 1)).await.0, 413);
}

#[tokio::test]
async fn a_tool_that_cannot_answer_says_why_and_the_next_still_runs() {
    let endpoints = playing(Reply::default()).await;
    for (tool, body, status) in [
        ("eco", "{}", 404),
        ("echo", "[", 422),
        ("lost", "{}", 504),
        ("echo", "", 200),
    ] {
        assert_eq!(
            post(format!("{}/tools/{tool}", endpoints.url()), body)
                .await
                .0,
            status,
            "{tool}"
        );
    }
}

#[tokio::test]
async fn what_a_provider_would_refuse_is_refused() {
    let call = json!({"type": "function_call", "call_id": "a", "name": "echo", "arguments": "{}"});
    let result = json!({"type": "function_call_output", "call_id": "a", "output": ""});
    let user = json!({"role": "user", "content": "Hi."});
    for (body, why) in [
        (
            json!({"input": [user, call, user, result]}),
            "has no result",
        ),
        (
            json!({"input": [user, call, result, result]}),
            "follows no such call",
        ),
        (json!({"input": []}), "no messages"),
        (
            json!({"input": "Hi.", "previous_response_id": "r"}),
            "whole conversation",
        ),
        (json!([]), ""),
    ] {
        let endpoints = playing(Reply::default()).await;
        let (status, said) = post(format!("{}/v1/responses", endpoints.url()), body).await;
        assert!(status == 400 && said.contains(why), "{said}");
        assert_eq!(endpoints.findings().breaches.len(), 1);
    }
}

#[tokio::test]
async fn mcp_lists_and_calls_the_tools() {
    let endpoints = playing(Reply::default()).await;
    let rpc = async |method: &str, params: Value| {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        serde_json::from_str::<Value>(&post(format!("{}/mcp", endpoints.url()), request).await.1)
            .unwrap()
    };
    assert_eq!(
        rpc("initialize", json!({"protocolVersion": "2025-06-18"})).await["result"]["protocolVersion"],
        "2025-06-18"
    );
    assert_eq!(
        rpc("tools/list", json!({})).await["result"]["tools"][0]["name"],
        "echo"
    );
    for (given, result) in [(1, json!({"a": 1})), (2, Value::Null)] {
        let params =
            json!({"name": "echo", "arguments": {"a": given}, "_meta": {"idempotency_key": "k"}});
        assert_eq!(
            rpc("tools/call", params).await["result"]["structuredContent"],
            result
        );
    }
    assert_eq!(
        rpc("tools/call", json!({"name": "lost"})).await["result"]["isError"],
        true
    );
    assert_eq!(
        rpc("prompts/list", json!({})).await["error"]["code"],
        -32601
    );
}
