//! What a plan knows of its scenarios before they run.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use dryturn_eval::checks::contains;
use dryturn_eval::{Crash, Fixture, Journal, Options, Plan, Status, Suite, scenario};
use tokio::sync::{Barrier, Notify};

use crate::support::*;

const FILE: &[u8] = b"
scenarios:
  - {name: s, dataset: d.csv, input: Go., tools: {t: {returns: '{{cell}}'}}, script: [call: t], expect: [tool_called: t]}";

fn plan(rows: &str) -> Plan {
    load(&[("a.eval.yaml", FILE), ("d.csv", rows.as_bytes())])
        .1
        .unwrap()
}

#[test]
fn the_fingerprint_follows_every_cell_and_override() {
    let plans = [
        plan("cell\na"),
        plan("cell\nb"),
        plan("cell\na").iterations(2),
        plan("cell\na").crash(Crash::Sweep),
    ];
    let prints: std::collections::BTreeSet<_> = plans.iter().map(Plan::fingerprint).collect();
    assert!(prints.len() == 4 && prints.contains(&plan("cell\r\na\r\n").fingerprint()));
}

#[test]
fn the_fingerprint_follows_a_scenario_in_rust() {
    let print = |part| {
        let scenario = scenario("s")
            .input("Hi.")
            .text("Hello.")
            .expect(contains(part));
        Plan::of(&Suite::default(), [scenario])
            .unwrap()
            .fingerprint()
    };
    assert_ne!(print("Hello"), print("Bye"));
}

#[cfg(unix)]
#[test]
fn a_run_that_was_dear_is_saved_unless_it_was_skipped() {
    let folder = tempfile::tempdir().unwrap();
    let saved = |keys: &str| {
        let (_home, plan) = load(&[(
            "a.eval.yaml",
            file(&format!("script: [text: A.], {keys}")).as_bytes(),
        )]);
        let path = folder.path().join("journal");
        let journal = Some(Journal::fresh(path.clone(), String::new()).unwrap().into());
        let mut options = Options::default();
        options.journal = journal;
        options.offline = !keys.contains("judge");
        run_with(plan.unwrap(), options);
        Journal::resume(path, String::new()).unwrap().saved()
    };
    let judge = r#"judge: {run: [echo, '{"verdict": "yes"}']}, expect: [rubric: Kind.]"#;
    assert_eq!(
        [
            "expect: [command: ['true']]",
            judge,
            "expect: [rubric: Kind.]"
        ]
        .map(saved),
        [1, 1, 0]
    );
}

#[test]
fn overrides_reach_every_row() {
    let plan = plan("cell\na\nb").iterations(3).crash(Crash::Sweep);
    assert_eq!(plan.most_runs(), 6);
    let results = run_with(plan, Options::default());
    assert!(
        results.len() == 2
            && results
                .iter()
                .all(|row| row.rate.passed == 3 && row.runs.len() > 3)
    );
}

#[test]
fn a_row_whose_log_has_gone_since_it_was_loaded_is_an_error() {
    let file =
        b"scenarios: [{name: s, dataset: d.csv, transcript: '{{log}}', expect: [no_tool_called]}]";
    let (folder, plan) = load(&[
        ("a.eval.yaml", file),
        ("d.csv", b"log\nl.json"),
        ("l.json", b""),
    ]);
    drop(folder);
    let result = run_with(plan.unwrap(), Options::default()).remove(0);
    assert!(
        result.status == Status::Errored && messages(&result).contains("no file matches `l.json`")
    );
    assert!(result.name == "s [row 1]" && result.place.file.ends_with("a.eval.yaml"));
}

#[test]
fn a_fault_that_every_row_would_have_is_told_once() {
    let file = b"scenarios: [{name: s, dataset: d.csv, script: [text: A.], expect: [tool_called: a, tool_called: b]}]";
    let Err(errors) = load(&[("a.eval.yaml", file), ("d.csv", b"input\na\nb\nc")]).1 else {
        panic!("it loaded")
    };
    assert!(
        errors.0.len() == 2
            && errors
                .0
                .iter()
                .all(|error| error.cause.starts_with("row 1 of"))
    );
}

#[test]
fn the_runs_of_one_sweep_go_on_at_once_and_are_reported_in_order() {
    // The first two crashed runs wait for each other, so one at a time they would time out.
    let begun = Arc::new(AtomicUsize::new(0));
    let meeting = Arc::new(Barrier::new(2));
    let fixture = Fixture::new().with(move |_| {
        let number = begun.fetch_add(1, Ordering::SeqCst);
        let meeting = meeting.clone();
        async move {
            if number == 1 || number == 2 {
                meeting.wait().await;
            }
            Ok(())
        }
    });
    let swept = scenario("s")
        .fixture("meeting")
        .input("Hi.")
        .text("Hello.")
        .crash(Crash::SweepTwice)
        .timeout(Duration::from_secs(20))
        .expect(contains("Hello"));
    let plan = Plan::of(&Suite::default().fixture("meeting", fixture), [swept]).unwrap();

    let result = run_with(plan, Options::default()).remove(0);
    assert_eq!(result.status, Status::Passed, "{}", messages(&result));
    let crashed = result.runs.iter().filter_map(|run| run.sweep.as_ref());
    let points: Vec<_> = crashed.map(|sweep| sweep.points.clone()).collect();
    assert!(points.is_sorted() && points.contains(&vec![1, 2]));
}

#[tokio::test]
async fn an_interrupted_sweep_reports_none_of_its_passed_runs() {
    // The third run never ends, and the plan is interrupted once it has begun.
    let begun = Arc::new(AtomicUsize::new(0));
    let stuck = Arc::new(Notify::new());
    let tell = stuck.clone();
    let fixture = Fixture::new().with(move |_| {
        let is_third = begun.fetch_add(1, Ordering::SeqCst) == 2;
        let tell = tell.clone();
        async move {
            if is_third {
                tell.notify_one();
                std::future::pending::<()>().await;
            }
            Ok(())
        }
    });
    let swept = scenario("s")
        .fixture("stuck")
        .input("Hi.")
        .text("Hello.")
        .crash(Crash::Sweep)
        .expect(contains("Hello"));
    let plan = Plan::of(&Suite::default().fixture("stuck", fixture), [swept]).unwrap();

    let mut results = Vec::new();
    plan.run(Options::default(), stuck.notified(), |result| {
        results.push(result)
    })
    .await;
    assert_eq!(results[0].status, Status::Undecided);
    assert_eq!(results[0].runs, []);
}
