use dryturn_agent::{Agent, Tool, ToolError};
use dryturn_hitl::Session;
use dryturn_ledger::Ledger;
use dryturn_messages::Reply;
use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "sk-planted-0123456789";

/// What `ledger` holds after a turn whose input, results and errors all have the key.
async fn stored_on(ledger: Ledger) -> String {
    dryturn_model::keep_secret(KEY);
    let fails = || Err::<(), _>(ToolError::new(KEY));
    let agent = Agent::new()
        .tool(Tool::new("a", |_: Value, _| async { Ok(KEY) }))
        .tool(Tool::new("b", move |_: Value, _| async move { fails() }))
        .tool(Tool::transactional("c", |_: Value, _, _| Ok(KEY)))
        .tool(Tool::transactional("d", move |_: Value, _, _| fails()));
    let calls = ["a", "b", "c", "d"].map(|tool| Reply::call(tool, json!({})));
    let mut session = agent
        .open(ledger.conversation("c"), Spy::new(calls))
        .unwrap();
    session.send(KEY).await.unwrap();
    session.outcome().await.unwrap();
    json!(session.record().await.unwrap()).to_string()
}

#[tokio::test]
async fn a_key_reaches_only_a_ledger_that_allows_secrets() {
    let own = stored_on(Ledger::in_memory().unwrap()).await;
    assert!(!own.contains(KEY), "{own}");
    let throwaway = stored_on(Ledger::in_memory().unwrap().with_secrets_allowed()).await;
    assert!(throwaway.matches(KEY).count() >= 5, "{throwaway}");
}
