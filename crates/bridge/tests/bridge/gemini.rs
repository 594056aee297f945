//! A program that speaks Gemini's API, in which calls need no ids.

use std::sync::Arc;

use dryturn_agent::Tool;
use dryturn_messages::Reply;
use dryturn_model::ScriptedModel;
use dryturn_trajectory::CallStatus;
use serde_json::{Value, json};

use crate::support::{Parked, post, serving};

#[tokio::test]
async fn a_result_without_an_id_reaches_the_call_with_its_arguments() {
    let calls = Reply::call("own", json!({"n": 1}))
        .and_call("own", json!({"n": 1}))
        .and_call("own", json!({"n": 2}));
    let model = ScriptedModel::new([calls, Reply::text("Done.")]);
    let refund = Tool::new("refund", async |_: Value, _| Ok(()));
    let mut parked = Parked::on(serving(refund).model(Arc::new(model))).await;
    let url = parked
        .url("")
        .replace("/tools/", "/v1beta/models/m:generateContent");

    let hello = json!({"parts": [{"text": "Hi."}]});
    let call = json!({"functionCall": {"name": "own", "args": {"n": 1}}});
    let result = |response| json!({"functionResponse": {"name": "own", "response": response}});
    let results = [
        result(json!({"result": 7})),
        result(json!({"error": "No."})),
    ];
    let later = json!([hello, {"role": "model", "parts": [call, call]}, {"parts": results}]);
    for contents in [json!([hello]), later] {
        assert_eq!(
            post(url.clone(), json!({"contents": contents})).await.0,
            200
        );
    }

    let record = dryturn_hitl::Session::record(&mut parked.session)
        .await
        .unwrap();
    let own = record
        .trajectory
        .calls
        .iter()
        .filter(|call| call.name == "own");
    let seen: Vec<_> = own.map(|call| (call.status, call.result.clone())).collect();
    assert_eq!(seen[0], (CallStatus::Ran, Some(json!(7))));
    assert_eq!(seen[1], (CallStatus::Failed, Some(json!("No."))));
    assert_eq!(seen[2].1, None);
}
