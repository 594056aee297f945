//! The model of one explored run: it makes a player's calls, and tells it what came of them.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};

use dryturn_explore::{Call, FOLDER, Outcome, Player, State};
use dryturn_hitl::async_trait;
use dryturn_messages::{Message, Reply, Request, ToolCall};
use dryturn_model::{Model, ModelError};
use dryturn_results::replace_in_texts;
use dryturn_trajectory::{CallStatus, Record, Sight};
use serde_json::Value;

use super::offer::{Offer, View};
use super::tables;
use super::terms::Terms;
use super::watch::Watch;
use crate::sync::lock;
use crate::world::World;

/// What it says when it makes no call.
const ANSWER: &str = "Done.";

pub(super) struct Hostile {
    pub(super) watch: Watch,
    /// The run's folder, if made-up paths can be opened.
    pub(super) folder: Option<String>,
    play: Mutex<Play>,
}

/// The conversation so far.
#[derive(Default)]
pub(super) struct Play {
    /// With none, no call is made.
    pub(super) player: Option<Player>,
    pub(super) view: View,
    /// Whether a call may have acted since the checks were last held.
    pub(super) is_unchecked: bool,
    pub(super) replies: Vec<Reply>,
    /// The calls of the last reply, until the player is told of them.
    pub(super) awaited: Vec<Awaited>,
    /// The calls of the player's step that no reply has had yet, each with its index in the step.
    unsent: VecDeque<(usize, Call)>,
    offer: Offer,
    answers: usize,
    calls_this_turn: usize,
    /// The last state of the tables, and the store's count of written rows at that time.
    state: Option<(State, Option<u64>)>,
}

/// A call whose outcome the player has not been told.
pub(super) struct Awaited {
    /// Its index in the player's step.
    index: usize,
    /// Its position in the last reply.
    pub(super) position: usize,
}

impl Hostile {
    pub(super) fn new(watch: Watch, mut player: Option<Player>, folder: Option<String>) -> Self {
        if let Some(player) = &mut player
            && let Some(folder) = &folder
        {
            player.set_folder(folder);
        }
        let play = Play {
            player,
            ..Play::default()
        };
        Self {
            watch,
            folder,
            play: Mutex::new(play),
        }
    }

    pub(super) fn play(&self) -> MutexGuard<'_, Play> {
        lock(&self.play)
    }

    /// Holds the checks on the world that a call has left, and shows the player its state.
    pub(super) async fn look(&self, record: Record) {
        let Some(world) = self.watch.world.upgrade() else {
            return;
        };
        self.play().is_unchecked = false;
        self.watch.hold(&world, record).await;
        self.show_state(&world).await;
    }

    async fn show_state(&self, world: &World) {
        let Some(store) = world.sqlite().filter(|_| self.play().player.is_some()) else {
            return;
        };
        let written = store.rows_written();
        let last = self.play().state.take();
        let state = match last {
            Some((state, then)) if written.is_some() && then == written => state,
            _ => tables::state(store).await,
        };
        let mut play = self.play();
        if let Some(player) = &mut play.player {
            player.see(&state);
        }
        play.state = Some((state, written));
    }

    /// Notes what the first run shows: whether its requests list tools, and the fixture's rows.
    async fn survey(&self, world: &World, request: Request<'_>) {
        let terms = &self.watch.terms;
        if !request.tools.is_empty() {
            terms.requests_list_tools.store(true, Ordering::Relaxed);
        }
        if terms.has_rows.set(()).is_err() {
            return;
        }
        for (table, mut row) in tables::rows(world).await {
            if let Some(folder) = &self.folder {
                replace_in_texts(&mut row, folder, FOLDER);
            }
            lock(&terms.hints).row(&table, &row);
        }
    }
}

#[async_trait]
impl Model for Hostile {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let world = self.watch.world.upgrade();
        let world = world.ok_or_else(|| ModelError("the run is over".to_owned()))?;
        self.play().tell_from_history(request);
        if self.play().player.is_none() {
            self.survey(&world, request).await;
        } else if self.play().replies.is_empty() {
            self.show_state(&world).await;
        } else if self.play().is_unchecked {
            let mut unseen = Record::default();
            unseen.trajectory.sight = Sight::Answers;
            self.look(unseen).await;
        }

        let terms = &*self.watch.terms;
        let mut play = self.play();
        // Only our own loop is known to keep the schemas of its tools.
        if !matches!(play.view, View::Rows) || !play.offer.is_for(request.tools) {
            play.offer = Offer::new(request.tools, &play.view, terms);
        }
        for tool in &play.offer.withheld {
            self.watch.withhold(tool);
        }
        let calls = if self.watch.has_gone_wrong(&world) {
            Vec::new()
        } else {
            play.next_calls(terms)
        };
        Ok(play.reply_with(calls))
    }
}

impl Play {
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
        }
    }

    /// The position in the last reply of the call with this id.
    pub(super) fn position_of(&self, id: &str) -> Option<usize> {
        let calls = &self.replies.last()?.calls;
        calls.iter().position(|call| call.id == id)
    }

    /// Takes the agent's word for the calls whose ends were not seen.
    fn tell_from_history(&mut self, request: Request<'_>) {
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
    fn next_calls(&mut self, terms: &Terms) -> Vec<(usize, Call)> {
        let is_last_turn = self.answers + 1 >= terms.turns;
        let has_had_its_share = !is_last_turn && self.calls_this_turn >= terms.calls_per_turn;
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
                if self.can_make(&call, &calls, terms) {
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
    fn can_make(&self, call: &Call, beside: &[(usize, Call)], terms: &Terms) -> bool {
        if self.offer.tools.iter().all(|tool| tool.name() != call.name) {
            return false;
        }
        let Some(most) = terms.catalog.most_calls(&call.name) else {
            return true;
        };
        let earlier = self.replies.iter().flat_map(|reply| &reply.calls);
        let earlier = earlier.filter(|it| it.name == call.name).count();
        earlier + beside.iter().filter(|(_, it)| it.name == call.name).count() < most
    }

    fn reply_with(&mut self, calls: Vec<(usize, Call)>) -> Reply {
        let step = self.replies.len();
        let mut reply = Reply::default();
        reply.script_step = Some(step);
        self.awaited.clear();
        self.calls_this_turn += calls.len();
        self.is_unchecked = !calls.is_empty();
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
