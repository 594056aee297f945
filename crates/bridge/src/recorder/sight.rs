//! What the bridge has seen of the calls, and what it has not.

use std::collections::BTreeSet;

use dryturn_hitl::ASK_USER;
use dryturn_trajectory::{Call, CallStatus, Seen, Sight};

use super::{Entry, Recorder};

impl Recorder {
    /// Whether a call to `tool` is meant to come to the bridge.
    pub(super) fn serves(&self, tool: &str) -> bool {
        tool == ASK_USER || self.agent.gate().tool(tool).is_some()
    }

    pub(super) fn sight(&self) -> Sight {
        if !self.has_used_an_endpoint {
            return Sight::Answers;
        }
        let with_bodies = self.agent.gate().tools();
        let mut served: Vec<_> = with_bodies.map(|tool| tool.spec().name.clone()).collect();
        served.push(ASK_USER.to_owned());
        let called = self.entries.iter().map(|entry| &entry.call.name);
        let named = self.offered.iter().chain(called);
        let own: BTreeSet<_> = named.filter(|name| !self.serves(name)).collect();
        Sight::Endpoints {
            served,
            own: own.into_iter().cloned().collect(),
            model_traffic: self.has_model_traffic,
        }
    }

    /// Every tool that is served or was offered to the model, if the program ever listed its tools.
    pub(super) fn tool_names(&self) -> Option<Vec<String>> {
        if self.offered.is_empty() {
            return None;
        }
        let mut names = self.offered.clone();
        let served = self.agent.tools().iter();
        names.extend(served.map(|tool| tool.spec().name.clone()));
        Some(names.into_iter().collect())
    }

    /// Whether the program got a result for a served tool from somewhere else.
    pub(super) fn is_bypassed(&self, entry: &Entry) -> bool {
        entry.was_reported_uncalled()
            && !entry.call.hosted
            && entry.call.status != CallStatus::Rejected
            && self.agent.gate().tool(&entry.call.name).is_some()
            && !self.is_refused_by_schema(entry)
    }

    fn is_refused_by_schema(&self, entry: &Entry) -> bool {
        let tool = self.agent.gate().tool(&entry.call.name);
        tool.is_some_and(|tool| tool.validate(&entry.call.arguments).is_err())
    }

    /// What can be said of a call from what was seen.
    pub(super) fn known_of(&self, entry: &Entry) -> Call {
        let mut call = entry.call.clone();
        call.unasked = entry.ids.is_empty();
        call.result_missed = entry.ran_in.is_some() && !entry.delivered;
        let is_undecided = call.status == CallStatus::Pending && call.hold.is_none();
        let asked_by_itself = call.name == ASK_USER && entry.was_reported_uncalled();

        if call.hosted || !self.serves(&call.name) || (asked_by_itself && !entry.answered) {
            let is_unreadable = call.arguments.object().is_err();
            let has_result = matches!(call.status, CallStatus::Ran | CallStatus::Failed);
            if is_undecided || (has_result && is_unreadable) {
                call.status = CallStatus::InDoubt;
            }
            mark_unseen(&mut call);
        } else if self.is_bypassed(entry) && entry.ran_in.is_none() {
            call.status = CallStatus::InDoubt;
            mark_unseen(&mut call);
        } else if is_undecided && !entry.answered && self.is_refused_by_schema(entry) {
            call.status = CallStatus::Invalid;
        }
        call
    }
}

/// Model traffic alone cannot show how often a tool acted.
fn mark_unseen(call: &mut Call) {
    call.seen = Some(Seen::InModelTraffic);
    if call.status != CallStatus::Invalid {
        call.effects = None;
    }
}
