//! What all checks have in common.

mod group;
mod member;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use dryturn_agent::Agent;
use dryturn_results::{Failure, FailureKind, Place};
use dryturn_text::panicked;
use dryturn_trajectory::{Answer, CallStatus, Pattern, Record, Trajectory, Turn, TurnState};
use serde::de::DeserializeOwned;

use super::combine::{self, Lapse};
use super::fields::Tested;
use super::finding::{Basis, Finding};
use super::needs::{ANY_TOOL, Needs};
use super::probe::{Probe, observed};
use super::search::Search;
use super::turns::TurnAlone;
pub(super) use group::{Group, Kind};

/// A check's test of a record. It is also given the paths of the fields that a schema declares.
pub(super) type Test = dyn for<'r> Fn(&'r Record, &[String]) -> Finding<'r> + Send + Sync;

/// A test that gives a finding for each turn of a record, in the light of the turns before it.
type TestByTurn = dyn Fn(&Record, &[String]) -> Vec<Finding<'static>> + Send + Sync;

/// Something that must be true of a run.
///
/// ```
/// use dryturn_eval::checks::contains;
///
/// let log = r#"[{"role": "user", "content": "Refund me."}, {"role": "assistant", "content": "Refunded."}]"#;
/// let record = dryturn_trajectory::import(log)?.remove(0);
///
/// contains("Refunded").assert(&record);
/// assert!(contains("sorry").failure(&record).is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct Check {
    pub(crate) place: Place,
    /// Completes the sentence "expected …".
    pub(super) expected: String,
    pub(crate) needs: Needs,
    pub(super) test: Arc<Test>,
    /// It takes the place of `test` inside a turn, if that turn alone does not hold all the evidence.
    test_by_turn: Option<Arc<TestByTurn>>,
    /// The checks that it is made of, which take the place of `test`.
    group: Option<Box<Group>>,
    pub(crate) negated: bool,
    /// Whether, before any `not`, it holds when nothing matches.
    pub(super) asserts_absence: bool,
    /// Why it cannot be used, if it was built from something bad.
    pub(crate) fault: Option<String>,
    /// The tools that it names.
    pub(crate) tools: Vec<String>,
    /// Its pattern, where a schema may describe what that tests.
    pub(super) tested: Option<Box<Tested>>,
    /// What it holds a value against, which tells an exploration what to try.
    pub(crate) pattern: Option<Box<Pattern>>,
    /// The paths of those fields that a schema declares.
    declared: Vec<String>,
    /// The ways in which it expects its tools' calls to go wrong.
    pub(super) expects: &'static [CallStatus],
    /// What it looks for in the answer, if that can be looked for in any text.
    pub(super) search: Option<Arc<Search>>,
    /// Whether the run must gather all that its model is sent.
    pub(crate) reads_model_input: bool,
    /// Whether it is a check on calls, which can be narrowed to one agent's.
    pub(super) takes_agent: bool,
    /// The agent to whose calls it is narrowed.
    pub(super) of_agent: Option<String>,
    /// Whether a single miss fails the scenario.
    pub(crate) always: bool,
    /// Whether it speaks for how this run ended, so that the turn need not have completed.
    pub(super) covers_ending: fn(&Record) -> bool,
}

impl Check {
    /// A check that applies `test` to a record which shows what it `needs`.
    #[track_caller]
    pub(super) fn new(
        needs: Needs,
        expected: impl Into<String>,
        test: impl for<'r> Fn(&'r Record) -> Finding<'r> + Send + Sync + 'static,
    ) -> Self {
        Self::on_fields(needs, expected, None, move |record, _| test(record))
    }

    /// Like [`new`](Self::new), for a test that reads the `tested` fields. It is told which of them
    /// a schema declares, since only those may be missing.
    #[track_caller]
    pub(super) fn on_fields(
        needs: Needs,
        expected: impl Into<String>,
        tested: Option<Tested>,
        test: impl for<'r> Fn(&'r Record, &[String]) -> Finding<'r> + Send + Sync + 'static,
    ) -> Self {
        Self {
            place: Place::caller(),
            expected: expected.into(),
            needs,
            test: Arc::new(test),
            test_by_turn: None,
            group: None,
            negated: false,
            asserts_absence: false,
            fault: None,
            tools: Vec::new(),
            pattern: tested.as_ref().map(|it| Box::new(it.pattern.clone())),
            tested: tested.map(Box::new),
            declared: Vec::new(),
            expects: &[],
            search: None,
            reads_model_input: false,
            takes_agent: false,
            of_agent: None,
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
        Self::new(Needs::Turns, expected, move |record| {
            match record.answer() {
                Some(answer) => test(answer, record),
                None => Finding::no_answer(record),
            }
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
        let needs = Needs::Observation(Arc::new(probe));
        Self::new(needs, expected, move |record| {
            match observed(record, &key) {
                Ok(seen) => test(seen, record),
                Err(why) => Finding::error(why),
            }
        })
    }

    /// A check that holds each turn against all before it, and misses where `find` gives a lapse.
    /// With none it says `otherwise`.
    #[track_caller]
    pub(super) fn looking_back(
        needs: Needs,
        expected: String,
        tested: Option<Tested>,
        otherwise: &'static str,
        find: impl Fn(&Record, &[String]) -> Vec<Lapse> + Clone + Send + Sync + 'static,
    ) -> Self {
        let find_all = find.clone();
        Self::on_fields(needs, expected, tested, move |record, declared| {
            combine::all(&find_all(record, declared), otherwise)
        })
        .by_turn(move |record, declared| {
            combine::all_by_turn(find(record, declared), record.turns.len(), otherwise)
        })
    }

    /// Gives it a test for use inside a turn, which sees the whole record.
    pub(super) fn by_turn(
        self,
        test: impl Fn(&Record, &[String]) -> Vec<Finding<'static>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            test_by_turn: Some(Arc::new(test)),
            ..self
        }
    }

    /// A check that is made of others. It names their tools, and cannot be used if one of them cannot.
    #[track_caller]
    pub(super) fn of_group(expected: String, group: Group) -> Self {
        let tools = group.members.iter().flat_map(|member| &member.tools);
        let mut check = Self::new(Needs::Members, expected, |_| {
            Finding::error("a group has no test of its own")
        })
        .naming(tools.map(String::as_str));
        let mut parts = group.members.iter().flat_map(Self::parts);
        check.fault = parts.find_map(|part| part.check.fault.clone());
        check.reads_model_input = group.members.iter().any(|it| it.reads_model_input);
        check.group = Some(Box::new(group));
        check
    }

    /// A check that was built from something bad. A scenario that has it is refused.
    #[track_caller]
    pub(crate) fn faulty(why: impl ToString) -> Self {
        let why = why.to_string();
        let fault = Some(why.clone());
        let expected = "a check that can be used";
        Self {
            fault,
            ..Self::new(Needs::Turns, expected, move |_| Finding::error(&why))
        }
    }

    pub(crate) fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub(super) fn naming<'a>(self, tools: impl IntoIterator<Item = &'a str>) -> Self {
        let tools: BTreeSet<_> = tools.into_iter().filter(|tool| *tool != ANY_TOOL).collect();
        Self {
            tools: tools.into_iter().map(str::to_owned).collect(),
            ..self
        }
    }

    pub(crate) fn always(self) -> Self {
        Self {
            always: true,
            ..self
        }
    }

    pub(super) fn group(&self) -> Option<&Group> {
        self.group.as_deref()
    }

    pub(super) fn members_mut(&mut self) -> &mut [Self] {
        match &mut self.group {
            Some(group) => &mut group.members,
            None => &mut [],
        }
    }

    /// Whether it speaks for how this run ended, so that the turn need not have completed.
    pub(crate) fn covers_ending(&self, record: &Record) -> bool {
        match &self.group {
            Some(group) => !self.negated && group.covers_ending(record),
            None => (self.covers_ending)(record),
        }
    }

    /// Learns which of the fields that it tests the schemas of `agent` declare.
    pub(crate) fn read_schemas(&mut self, agent: &Agent) {
        if let Some(tested) = &self.tested {
            self.declared = tested.declared_paths(agent);
        }
        for member in self.members_mut() {
            member.read_schemas(agent);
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
        let answer = Answer::from_text(answer);
        let turn = Turn::new("", TurnState::Completed { answer });
        self.assert(&Record::new(vec![turn], Trajectory::default()));
    }

    /// Why it does not hold of `record`, if it does not. Where the record cannot tell, that is an error.
    pub fn failure(&self, record: &Record) -> Option<Failure> {
        match self.find(record) {
            Finding::Decided { holds, .. } if holds != self.negated => None,
            Finding::Decided { happened, .. } => Some(self.failed(FailureKind::Miss, happened())),
            Finding::Undecidable(kind, why) => Some(self.failed(kind, why)),
            Finding::NoAnswer(why) => Some(self.failed(FailureKind::Miss, why)),
        }
    }

    /// Whether all that keeps it from holding is that `record` lacks an answer which it is about.
    pub(crate) fn lacks_an_answer(&self, record: &Record) -> bool {
        // A group may be about an earlier turn's.
        let may_lack_one = self.group.is_some() || record.answer().is_none();
        may_lack_one && matches!(self.find(record), Finding::NoAnswer(_))
    }

    /// What it finds of the whole of `record`.
    pub(super) fn find<'r>(&self, record: &'r Record) -> Finding<'r> {
        let find = || match (&self.fault, &self.group) {
            (Some(why), _) => Finding::error(why),
            (None, Some(group)) => group.find(record),
            (None, None) => (self.test)(record, &self.declared),
        };
        let finding = catch_unwind(AssertUnwindSafe(find))
            .unwrap_or_else(|panic| Finding::error(panicked(&*panic)));
        self.held_to_evidence(finding, record)
    }

    /// What it finds of each of these `turns` of `whole`.
    pub(super) fn find_in_each<'r>(
        &self,
        whole: &Record,
        turns: &'r [TurnAlone],
    ) -> Vec<Finding<'r>> {
        let findings = if let Some(group) = &self.group {
            group.find_in_each(whole, turns)
        } else if let Some(test) = &self.test_by_turn {
            let first = turns.first().map_or(0, |turn| turn.position);
            test(whole, &self.declared)
                .into_iter()
                .skip(first)
                .collect()
        } else {
            return turns.iter().map(|turn| self.find(&turn.record)).collect();
        };
        let of_turns = findings.into_iter().zip(turns);
        of_turns
            .map(|(finding, turn)| self.held_to_evidence(finding, &turn.record))
            .collect()
    }

    /// The rule of evidence. Every check's finding comes through here.
    fn held_to_evidence<'r>(&self, finding: Finding<'r>, record: &Record) -> Finding<'r> {
        if let Finding::Decided {
            basis: Basis::Witness,
            ..
        } = finding
        {
            return finding;
        }
        if let Err(out_of_sight) = self.needs.met_by(record) {
            return Finding::cannot_tell(out_of_sight);
        }
        match finding {
            Finding::Decided {
                holds,
                basis: Basis::Doubtful(why),
                ..
            } if holds != self.negated => Finding::cannot_tell(why),
            finding => finding,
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
    Check::new(Needs::WholeRecord, expected, move |record| {
        Finding::new(test(record), || {
            format!("the closure disagrees; {}", record.ending())
        })
    })
}
