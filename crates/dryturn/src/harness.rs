//! Scenarios as tests of their own, under `cargo test` and nextest.

use std::process::ExitCode;

use dryturn_eval::{Options, Plan, Status, Suite};
use dryturn_report::plain_runs;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

/// The `main` of a test target with `harness = false`: each scenario of `suite` is a test.
///
/// Live scenarios are ignored unless `--ignored` or `--include-ignored` is given.
pub fn test_main(suite: Suite) -> ExitCode {
    let trials = match Plan::load(&[suite], &[]) {
        Ok(plan) => plan.split().map(trial).collect(),
        Err(errors) => vec![Trial::test(
            "the scenarios load",
            move || Err(errors.into()),
        )],
    };
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The test for a plan of one scenario.
fn trial(plan: Plan) -> Trial {
    // nextest reads the list of tests by lines.
    let name: String = plan
        .scenarios()
        .iter()
        .map(|scenario| scenario.name().replace(char::is_control, " "))
        .collect();
    let live = plan.scenarios().iter().any(|scenario| scenario.is_live());
    Trial::ignorable_test(name, || run(plan)).with_ignored_flag(live)
}

fn run(plan: Plan) -> Result<Completion, Failed> {
    let mut results = Vec::new();
    let never_interrupted = std::future::pending();
    let running = plan.run(Options::default(), never_interrupted, |result| {
        results.push(result)
    });
    crate::block_on(running)?;
    let result = results.pop().ok_or("the scenario gave no result")?;
    let why = plain_runs(&result)?;
    match result.status {
        Status::Passed => Ok(Completion::Completed),
        Status::Skipped => {
            let words: Vec<&str> = why.split_whitespace().collect();
            Ok(Completion::ignored_with(words.join(" ")))
        }
        status => Err(format!("{status}:\n{why}").into()),
    }
}

#[cfg(test)]
mod tests {
    use dryturn_eval::checks::{contains, not};
    use dryturn_eval::{Plan, Scenario, Suite, scenario};

    #[test]
    fn a_live_scenario_is_ignored_and_one_that_misses_fails() -> anyhow::Result<()> {
        let plan = |scenario: Scenario| Plan::of(&Suite::default(), [scenario]);
        let greeting = scenario("s")
            .input("Hi.")
            .text("Hello.")
            .expect(contains("Hello"));
        assert!(super::trial(plan(greeting.clone().live())?).has_ignored_flag());
        assert!(!super::trial(plan(greeting.clone())?).has_ignored_flag());
        assert!(super::run(plan(greeting)?).is_ok());
        // A transcript's run leaves no folder behind.
        let log = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/stored/1/runs/paid/run.json"
        );
        let graded = |check| plan(scenario("s").transcript(log).expect(check)).map(super::run);
        assert!(graded(not(contains("Never said")))?.is_ok());
        assert!(graded(contains("Never said"))?.is_err());
        Ok(())
    }
}
