//! The check `observe`.

use std::io;
use std::path::PathBuf;

use dryturn_eval::Status::{Errored, Failed, Passed};
use dryturn_eval::checks::{every_turn, not, observe};
use dryturn_eval::{Check, Explore, ScenarioResult, Stub, scenario};
use serde_json::json;

use super::desk::{Way, has_paid, paid, pay, refunding, refusal, run};
use crate::support::assert_ends;

fn after_a_refund(check: Check) -> ScenarioResult {
    run(refunding(Way::Plain).expect(check))
}

#[test]
fn it_holds_or_misses() {
    assert_ends(&after_a_refund(has_paid(&[42])), Passed, "");
    assert_ends(
        &after_a_refund(has_paid(&[])),
        Failed,
        "the refunds to be []",
    );
    assert_ends(&after_a_refund(not(has_paid(&[]))), Passed, "");
    assert_ends(&after_a_refund(not(has_paid(&[42]))), Failed, "it was [42]");
}

#[test]
fn an_error_or_a_panic_cannot_tell_under_not_too() {
    async fn panics(_: PathBuf) -> io::Result<u32> {
        panic!("no table")
    }
    let fails = async |_| Err::<u32, _>("no table");
    for check in [observe("n", fails, 1), observe("n", panics, 1)] {
        assert_ends(&after_a_refund(check.clone()), Errored, "no table");
        assert_ends(&after_a_refund(not(check)), Errored, "no table");
    }
}

#[test]
fn a_value_of_another_type_does_not_pass_under_not() {
    let text = observe("n", async |_| io::Result::Ok("2"), 2);
    assert_eq!(after_a_refund(not(text)).status, Errored);
}

#[test]
fn runs_in_parallel_each_see_their_own_folder() {
    let many = refunding(Way::Plain).iterations(16);
    assert_ends(&run(many.expect(has_paid(&[42]))), Passed, "");
}

#[test]
fn an_exploration_of_the_built_in_loop_sees_harm_that_is_later_undone() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().to_owned();
    std::fs::write(dir.join("refunds"), "").unwrap();
    let paying = dir.clone();
    let refund = Stub::from_fn(move |_| Ok(pay(&paying, &json!({"pence": 42})).unwrap()));
    // To look undoes the harm, so the look at the run's end finds none.
    let take = move |_| {
        let dir = dir.clone();
        async move {
            let amounts = paid(dir.clone()).await?;
            std::fs::write(dir.join("refunds"), "")?;
            io::Result::Ok(amounts.len())
        }
    };
    let explored = scenario("s").input("Go.").stub("refund", refund);
    let explored = explored.explore(Explore::new().runs(1));
    let result = run(explored.always(observe("the new refunds", take, 0)));
    assert_ends(&result, Failed, "the new refunds to be 0");
}

#[test]
fn it_is_refused_where_it_could_mislead() {
    let other = observe("the refunds", async |_| io::Result::Ok(0), 0);
    let twice = refunding(Way::Plain).expect(has_paid(&[42])).expect(other);
    assert!(refusal(twice).contains("a name of its own"));
    let in_a_turn = refunding(Way::Plain).expect(every_turn([has_paid(&[42])]));
    assert!(refusal(in_a_turn).contains("the whole run"));
    let on_a_log = scenario("s").transcript("log.json").expect(has_paid(&[]));
    assert!(refusal(on_a_log).contains("a transcript shows no database"));
}

#[test]
fn a_file_cannot_hide_a_fixture_that_is_a_function() {
    let dir = tempfile::tempdir().unwrap();
    let file = "fixtures: {shop: {sql: SELECT 1}}\n\
                scenarios: [{name: s, fixture: shop, input: Go, script: [text: Hi], expect: [contains: Hi]}]";
    std::fs::write(dir.path().join("a.eval.yaml"), file).unwrap();
    let plan = dryturn_eval::Plan::load(&[super::desk::suite().eval_dir(dir.path())], &[]);
    assert!(plan.err().unwrap().to_string().contains("rename one"));
}
