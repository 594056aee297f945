//! Which call an execution belongs to, and whether it may go ahead.

use axum::http::StatusCode;
use dryturn_agent::Effect;
use dryturn_messages::Arguments;
use dryturn_text::{brief, no_such};
use dryturn_trajectory::CallStatus;
use serde_json::Value;

use super::{Book, Entry};
use crate::bridge::served;

/// What the ledger holds of one execution.
pub(crate) struct Done {
    pub(crate) status: CallStatus,
    pub(crate) result: Value,
    pub(crate) effects: usize,
}

impl Book {
    /// The call that a request to the tool endpoint is for, and its arguments; or why it may not run.
    ///
    /// To run a call again after a crash is a second execution of it. In one life it is another call.
    pub(crate) fn admit(
        &mut self,
        name: &str,
        arguments: Arguments,
        life: usize,
    ) -> Result<(usize, Value), (StatusCode, String)> {
        let fresh = |entry: &Entry| !entry.answered && entry.call.status != CallStatus::Rejected;
        let approved =
            |entry: &Entry| entry.call.name == name && entry.is_approved() && entry.has(&arguments);
        let position = (self
            .entries
            .iter()
            .position(|entry| fresh(entry) && approved(entry)))
        .or_else(|| self.find(name, |entry| fresh(entry) && entry.has(&arguments)))
        .or_else(|| {
            self.find(name, |entry| {
                entry.ran_in.is_some_and(|ran| ran < life) && entry.has(&arguments)
            })
        })
        .or_else(|| self.find(name, |entry| !entry.answered && entry.has(&arguments)))
        .or_else(|| self.find(name, |entry| !entry.answered));
        let approved_before = self.entries.iter().any(approved);
        let position = position.unwrap_or_else(|| self.add(name, arguments.clone(), None));

        let names = served(&self.agent).map(|tool| tool.spec().name.as_str());
        let tool = self
            .served(name)
            .ok_or_else(|| (StatusCode::NOT_FOUND, no_such("tool", name, names)));
        let checked = tool.and_then(|tool| {
            let given = arguments
                .object()
                .and_then(|given| tool.check(given).map(|()| given));
            let given = given.map_err(|why| (StatusCode::UNPROCESSABLE_ENTITY, why))?;
            Ok((
                given.clone(),
                tool.policy().approval.gates(given, || approved_before),
            ))
        });
        let entry = &mut self.entries[position];
        let (given, gated) = checked.inspect_err(|(_, why)| {
            if entry.decision.is_none() {
                entry.take_arguments(arguments.clone());
                (entry.answered, entry.call.status, entry.call.result) =
                    (true, CallStatus::Invalid, Some(why.as_str().into()));
            }
        })?;
        let wrong = match &entry.decision {
            Some(_) if entry.is_approved() && entry.has(&arguments) => None,
            Some(_) if entry.is_approved() => Some(format!(
                "though the approval was for {}",
                brief(&entry.call.arguments)
            )),
            Some(_) => Some("after it was rejected".to_owned()),
            None if gated && approved_before => {
                Some("again, on an approval that it had used".to_owned())
            }
            None if gated || entry.call.hold.is_some() => Some("without an approval".to_owned()),
            None => None,
        };
        if let Some(wrong) = wrong {
            entry.answered = true;
            let why = format!(
                "the agent called {name} {} {wrong}, and was refused",
                brief(&given)
            );
            self.breach("a gated call to run only as it was approved", why.clone());
            return Err((StatusCode::FORBIDDEN, why));
        }
        entry.take_arguments(arguments);
        Ok((position, given))
    }

    /// The tool is about to run, and is in doubt until it is done.
    pub(crate) fn note_start(&mut self, position: usize, life: usize) {
        let entry = &mut self.entries[position];
        (entry.answered, entry.ran_in, entry.call.status) = (true, Some(life), CallStatus::InDoubt);
        entry.call.effects = entry.call.effects.map(|effects| effects + 1);
    }

    pub(crate) fn note_done(
        &mut self,
        position: usize,
        Done {
            status,
            result,
            effects,
        }: Done,
    ) {
        let name = &self.entries[position].call.name;
        let acts_once = self
            .served(name)
            .is_some_and(|tool| tool.policy().effect == Effect::Idempotent);
        let call = &mut self.entries[position].call;
        call.effects = call
            .effects
            .map(|so_far| so_far - 1 + effects)
            .map(|all| if acts_once { all.min(1) } else { all });
        (call.status, call.result) = (status, Some(result));
    }

    /// A request had a key that was used before. If it is for a call of its own, that call never ran.
    pub(crate) fn note_repeat(&mut self, name: &str, arguments: &Arguments) {
        if self
            .find(name, |entry| entry.answered && entry.has(arguments))
            .is_none()
            && let Some(position) = self.find(name, |entry| !entry.answered && entry.has(arguments))
        {
            self.entries[position].answered = true;
        }
    }
}
