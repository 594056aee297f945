//! What the bridge has seen of the calls, and what it has not.

use std::collections::BTreeSet;

use dryturn_hitl::ASK_USER;
use dryturn_trajectory::{Call, CallStatus, Seen, Sight};

use super::{Entry, Recorder};

impl Recorder {
    /// Whether a call to `tool` is meant to come to the bridge.
    pub(super) fn serves(&self, tool: &str) -> bool {
        tool == ASK_USER || self.sees_executions_of(tool)
    }

    /// Whether `tool` runs at the tool endpoint, or the program reports it.
    pub(super) fn sees_executions_of(&self, tool: &str) -> bool {
        self.agent.gate().tool(tool).is_some() || self.is_named(tool)
    }

    pub(super) fn sight(&self) -> Sight {
        if !self.has_used_an_endpoint {
            return Sight::Answers;
        }
        let with_bodies = self.agent.gate().tools();
        let mut served: Vec<_> = with_bodies.map(|tool| tool.spec().name.clone()).collect();
        served.push(ASK_USER.to_owned());
        for name in self.named.tools.keys() {
            if !served.contains(name) {
                served.push(name.clone());
            }
        }
        let called = self.entries.iter().map(|entry| &entry.call.name);
        let known = self.offered.keys().chain(called);
        let own: BTreeSet<_> = known
            .filter(|name| !self.serves(name) && !self.named.output_tools.contains(*name))
            .collect();
        Sight::Endpoints {
            served,
            own: own.into_iter().cloned().collect(),
            model_traffic: self.has_model_traffic,
        }
    }

    /// Every tool that is served, named or was offered to the model, if the program ever listed its tools.
    pub(super) fn tool_names(&self) -> Option<Vec<String>> {
        if self.offered.is_empty() && self.named.launch.is_none() {
            return None;
        }
        let mut names: BTreeSet<_> = self.offered.keys().cloned().collect();
        names.extend(self.named.tools.keys().cloned());
        names.extend(self.named.output_tools.iter().cloned());
        let served = self.agent.tools().iter();
        names.extend(served.map(|tool| tool.spec().name.clone()));
        Some(names.into_iter().collect())
    }

    /// Whether the program got a result for a served or named tool from somewhere else.
    pub(super) fn is_bypassed(&self, entry: &Entry) -> bool {
        entry.was_reported_uncalled()
            && !entry.call.hosted
            && entry.call.status != CallStatus::Rejected
            && !self.is_unlisted(entry)
            && !self.is_declined(entry)
            && self.sees_executions_of(&entry.call.name)
            && self.objection_of_schema(entry).is_none()
    }

    /// Whether a guard of the program answered in the place of a watched body, which never started.
    fn is_declined(&self, entry: &Entry) -> bool {
        entry.declined_with.is_some()
            && entry.called_at.is_none()
            && entry.call.status == CallStatus::Pending
            && self.is_watched(&entry.call.name)
    }

    /// Whether a model can call `tool` only if its request lists it, though the bridge knows of it.
    pub(super) fn must_be_listed(&self, tool: &str) -> bool {
        self.is_named(tool) || self.routes.has(tool)
    }

    /// Whether the model called such a tool that its request did not list, such as another agent's.
    fn is_unlisted(&self, entry: &Entry) -> bool {
        entry.call.status == CallStatus::Invalid && self.must_be_listed(&entry.call.name)
    }

    /// Why a schema refuses the call's arguments, if one does.
    fn objection_of_schema(&self, entry: &Entry) -> Option<String> {
        let Call {
            name, arguments, ..
        } = &entry.call;
        // The program knows nothing of a schema that only the scenario gives to its own tool.
        let served = self.agent.gate().tool(name);
        let of_served = served.and_then(|tool| tool.validate(arguments).err());
        of_served.or_else(|| self.own_objection(name, arguments))
    }

    /// What can be said of a call from what was seen.
    pub(super) fn known_of(&self, entry: &Entry) -> Call {
        let mut call = entry.call.clone();
        call.unasked = entry.ids.is_empty();
        call.set_faults(&entry.faults.each);
        call.paused_in_body = entry.paused_with.is_some() && entry.reviewed_with.is_some();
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
        } else if entry.is_left_to_body {
            if entry.is_rejected() {
                call.status = CallStatus::Rejected;
            }
            call.left_to_body = true;
            mark_unseen(&mut call);
        } else if is_undecided
            && !entry.answered
            && entry.paused_with.is_none()
            // A framework may accept more than its schema says, so it must have answered for the call.
            && (entry.reported_at.is_some() || !self.is_named(&call.name))
            && let Some(why) = self.objection_of_schema(entry)
        {
            call.status = CallStatus::Invalid;
            if self.is_named(&call.name) {
                call.result = Some(why.into());
            }
        } else if is_undecided && self.is_declined(entry) {
            call.status = CallStatus::Invalid;
            call.result.clone_from(&entry.declined_with);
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
