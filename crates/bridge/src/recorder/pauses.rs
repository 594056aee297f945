//! The pauses that the program reports, and the decisions on them.

use dryturn_hitl::{ASK_USER, Outcome, Question, Review};
use dryturn_messages::Arguments;
use dryturn_trajectory::{CallStatus, Choice, Decision, Hold, ReviewChoice, Timestamp, TurnState};
use serde_json::{Value, json};

use super::{Entry, Recorder};

impl Recorder {
    /// The decision on this very pause, if it was made before the program crashed. Each launch is
    /// given it once.
    pub(crate) fn repeat_decision(
        &mut self,
        tool: &str,
        arguments: &Value,
        launch: usize,
    ) -> Option<Choice> {
        let arguments = Arguments::from(arguments.clone());
        let arrival = self.arrival();
        let is_equal = |entry: &Entry| entry.has(&arguments) || entry.had(&arguments);
        let was_decided = |entry: &Entry| {
            entry.call.turn == arrival.turn
                && entry.decision.is_some()
                && entry.paused_in.is_some_and(|paused| paused < launch)
                && is_equal(entry)
        };
        // A turn may ask for the same call in several steps, and each has a decision of its own.
        let position = if self.find_in_step(tool, arrival, is_equal).is_some() {
            self.find_in_step(tool, arrival, was_decided)?
        } else {
            self.find_in_run(tool, was_decided)?
        };
        let entry = &mut self.entries[position];
        entry.paused_in = Some(launch);
        entry.decision.clone()
    }

    /// Parks the turn on a review of a call or, if that is to `ask_user`, on its question.
    pub(crate) fn park(
        &mut self,
        tool: &str,
        arguments: Value,
        launch: usize,
    ) -> Result<Outcome, String> {
        let given = Arguments::from(arguments.clone());
        let arrival = self.arrival();
        let is_open = |entry: &Entry| entry.decision.is_none() && entry.is_open(arrival);
        let is_equal = |entry: &Entry| is_open(entry) && entry.has(&given);
        let position = self
            .find_in_step(tool, arrival, is_equal)
            .or_else(|| self.find_in_run(tool, is_equal))
            .or_else(|| self.find_in_step(tool, arrival, is_open))
            .unwrap_or_else(|| self.add(tool, given.clone(), arrival));
        let (hold, pause) = if tool == ASK_USER {
            let question = Question::parse(position, &arguments)
                .map_err(|why| format!("the agent's question cannot be put: {why}"))?;
            (Hold::Question, Outcome::Question(vec![question]))
        } else {
            let review = self.review(position, tool, arguments);
            let allowed = review.allowed.clone();
            (Hold::Review { allowed }, Outcome::Review(vec![review]))
        };
        self.set_state(TurnState::Parked);
        let entry = &mut self.entries[position];
        entry.set_arguments(given);
        if hold == Hold::Question {
            entry.start_span(arrival);
        }
        entry.call.hold = Some(hold);
        entry.paused_in = Some(launch);
        Ok(pause)
    }

    /// What a reviewer is shown. For a tool of the program's own, every choice is on offer.
    fn review(&self, position: usize, tool: &str, arguments: Value) -> Review {
        let served = self.agent.gate().tool(tool);
        let allowed = match served {
            Some(served) => served.policy().allowed_decisions.to_vec(),
            None => ReviewChoice::ALL.to_vec(),
        };
        Review {
            call: position,
            tool: tool.to_owned(),
            arguments,
            allowed,
            schema: served.and_then(|served| served.schema().cloned()),
        }
    }

    /// Puts a decision on record, which must fit the pause. Returns the tool's name.
    pub(crate) fn decide(
        &mut self,
        position: usize,
        choice: &Choice,
        by: &str,
        at: Timestamp,
    ) -> String {
        self.set_state(TurnState::Running);
        self.record.decisions.push(Decision {
            choice: choice.clone(),
            turn: self.turn_index(),
            call: Some(position),
            by: by.to_owned(),
            at,
        });
        let now = self.tick();
        let entry = &mut self.entries[position];
        match choice {
            Choice::Edit { arguments } => entry.set_arguments(arguments.clone().into()),
            Choice::Reject { .. } => entry.call.status = CallStatus::Rejected,
            Choice::Answer { .. } | Choice::Cancel => {
                entry.answered = true;
                entry.end_span(now);
                entry.call.effects = Some(1);
                entry.call.status = CallStatus::Ran;
                entry.call.result = Some(json!(choice));
            }
            _ => {}
        }
        entry.decision = Some(choice.clone());
        entry.call.name.clone()
    }
}
