//! Each fault ends as a bounded retry or a clear error.

use std::sync::Arc;
use std::time::Duration;

use dryturn_model::{Budget, Metered, Price};

use crate::server::*;

const STREAM: &str = "content-type: text/event-stream\r\n";

#[tokio::test]
async fn a_passing_fault_is_retried_and_a_lasting_one_is_named() {
    let cut = |bytes: String| Act::Send(bytes[..bytes.len() - 2].to_owned(), usize::MAX);
    let faults = [
        (
            send(500, "", "<h1>Oops</h1>"),
            "500 Internal Server Error: <h1>Oops</h1> (after 2 attempts)",
        ),
        (
            send(
                429,
                "retry-after-ms: 1\r\n",
                r#"{"error": {"message": "Slow down"}}"#,
            ),
            "Slow down",
        ),
        (send(400, "x-should-retry: true\r\n", ""), "400"),
        (Act::Send(String::new(), 1), "connection closed"),
        (cut(http(200, "", "{\"choices\": []}")), "end of file"),
        (
            send(
                200,
                STREAM,
                "data: {\"choices\": [{\"delta\": {\"content\": \"Ha\"}}]}\n\n",
            ),
            "ended before the reply did",
        ),
        (
            send(
                200,
                STREAM,
                "event: error\ndata: {\"error\": {\"type\": \"overloaded_error\", \"message\": \"Busy\"}}\n\n",
            ),
            "Busy",
        ),
    ];
    let mut cases = tokio::task::JoinSet::new();
    for (fault, saying) in faults {
        cases.spawn(async move {
            let server = Server::start(vec![fault.clone(), answer("Hi"), fault]).await;
            let model = connect(server.config(), &[]);
            assert_eq!(ask(&model).await.unwrap().text, "Hi");
            let error = ask(&model).await.unwrap_err();
            assert!(
                error.contains(saying) && server.requests().len() == 4,
                "{error}"
            );
        });
    }
    cases.join_all().await;
}

#[tokio::test]
async fn a_server_that_stalls_times_out() {
    for said in [
        String::new(),
        http(200, STREAM, "data: {}\n\n....").replace("....", ""),
    ] {
        let server = Server::start(vec![Act::Stall(said)]).await;
        let mut config = server.config();
        config.timeout = Some(Duration::from_millis(50));
        let model = connect(config, &[]);
        assert!(
            ask(&model)
                .await
                .unwrap_err()
                .ends_with("it timed out (after 2 attempts)")
        );
    }
}

#[tokio::test]
async fn what_retrying_cannot_cure_is_an_error_at_once() {
    for (fault, saying) in [
        (
            send(
                429,
                "",
                r#"{"error": {"code": "insufficient_quota", "message": "Pay up"}}"#,
            ),
            "Pay up",
        ),
        (
            send(429, "retry-after: 3600\r\n", ""),
            "asks for a wait of over",
        ),
        (send(503, "x-should-retry: false\r\n", ""), "503"),
        (send(401, "", ""), "401"),
        (send(307, "location: /elsewhere\r\n", ""), "307"),
        (send(200, "", "<html>"), "cannot be read"),
    ] {
        let server = Server::start(vec![fault]).await;
        let error = ask(&connect(server.config(), &[])).await.unwrap_err();
        assert!(
            error.contains(saying) && server.requests().len() == 1,
            "{error}"
        );
    }
}

#[tokio::test]
async fn one_429_holds_back_every_client_of_the_endpoint() {
    let server = Server::start(vec![send(429, "retry-after: 1\r\n", ""), answer("Hi")]).await;
    let mut no_retries = server.config();
    no_retries.retries = Some(0);
    assert!(ask(&connect(no_retries, &[])).await.is_err());
    ask(&connect(server.config(), &[])).await.unwrap();
    let [(first, _), (second, _)] = &server.requests()[..] else {
        panic!("not two requests")
    };
    assert!(*second >= *first + Duration::from_secs(1));
}

#[tokio::test]
async fn cost_comes_from_the_override_or_the_table_and_is_otherwise_unknown() {
    let server = Server::start(vec![answer("Hi")]).await;
    let mut rates = Price::new(2.0, 10.0);
    rates.cache_read = Some(1.0);
    let price = Some(rates);
    let cost = async |config| {
        let reply = ask(&connect(config, &[])).await.unwrap();
        reply.usage.unwrap().cost.map(|cost| format!("{cost:.5}"))
    };
    let mut overridden = server.config();
    overridden.price = price;
    assert_eq!(cost(overridden).await.as_deref(), Some("0.00260"));
    let mut listed = server.config();
    listed.name = Some("gpt-4o".into());
    assert_eq!(cost(listed).await.as_deref(), Some("0.00300"));
    assert_eq!(cost(server.config()).await, None);

    for (price, allowed, saying) in [(price, 2, "is reached"), (None, 1, "is not known")] {
        let mut config = server.config();
        config.price = price;
        let capped = Metered(Budget::new(0.005), Arc::new(connect(config, &[])));
        for _ in 0..allowed {
            ask(&capped).await.unwrap();
        }
        assert!(ask(&capped).await.unwrap_err().contains(saying));
    }
}
