//! What a journal keeps, and for which plan.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::Approval;
use dryturn_eval::checks::contains;
use dryturn_eval::{
    Journal, Options, Plan, Scenario, SimulatedUser, Stub, Suite, UserRules, scenario,
};
use dryturn_hitl::{Policy, approve};
use serde_json::json;

use crate::support::*;

#[test]
fn the_fingerprint_follows_the_human_the_policy_and_the_stubs_of_a_scenario_in_rust() {
    let changes: [fn(Scenario) -> Scenario; 18] = [
        |it| it,
        |it| it.human(approve("t")),
        |it| it.wait(Duration::from_secs(1)),
        |it| it.policy(Policy::approve_all()),
        |it| it.policy(Policy::reject_all()),
        |it| it.stub("t", Stub::returns(json!(2))),
        |it| it.stub("t", Stub::fails("down")),
        |it| it.stub("t", Stub::real().approval(Approval::Once)),
        |it| it.max_steps(3),
        |it| it.vary(["id"]),
        |it| it.user(UserRules::new().rule("a", "b")),
        |it| it.user(UserRules::new().rule("a", "c")),
        |it| it.user(UserRules::new().rule("c", "b")),
        |it| it.user(SimulatedUser::new("a")),
        |it| it.user(SimulatedUser::new("b")),
        |it| it.user(SimulatedUser::new("a").persona("b")),
        |it| it.user(SimulatedUser::new("a").max_turns(3)),
        |it| it.user(SimulatedUser::new("a").model(Default::default())),
    ];
    let print = |change: fn(Scenario) -> Scenario| {
        let gated = Stub::returns(json!(1)).approval(Approval::Always);
        let base = scenario("s").stub("t", gated).input("Hi.").text("Hello.");
        let plan = Plan::of(&Suite::default(), [change(base.expect(contains("Hello")))]);
        plan.unwrap().fingerprint()
    };
    let prints = changes.map(print);
    assert_eq!(prints, changes.map(print));
    assert_eq!(
        std::collections::BTreeSet::from(prints).len(),
        changes.len()
    );
}

fn fresh(path: &Path) -> Arc<Journal> {
    Journal::fresh(path.to_owned(), String::new())
        .unwrap()
        .into()
}

fn saved(path: &Path) -> usize {
    Journal::resume(path.to_owned(), String::new())
        .unwrap()
        .saved()
}

fn run_into(journal: &Arc<Journal>, keys: &str) {
    let text = file(&format!("script: [text: A.], {keys}"));
    let (_folder, plan) = load(&[("a.eval.yaml", text.as_bytes())]);
    let mut options = Options::default();
    options.journal = Some(journal.clone());
    run_with(plan.unwrap(), options);
}

#[cfg(unix)]
#[test]
fn an_error_is_tried_again_unless_the_run_also_broke_an_always() {
    for (keys, expected) in [
        ("expect: [command: ['false']]", 1),
        ("expect: [command: [sh, -c, 'exit 127']]", 0),
        (
            "expect: [command: [sh, -c, 'exit 127']], always: [contains: B]",
            1,
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        run_into(&fresh(&path), keys);
        assert_eq!(saved(&path), expected, "{keys}");
    }
}

#[cfg(unix)]
#[test]
fn a_command_that_starts_and_completes_meanwhile_leaves_a_running_ones_runs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let running = fresh(&path);
    run_into(&running, "iterations: 3, expect: [command: ['true']]");

    let other = fresh(&path);
    run_into(&other, "expect: [command: ['true']]");
    other.clear().unwrap();
    assert_eq!(saved(&path), 3);

    running.clear().unwrap();
    assert_eq!(saved(&path), 0);
}
