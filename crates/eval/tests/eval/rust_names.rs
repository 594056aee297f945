//! Errors about a scenario in Rust name its methods.

use dryturn_eval::checks::contains;
use dryturn_eval::{Crash, Explore, Plan, Scenario, Suite, scenario};

use crate::support::refusal;

fn refusal_in_rust(scenario: Scenario) -> String {
    let planned = Plan::of(&Suite::default(), [scenario.input("Hi.")]);
    planned.err().unwrap().to_string()
}

#[test]
fn a_missing_script_is_explained_with_methods() {
    let why = refusal_in_rust(scenario("s").expect(contains("a")));
    let note = "(in Rust, `script` is `.call(…).text(…)`, `mode: real` is `.live()`)";
    assert!(why.ends_with(note), "{why}");
}

#[test]
fn advice_is_given_as_a_method() {
    let explored = scenario("s").explore(Explore::new()).always(contains("a"));
    let why = refusal_in_rust(explored.crash(Crash::Sweep));
    assert!(why.contains("`Explore::with(MixIn::Crashes)`"), "{why}");
}

#[test]
fn a_file_is_told_only_of_keys() {
    let why = refusal("scenarios: [{name: s, input: Hi., expect: [contains: a]}]");
    assert!(why.ends_with("`mode: real`"), "{why}");
}
