//! Turning a player's steps into a model's replies.

use std::collections::VecDeque;

use dryturn_explore::{Call, Outcome, Player, State};
use dryturn_messages::{Message, Reply, Request, ToolCall};
use dryturn_trajectory::CallStatus;
use serde_json::Value;

use super::changes::Digests;
use super::context::Context;
use super::offer::Offer;
use crate::search::view::View;

/// What the model says when it makes no call.
const ANSWER: &str = "Done.";

/// The conversation so far.
#[derive(Default)]
pub(super) struct Conversation {
    /// With none, no call is made.
    pub(super) player: Option<Player>,
    pub(super) view: View,
    pub(super) replies: Vec<Reply>,
    /// The calls of the last reply, until the player is told of them.
    pub(super) awaited: Vec<Awaited>,
    /// The calls of the player's step that no reply has had yet, each with its index in the step.
    unsent: VecDeque<(usize, Call)>,
    pub(super) offer: Offer,
    answers: usize,
    calls_this_turn: usize,
    /// The tables, when they were last read.
    pub(super) last_read: Option<Reading>,
    /// The position in the last reply of a call that has given a result since the checks were last held.
    pub(super) just_ran: Option<usize>,
    /// How many of its calls were seen to change the database.
    pub(super) changes: usize,
}

/// The application's tables at one moment.
pub(super) struct Reading {
    /// There is none on Postgres.
    pub(super) state: Option<State>,
    pub(super) digests: Digests,
    /// The store's count of written rows, if it has one.
    pub(super) written: Option<u64>,
}

/// A call whose outcome the player has not been told.
pub(super) struct Awaited {
    /// Its index in the player's step.
    index: usize,
    /// Its position in the last reply.
    pub(super) position: usize,
}

impl Conversation {
    pub(super) fn new(player: Option<Player>) -> Self {
        Self {
            player,
            ..Self::default()
        }
    }

    /// Tells the player how the call at `position` in the last reply has ended, if it has.
    pub(super) fn tell(&mut self, position: usize, status: CallStatus, result: Option<&Value>) {
        let outcome = match status {
            CallStatus::Ran => Outcome::Ran,
            CallStatus::Failed => Outcome::Failed,
            CallStatus::Invalid => Outcome::Invalid,
            CallStatus::Rejected => Outcome::Rejected,
            CallStatus::InDoubt | CallStatus::Pending | CallStatus::Unknown => return,
        };
        let found = self.awaited.iter().position(|it| it.position == position);
        if let Some(found) = found
            && let Some(player) = &mut self.player
        {
            let index = self.awaited.remove(found).index;
            player.tell(index, outcome, result.unwrap_or(&Value::Null));
            if status == CallStatus::Ran {
                self.just_ran = Some(position);
            }
        }
    }

    /// The tool of the call at `position` in the last reply, if no other can have run beside it.
    pub(super) fn tool_that_ran_alone(&self, position: usize) -> Option<&str> {
        let calls = &self.replies.last()?.calls;
        let was_alone = calls.len() == 1 || matches!(self.view, View::Rows);
        let call = calls.get(position).filter(|_| was_alone)?;
        Some(&call.name)
    }

    /// The position in the last reply of the call with this id.
    pub(super) fn position_of(&self, id: &str) -> Option<usize> {
        let calls = &self.replies.last()?.calls;
        calls.iter().position(|call| call.id == id)
    }

    /// Takes the agent's word for the calls whose ends were not seen.
    pub(super) fn tell_from_history(&mut self, request: Request<'_>) {
        for message in request.history.messages().iter().rev() {
            let Message::Tool(result) = message else {
                return;
            };
            let status = if result.is_error {
                CallStatus::Failed
            } else {
                CallStatus::Ran
            };
            if let Some(position) = self.position_of(&result.call_id) {
                self.tell(position, status, Some(&result.content));
            }
        }
    }

    /// The calls for the next reply. With none, it is an answer.
    pub(super) fn next_calls(&mut self, context: &Context) -> Vec<(usize, Call)> {
        let is_last_turn = self.answers + 1 >= context.turns;
        let has_had_its_share = !is_last_turn && self.calls_this_turn >= context.calls_per_turn;
        if self.offer.tools.is_empty() || has_had_its_share {
            return Vec::new();
        }
        let mut calls = Vec::new();
        while calls.is_empty() {
            if self.unsent.is_empty() {
                let player = self.player.as_mut();
                let Some(step) = player.and_then(|it| it.next_step(&self.offer.tools)) else {
                    break;
                };
                self.unsent.extend(step.into_iter().enumerate());
            }
            // Calls whose ends are out of sight get a reply each, so that the checks come between them.
            let mut unsent = self.unsent.iter();
            let is_in_sight = unsent.all(|(_, call)| self.view.shows_the_end_of(&call.name));
            while let Some((index, call)) = self.unsent.pop_front() {
                if self.can_make(&call, &calls, context) {
                    calls.push((index, call));
                }
                if !is_in_sight {
                    break;
                }
            }
        }
        calls
    }

    /// Whether the call's tool is on offer, and has a result left after the calls `beside` it.
    fn can_make(&self, call: &Call, beside: &[(usize, Call)], context: &Context) -> bool {
        if self.offer.tools.iter().all(|tool| tool.name() != call.name) {
            return false;
        }
        let Some(most) = context.catalog.most_calls(&call.name) else {
            return true;
        };
        let earlier = self.replies.iter().flat_map(|reply| &reply.calls);
        let earlier = earlier.filter(|it| it.name == call.name).count();
        earlier + beside.iter().filter(|(_, it)| it.name == call.name).count() < most
    }

    pub(super) fn reply_with(&mut self, calls: Vec<(usize, Call)>) -> Reply {
        let step = self.replies.len();
        let mut reply = Reply::default();
        reply.script_step = Some(step);
        self.awaited.clear();
        self.just_ran = None;
        self.calls_this_turn += calls.len();
        for (position, (index, call)) in calls.into_iter().enumerate() {
            let id = format!("call_{step}_{position}");
            reply
                .calls
                .push(ToolCall::new(id, call.name, call.arguments));
            self.awaited.push(Awaited { index, position });
        }
        if reply.calls.is_empty() {
            reply.text = ANSWER.to_owned();
            self.answers += 1;
            self.calls_this_turn = 0;
        }
        self.replies.push(reply.clone());
        reply
    }
}
