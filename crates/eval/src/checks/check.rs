//! What all checks have in common.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use dryturn_judge::Case;
use dryturn_results::{Failure, FailureKind, Place};
use dryturn_text::{brief, panicked};
use dryturn_trajectory::{Answer, Args, Pattern, Record, Trajectory, Turn, TurnState};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::probe::{Probe, observed};

/// Something that must be true of a run.
#[derive(Clone)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct Check {
    pub(crate) place: Place,
    /// Completes the sentence "expected …".
    expected: String,
    pub(crate) negated: bool,
    test: Arc<dyn for<'r> Fn(&'r Record) -> Finding<'r> + Send + Sync>,
    /// Why it cannot be used, if it was built from something bad.
    pub(crate) fault: Option<String>,
    /// The tools that it names.
    pub(crate) tools: Vec<String>,
    /// What must be observed for it.
    pub(crate) probe: Option<Arc<Probe>>,
    /// Whether a single miss fails the scenario.
    pub(crate) always: bool,
    /// Whether it speaks for how this run ended, so that the turn need not have completed.
    pub(crate) covers_ending: fn(&Record) -> bool,
}

/// What a check makes of a record.
pub(super) enum Finding<'r> {
    /// Whether it holds, and a way to say what happened. Only this is inverted by `not`.
    Decided(bool, Box<dyn FnOnce() -> String + 'r>),
    /// There was nothing to check.
    Undecidable(FailureKind, String),
}

impl<'r> Finding<'r> {
    pub(super) fn new(holds: bool, happened: impl FnOnce() -> String + 'r) -> Self {
        Self::Decided(holds, Box::new(happened))
    }

    pub(super) fn error(why: impl Into<String>) -> Self {
        Self::Undecidable(FailureKind::Error, why.into())
    }
}

impl Check {
    #[track_caller]
    pub(super) fn new(
        expected: impl Into<String>,
        test: impl for<'r> Fn(&'r Record) -> Finding<'r> + Send + Sync + 'static,
    ) -> Self {
        Self {
            place: Place::caller(),
            expected: expected.into(),
            negated: false,
            test: Arc::new(test),
            fault: None,
            tools: Vec::new(),
            probe: None,
            always: false,
            covers_ending: |_| false,
        }
    }

    /// A check that misses without an answer, under `not` too.
    #[track_caller]
    pub(super) fn on_answer(
        expected: impl Into<String>,
        test: impl for<'r> Fn(&'r Answer, &'r Record) -> Finding<'r> + Send + Sync + 'static,
    ) -> Self {
        Self::new(expected, move |record| match record.answer() {
            Some(answer) => test(answer, record),
            None => no_answer(record),
        })
    }

    /// A check that reads what `probe` saw, which is a `T`.
    #[track_caller]
    pub(super) fn observing<T: DeserializeOwned>(
        probe: Probe,
        expected: String,
        test: impl for<'r> Fn(T, &'r Record) -> Finding<'r> + Send + Sync + 'static,
    ) -> Self {
        let key = probe.key();
        let mut check = Self::new(expected, move |record| match observed(record, &key) {
            Ok(seen) => test(seen, record),
            Err(why) => Finding::error(why),
        });
        check.probe = Some(Arc::new(probe));
        check
    }

    /// A check that was built from something bad. A scenario that has it is refused.
    #[track_caller]
    pub(crate) fn faulty(why: impl ToString) -> Self {
        let why = why.to_string();
        Self {
            fault: Some(why.clone()),
            ..Self::new("a check that can be used", move |_| Finding::error(&why))
        }
    }

    pub(crate) fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub(super) fn naming<'a>(self, tools: impl IntoIterator<Item = &'a str>) -> Self {
        let tools: std::collections::BTreeSet<_> = tools.into_iter().collect();
        Self {
            tools: tools.into_iter().map(str::to_owned).collect(),
            ..self
        }
    }

    pub(crate) fn runs_a_command(&self) -> bool {
        matches!(self.probe.as_deref(), Some(Probe::Command(_)))
    }

    pub(crate) fn is_judged(&self) -> bool {
        matches!(
            self.probe.as_deref(),
            Some(Probe::Judge(_) | Probe::Similar(_))
        )
    }

    pub(crate) fn always(self) -> Self {
        Self {
            always: true,
            ..self
        }
    }

    /// Checks that it can be used in a scenario that gives judges `reference`.
    pub(crate) fn verify(&self, reference: &Case) -> Result<(), String> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        match &self.probe {
            Some(probe) => probe.verify(reference),
            None => Ok(()),
        }
    }

    /// Asserts that it holds of a run, as in a test or a `pass` predicate.
    #[track_caller]
    pub fn assert(&self, record: &Record) {
        if let Some(failure) = self.failure(record) {
            panic!("{}", failure.message);
        }
    }

    /// Asserts that it holds of a run with this answer and no calls.
    #[track_caller]
    pub fn assert_text(&self, answer: &str) {
        let turn = Turn::new(
            "",
            TurnState::Completed {
                answer: Answer::from_text(answer),
            },
        );
        self.assert(&Record::new(vec![turn], Trajectory::default()));
    }

    /// Why it does not hold of `record`, if it does not.
    pub fn failure(&self, record: &Record) -> Option<Failure> {
        let finding = catch_unwind(AssertUnwindSafe(|| (self.test)(record)))
            .unwrap_or_else(|panic| Finding::error(panicked(&*panic)));
        match finding {
            Finding::Decided(holds, _) if holds != self.negated => None,
            Finding::Decided(_, happened) => Some(self.failed(FailureKind::Miss, happened())),
            Finding::Undecidable(kind, why) => Some(self.failed(kind, why)),
        }
    }

    pub(crate) fn failed(&self, kind: FailureKind, happened: String) -> Failure {
        let mut failure = Failure::new(kind, &self.place, Some(self.to_string()), happened);
        failure.always = self.always;
        failure
    }
}

/// Completes the sentence "expected …".
impl std::fmt::Display for Check {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.negated {
            f.write_str("the opposite of: ")?;
        }
        f.write_str(&self.expected)
    }
}

pub(super) fn no_answer<'r>(record: &Record) -> Finding<'r> {
    Finding::Undecidable(
        FailureKind::Miss,
        format!("there is no answer: {}", record.ending()),
    )
}

/// Inverts pass and fail, but never an error, a skip or the lack of an answer.
pub fn not(check: impl Into<Check>) -> Check {
    let check = check.into();
    Check {
        negated: !check.negated,
        covers_ending: |_| false,
        ..check
    }
}

/// A check of your own. `expected` completes the sentence "expected …".
#[track_caller]
pub fn satisfies(
    expected: impl Into<String>,
    test: impl Fn(&Record) -> bool + Send + Sync + 'static,
) -> Check {
    Check::new(expected, move |record| {
        Finding::new(test(record), || {
            format!("the closure disagrees; {}", record.ending())
        })
    })
}

/// The field of `value` that is named `key`, or else the one at a path such as `items.0.price`.
fn field<'v>(value: &'v Value, key: &str) -> Option<&'v Value> {
    let step = |within: &'v Value, part: &str| {
        within
            .get(part)
            .or_else(|| within.get(part.parse::<usize>().ok()?))
    };
    value
        .get(key)
        .or_else(|| key.split('.').try_fold(value, step))
}

/// Whether the field `key` of `value` matches, and what it is.
pub(super) fn field_matches<'r>(value: &'r Value, key: &str, pattern: &Pattern) -> Finding<'r> {
    let found = field(value, key);
    Finding::new(
        pattern.matches_field(found, Args::Exact),
        move || match found {
            Some(found) => format!("it is {}", brief(found)),
            None => format!("it is absent from {}", brief(value)),
        },
    )
}
