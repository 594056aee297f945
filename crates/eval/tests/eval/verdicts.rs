//! From the runs of a scenario to its status.

use std::time::Duration;

use dryturn_eval::checks::*;
use dryturn_eval::{Fixture, Options, Plan, Scenario, Status, Suite, scenario};
use dryturn_ledger::Work;
use dryturn_runner::Goal;

use crate::support::*;

/// Each letter of `runs` is a run that passes, fails, errs or hangs. `rule` holds unless it is an `r`.
fn status(runs: &'static str, change: impl Fn(Scenario) -> Scenario, strict: bool) -> Status {
    let fixture = Fixture::new().with(async move |world| {
        let sql = match runs.as_bytes()[world.iteration() as usize - 1] {
            b'p' => "SELECT 1 AS fine, 1 AS rule",
            b'f' => "SELECT 0 AS fine, 1 AS rule",
            b'r' => "SELECT 1 AS fine, 0 AS rule",
            b'e' => "SELECT 1 AS rule",
            b'u' => "SELECT 1 AS fine",
            _ => std::future::pending().await,
        };
        world
            .ledger()
            .work(Work::script(format!("CREATE TABLE t AS {sql}")))
            .await
            .unwrap()
            .map(drop)
            .map_err(dryturn_agent::ToolError::new)
    });
    let goal = Goal::runs(runs.len() as u32).success_rate(0.5);
    let base = scenario("s")
        .fixture("f")
        .input("Hi.")
        .text("Hello.")
        .goal(goal);
    let scenario = change(base.expect(sql("SELECT fine FROM t", 1)));
    let plan = Plan::of(&Suite::default().fixture("f", fixture), [scenario]).unwrap();
    let mut options = Options::default();
    options.strict = strict;
    options.offline = true;
    run_with(plan, options)[0].status
}

#[test]
fn a_rate_forgives_misses_and_errors_up_to_its_share() {
    use Status::*;
    let statuses = ["pf", "pe", "pff", "pee", "pef"].map(|runs| status(runs, |same| same, false));
    assert_eq!(statuses, [Passed, Passed, Failed, Errored, Failed]);
    let unsure = |it: Scenario| it.goal(Goal::runs(2).success_rate(0.5).confidence(0.95));
    assert_eq!(status("pp", unsure, false), Undecided);
}

#[test]
fn a_rate_forgives_no_run_that_cannot_show_that_it_kept_a_rule() {
    use Status::*;
    let ruled = |it: Scenario| it.always(sql("SELECT rule FROM t", 1));
    let statuses = ["ppf", "ppe", "ppr", "ppu"].map(|runs| status(runs, ruled, false));
    assert_eq!(statuses, [Passed, Passed, Failed, Errored]);
    let brief = |it: Scenario| it.timeout(Duration::from_secs(1));
    assert_eq!(status("pph", brief, false), Passed);
    assert_eq!(
        status(
            "pph",
            |it| brief(it).always(no_tool_called(ANY_TOOL)),
            false
        ),
        Errored
    );
    let result = run(
        "fixtures: {shop: {sql: nonsense}}, script: [text: A.], expect: [contains: A], always: [no_tool_called]",
    );
    assert!(messages(&result).ends_with("never to start, but the run left no record"));
}

#[test]
fn a_skip_is_never_a_pass_and_hides_no_miss() {
    use Status::*;
    let judged = |it: Scenario| it.expect(rubric("It is kind."));
    let statuses = ["pp", "pf", "pff"].map(|runs| status(runs, judged, false));
    assert_eq!(statuses, [Skipped, Skipped, Failed]);
    assert_eq!(
        [status("pp", judged, true), status("pp", |same| same, true)],
        [Failed, Passed]
    );
    assert_eq!(status("pp", Scenario::live, false), Skipped);
    let unsure = |it: Scenario| it.goal(Goal::runs(2).success_rate(0.5).confidence(0.95));
    assert_eq!(status("pp", |it| unsure(judged(it)), false), Skipped);
    assert_eq!(status("pf", |it| unsure(judged(it)), false), Undecided);
}

#[test]
fn an_interrupted_scenario_is_undecided() {
    let endless = Fixture::new().with(async |_| std::future::pending().await);
    let stuck = scenario("s")
        .fixture("f")
        .input("Hi.")
        .text("Hello.")
        .expect(contains("Hello"));
    let plan = Plan::of(&Suite::default().fixture("f", endless), [stuck]).unwrap();
    let summary = tokio::runtime::Runtime::new().unwrap().block_on(plan.run(
        Options::default(),
        async {},
        drop,
    ));
    assert!(summary.undecided == 1 && summary.blocks());
}
