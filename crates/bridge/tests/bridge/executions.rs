use std::sync::Arc;

use dryturn_bridge::{Endpoints, Fault, KillPoint};
use dryturn_messages::Reply;
use dryturn_model::ScriptedModel;
use serde_json::json;

use crate::support::{Payments, kill_once, post, post_with_key, serving};

async fn refund(endpoints: &Endpoints, key: Option<&str>) -> (u16, String) {
    let url = format!("{}/tools/refund", endpoints.url());
    post_with_key(url, json!({"pence": 42}), key).await
}

async fn ask_model(endpoints: &Endpoints) -> (u16, String) {
    let url = format!("{}/v1/responses", endpoints.url());
    post(url, json!({"input": "Hi."})).await
}

#[tokio::test]
async fn a_repeated_idempotency_key_gets_the_first_result() {
    let payments = Payments::default();
    let endpoints = serving(payments.tool()).serve().await.unwrap();
    let mut results = Vec::new();
    for key in [Some("a"), Some("b"), Some("a"), Some(""), Some(""), None] {
        results.push(refund(&endpoints, key).await.1);
    }
    assert_eq!(results, ["1", "2", "1", "3", "4", "5"]);
    assert_eq!(payments.paid().len(), 5);
}

#[tokio::test]
async fn a_client_that_is_killed_at_a_tool_gets_no_response_and_may_call_again() {
    let before = KillPoint::BeforeEffect {
        tool: "refund".into(),
    };
    let after = KillPoint::AfterEffect {
        tool: "refund".into(),
    };
    for (point, key, paid_at_kill, paid_in_all) in [
        (before, None, 0, 1),
        (after.clone(), None, 1, 2),
        (after, Some("k"), 1, 1),
    ] {
        let payments = Payments::default();
        let (bridge, mut killed) = kill_once(serving(payments.tool()), point.clone());
        let endpoints = bridge.serve().await.unwrap();
        let first_url = endpoints.url();
        tokio::select! {
            response = refund(&endpoints, key) => panic!("{point}: it got {response:?}"),
            _ = killed.recv() => {}
        }
        assert_eq!(payments.paid().len(), paid_at_kill, "{point}");
        assert_ne!(endpoints.url(), first_url);
        assert_eq!(refund(&endpoints, key).await.0, 200);
        assert_eq!(payments.paid().len(), paid_in_all, "{point}");
    }
}

#[tokio::test]
async fn a_client_that_is_killed_before_a_reply_has_not_spent_it() {
    let model = Arc::new(ScriptedModel::new([Reply::text("Hello.")]));
    let bridge = serving(Payments::default().tool()).model(model);
    let (bridge, mut killed) = kill_once(bridge, KillPoint::BeforeReply { number: 1 });
    let endpoints = bridge.serve().await.unwrap();
    tokio::select! {
        response = ask_model(&endpoints) => panic!("it got {response:?}"),
        _ = killed.recv() => {}
    }
    assert_eq!(endpoints.findings().replies, 0);
    assert!(ask_model(&endpoints).await.1.contains("Hello."));
}

#[tokio::test]
async fn asking_a_model_where_there_is_none_is_a_fault() {
    let endpoints = serving(Payments::default().tool()).serve().await.unwrap();
    assert_eq!(ask_model(&endpoints).await.0, 400);
    assert_eq!(endpoints.findings().faults, [Fault::NoModel]);
}
