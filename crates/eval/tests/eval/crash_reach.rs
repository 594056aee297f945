//! A sweep of a session that keeps a part of its work out of the run's ledger.

use dryturn_agent::{Agent, AgentSession, Body, Tool};
use dryturn_eval::checks::contains;
use dryturn_eval::{Crash, Status, Suite, scenario};
use dryturn_hitl::{Choice, Outcome, Record, Session, SessionError, async_trait};
use dryturn_ledger::Ledger;
use serde_json::{Value, json};

use crate::rust::run_suite;
use crate::support::*;

/// Stores its input in the run's ledger, and does the work elsewhere.
struct StoresOnlyItsInput {
    stored: AgentSession,
    elsewhere: AgentSession,
}

#[async_trait]
impl Session for StoresOnlyItsInput {
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        self.stored.send(input).await?;
        self.elsewhere.send(input).await
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        self.elsewhere.outcome().await
    }

    async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<(), SessionError> {
        self.elsewhere.decide(call, choice, by).await
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        self.elsewhere.record().await
    }
}

#[test]
fn a_session_that_stores_only_its_input_cannot_be_swept() {
    let pay = Tool::untyped("pay", Body::new(async |_: Value, _| Ok("paid")));
    let agent = Agent::new().tool(pay);
    let talking = scenario("s").input("Hi.").crash(Crash::Sweep);
    let paying = talking.clone().call("pay", json!({}));
    for (begun, complaint) in [
        (talking, "only a part of its turn"),
        (paying, "a call to pay is not in the run's ledger"),
    ] {
        let swept = begun.text("Done.").expect(contains("Done"));
        let partial = Suite::new(agent.clone()).session(async |stage| {
            let stored = stage.open()?;
            let conversation = Ledger::in_memory().unwrap().conversation("own");
            let elsewhere = stage.agent.open(conversation, stage.model).unwrap();
            Ok(StoresOnlyItsInput { stored, elsewhere })
        });
        let result = run_suite(partial, swept.clone());
        assert_eq!(result.status, Status::Errored);
        assert!(
            messages(&result).contains(complaint),
            "{}",
            messages(&result)
        );

        let whole = Suite::new(agent.clone()).session(async |stage| stage.open());
        assert_eq!(run_suite(whole, swept).status, Status::Passed);
    }
}

#[test]
fn a_retry_may_make_the_tool_of_one_crash_act_twice() {
    passes(
        "crash: {after_effect: email}, tools: {email: {returns: sent}}, \
         script: [call: email, text: Sent.], human: [resolve: {name: email, as: retry}], \
         expect: [tool_called: {name: email, times: 2}]",
    );
}
