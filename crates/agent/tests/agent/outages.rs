use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use dryturn_agent::{Agent, AgentSession, Tool};
use dryturn_hitl::{Choice, Driver, Outcome, TurnFailure};
use dryturn_ledger::Ledger;
use dryturn_messages::Reply;
use dryturn_model::{Model, ModelError, Request};
use serde_json::json;

use crate::support::*;

/// Is down once, at the third step.
struct Flaky {
    script: Arc<Spy>,
    has_failed: AtomicBool,
}

#[async_trait]
impl Model for Flaky {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        if request.step() == 2 && !self.has_failed.swap(true, Ordering::SeqCst) {
            return Err(ModelError::Outage("HTTP 503".to_owned()));
        }
        self.script.reply(request).await
    }
}

/// A turn that has failed in a sub-agent: after its refund, and before its parent's e-mail.
struct Failed {
    driver: Driver<AgentSession>,
    script: Arc<Spy>,
    refunds: Log,
    emails: Log,
}

async fn failed() -> Failed {
    let ledger = Ledger::in_memory().unwrap();
    let (refund, refunds) = logging("refund");
    let (email, emails) = logging("email");
    let billing = Tool::agent("billing", Agent::new().tool(refund));
    let agent = Agent::new().tool(billing).tool(email);
    let script = Spy::new([
        Reply::call("billing", json!({"task": "Refund."})).and_call("email", json!({})),
        Reply::call("refund", json!({})),
        Reply::text("Paid."),
        Reply::text("Done."),
    ]);
    let model = Arc::new(Flaky {
        script: script.clone(),
        has_failed: false.into(),
    });
    let open = || Driver::new(agent.open(ledger.conversation("c"), model.clone()).unwrap());
    let outcome = open().send("Go.").await.unwrap();
    assert!(matches!(outcome, Outcome::Error(it) if it.reason == TurnFailure::MODEL_ERROR));
    Failed {
        driver: open(),
        script,
        refunds,
        emails,
    }
}

#[tokio::test]
async fn a_resumed_turn_repeats_no_call_and_loses_none() {
    let mut turn = failed().await;
    turn.driver.resume().await.unwrap();
    let record = turn.driver.record().await.unwrap();
    assert_eq!((record.turns.len(), record.text()), (1, "Done."));
    assert_eq!(record.decisions[0].choice, Choice::Resume);
    assert_eq!(turn.refunds.lock().unwrap().len(), 1);
    assert_eq!(turn.emails.lock().unwrap().len(), 1);

    let error = turn.driver.resume().await.unwrap_err().to_string();
    assert!(
        error.starts_with("only a turn that failed as model_error"),
        "{error}"
    );
}

#[tokio::test]
async fn a_new_message_closes_what_the_failed_turn_left_open() {
    let mut turn = failed().await;
    turn.driver.send("Are you there?").await.unwrap();
    let results = turn.script.results();
    assert_eq!(results.len(), 2);
    assert!(
        results
            .iter()
            .all(|it| it.is_error && it.content.is_string())
    );
    assert!(turn.emails.lock().unwrap().is_empty());
    assert!(turn.driver.resume().await.is_err());
}
