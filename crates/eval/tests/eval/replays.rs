//! What a replay holds a run to, and the judges given in Rust that the options reach.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use dryturn_eval::checks::{contains, rubric};
use dryturn_eval::{
    Options, Plan, Recordings, Scenario, ScenarioResult, Status, Stub, Suite, scenario,
};
use dryturn_judge::{Ballot, Case, Criterion, Grader, Judge, Verdict, async_trait};
use dryturn_messages::{Reply, Request, Usage};
use dryturn_model::{Model, ModelError};
use serde_json::{Value, json};

use crate::support::*;

/// Calls `open`, and then answers.
struct Opener;

#[async_trait]
impl Model for Opener {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        Ok(match request.history.replies() {
            0 => Reply::call("open", json!({})),
            _ => Reply::text("Opened."),
        })
    }
}

/// Says yes for a dollar, as a model or as a grader, and counts how often.
#[derive(Default)]
struct Paid(AtomicUsize);

impl Paid {
    fn charge(&self) -> Option<Usage> {
        self.0.fetch_add(1, Ordering::SeqCst);
        let mut usage = Usage::new(1, 1);
        usage.cost = Some(1.0);
        Some(usage)
    }

    fn asked(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

#[async_trait]
impl Model for Paid {
    async fn reply(&self, _: Request<'_>) -> Result<Reply, ModelError> {
        let mut reply = Reply::text(r#"{"verdict": "yes"}"#);
        reply.usage = self.charge();
        Ok(reply)
    }
}

#[async_trait]
impl Grader for Paid {
    async fn vote(&self, _: &Criterion, _: &Case) -> Ballot {
        let mut ballot = Ballot::from(Ok(Verdict::yes_if(true, "So.")));
        ballot.usage = self.charge();
        ballot
    }
}

fn run_as(suite: &Suite, scenario: Scenario, set: impl FnOnce(&mut Options)) -> ScenarioResult {
    let mut options = Options::default();
    set(&mut options);
    run_with(Plan::of(suite, [scenario]).unwrap(), options).remove(0)
}

fn ticket(number: u8, state: &str) -> Value {
    json!({
        "id": format!("0000000{number}-0000-4000-8000-000000000000"),
        "due": format!("2026-03-0{number}T10:00:00Z"),
        "epoch": number,
        "state": state,
    })
}

#[test]
fn a_changed_result_is_a_miss_that_names_the_vary_which_makes_it_a_hit() {
    let suite = Suite::default()
        .model(Arc::new(Opener))
        .judge(Judge::model(Arc::new(Paid::default())))
        .vary(["open:epoch"]);
    let asked = || scenario("s").input("Go.").expect(rubric("It is done."));
    let scripted = asked().call("open", json!({})).text("Opened.");
    for scenario in [asked().live(), scripted] {
        let folder = tempfile::tempdir().unwrap();
        let run = |recordings: fn(_) -> Recordings, result, vary: &[&str]| {
            let stubbed = scenario.clone().stub("open", Stub::returns(result));
            run_as(&suite, stubbed.vary(vary.to_vec()), |options| {
                options.recordings = Some(recordings(folder.path().to_owned()));
            })
        };
        assert_eq!(
            run(Recordings::Record, ticket(1, "open"), &[]).status,
            Status::Passed
        );
        assert_eq!(
            run(Recordings::Replay, ticket(1, "open"), &[]).status,
            Status::Passed
        );

        let missed = run(Recordings::Replay, ticket(2, "open"), &[]);
        let said = messages(&missed);
        assert_eq!(missed.status, Status::Errored);
        assert!(
            said.contains(r#"add `vary: ["open:due","open:id"]`"#),
            "{said}"
        );

        let vary = ["open:due", "open:id"];
        let hit = run(Recordings::Replay, ticket(2, "open"), &vary);
        assert_eq!(hit.status, Status::Passed, "{}", messages(&hit));
        assert_eq!(
            run(Recordings::Replay, ticket(2, "shut"), &vary).status,
            Status::Errored
        );
    }
}

fn judged_by(judge: Judge) -> Scenario {
    let greeting = scenario("s").input("Hi.").text("Hello.");
    greeting.judge(judge).expect(rubric("It greets."))
}

#[test]
fn a_judge_given_in_rust_is_held_offline_capped_and_replayed() {
    let judges: [fn(Arc<Paid>) -> Judge; 2] = [|paid| Judge::model(paid), |paid| Judge::new(paid)];
    for judge in judges {
        let paid = Arc::new(Paid::default());
        let run = |votes, set: &dyn Fn(&mut Options)| {
            let before = paid.asked();
            let scenario = judged_by(judge(paid.clone()).votes(votes));
            (
                run_as(&Suite::default(), scenario, set).status,
                paid.asked() - before,
            )
        };
        assert_eq!(run(3, &|_| {}), (Status::Passed, 2));
        assert_eq!(
            run(3, &|options| options.offline = true),
            (Status::Skipped, 0)
        );
        assert_eq!(
            run(3, &|options| options.max_cost = Some(0.5)),
            (Status::Undecided, 1)
        );

        let folder = tempfile::tempdir().unwrap();
        let record = Some(Recordings::Record(folder.path().to_owned()));
        let replay = Some(Recordings::Replay(folder.path().to_owned()));
        assert_eq!(
            run(1, &|options| options.recordings = replay.clone()),
            (Status::Errored, 0)
        );
        assert_eq!(
            run(1, &|options| options.recordings = record.clone()),
            (Status::Passed, 1)
        );
        assert_eq!(
            run(1, &|options| options.recordings = replay.clone()),
            (Status::Passed, 0)
        );
    }
}

#[test]
fn a_closure_judges_offline() {
    let closure = Judge::from_fn(|_, _| Ok(Verdict::yes_if(true, "So.")));
    let result = run_as(&Suite::default(), judged_by(closure), |options| {
        options.offline = true
    });
    assert_eq!(result.status, Status::Passed);
}

#[cfg(unix)]
#[test]
fn a_judges_program_is_skipped_offline() {
    let text = file(
        r#"script: [text: A.], judge: {run: [echo, '{"verdict": "yes"}']}, expect: [rubric: Kind.]"#,
    );
    for (offline, status) in [(true, Status::Skipped), (false, Status::Passed)] {
        let (_folder, plan) = load(&[("a.eval.yaml", text.as_bytes())]);
        let mut options = Options::default();
        options.offline = offline;
        assert_eq!(run_with(plan.unwrap(), options)[0].status, status);
    }
}

#[tokio::test]
async fn one_scenario_runs_under_the_settings_beside_its_suite() {
    let folder = tempfile::tempdir().unwrap();
    let suite = Suite::default().eval_dir(folder.path());
    let seeded = scenario("s")
        .fixture("shop")
        .input("Hi.")
        .text("Hello.")
        .expect(contains("Hello"));
    assert!(suite.run(seeded.clone()).await.is_err());
    std::fs::write(folder.path().join("dryturn.yaml"), SHOP).unwrap();
    assert_eq!(suite.run(seeded).await.unwrap().status, Status::Passed);
}
