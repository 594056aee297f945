//! Checks that a judge decides.

use dryturn_judge::{BUILT_IN, Criterion};
use dryturn_results::FailureKind;
use dryturn_text::{brief, no_such, quoted};
use dryturn_trajectory::Record;

use super::check::Check;
use super::finding::Finding;
use super::probe::{Grading, Probe};

/// A judge finds that the answer meets `criteria`. It also sees the calls and their results.
#[track_caller]
pub fn rubric(criteria: impl AsRef<str>) -> Check {
    judged(Criterion::rubric(criteria))
}

/// A judge passes the answer on `criterion`, which may be built in or your own.
#[track_caller]
pub fn judged(criterion: Criterion) -> Check {
    let mut expected = format!("the judge to pass `{}`", criterion.name);
    // A rubric's question has the user's criteria after its first line.
    if let Some((_, criteria)) = criterion.question.split_once('\n') {
        expected += &format!(" {}", quoted(criteria));
    }
    graded_by(Probe::Judge(criterion), expected)
}

/// The answer's embedding has at least this cosine with that of the `expected_output`.
#[track_caller]
pub fn similar(threshold: f64) -> Check {
    let expected = "the answer to be similar to the expected output";
    graded_by(Probe::Similar(threshold), expected.to_owned())
}

/// One of the ten built-in criteria.
#[track_caller]
pub fn judged_for(name: &str) -> Check {
    match Criterion::named(name) {
        Some(criterion) => judged(criterion),
        None => Check::faulty(no_such("criterion", name, BUILT_IN.into_iter())),
    }
}

#[track_caller]
fn graded_by(probe: Probe, expected: String) -> Check {
    Check::observing(probe, expected, read_grading)
}

fn read_grading(grading: Grading, record: &Record) -> Finding<'_> {
    match grading {
        Grading::NoAnswer => Finding::no_answer(record),
        Grading::Skipped { skipped } => Finding::Undecidable(FailureKind::Skip, skipped),
        Grading::Graded(grade) => match grade.passed {
            Some(passed) => Finding::new(passed, move || {
                format!("the judge says: {}", brief(grade.reason))
            }),
            None => Finding::error(grade.reason),
        },
    }
}
