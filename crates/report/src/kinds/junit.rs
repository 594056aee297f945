//! JUnit XML, for CI systems' test tabs.

use std::io::{self, Write};
use std::time::Duration;

use dryturn_results::{ScenarioResult, Status, Summary};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::explanation::{explanation, gaps_in_sweep, headline, resumed};
use crate::{Commands, Inert, Kind, Reporter, Scope, story};

pub(super) const KIND: Kind = Kind {
    name: "junit",
    open: |out, scope, commands| Box::new(Junit::new(out, commands).with_scope(scope.clone())),
};

/// A suite for each file, and a case for each scenario. One that stays undecided is a failure.
///
/// ```
/// use dryturn_report::{Commands, Junit, Reporter};
/// use dryturn_results::{Failure, Place, RunResult, ScenarioResult, Status, Summary};
///
/// # let place = Place::whole("refunds.eval.yaml".as_ref());
/// # let miss = Failure::miss(&place, "a refund", "the model asked for no tool");
/// # let run = RunResult::new(Status::Failed, Default::default(), vec![miss]);
/// # let failed = ScenarioResult::new("a refund is paid", place, Status::Failed, vec![run]);
/// let mut written = Vec::new();
/// let mut report = Junit::new(&mut written, Commands::default());
/// report.scenario(&failed)?;
/// report.finish(&Summary { failed: 1, ..Summary::default() })?;
/// drop(report);
///
/// assert!(String::from_utf8(written)?.contains("<failure"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Junit<W> {
    out: W,
    commands: Commands,
    scope: Scope,
    suites: Vec<TestSuite>,
}

impl<W: Write> Junit<W> {
    /// A report to `out`.
    pub fn new(out: W, commands: Commands) -> Self {
        Self {
            out,
            commands,
            scope: Scope::default(),
            suites: Vec::new(),
        }
    }

    /// Has it say what the command behind it left out.
    #[must_use]
    pub fn with_scope(mut self, scope: Scope) -> Self {
        self.scope = scope;
        self
    }
}

impl<W: Write> Reporter for Junit<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        let file = Inert(&result.place.file).to_string();
        let mut case = TestCase::new(
            Inert(&result.name).to_string(),
            case_status(result, &self.commands)?,
        );
        let seconds = result.runs.iter().map(|run| run.duration_ms / 1000.0).sum();
        case.set_classname(&*file)
            .set_time(Duration::try_from_secs_f64(seconds).unwrap_or_default());
        let explored = story::gist(result).map(|gist| Inert(gist).to_string());
        let notes = [
            explored,
            crate::injection::gist(result),
            gaps_in_sweep(result),
            resumed(result),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        if !notes.is_empty() {
            case.set_system_out(notes.join("\n"));
        }
        // Scenarios that follow each other in one file share a suite.
        match self.suites.last_mut() {
            Some(suite) if suite.name.as_str() == file => {
                suite.add_test_case(case);
            }
            _ => {
                let mut suite = TestSuite::new(file);
                suite.add_test_case(case);
                self.suites.push(suite);
            }
        }
        Ok(())
    }

    fn finish(&mut self, _: &Summary) -> io::Result<()> {
        let mut report = Report::new("dryturn");
        // The format has no place for properties of the whole run.
        let properties = self.scope.lines();
        for suite in &mut self.suites {
            for (label, text) in &properties {
                suite.add_property((*label, text.as_str()));
            }
        }
        report.add_test_suites(self.suites.drain(..));
        report.serialize(&mut self.out).map_err(io::Error::other)?;
        self.out.flush()
    }
}

fn case_status(result: &ScenarioResult, commands: &Commands) -> io::Result<TestCaseStatus> {
    let mut status = match result.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed | Status::Undecided => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Errored => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::Skipped => TestCaseStatus::skipped(),
    };
    if result.status != Status::Passed {
        status
            .set_type(result.status.to_string())
            .set_message(headline(result))
            .set_description(explanation(result, commands)?);
    }
    Ok(status)
}
