//! A golden is written only once its scenario has passed, and all the scenario's runs are held to it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use dryturn_eval::checks::{contains, golden, sql};
use dryturn_eval::{
    Crash, Fixture, Journal, Options, Plan, Scenario, Status, Stub, Suite, scenario,
};
use serde_json::json;
use tokio::sync::Notify;

use crate::support::*;

fn updating() -> Options {
    let mut options = Options::default();
    options.update_goldens = true;
    options.keep_failures = false;
    options
}

fn with_golden(name: &str, file: &Path, note: &str) -> Scenario {
    scenario(name)
        .input("Go.")
        .stub(
            "t",
            Stub::returns(json!(1)).effect(dryturn_agent::Effect::Idempotent),
        )
        .call("t", json!({"note": note}))
        .text("Done.")
        .expect(golden(file))
}

/// The scenario's status, and whether its golden was written.
fn update(change: impl Fn(Scenario) -> Scenario, fixture: Fixture) -> (Status, bool) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("g.json");
    let scenario = change(with_golden("s", &file, "a").fixture("f"));
    let plan = Plan::of(&Suite::default().fixture("f", fixture), [scenario]).unwrap();
    (run_with(plan, updating())[0].status, file.exists())
}

/// A table that has a row from the run numbered `bad_from` on.
fn spoilt_from(bad_from: usize) -> Fixture {
    let begun = Arc::new(AtomicUsize::new(0));
    let table = Fixture::new().sql("CREATE TABLE faults (n INTEGER)");
    table.with(move |world| {
        let is_bad = begun.fetch_add(1, Ordering::SeqCst) + 1 >= bad_from;
        async move {
            if is_bad {
                let insert = dryturn_ledger::Work::script("INSERT INTO faults VALUES (1)");
                world.ledger().work(insert).await.unwrap().unwrap();
            }
            Ok(())
        }
    })
}

#[test]
fn a_later_iteration_or_a_crashed_run_that_fails_keeps_the_golden_from_being_written() {
    let changes: [fn(Scenario) -> Scenario; 2] =
        [|it| it.iterations(4), |it| it.crash(Crash::Sweep)];
    for more_runs in changes {
        let checked = |it| more_runs(it).always(sql("SELECT count(*) FROM faults", json!(0)));
        assert_eq!(update(checked, spoilt_from(3)), (Status::Failed, false));
        assert_eq!(
            update(checked, spoilt_from(usize::MAX)),
            (Status::Passed, true)
        );
    }
}

#[test]
fn a_later_run_that_takes_another_path_misses_the_proposed_golden() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("g.json");
    let grade = |second: &str| {
        let mut graded = scenario("s").expect(golden(&file));
        for (name, tool) in [("1.json", "a"), ("2.json", second)] {
            let log = folder.path().join(name);
            std::fs::write(&log, json!([{"name": tool, "arguments": {}}]).to_string()).unwrap();
            graded = graded.transcript(log);
        }
        let plan = Plan::of(&Suite::default(), [graded]).unwrap();
        (run_with(plan, updating())[0].status, file.exists())
    };
    assert_eq!(grade("b"), (Status::Failed, false));
    assert_eq!(grade("a"), (Status::Passed, true));
}

#[test]
fn two_scenarios_cannot_write_different_calls_to_one_golden() {
    for (second, status) in [("b", Status::Errored), ("a", Status::Passed)] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("g.json");
        let both = [
            with_golden("1", &file, "a"),
            with_golden("2", &file, second),
        ];
        let results = run_with(Plan::of(&Suite::default(), both).unwrap(), updating());
        assert_eq!(results[1].status, status, "{}", messages(&results[1]));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn an_interrupted_scenario_writes_no_golden_until_it_is_resumed_to_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("g.json");
    let journal = folder.path().join("journal");
    // The second run to begin never ends, and the plan is interrupted once it has begun.
    let begun = Arc::new(AtomicUsize::new(0));
    let stuck = Arc::new(Notify::new());
    let tell = stuck.clone();
    let program = Fixture::new().run(dryturn_eval::Command::new(["true"]));
    let fixture = program.with(move |_| {
        let is_second = begun.fetch_add(1, Ordering::SeqCst) == 1;
        let tell = tell.clone();
        async move {
            if is_second {
                tell.notify_one();
                std::future::pending::<()>().await;
            }
            Ok(())
        }
    });
    let suite = Suite::default().fixture("f", fixture);
    let twice = with_golden("s", &file, "a")
        .fixture("f")
        .iterations(2)
        .expect(contains("Done"));

    for expected in [(Status::Undecided, false), (Status::Passed, true)] {
        let mut options = updating();
        options.journal = Some(
            Journal::resume(journal.clone(), String::new())
                .unwrap()
                .into(),
        );
        let plan = Plan::of(&suite, [twice.clone()]).unwrap();
        let summary = plan.run(options, stuck.notified(), |result| {
            assert_eq!((result.status, file.exists()), expected);
        });
        assert_eq!(summary.await.passed, usize::from(expected.1));
    }
}
