//! The pauses that the program reports, and the decisions on them.

use dryturn_hitl::{ASK_USER, Outcome, Question, Review};
use dryturn_messages::Arguments;
use dryturn_trajectory::{CallStatus, Choice, Decision, Hold, ReviewChoice, Timestamp, TurnState};
use serde_json::{Value, json};

use super::named::first_objection;
use super::{Arrival, Entry, Recorder};
use crate::waiting::Waiting;

/// A pause of the program.
pub(crate) struct Pause {
    /// The position of each call that it waits on, in its own order.
    pub(crate) calls: Vec<usize>,
    /// What a person has yet to decide. There is nothing if all was decided before a crash.
    pub(crate) undecided: Option<Outcome>,
}

impl Recorder {
    /// Parks the turn on the review of each of `waiting` or, for one call to `ask_user`, on its
    /// question.
    pub(crate) fn pause(&mut self, waiting: Vec<Waiting>, launch: usize) -> Result<Pause, String> {
        if waiting.is_empty() {
            return Err("the agent asked for `reviews` of no calls".to_owned());
        }
        if waiting.len() > 1 && waiting.iter().any(|call| call.name == ASK_USER) {
            return Err("the agent must put a question on a line of its own".to_owned());
        }
        let mut calls = Vec::new();
        let mut reviews = Vec::new();
        let mut undecided = None;
        for call in waiting {
            let arguments = Value::from(call.arguments.clone());
            let given = Arguments::from(arguments.clone());
            if let Some(position) = self.decided_before_crash(&call, &given, launch) {
                self.entries[position].paused_in = Some(launch);
                self.entries[position].is_paused = false;
                calls.push(position);
                continue;
            }
            let arrival = self.arrival();
            let position = self.place_pause(&call, &given, arrival);
            self.note_agent(position, call.agent.as_deref());
            let hold = if call.name == ASK_USER {
                let question = Question::parse(position, &arguments)
                    .map_err(|why| format!("the agent's question cannot be put: {why}"))?;
                undecided = Some(Outcome::Question(vec![question]));
                self.entries[position].start_span(arrival);
                Hold::Question
            } else {
                let review = self.review(position, &call, arguments)?;
                let allowed = review.allowed.clone();
                reviews.push(review);
                Hold::Review { allowed }
            };
            self.set_state(TurnState::Parked);
            self.entries[position].park(hold, given, launch);
            calls.push(position);
        }
        if !reviews.is_empty() {
            undecided = Some(Outcome::Review(reviews));
        }
        Ok(Pause { calls, undecided })
    }

    /// The decisions on the calls at these positions.
    pub(crate) fn decisions_on(&self, calls: &[usize]) -> Vec<Choice> {
        let entries = calls.iter().map(|&position| &self.entries[position]);
        entries.filter_map(|entry| entry.decision.clone()).collect()
    }

    /// The call of this very pause, if it was decided before the program crashed. Each launch is
    /// given that decision once.
    fn decided_before_crash(
        &mut self,
        call: &Waiting,
        arguments: &Arguments,
        launch: usize,
    ) -> Option<usize> {
        let tool = &call.name;
        let arrival = self.arrival();
        let is_equal = |entry: &Entry| {
            entry.has(arguments) || entry.had(arguments) || entry.was_reviewed_with(arguments)
        };
        let was_decided = |entry: &Entry| {
            entry.call.turn == arrival.turn
                && entry.decision.is_some()
                && entry.paused_in.is_some_and(|paused| paused < launch)
                && is_equal(entry)
        };
        if self.step_of_id(tool, call.id.as_deref()).is_some() {
            return self.find_by_id(tool, call.id.as_deref(), was_decided);
        }
        // A turn may ask for the same call in several steps, and each has a decision of its own.
        if self.find_in_step(tool, arrival, is_equal).is_some() {
            self.find_in_step(tool, arrival, was_decided)
        } else {
            self.find_in_run(tool, was_decided)
        }
    }

    /// The position of the call that the program has paused on, which is added if it is not on record.
    fn place_pause(&mut self, call: &Waiting, arguments: &Arguments, arrival: Arrival) -> usize {
        let tool = &call.name;
        let is_open = |entry: &Entry| {
            // A body may ask again after an approval.
            let is_undecided = entry.decision.is_none() || (entry.is_paused && entry.is_approved());
            // The model may have been told that a body which has paused is waiting.
            let is_waiting = entry.is_paused && entry.call.turn == arrival.turn;
            is_undecided && entry.call.hold.is_none() && (is_waiting || entry.is_open(arrival))
        };
        let is_equal = |entry: &Entry| is_open(entry) && self.runs_with(entry, arguments);
        self.find_by_id(tool, call.id.as_deref(), is_open)
            .or_else(|| self.find_in_step(tool, arrival, is_equal))
            .or_else(|| self.find_in_run(tool, is_equal))
            .or_else(|| self.find_in_step(tool, arrival, is_open))
            .unwrap_or_else(|| self.add(tool, arguments.clone(), arrival))
    }

    /// What a reviewer is shown. A choice is on offer if both the tool and the program allow it.
    fn review(&self, position: usize, call: &Waiting, arguments: Value) -> Result<Review, String> {
        let described = self.agent.gate().described(&call.name);
        let mut allowed = match described {
            Some(tool) => tool.policy().allowed_decisions.to_vec(),
            None => ReviewChoice::ALL.to_vec(),
        };
        if let Some(by_program) = &call.allowed {
            allowed.retain(|choice| by_program.contains(choice));
        }
        if allowed.is_empty() {
            return Err(format!(
                "the agent's review of {} allows none of the tool's `allowed_decisions`",
                call.name
            ));
        }
        let schema = described.and_then(|tool| tool.schema().cloned());
        Ok(Review {
            call: position,
            tool: call.name.clone(),
            arguments,
            allowed,
            schema: schema.or_else(|| self.own_schema(&call.name)),
        })
    }

    /// Holds an edit of the call at `position` to all that is known of its tool: the agent's
    /// description, the schema that the program named, and the one that it offered its model.
    pub(crate) fn check_edit(&self, position: usize, arguments: &Value) -> Result<(), String> {
        let name = &self.entries[position].call.name;
        if let Some(tool) = self.agent.gate().described(name) {
            tool.check(arguments)?;
        }
        let named = self.named.tools.get(name);
        let as_named = named.and_then(|named| named.parameters.as_ref());
        let schemas = as_named.into_iter().chain(self.offered.get(name));
        match first_objection(schemas, arguments) {
            Some(why) => Err(format!("the edited arguments do not fit {name}: {why}")),
            None => Ok(()),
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
        self.entries[position].call.hold = None;
        if self.entries.iter().all(|entry| entry.call.hold.is_none()) {
            self.set_state(TurnState::Running);
        }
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
        if choice.approves() && entry.ran_in.is_none() && entry.reported_at.is_none() {
            // A body that paused must be reported again before there can be a result.
            entry.called_at = None;
        }
        entry.decision = Some(choice.clone());
        entry.call.name.clone()
    }
}
