//! The three reports, as a program in any language makes them.

use std::sync::{Arc, Mutex};

use dryturn_agent::Approval;
use dryturn_bridge::{BodyEvent, Endpoints, Fault};
use serde_json::{Value, json};

use crate::support::*;

async fn report(endpoints: &Endpoints, kind: &str, body: Value) -> (u16, Value) {
    let (status, text) = post(format!("{}/report/{kind}", endpoints.url()), body).await;
    (status, serde_json::from_str(&text).unwrap())
}

#[tokio::test]
async fn bodies_overlap_and_a_stub_runs_in_place_of_one() {
    let payments = Payments::default();
    let events = Arc::new(Mutex::new(Vec::new()));
    let seen = events.clone();
    let bridge = serving(payments.tool())
        .watch_bodies(move |event, tool, _| seen.lock().unwrap().push((event, tool.to_owned())));
    let endpoints = bridge.serve().await.unwrap();
    let tools = json!({"tools": [{"name": "look"}, {"name": "refund", "parameters": null}]});
    assert_eq!(report(&endpoints, "tools", tools).await, (200, json!({})));
    let look = json!({"name": "look", "arguments": {}, "id": null});
    for call in 0..2 {
        let told = report(&endpoints, "start", look.clone()).await.1;
        assert_eq!(told, json!({"action": "run", "call": call}));
    }
    let refund = json!({"name": "refund", "arguments": {"pence": 5}});
    let told = report(&endpoints, "start", refund).await.1;
    assert_eq!(told, json!({"action": "return", "result": 1}));
    for end in [
        json!({"call": 1, "result": null}),
        json!({"call": 0, "paused": true}),
    ] {
        assert_eq!(report(&endpoints, "end", end).await, (200, json!({})));
    }
    assert_eq!(payments.paid(), [5]);
    let expected = [
        (BodyEvent::Started, "look"),
        (BodyEvent::Started, "look"),
        (BodyEvent::Stubbed, "refund"),
        (BodyEvent::Ended, "look"),
        (BodyEvent::Paused, "look"),
    ];
    assert_eq!(
        *events.lock().unwrap(),
        expected.map(|(event, tool)| (event, tool.to_owned()))
    );
    let findings = endpoints.findings();
    assert_eq!(findings.faults, []);
    assert_eq!(findings.named.unwrap().len(), 2);
}

#[tokio::test]
async fn a_gated_stub_is_refused_without_an_approval() {
    let payments = Payments::default();
    let gated = payments.tool().approval(Approval::Always);
    let endpoints = serving(gated).serve().await.unwrap();
    report(&endpoints, "tools", json!({"tools": [{"name": "refund"}]})).await;
    let refund = json!({"name": "refund", "arguments": {"pence": 5}});
    assert_eq!(
        report(&endpoints, "start", refund).await.1["action"],
        "fail"
    );
    assert!(payments.paid().is_empty());
    assert_eq!(endpoints.findings().breaches.len(), 1);
}

#[tokio::test]
async fn a_report_that_cannot_be_read_is_a_fault() {
    let deep = format!(
        r#"{{"call": 0, "result": {}{}}}"#,
        "[".repeat(110),
        "]".repeat(110)
    );
    for (body, complaint) in [("{", "EOF"), ("[0]", "not a JSON object"), (&deep, "nests")] {
        let endpoints = serving(Payments::default().tool()).serve().await.unwrap();
        let url = format!("{}/report/end", endpoints.url());
        assert_eq!(post(url, body).await.0, 400);
        let faults = endpoints.findings().faults;
        assert!(
            matches!(&faults[..], [Fault::Report { cause, .. }] if cause.contains(complaint)),
            "{faults:?}"
        );
    }
}

#[cfg(unix)]
#[tokio::test]
async fn naming_tools_does_not_end_the_start_up() {
    use dryturn_bridge::Program;
    use dryturn_hitl::Session;

    const REPORTS: &str = "import os, sys, urllib.request as web
for report in sys.argv[1:]:
    kind, body = report.split(' ', 1)
    web.urlopen(os.environ['DRYTURN_REPORT_URL'] + kind, body.encode())";
    let naming = r#"/tools {"tools": [{"name": "look"}]}"#;
    let start = r#"/start {"name": "look", "arguments": {}}"#;
    for (last, has_started_up) in [(naming, false), (start, true)] {
        let program = Program::new(move || {
            let mut command = tokio::process::Command::new("python3");
            command.args(["-c", REPORTS, naming, last]);
            Ok(command)
        });
        let bridge = serving(Payments::default().tool());
        let mut session = bridge.open(program).await.unwrap();
        session.send("Hi.").await.unwrap();
        session.outcome().await.unwrap();
        assert_eq!(!session.start_up().is_zero(), has_started_up);
    }
}
