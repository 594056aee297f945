use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::{Agent, Approval, Tool, TurnBudget};
use dryturn_hitl::{Choice, Outcome, TurnFailure, approve};
use dryturn_ledger::{Ledger, ManualClock};
use dryturn_messages::{Reply, Usage};
use serde_json::{Value, json};

use crate::support::*;

/// A reply of 100 tokens, for ten cents.
fn priced(reply: Reply) -> Reply {
    let mut usage = Usage::new(90, 10);
    usage.cost = Some(0.1);
    reply.with_usage(usage)
}

fn searching(searches: usize) -> Vec<Reply> {
    let mut replies = vec![priced(Reply::call("search", json!({}))); searches];
    replies.push(priced(Reply::text("Found.")));
    replies
}

fn tokens(tokens: u64) -> TurnBudget {
    TurnBudget::default().tokens(tokens)
}

#[track_caller]
fn assert_over(outcome: Outcome, words: &str) {
    let Outcome::OverBudget(over_budget) = outcome else {
        panic!("there was {outcome}");
    };
    assert_eq!(over_budget.to_string(), words);
}

#[tokio::test]
async fn a_turn_waits_in_the_inbox_for_good_until_its_budget_is_raised_far_enough() {
    let clock = Arc::new(ManualClock::default());
    let ledger = Ledger::in_memory().unwrap().with_clock(clock.clone());
    let (search, log) = logging("search");
    let agent = Agent::new().tool(search).budget(tokens(150));
    let model = Spy::new([searching(3), searching(2)].concat());
    let pause = drive_on(&ledger, &agent, &model).send("Go.").await.unwrap();
    assert_over(pause.clone(), "200 tokens spent of 150 tokens");

    clock.advance(Duration::from_secs(365 * 24 * 3600));
    assert_eq!(ledger.expire().await.unwrap(), 0);
    let mut waiting = ledger
        .waiting(None, 9)
        .await
        .unwrap()
        .conversations
        .remove(0);
    let entry = agent
        .inbox(&ledger, None, 9)
        .await
        .unwrap()
        .entries
        .remove(0);
    assert_eq!((entry.deadline, &entry.outcome), (None, &pause));
    let json = json!(pause);
    assert_eq!(json["detail"]["budget"], json!({"tokens": 150}));
    assert_eq!(serde_json::from_value::<Outcome>(json).unwrap(), pause);
    for (budget, why) in [
        (tokens(200), "would still have 200 tokens spent of 200"),
        (TurnBudget::default(), "would still have"),
        (tokens(100), "cannot be lowered"),
        (tokens(900).cost(5.0), "no budget of cost to raise"),
        (tokens(900).cost(f64::NAN), "NaN is not"),
    ] {
        let error = waiting.raise_budget(budget, "dana").await.unwrap_err();
        assert!(error.to_string().contains(why), "{error}");
    }
    waiting.raise_budget(tokens(300), "dana").await.unwrap();
    assert!(waiting.raise_budget(tokens(400), "eve").await.is_err());

    let mut driver = drive_on(&ledger, &agent, &model);
    assert_over(
        driver.await_outcome().await.unwrap(),
        "300 tokens spent of 300 tokens",
    );
    assert!(!driver.raise_budget(tokens(9000)).await.unwrap().is_pause());
    assert_eq!(log.lock().unwrap().len(), 3);

    // The next turn has spent nothing, and has the agent's own budget.
    assert_over(
        driver.send("More.").await.unwrap(),
        "200 tokens spent of 150 tokens",
    );
    let canceled = driver.decide_turn(Choice::CancelTurn).await.unwrap();
    assert!(matches!(canceled, Outcome::Error(it) if it.reason == TurnFailure::CANCELED));
    assert_eq!(driver.record().await.unwrap().over_budget(), None);
}

#[tokio::test]
async fn a_sub_agent_spends_from_its_parents_budget() {
    let research = Tool::agent("research", Agent::new().tool(logging("search").0));
    let agent = Agent::new()
        .tool(research)
        .budget(TurnBudget::default().cost(0.8));
    let task = priced(Reply::call("research", json!({"task": "Look."})));
    let model = Spy::new([vec![task], searching(8), searching(0)].concat());
    let mut driver = drive(&agent, &model);
    // As floats, eight times 0.1 is a little under 0.8.
    assert_over(driver.send("Go.").await.unwrap(), "$0.8 spent of $0.8");
    driver
        .raise_budget(TurnBudget::default().cost(2.0))
        .await
        .unwrap();
    assert_eq!(driver.record().await.unwrap().text(), "Found.");
}

#[tokio::test]
async fn time_counts_only_while_a_worker_runs_the_turn() {
    let clock = Arc::new(ManualClock::default());
    let ledger = Ledger::in_memory().unwrap().with_clock(clock.clone());
    let tools_clock = clock.clone();
    let search = Tool::new("search", move |_: Value, _| {
        tools_clock.advance(Duration::from_secs(6));
        async { Ok("done") }
    });
    let budget = TurnBudget::default().time(Duration::from_secs(10));
    let agent = Agent::new()
        .tool(search.approval(Approval::Always))
        .budget(budget);
    let model = Spy::new(searching(2));
    let mut driver = drive_on(&ledger, &agent, &model);
    driver.send("Go.").await.unwrap();
    clock.advance(Duration::from_secs(3600));
    assert!(matches!(
        driver.respond(approve("search")).await.unwrap(),
        Outcome::Review(_)
    ));
    clock.advance(Duration::from_secs(3600));
    let mut driver = drive_on(&ledger, &agent, &model);
    assert_over(
        driver.respond(approve("search")).await.unwrap(),
        "12s spent of 10s",
    );
}

#[tokio::test]
async fn a_reply_that_cannot_be_counted_fails_the_turn_before_it_acts() {
    let unpriced = Reply::call("search", json!({})).with_usage(Usage::new(1, 1));
    let cost = TurnBudget::default().cost(1.0);
    for (budget, reply) in [
        (cost, unpriced),
        (cost, Reply::text("An answer at once.")),
        (tokens(100), Reply::call("search", json!({}))),
    ] {
        let (search, log) = logging("search");
        let agent = Agent::new().tool(search).budget(budget);
        let outcome = drive(&agent, &Spy::new([reply])).send("Go.").await.unwrap();
        assert!(matches!(outcome, Outcome::Error(it) if it.reason == TurnFailure::UNKNOWN_USAGE));
        assert!(log.lock().unwrap().is_empty());
    }
    let agent = Agent::new().budget(TurnBudget::default().cost(f64::NAN));
    assert!(drive(&agent, &Spy::new([])).send("Go.").await.is_err());
}

#[tokio::test]
async fn a_cost_that_is_no_price_is_not_known() {
    for cost in [f64::NAN, -1.0] {
        let mut usage = Usage::new(90, 10);
        usage.cost = Some(cost);
        let agent = Agent::new().budget(TurnBudget::default().cost(1.0));
        let model = Spy::new([Reply::text("Hi.").with_usage(usage)]);
        let outcome = drive(&agent, &model).send("Go.").await.unwrap();
        assert!(
            outcome.to_string().contains(TurnFailure::UNKNOWN_USAGE),
            "{outcome}"
        );
    }
}
