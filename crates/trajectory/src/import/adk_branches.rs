//! Which of ADK's agents made each call, and in which branch. A model in one parallel branch does
//! not see the results in another, whatever the order of their events.

use std::collections::{BTreeSet, HashMap};

use dryturn_messages::Message;
use dryturn_messages::wire::Object;

use super::adk_session::CONFIRMATION;
use super::builder::Builder;
use crate::Call;

/// Where each call was made, other than the requests for confirmation.
#[derive(Default)]
pub(super) struct Branches {
    /// Each is a path such as `team.a`.
    paths: Vec<String>,
    authors: Vec<String>,
    /// The authors of all replies, with calls or without.
    speakers: BTreeSet<String>,
}

impl Branches {
    /// Notes the calls in `messages`, which are those of `event`.
    pub(super) fn add(&mut self, event: &Object<'_>, messages: &[Message]) {
        let branch = event.text("branch").unwrap_or_default();
        let author = event.text("author").unwrap_or_default();
        for message in messages {
            if let Message::Assistant(reply) = message {
                self.speakers.insert(author.to_string());
                for _ in reply.calls.iter().filter(|call| call.name != CONFIRMATION) {
                    self.paths.push(branch.to_string());
                    self.authors.push(author.to_string());
                }
            }
        }
    }

    /// Names the agent of each call in `builder`, from position `first` on.
    pub(super) fn name_agents(&self, builder: &mut Builder, first: usize) {
        builder.name_agents(self.speakers.iter().cloned());
        let calls = builder.calls_mut()[first..].iter_mut();
        let calls = calls.filter(|call| call.name != CONFIRMATION);
        for (call, author) in calls.zip(&self.authors) {
            call.agent = (!author.is_empty()).then(|| author.clone());
        }
    }

    /// Tells each of `calls` the last step of its turn that was in a parallel branch.
    pub(super) fn note_unseen_results(&self, calls: &mut [Call]) {
        if self.paths.iter().all(String::is_empty) {
            return;
        }
        let calls = calls.iter_mut().filter(|call| call.name != CONFIRMATION);
        let calls: Vec<_> = calls.zip(&self.paths).collect();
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
