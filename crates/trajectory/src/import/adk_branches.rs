//! The branches of ADK's parallel agents. A model in one does not see the results in another,
//! whatever the order of their events.

use std::collections::HashMap;

use dryturn_messages::Message;
use dryturn_messages::wire::Object;

use super::adk_session::CONFIRMATION;
use crate::Call;

/// The branch of each call, other than the requests for confirmation. It is a path such as `team.a`.
#[derive(Default)]
pub(super) struct Branches(Vec<String>);

impl Branches {
    /// Notes the calls in `messages`, which are those of `event`.
    pub(super) fn add(&mut self, event: &Object<'_>, messages: &[Message]) {
        let branch = event.text("branch").unwrap_or_default();
        for message in messages {
            if let Message::Assistant(reply) = message {
                for _ in reply.calls.iter().filter(|call| call.name != CONFIRMATION) {
                    self.0.push(branch.to_string());
                }
            }
        }
    }

    /// Tells each of `calls` the last step of its turn that was in a parallel branch.
    pub(super) fn note_unseen_results(&self, calls: &mut [Call]) {
        if self.0.iter().all(String::is_empty) {
            return;
        }
        let calls = calls.iter_mut().filter(|call| call.name != CONFIRMATION);
        let calls: Vec<_> = calls.zip(&self.0).collect();
        let mut last_steps: HashMap<&str, usize> = HashMap::new();
        let mut turn = None;
        for (call, branch) in calls.into_iter().rev() {
            if turn != Some(call.turn) {
                turn = Some(call.turn);
                last_steps.clear();
            }
            for (other, &step) in &last_steps {
                if are_parallel(branch, other) {
                    call.note_unseen_in(step);
                }
            }
            last_steps.entry(branch).or_insert(call.step);
        }
    }
}

/// Whether neither branch lies inside the other.
fn are_parallel(one: &str, other: &str) -> bool {
    let mut names = one.split('.').zip(other.split('.'));
    !one.is_empty() && !other.is_empty() && names.any(|(left, right)| left != right)
}
