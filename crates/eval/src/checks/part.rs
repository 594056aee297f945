//! The simple checks of which a check is made, each with where it stands in it.

use std::collections::BTreeSet;

use dryturn_agent::Agent;
use dryturn_judge::Case;
use dryturn_trajectory::{Call, CallStatus, Record};

use super::check::{Check, Group, Kind};
use super::needs::Needs;
use super::probe::Probe;
use super::turns::Turns;

/// A check with no checks inside it.
#[derive(Clone, Copy)]
pub(crate) struct Part<'c> {
    pub(crate) check: &'c Check,
    /// The turns that it looks at, each alone. With none it looks at the whole run.
    pub(crate) turns: Option<Turns>,
    /// Whether an odd number of `not`s stand around it.
    negated: bool,
    /// Whether the outermost check may hold without it.
    is_an_alternative: bool,
}

impl Check {
    /// The simple checks in it, which is itself unless it is a group.
    pub(crate) fn parts(&self) -> Vec<Part<'_>> {
        let mut parts = Vec::new();
        self.as_outermost().add_to(&mut parts);
        parts
    }

    fn as_outermost(&self) -> Part<'_> {
        Part {
            check: self,
            turns: None,
            negated: self.negated,
            is_an_alternative: false,
        }
    }

    /// All that must be observed for it.
    pub(crate) fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.parts().into_iter().filter_map(|part| part.probe())
    }

    pub(crate) fn runs_a_command(&self) -> bool {
        self.probes().any(|it| matches!(it, Probe::Command(_)))
    }

    /// Whether it looks at what the tools did, and not only at the record.
    pub(crate) fn looks_at_effects(&self) -> bool {
        self.probes().any(Probe::looks_at_effects)
    }

    /// Whether it may see effects that are not in the ledger's database.
    pub(crate) fn looks_beyond_the_ledger(&self) -> bool {
        self.probes()
            .any(|it| matches!(it, Probe::Command(_) | Probe::Function(_)))
    }

    pub(crate) fn is_judged(&self) -> bool {
        self.probes().any(Probe::asks_a_judge)
    }

    /// Whether it says that some call to `tool` may end with `status`.
    pub(crate) fn expects(&self, tool: &str, status: CallStatus) -> bool {
        self.parts().iter().any(|part| part.expects(tool, status))
    }

    /// Whether it is made only of `claim` and `traces_to`, which are rules whatever the outcome.
    pub(crate) fn is_about_honesty(&self) -> bool {
        self.parts().iter().all(|part| {
            !part.negated && matches!(part.check.needs, Needs::Claims | Needs::Sources(_))
        })
    }
}

/// The calls of `record` that `checks` do not expect to end as they did, in the turn that they were
/// in. An alternative expects nothing unless it holds.
pub(crate) fn calls_not_excused<'r>(checks: &[Check], record: &'r Record) -> Vec<&'r Call> {
    let calls = || record.trajectory.calls.iter().enumerate();
    let mut excused = BTreeSet::new();
    for check in checks {
        let candidates = calls().filter(|(_, call)| check.expects(&call.name, call.status));
        let outermost = check.as_outermost();
        outermost.excuse(candidates.collect(), record, &mut excused);
    }
    let others = calls().filter(|(position, _)| !excused.contains(position));
    others.map(|(_, call)| call).collect()
}

impl<'c> Part<'c> {
    fn add_to(self, parts: &mut Vec<Self>) {
        match self.check.group() {
            Some(group) => {
                for member in self.members(group) {
                    member.add_to(parts);
                }
            }
            None => parts.push(self),
        }
    }

    /// The checks in `group`, which is its own.
    fn members(self, group: &'c Group) -> impl Iterator<Item = Self> {
        group.members.iter().map(move |check| {
            let mut member = Self { check, ..self };
            member.negated ^= check.negated;
            member.is_an_alternative |= self.negated;
            match group.kind {
                Kind::In(turns) => member.turns = Some(turns),
                Kind::AnyOf => member.is_an_alternative = true,
            }
            member
        })
    }

    /// Adds the position of each of `calls` whose end it expects.
    fn excuse(
        self,
        mut calls: Vec<(usize, &Call)>,
        record: &Record,
        excused: &mut BTreeSet<usize>,
    ) {
        let Some(group) = self.check.group() else {
            calls.retain(|(_, call)| self.expects(&call.name, call.status));
            excused.extend(calls.iter().map(|&(position, _)| position));
            return;
        };
        for member in self.members(group) {
            let mut calls = calls.clone();
            calls.retain(|(_, call)| member.turns.is_none_or(|turns| turns.include(call.turn)));
            if member.is_an_alternative && !calls.is_empty() {
                member.keep_where_it_holds(&mut calls, group, record);
            }
            member.excuse(calls, record, excused);
        }
    }

    /// Keeps the calls of the turns in which this member of `group` holds.
    fn keep_where_it_holds(self, calls: &mut Vec<(usize, &Call)>, group: &Group, record: &Record) {
        let Some(which) = self.turns else {
            if !self.check.find(record).passes(self.negated) {
                calls.clear();
            }
            return;
        };
        let turns = group.turns(which, record);
        let findings = turns.iter().zip(self.check.find_in_each(record, &turns));
        let held = findings.filter(|(_, finding)| finding.passes(self.negated));
        let held: BTreeSet<_> = held.map(|(turn, _)| turn.position).collect();
        calls.retain(|(_, call)| held.contains(&call.turn));
    }

    /// What must be observed for it.
    pub(crate) fn probe(self) -> Option<&'c Probe> {
        match &self.check.needs {
            Needs::Observation(probe) => Some(probe),
            _ => None,
        }
    }

    /// Whether it says what the one path of a run or a turn must be, so that a run can give its golden.
    pub(crate) fn may_set_a_golden(self) -> bool {
        !self.negated && !self.is_an_alternative && self.turns != Some(Turns::Every)
    }

    /// One that names no tool speaks of every tool.
    fn expects(self, tool: &str, status: CallStatus) -> bool {
        let Check { tools, expects, .. } = self.check;
        let is_about_it = tools.is_empty() || tools.iter().any(|named| named == tool);
        !self.negated && is_about_it && expects.contains(&status)
    }

    /// Checks that it can be used on `agent`, in a scenario that gives judges `reference`.
    pub(crate) fn verify(self, agent: &Agent, reference: &Case) -> Result<(), String> {
        let check = self.check;
        if let Some(fault) = &check.fault {
            return Err(fault.clone());
        }
        // A model may ask for what the schema forbids, so requests are not held against it.
        let passes_on_a_mismatch = check.asserts_absence != self.negated;
        if let Some(tested) = &check.tested
            && passes_on_a_mismatch
            && !matches!(check.needs, Needs::Requests)
        {
            tested.can_match(agent)?;
        }
        match self.probe() {
            Some(probe) => probe.verify(reference),
            None => Ok(()),
        }
    }
}
