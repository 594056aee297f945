//! Tools as an outside API.

use dryturn_agent::{Agent, Tool, ToolError};
use dryturn_bridge::{Bridge, Endpoints, Fault, RoutePort, Routes};
use dryturn_ledger::Ledger;
use serde_json::{Value, json};

use crate::support::{Payments, client, post, post_with_key};

fn vendor(payments: &Payments) -> Bridge {
    let pence = json!({"properties": {"pence": {"type": "integer"}}});
    let declines = async |_: Value, _| Err::<(), _>(ToolError::new("declined"));
    let agent = Agent::new()
        .tool(payments.tool().parameters(pence.try_into().unwrap()))
        .tool(Tool::new("echo", async |given: Value, _| Ok(given)))
        .tool(Tool::new("charge", declines));
    let mut routes = Routes::default();
    for (tool, route) in [
        ("refund", "POST /v1/refunds"),
        ("echo", "GET /v1/orders/{number}.json"),
        ("charge", "POST /v1/charges"),
    ] {
        routes.add(&agent, tool, route.parse().unwrap()).unwrap();
    }
    Bridge::new(agent, Ledger::in_memory().unwrap()).routes(routes)
}

fn url(endpoints: &Endpoints, path: &str) -> String {
    format!("{}/tools{path}", endpoints.url())
}

fn breaches(endpoints: &Endpoints) -> String {
    format!("{:?}", endpoints.findings().breaches)
}

#[tokio::test]
async fn the_path_and_the_query_are_arguments_and_a_read_ignores_its_key() {
    let endpoints = vendor(&Payments::default()).serve().await.unwrap();
    for (path, number) in [("A%2F17", "A/17"), ("B-2", "B-2")] {
        let path = format!("/v1/orders/{path}.json?expand[0]=lines&api_key=hunter2");
        let request = client().get(url(&endpoints, &path));
        let response = request.header("Idempotency-Key", "k").send().await.unwrap();
        let arguments: Value = serde_json::from_str(&response.text().await.unwrap()).unwrap();
        assert_eq!(arguments, json!({"number": number, "expand": ["lines"]}));
    }
    assert_eq!(breaches(&endpoints), "[]");
}

#[tokio::test]
async fn a_route_keeps_the_api_version_that_a_model_s_provider_is_not_sent() {
    let endpoints = vendor(&Payments::default()).serve().await.unwrap();
    let request = client().get(url(&endpoints, "/v1/orders/A.json?api-version=preview"));
    let body = request.send().await.unwrap().text().await.unwrap();
    let arguments: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(arguments, json!({"number": "A", "api-version": "preview"}));
}

#[tokio::test]
async fn a_key_gets_its_first_response_and_no_other_arguments() {
    let payments = Payments::default();
    let endpoints = vendor(&payments).serve().await.unwrap();
    let refund = |body, key| post_with_key(url(&endpoints, "/v1/refunds"), body, Some(key));
    assert_eq!(refund("pence=42", "a").await, (200, "1".to_owned()));
    assert_eq!(refund("pence=42", "b").await, (200, "2".to_owned()));
    assert_eq!(refund(r#"{"pence": 42}"#, "a").await, (200, "1".to_owned()));
    assert_eq!(breaches(&endpoints), "[]");
    let (status, said) = refund("pence=43", "a").await;
    assert!(
        status == 400 && said.contains("idempotency_error"),
        "{said}"
    );
    assert!(breaches(&endpoints).contains("with the key that it had used"));
    assert_eq!(payments.paid(), [42, 42]);
}

#[tokio::test]
async fn an_error_is_one_that_sdks_read_and_do_not_retry() {
    let endpoints = vendor(&Payments::default()).serve().await.unwrap();
    let request = client().post(url(&endpoints, "/v1/charges"));
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), 400);
    assert_eq!(response.headers()["stripe-should-retry"], "false");
    let body: Value = serde_json::from_str(&response.text().await.unwrap()).unwrap();
    assert_eq!(body["error"]["message"], "declined");
}

#[tokio::test]
async fn a_request_that_cannot_be_served_is_a_breach() {
    let payments = Payments::default();
    let form = "application/x-www-form-urlencoded";
    for (path, kind, body, saying) in [
        (
            "/v1/x/ch_1?key=hunter2",
            form,
            &b""[..],
            "`route: POST /v1/x/{id}`",
        ),
        (
            "/chat.postMessage",
            form,
            b"",
            "`route: POST /chat.postMessage`",
        ),
        ("", form, b"", "`route: POST /`"),
        ("/v1/refunds?pence=1", form, b"pence=2", "given twice"),
        ("/v1/refunds", "text/xml", b"<pence/>", "text/xml"),
        ("/v1/refunds", form, b"\xff", "not UTF-8"),
    ] {
        let endpoints = vendor(&payments).serve().await.unwrap();
        let request = client().post(url(&endpoints, path)).body(body);
        let response = request.header("Content-Type", kind).send().await.unwrap();
        assert!(response.status().is_client_error());
        let said = breaches(&endpoints);
        assert!(said.contains(saying) && !said.contains("hunter2"), "{said}");
    }
    assert!(payments.paid().is_empty());
}

#[tokio::test]
async fn mcp_lists_no_tool_that_has_a_route() {
    let endpoints = vendor(&Payments::default()).serve().await.unwrap();
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    let (_, said) = post(format!("{}/mcp", endpoints.url()), list).await;
    assert!(said.contains(r#""tools":[]"#), "{said}");
}

#[tokio::test]
async fn the_route_port_serves_only_while_the_run_lasts() {
    let payments = Payments::default();
    let port = RoutePort::open().await.unwrap();
    let refund = |body| post(format!("{}/v1/refunds", port.url()), body);
    assert_eq!(refund("pence=1").await.0, 503);
    let endpoints = vendor(&payments).route_port(&port).serve().await.unwrap();
    assert_eq!(refund("pence=2").await.0, 200);
    assert!(matches!(
        endpoints.findings().faults[..],
        [Fault::TooEarly { .. }]
    ));
    drop(endpoints);
    assert_eq!(refund("pence=3").await.0, 503);
    assert_eq!(payments.paid(), [2]);
}

#[tokio::test]
async fn a_client_that_drops_the_path_of_its_base_url_is_a_breach() {
    let payments = Payments::default();
    for path in ["/v1/refunds", "v1/refunds"] {
        for is_the_agent in [true, false] {
            let port = RoutePort::open().await.unwrap();
            let endpoints = vendor(&payments).route_port(&port).serve().await.unwrap();
            let of_agent = url(&endpoints, "");
            let base = if is_the_agent { &of_agent } else { port.url() };
            let joined = reqwest::Url::parse(base).unwrap().join(path).unwrap();
            assert_eq!(post(joined.into(), "pence=1").await.0, 404);
            assert!(breaches(&endpoints).contains("lacked that URL's path"));
        }
    }
    assert!(payments.paid().is_empty());
}
