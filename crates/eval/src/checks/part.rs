//! The simple checks of which a check is made, each with where it stands in it.

use dryturn_agent::Agent;
use dryturn_judge::Case;
use dryturn_trajectory::{Call, CallStatus};

use super::check::Check;
use super::check::Kind;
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
        let outermost = Part {
            check: self,
            turns: None,
            negated: self.negated,
            is_an_alternative: false,
        };
        outermost.add_to(&mut parts);
        parts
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
        self.probes()
            .any(|it| matches!(it, Probe::Sql(_) | Probe::Command(_)))
    }

    pub(crate) fn is_judged(&self) -> bool {
        self.probes().any(Probe::asks_a_judge)
    }

    /// Whether it says that some call to `tool` may end with `status`.
    pub(crate) fn expects(&self, tool: &str, status: CallStatus) -> bool {
        self.parts().iter().any(|part| part.expects(tool, status))
    }

    /// Whether it says that `call` may end as it did, in the turn that it was in.
    pub(crate) fn expects_end_of(&self, call: &Call) -> bool {
        self.parts().iter().any(|part| {
            part.turns.is_none_or(|turns| turns.include(call.turn))
                && part.expects(&call.name, call.status)
        })
    }
}

impl<'c> Part<'c> {
    fn add_to(self, parts: &mut Vec<Self>) {
        let Some(group) = self.check.group() else {
            return parts.push(self);
        };
        for check in &group.members {
            let mut member = Self { check, ..self };
            member.negated ^= check.negated;
            member.is_an_alternative |= self.negated;
            match group.kind {
                Kind::In(turns) => member.turns = Some(turns),
                Kind::AnyOf => member.is_an_alternative = true,
            }
            member.add_to(parts);
        }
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
