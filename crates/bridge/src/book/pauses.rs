//! The pauses that the program reports, and the decisions on them.

use dryturn_hitl::{ASK_USER, Outcome, Question, Review};
use dryturn_messages::Arguments;
use dryturn_trajectory::{CallStatus, Choice, Decision, Hold, ReviewChoice, Timestamp, TurnState};
use serde_json::{Value, json};

use super::{Book, Entry, same};

impl Book {
    /// The decision that an earlier life was given on this very pause.
    pub(crate) fn decided_before(
        &mut self,
        name: &str,
        arguments: &Value,
        life: usize,
    ) -> Option<Choice> {
        let (arguments, turn) = (Arguments::from(arguments.clone()), self.turn_index());
        let entry = self.entries.iter_mut().find(|entry| {
            let asked = [
                Some(&entry.call.arguments),
                entry.call.requested_arguments.as_ref(),
            ];
            (entry.call.turn, entry.call.name.as_str()) == (turn, name)
                && entry.decision.is_some()
                && entry.paused_in.is_some_and(|paused| paused < life)
                && asked
                    .into_iter()
                    .flatten()
                    .any(|asked| same(asked, &arguments))
        })?;
        entry.paused_in = Some(life);
        entry.decision.clone()
    }

    /// Parks the turn on a review of a call or, if that is to `ask_user`, on its question.
    pub(crate) fn park(
        &mut self,
        name: &str,
        arguments: Value,
        life: usize,
    ) -> Result<Outcome, String> {
        let given = Arguments::from(arguments.clone());
        let open = |entry: &Entry| {
            entry.decision.is_none() && !entry.answered && entry.call.result.is_none()
        };
        let call = self
            .find(name, |entry| open(entry) && entry.has(&given))
            .or_else(|| self.find(name, open));
        let call = call.unwrap_or_else(|| self.add(name, given.clone(), None));
        let (hold, pause) = if name == ASK_USER {
            let question = Question::parse(call, &arguments)
                .map_err(|why| format!("the agent's question cannot be put: {why}"))?;
            (Hold::Question, Outcome::Question(vec![question]))
        } else {
            let tool = self.served(name);
            let allowed = tool.map_or(ReviewChoice::ALL.to_vec(), |tool| {
                tool.policy().allowed_decisions.to_vec()
            });
            let schema = tool.and_then(|tool| tool.schema().cloned());
            (
                Hold::Review {
                    allowed: allowed.clone(),
                },
                Outcome::Review(vec![Review {
                    call,
                    tool: name.to_owned(),
                    arguments,
                    allowed,
                    schema,
                }]),
            )
        };
        self.set_state(TurnState::Parked);
        let entry = &mut self.entries[call];
        entry.take_arguments(given);
        (entry.call.hold, entry.paused_in) = (Some(hold), Some(life));
        Ok(pause)
    }

    /// Puts a decision on record, which must fit the pause. Returns the tool's name.
    pub(crate) fn decide(
        &mut self,
        call: usize,
        choice: &Choice,
        by: &str,
        at: Timestamp,
    ) -> String {
        self.set_state(TurnState::Running);
        self.record.decisions.push(Decision {
            choice: choice.clone(),
            turn: self.turn_index(),
            call: Some(call),
            by: by.to_owned(),
            at,
        });
        let entry = &mut self.entries[call];
        match choice {
            Choice::Edit { arguments } => entry.take_arguments(arguments.clone().into()),
            Choice::Reject { .. } => entry.call.status = CallStatus::Rejected,
            Choice::Answer { .. } | Choice::Cancel => {
                (entry.answered, entry.call.effects) = (true, Some(1));
                (entry.call.status, entry.call.result) = (CallStatus::Ran, Some(json!(choice)));
            }
            _ => {}
        }
        entry.decision = Some(choice.clone());
        entry.call.name.clone()
    }
}
