//! An edit is held to each schema that is known of an outside agent's tool.

use std::sync::Arc;

use dryturn_agent::{Agent, Tool};
use dryturn_bridge::Bridge;
use dryturn_hitl::{Outcome, Session, SessionError};
use dryturn_ledger::Ledger;
use dryturn_messages::Reply;
use dryturn_model::ScriptedModel;
use dryturn_trajectory::Choice;
use serde_json::{Value, json};

use crate::support::{Parked, Payments, post, serving};

fn capped() -> Value {
    json!({"type": "object", "properties": {"pence": {"maximum": 100}}})
}

/// A bridge that knows nothing of `refund`.
fn bare() -> Bridge {
    Bridge::new(Agent::new(), Ledger::in_memory().unwrap())
}

/// The program is told of the valid edit alone.
async fn refuses_too_much(mut run: Parked) {
    let edit = |pence: u64| Choice::Edit {
        arguments: json!({"pence": pence}),
    };
    let refused = run.session.decide(0, edit(u64::MAX), "ann").await;
    assert!(
        matches!(&refused, Err(SessionError::Refused(why)) if why.contains("do not fit refund")),
        "{refused:?}"
    );
    assert!(matches!(
        run.session.outcome().await,
        Ok(Outcome::Review(_))
    ));

    run.decide(edit(7)).await;
    run.session.outcome().await.unwrap();
    let told: Value = serde_json::from_str(&run.read("decisions")).unwrap();
    assert_eq!(told["arguments"], json!({"pence": 7}));
}

#[tokio::test]
async fn the_schema_of_a_served_or_described_tool() {
    for tool in [Payments::default().tool(), Tool::own("refund")] {
        let tool = tool.parameters(capped().try_into().unwrap());
        refuses_too_much(Parked::on(serving(tool)).await).await;
    }
}

#[tokio::test]
async fn the_schema_that_the_program_named_even_if_the_tool_is_described_more_loosely() {
    let loose = Tool::own("refund").parameters(json!({"type": "object"}).try_into().unwrap());
    for bridge in [bare(), serving(loose)] {
        let run = Parked::on(bridge).await;
        let url = run.url("").replace("tools/", "report/tools");
        let naming = json!({"tools": [{"name": "refund", "parameters": capped()}]});
        assert_eq!(post(url, naming).await.0, 200);
        refuses_too_much(run).await;
    }
}

#[tokio::test]
async fn the_schema_that_the_program_offered_its_model() {
    let model = ScriptedModel::new([Reply::call("refund", json!({"pence": 42}))]);
    let run = Parked::on(bare().model(Arc::new(model))).await;
    let url = run.url("").replace("tools/", "v1/chat/completions");
    let request = json!({
        "messages": [{"role": "user", "content": "Refund me."}],
        "tools": [{"type": "function", "function": {"name": "refund", "parameters": capped()}}],
    });
    assert_eq!(post(url, request).await.0, 200);
    refuses_too_much(run).await;
}
