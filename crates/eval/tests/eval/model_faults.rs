//! The script steps `error` and `delay`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use dryturn_agent::Agent;
use dryturn_eval::checks::{latency_ms, no_tool_called, turn_failed_as};
use dryturn_eval::{Options, Plan, Scenario, ScenarioResult, Stage, Status, Suite, scenario};
use dryturn_hitl::{OneShot, async_trait};
use dryturn_messages::{History, Reply, Request};
use dryturn_model::{Model, ModelError, ModelFault};

use crate::support::{fails, file, messages, passes, refusal, run, run_with};

const GAVE_UP: &str = "expect: [{turn_failed: model_error}]";

/// Each fault of the first run, as `turn.step fault`.
fn faults(result: &ScenarioResult) -> Vec<String> {
    let faults = result.runs[0].record.model_faults.iter();
    let shown = faults.map(|it| format!("{}.{} {}", it.turn, it.step, it.fault));
    shown.collect()
}

#[track_caller]
fn assert_ends(result: &ScenarioResult, status: Status, saying: &str) {
    let said = messages(result);
    let is_right = result.status == status && said.contains(saying);
    assert!(is_right, "it was {}: {said}", result.status);
}

fn run_in(suite: Suite, scenario: Scenario) -> ScenarioResult {
    let plan = Plan::load(&[suite.scenarios([scenario.input("Go.")])], &[]).unwrap();
    run_with(plan, Options::default()).remove(0)
}

#[test]
fn our_loop_retries_a_fault_and_the_record_has_its_place() {
    let result = run(
        "input: [One., Two.], expect: [{contains: b}], script: [{error: 429}, {text: a},
        {call: lookup}, {error: disconnect}, {error: 529}, {text: b}]",
    );
    assert_ends(&result, Status::Passed, "");
    assert_eq!(faults(&result), ["0.0 429", "1.2 disconnect", "1.2 529"]);
    assert!(!result.runs[0].record.gave_up_on_a_model_fault());
}

#[test]
fn our_loop_gives_up_where_it_would_on_a_real_fault() {
    for (keys, attempts) in [
        ("script: [{error: 500}]", 4),
        ("script: [{error: 500}], model: {retries: 1}", 2),
        ("script: [{error: 401}, {text: a}]", 1),
        ("script: [{error: garbage}, {text: a}]", 1),
    ] {
        let result = run(&format!("{keys}, {GAVE_UP}"));
        assert_ends(&result, Status::Passed, "");
        assert_eq!(faults(&result).len(), attempts, "{keys}");
    }
}

#[test]
fn giving_up_fails_a_scenario_that_does_not_expect_it() {
    fails(
        "script: [{error: 500}], expect: [{no_tool_called: refund}]",
        "failed as model_error (the model failed with an injected 500)",
    );
    fails(
        &format!("script: [{{error: 500}}, {{text: a}}], {GAVE_UP}"),
        "the turn to fail as model_error",
    );
}

#[test]
fn delays_and_pauses_before_retries_count_in_the_latency() {
    let script = "script: [{error: 429}, {error: 500, delay: 1m}, {text: a, delay: 5m}]";
    passes(&format!("{script}, expect: [{{latency_ms: 400000}}]"));
    fails(
        &format!("{script}, expect: [{{latency_ms: 361500}}]"),
        "a latency of at most",
    );
}

#[test]
fn a_delay_over_the_models_timeout_times_out_and_the_retry_gets_the_next_step() {
    let result = run(
        "model: {timeout: 30s}, script: [{call: lookup, delay: 1h}, {text: a}],
        expect: [{no_tool_called: lookup}, {latency_ms: 60000}]",
    );
    assert_ends(&result, Status::Passed, "");
    assert_eq!(faults(&result), ["0.0 timeout"]);
}

#[test]
fn a_delay_meets_the_agents_limit_for_a_whole_reply() {
    let suite = Suite::new(Agent::new().model_timeout(Duration::from_secs(60)));
    let slow = scenario("s")
        .error(ModelFault::Status(500))
        .delay(Duration::from_secs(60))
        .text("Late.")
        .expect(turn_failed_as("model_error"))
        .expect(latency_ms(90_000.0));
    let result = run_in(suite, slow);
    assert_ends(&result, Status::Passed, "");
    assert_eq!(faults(&result), ["0.0 500", "0.0 timeout"]);
}

#[test]
fn a_script_with_faults_survives_the_crash_sweep() {
    let refund = "{call: {name: refund, arguments: {pence: 5}}}";
    let paid_once = "{sql: {query: 'SELECT count(*) FROM refunds', equals: 1}}";
    for (ending, check) in [
        ("{error: 500}, {text: a, delay: 1m}", "{contains: a}"),
        ("{error: 500}", "{turn_failed: model_error}"),
        ("{error: 400}, {text: a}", "{turn_failed: model_error}"),
    ] {
        let result = run(&format!(
            "crash: sweep, script: [{{error: 429}}, {refund}, {ending}], expect: [{check}, {paid_once}]"
        ));
        assert_ends(&result, Status::Passed, "");
        assert!(result.runs.len() > 3);
    }
}

#[test]
fn an_outage_after_an_injected_fault_is_still_an_error() {
    struct GoesDown(AtomicUsize);

    #[async_trait]
    impl Model for GoesDown {
        async fn reply(&self, _: Request<'_>) -> Result<Reply, ModelError> {
            match self.0.fetch_add(1, Ordering::Relaxed) {
                0 => Err(ModelFault::Status(503).into()),
                _ => Err(ModelError::Outage("it is down".to_owned())),
            }
        }
    }
    let suite = Suite::new(Agent::new()).model(Arc::new(GoesDown(AtomicUsize::new(0))));
    let result = run_in(
        suite,
        scenario("s").live().expect(turn_failed_as("model_error")),
    );
    assert_ends(&result, Status::Errored, "it is down");
}

/// A function that asks its model `requests` times, and then fails.
fn failing_function(requests: usize) -> Suite {
    Suite::default().session(move |stage: Stage| async move {
        Ok(OneShot::new(move |_| {
            let model = stage.model.clone();
            async move {
                for _ in 0..requests {
                    let _ = model.reply(Request::new(&History::default())).await;
                }
                Err::<String, _>("it failed")
            }
        }))
    })
}

#[test]
fn a_function_that_fails_is_excused_only_by_the_fault_that_it_got_last() {
    let script = scenario("s").error(ModelFault::Status(400)).text("a");
    let expecting = script.expect(turn_failed_as("model_error"));
    for (requests, status) in [
        (0, Status::Errored),
        (1, Status::Passed),
        (2, Status::Errored),
    ] {
        assert_ends(
            &run_in(failing_function(requests), expecting.clone()),
            status,
            "",
        );
    }
    // It gave no trajectory, so nothing shows what it called.
    let unseen = expecting.expect(no_tool_called("refund"));
    assert_ends(
        &run_in(failing_function(1), unseen),
        Status::Errored,
        "refund",
    );
}

#[test]
fn a_step_that_cannot_be_given_does_not_load() {
    for (step, says) in [
        ("{error: 200}", "`200` is not a status from 400 to 599"),
        ("{error: 70000}", "`70000` is not a status"),
        ("{error: hang}", "`hang` is not a status"),
        ("{error: null, text: a}", "`null` is not a status"),
        ("{error: timeout}", "a longer `delay`"),
        ("{error: 500, text: a}", "in place of a reply"),
        ("{error: 500, call: lookup}", "in place of a reply"),
        ("{error: 500, stop: cut_off}", "in place of a reply"),
        ("{delay: 1s}", "a step needs"),
        ("{text: a, delay: soon}", "`soon` is not a duration"),
    ] {
        let why = refusal(file(&format!("script: [{step}], {GAVE_UP}")));
        assert!(
            why.starts_with("a.eval.yaml:") && why.contains(says),
            "{why}"
        );
    }
    for (script, says) in [
        (
            scenario("s").error(ModelFault::Status(200)),
            "the `error` of step 1",
        ),
        (
            scenario("s").text("a").delay(Duration::ZERO),
            "needs a step after it",
        ),
    ] {
        let script = script.input("Go.").expect(turn_failed_as("model_error"));
        let why = Plan::load(&[Suite::default().scenarios([script])], &[])
            .err()
            .unwrap();
        assert!(why.to_string().contains(says), "{why}");
    }
}

#[cfg(unix)]
mod outside {
    use super::*;
    use crate::support::run_files;

    const PROGRAM: &str = "{run: [python3, -S, agent.py]}";
    const PYTHON: &str = "{python: 'agent:answer'}";
    const SERVICE: &str = "{run: [python3, -S, agent.py, --serve],
        http: {url: 'http://127.0.0.1:${DRYTURN_PORT}', body: '${INPUT}', settle: 0s}}";

    fn run_agent(agent: &str, habits: &str, keys: &str) -> ScenarioResult {
        let text = file(&format!("agent: {agent}, input: {habits}, {keys}"));
        let agent = include_bytes!("model_faults.py");
        run_files(&[("a.eval.yaml", text.as_bytes()), ("agent.py", agent)]).remove(0)
    }

    #[test]
    fn an_agent_that_retries_or_apologises_completes_its_turn() {
        let keys = "expect: [{contains: a}], script: [{error: disconnect}, {error: garbage},
            {call: lookup}, {error: 429}, {text: a}]";
        let result = run_agent(PROGRAM, "retry", keys);
        assert_ends(&result, Status::Passed, "");
        assert_eq!(
            faults(&result),
            ["0.0 disconnect", "0.0 garbage", "0.1 429"]
        );

        let keys = "script: [{error: 500}], expect: [{contains: Sorry}]";
        let result = run_agent(PYTHON, "[retry apologise, apologise]", keys);
        assert_ends(&result, Status::Passed, "");
        assert_eq!(
            faults(&result),
            ["0.0 500", "0.0 500", "0.0 500", "1.0 500"]
        );
    }

    #[test]
    fn an_agent_that_raises_or_exits_has_given_up() {
        let keys = format!("script: [{{call: lookup}}, {{error: 500}}], {GAVE_UP}");
        for (agent, habit) in [
            (PROGRAM, "retry"),
            (PYTHON, "retry"),
            (SERVICE, "retry"),
            (SERVICE, "exit"),
        ] {
            assert_ends(&run_agent(agent, habit, &keys), Status::Passed, "");
        }
        let result = run_agent(
            PROGRAM,
            "raise",
            "script: [{error: 500}], expect: [turn_completed]",
        );
        assert_ends(
            &result,
            Status::Failed,
            "model_error (after an injected 500",
        );
    }

    #[test]
    fn a_fault_does_not_excuse_an_agent_that_dies_before_it_or_after_recovering() {
        let keys = format!("script: [{{error: 500}}, {{text: a}}], {GAVE_UP}");
        for habits in ["die-first", "retry die-later"] {
            assert_ends(&run_agent(PROGRAM, habits, &keys), Status::Errored, "a bug");
            assert_ends(&run_agent(SERVICE, habits, &keys), Status::Errored, "a bug");
        }
        let result = run_agent(PYTHON, "retry die-later", &keys);
        assert_ends(&result, Status::Failed, "failed as exception");
    }

    #[test]
    fn a_delay_is_real_and_meets_the_agents_own_timeout() {
        let keys = "script: [{text: a, delay: 100ms}], expect: [{latency_ms: 99}]";
        let result = run_agent(PROGRAM, "wait", keys);
        assert_ends(&result, Status::Failed, "a latency of at most");
        assert!(faults(&result).is_empty());

        let script = "script: [{call: lookup, delay: 1h}, {text: a}]";
        let keys = format!("{script}, expect: [{{not: {{tool_requested: lookup}}}}]");
        let result = run_agent(SERVICE, "impatient retry", &keys);
        assert_ends(&result, Status::Passed, "");
        assert_eq!(faults(&result), ["0.0 timeout"]);

        let result = run_agent(PROGRAM, "impatient", &format!("{script}, {GAVE_UP}"));
        assert_ends(&result, Status::Passed, "");
    }

    #[test]
    fn a_program_that_meets_faults_survives_the_crash_sweep() {
        for (ending, check) in [
            ("{error: 500}, {text: a}", "{contains: a}"),
            ("{error: 500}", "{turn_failed: model_error}"),
        ] {
            let keys = format!(
                "crash: sweep, script: [{{error: 429}}, {{call: lookup}}, {ending}], expect: [{check}]"
            );
            let result = run_agent(PROGRAM, "retry", &keys);
            assert_ends(&result, Status::Passed, "");
            assert!(result.runs.len() > 2);
        }
    }
}
