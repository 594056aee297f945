//! What a function is given for each turn, and what comes of what it returns.

use std::io;

use dryturn_eval::Status::{Errored, Failed, Passed};
use dryturn_eval::checks::{answer_data_equals, contains, equals, turn_completed, turn_failed};
use dryturn_eval::{AgentHandle, Crash, InProcess, scenario};
use dryturn_hitl::answer;
use dryturn_trajectory::Choice;
use serde_json::json;

use super::desk::{asking, refusal, run, run_in, suite};
use crate::support::assert_ends;

/// Calls a tool in its second turn, and says what it knows.
async fn recount(run: AgentHandle) -> io::Result<String> {
    let memory = run.memory::<Vec<String>>();
    let mut inputs = memory.lock().await;
    inputs.push(run.input().to_owned());
    if run.turn() == 2 {
        let noted = run.tool("note").call((), async |()| io::Result::Ok(()));
        noted.await.map_err(|it| it.into_own(io::Error::other))?;
    }
    Ok(format!("{inputs:?} {} {}", run.turn(), run.is_recovering()))
}

#[test]
fn memory_lasts_until_a_crash() {
    let two_turns = || asking(InProcess::new(recount)).input("On.");
    let whole = two_turns().expect(equals(r#"["Go.", "On."] 2 false"#));
    assert_ends(&run(whole.iterations(3)), Passed, "");
    let crashed = || two_turns().crash(Crash::BeforeEffect("note".into()));
    let forgotten = crashed().expect(equals(r#"["On."] 2 true"#));
    assert_ends(&run(forgotten), Passed, "");
    let next = crashed().input("More.");
    let next = next.expect(equals(r#"["On.", "More."] 3 false"#));
    assert_ends(&run(next), Passed, "");
}

#[test]
fn a_scenario_may_choose_another_function_than_its_suite() {
    let saying = |text| InProcess::new(move |_| async move { io::Result::Ok(text) });
    let suite = suite().in_process(saying("suite"));
    let inherits = scenario("s").input("Go.").expect(equals("suite"));
    assert_ends(&run_in(&suite, inherits), Passed, "");
    let chooses = asking(saying("own")).expect(equals("own"));
    assert_ends(&run_in(&suite, chooses), Passed, "");
}

#[test]
fn a_value_that_is_no_string_is_a_structured_answer() {
    let agent = InProcess::new(async |_| io::Result::Ok(json!({"owed": 42})));
    let result = run(asking(agent).expect(answer_data_equals(json!({"owed": 42}))));
    assert_ends(&result, Passed, "");
}

#[test]
fn a_question_is_put_to_the_user() {
    let agent = InProcess::new(async |run: AgentHandle| {
        let question = json!({"question": "Which order?", "response_type": "freeform"});
        match run.ask_user(question).await {
            Choice::Answer { text, .. } => Ok(text),
            _ => Err("no answer"),
        }
    });
    let result = run(asking(agent).human(answer("A-17")).expect(equals("A-17")));
    assert_ends(&result, Passed, "");
}

#[test]
fn an_error_fails_the_turn() {
    let failing = || asking(InProcess::new(async |_| Err::<(), _>("no database")));
    assert_ends(
        &run(failing().expect(turn_completed())),
        Failed,
        "no database",
    );
    assert_ends(&run(failing().expect(turn_failed())), Passed, "");
}

async fn explode<T>(_: T) -> io::Result<()> {
    panic!("it is broken")
}

#[test]
fn a_panic_is_an_error_even_where_a_failure_is_expected() {
    let result = run(asking(InProcess::new(explode)).expect(turn_failed()));
    assert_ends(&result, Errored, "the agent panicked: it is broken");
}

#[test]
fn a_panic_in_a_tool_is_an_error_even_if_it_is_caught() {
    let agent = InProcess::new(async |run: AgentHandle| {
        let _ = tokio::spawn(run.tool("refund").call((), explode)).await;
        io::Result::Ok("Done.")
    });
    let result = run(asking(agent).expect(contains("Done")));
    assert_ends(&result, Errored, "refund broke: it panicked: it is broken");
}

#[test]
fn a_script_that_is_never_asked_for_is_an_error() {
    let scripted = asking(InProcess::new(recount)).text("Go.");
    let result = run(scripted.expect(contains("Go.")));
    assert_ends(&result, Errored, "`AgentHandle::openai_url`");
}

#[test]
fn variables_cannot_reach_a_function() {
    let with_env = asking(InProcess::new(recount)).env("SHOP", "open");
    assert!(refusal(with_env.expect(turn_completed())).contains("is for programs"));
}
