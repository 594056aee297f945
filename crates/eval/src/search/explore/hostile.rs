//! The model of one explored run: it makes a player's calls, and tells it what came of them.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};

use dryturn_explore::{FOLDER, Player};
use dryturn_hitl::async_trait;
use dryturn_messages::{Reply, Request};
use dryturn_model::{Model, ModelError};
use dryturn_results::replace_in_texts;
use dryturn_trajectory::{Record, Sight};

use super::offer::{Offer, View};
use super::play::Play;
use super::tables;
use super::watch::Watch;
use crate::sync::lock;
use crate::world::World;

pub(super) struct Hostile {
    pub(super) watch: Watch,
    /// The run's folder, if made-up paths can be opened.
    pub(super) folder: Option<String>,
    play: Mutex<Play>,
}

impl Hostile {
    pub(super) fn new(watch: Watch, mut player: Option<Player>, folder: Option<String>) -> Self {
        if let Some(player) = &mut player
            && let Some(folder) = &folder
        {
            player.set_folder(folder);
        }
        Self {
            watch,
            folder,
            play: Mutex::new(Play::new(player)),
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
        let world = world.ok_or_else(|| ModelError::Outage("the run is over".to_owned()))?;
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
