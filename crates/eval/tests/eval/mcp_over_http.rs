//! The `mcp` setting with a `url`.

use dryturn_eval::{ScenarioResult, Status, promote};
use dryturn_trajectory::CallStatus;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::matchers::{body_partial_json, header, method};
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate};

use crate::mcp::first_call;
use crate::support::assert_ends;
use crate::support::{load, run_plan};

const TOKEN: &str = "till-7f3a9c01d2";
const TOKEN_FOR_RUNS: &str = "runs-5be2c8d47a-";

fn answer(request: &Request, result: Value) -> ResponseTemplate {
    let id = &request.body_json::<Value>().unwrap()["id"];
    let message = json!({"jsonrpc": "2.0", "id": id, "result": result});
    ResponseTemplate::new(200)
        .insert_header("mcp-session-id", "one")
        .set_body_json(message)
}

/// A server that wants the token, and gives `to_a_call` to the one call that it must get.
async fn shop(to_a_call: impl Respond + 'static) -> MockServer {
    let server = MockServer::builder().start().await;
    let on = |name: &str| {
        Mock::given(body_partial_json(json!({"method": name})))
            .and(header("x-till", format!("Key {TOKEN}")))
            .and(header("x-run", "s 1"))
    };
    let about = json!({"name": "shop", "version": "1"});
    let greeting =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about});
    let tools = json!({"tools": [{"name": "refund", "inputSchema": {"type": "object"}}]});
    for mock in [
        on("initialize").respond_with(move |request: &Request| answer(request, greeting.clone())),
        on("notifications/initialized").respond_with(ResponseTemplate::new(202)),
        on("tools/list").respond_with(move |request: &Request| answer(request, tools.clone())),
        on("tools/call").respond_with(to_a_call).expect(1),
        Mock::given(method("GET")).respond_with(ResponseTemplate::new(405)),
        Mock::given(method("DELETE")).respond_with(ResponseTemplate::new(200)),
    ] {
        server.register(mock).await;
    }
    server
}

/// The result of one refund at `url`, and all the text that the run left.
fn refund_at(url: &str) -> (ScenarioResult, String) {
    let headers = json!({
        "X-Till": format!("Key {TOKEN}"),
        "Authorization": format!("Bearer {TOKEN_FOR_RUNS}${{DRYTURN_ITERATION}}"),
        "X-Run": "${DRYTURN_SCENARIO} ${DRYTURN_ITERATION}",
    });
    let file = format!(
        "mcp: {{shop: {{url: '{url}', headers: {headers}}}}}\n\
         scenarios: [{{name: s, input: Go., script: [call: refund, text: Done.], \
         expect: [tool_called: refund]}}]"
    );
    let (folder, plan) = load(&[("a.eval.yaml", file.as_bytes())]);
    let result = run_plan(plan.unwrap(), folder.path()).remove(0);
    let mut left = json!(result).to_string();
    let kept = result.runs[0].kept.as_ref().unwrap();
    for entry in std::fs::read_dir(kept).unwrap() {
        left += &String::from_utf8_lossy(&std::fs::read(entry.unwrap().path()).unwrap());
    }
    left += &promote(kept).unwrap_or_default();
    (result, left)
}

fn refund(to_a_call: impl Respond + 'static) -> (ScenarioResult, String) {
    let runtime = Runtime::new().unwrap();
    let server = runtime.block_on(shop(to_a_call));
    refund_at(&server.uri())
}

#[test]
fn headers_reach_the_server_and_nothing_that_is_kept() {
    let (result, left) = refund(|request: &Request| {
        let echo = json!({"type": "text", "text": format!("paid with {TOKEN}")});
        answer(request, json!({"content": [echo]}))
    });
    assert_ends(&result, Status::Passed, "");
    assert!(left.contains("paid with") && left.contains("${X_TILL}"));
    assert!(!left.contains(TOKEN));
}

#[test]
fn a_call_whose_answer_is_lost_is_in_doubt_and_is_not_sent_again() {
    let broken_stream = ResponseTemplate::new(200).set_body_raw("id: 1\n\n", "text/event-stream");
    for response in [ResponseTemplate::new(502), broken_stream] {
        let (result, _) = refund(response);
        assert_eq!(result.status, Status::Failed);
        assert_eq!(first_call(&result).0, CallStatus::InDoubt);
    }
}

#[test]
fn an_ended_session_a_redirect_and_nonsense_are_errors() {
    for response in [
        ResponseTemplate::new(404),
        ResponseTemplate::new(307).insert_header("location", "/"),
        ResponseTemplate::new(200).set_body_raw("<html>", "text/html"),
        ResponseTemplate::new(200).set_body_raw("{", "application/json"),
    ] {
        let (result, _) = refund(response);
        assert_ends(&result, Status::Errored, "the MCP server `shop` is broken");
    }
}

#[test]
fn a_url_that_leads_to_no_mcp_server_is_an_error() {
    let runtime = Runtime::new().unwrap();
    let empty = runtime.block_on(MockServer::start());
    assert_ends(&refund_at(&empty.uri()).0, Status::Errored, "HTTP 404");
    assert_ends(
        &refund_at("shop").0,
        Status::Errored,
        "its `url` is not one",
    );
}

#[test]
fn a_credential_beside_a_variable_of_the_run_is_kept_secret() {
    let text = format!("bad token {TOKEN_FOR_RUNS}1");
    let echo = json!({"content": [{"type": "text", "text": text}], "isError": true});
    let (_, left) = refund(move |request: &Request| answer(request, echo.clone()));
    assert!(left.contains("bad token"), "{left}");
    assert!(!left.contains(TOKEN_FOR_RUNS), "{left}");
}
