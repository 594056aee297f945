use dryturn_agent::Agent;
use dryturn_hitl::Outcome;
use dryturn_messages::{Reply, Stop};
use serde_json::json;

use crate::support::*;

async fn outcome(agent: &Agent, script: Vec<Reply>) -> Outcome {
    drive(agent, &Spy::new(script)).send("Go.").await.unwrap()
}

fn failed_as(outcome: &Outcome, reason: &str) -> bool {
    matches!(outcome, Outcome::Error(failure) if failure.reason == reason)
}

#[tokio::test]
async fn a_structured_answer_must_meet_its_schema() {
    let agent = Agent::new().final_answer(json!({"required": ["verdict"]}).try_into().unwrap());
    let verdict = json!({"verdict": "approve"});
    for good in [
        Reply::data(verdict.clone()),
        Reply::text(verdict.to_string()),
    ] {
        let Outcome::Completed(Some(answer)) = outcome(&agent, vec![good]).await else {
            panic!()
        };
        assert_eq!(
            (answer.text, answer.data),
            (verdict.to_string(), Some(verdict.clone()))
        );
    }
    for bad in [
        Reply::data(json!({})),
        Reply::text("Approved!"),
        Reply::text(""),
    ] {
        assert!(failed_as(
            &outcome(&agent, vec![bad]).await,
            "invalid_answer"
        ));
    }
}

#[tokio::test]
async fn the_last_allowed_step_may_answer_but_not_call() {
    let (tool, log) = logging("t");
    let (agent, call) = (
        Agent::new().tool(tool).max_steps(2),
        Reply::call("t", json!({})),
    );
    assert!(matches!(
        outcome(&agent, vec![call.clone(), Reply::text("Done.")]).await,
        Outcome::Completed(_)
    ));
    assert!(failed_as(
        &outcome(&agent, vec![call; 5]).await,
        "max_steps"
    ));
    assert_eq!(log.lock().unwrap().len(), 3);
}

#[tokio::test]
async fn a_cut_off_or_refused_reply_is_no_answer_and_its_calls_do_not_run() {
    let (tool, log) = logging("t");
    let agent = Agent::new().tool(tool);
    for (stop, reason) in [(Stop::CutOff, "cut_off"), (Stop::Refused, "refused")] {
        assert!(failed_as(
            &outcome(&agent, vec![Reply::call("t", json!({})).with_stop(stop)]).await,
            reason
        ));
    }
    assert!(log.lock().unwrap().is_empty());
}
