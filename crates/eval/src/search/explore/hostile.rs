//! The model of one explored run: it makes a player's calls, and tells it what came of them.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};

use dryturn_explore::{FOLDER, Player};
use dryturn_hitl::async_trait;
use dryturn_ledger::SqliteStore;
use dryturn_messages::{Reply, Request};
use dryturn_model::{Model, ModelError};
use dryturn_results::replace_in_texts;
use dryturn_trajectory::Record;

use super::changes::{Changes, Digests};
use super::offer::Offer;
use super::play::{Play, Reading};
use super::tables;
use super::watch::Watch;
use crate::search::between_calls::record_without_calls;
use crate::search::view::View;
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
        self.watch.between_calls.hold(&world, record).await;
        self.read_tables(&world).await;
    }

    /// Reads the tables unless nothing can have changed them, and tells the player and the search.
    async fn read_tables(&self, world: &World) {
        let written = world.sqlite().and_then(SqliteStore::rows_written);
        let just_ran = {
            let mut play = self.play();
            let just_ran = play.just_ran.take();
            let then = play.last_read.as_ref().and_then(|it| it.written);
            if play.player.is_none() || (written.is_some() && then == written) {
                return;
            }
            just_ran
        };
        let changes = self.watch.terms.changes.get();
        let mut now = Reading {
            state: None,
            digests: Digests::new(),
            written,
        };
        if let Some(store) = world.sqlite() {
            now.state = Some(tables::state(store).await);
        }
        if let Some(changes) = changes {
            now.digests = changes.digests(world).await;
        }

        let mut play = self.play();
        if let Some(player) = &mut play.player
            && let Some(state) = &now.state
        {
            player.see(state);
        }
        if let Some(before) = play.last_read.take() {
            // A state has only the first rows of each table, and the store counts all.
            let wrote_rows = just_ran.is_some() && written.is_some() && before.written.is_some();
            play.changes += usize::from(wrote_rows || before.state != now.state);
            if let Some(changes) = changes {
                let tool = just_ran.and_then(|position| play.tool_that_ran_alone(position));
                changes.note(&before.digests, &now.digests, tool);
            }
        }
        play.last_read = Some(now);
    }

    /// Notes what the first run shows: whether its requests list tools, and the fixture's tables.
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
        let columns = tables::columns(world).await;
        terms.catalog.columns.get_or_init(|| columns);
        let changes = Changes::survey(
            world,
            &terms.queries(),
            &terms.observers(),
            &terms.catalog.sql_tools(),
        )
        .await;
        terms.changes.get_or_init(|| changes);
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
            self.read_tables(&world).await;
        } else if self.play().is_unchecked {
            let record = self.play().record_so_far.take();
            self.look(record.unwrap_or_else(record_without_calls)).await;
        }

        let terms = &*self.watch.terms;
        let mut play = self.play();
        // Only our own loop is known to keep the schemas of its tools.
        if !matches!(play.view, View::Rows) || !play.offer.is_for(request.tools) {
            play.offer = Offer::new(request.tools, &play.view, terms);
        }
        for tool in &play.offer.withheld {
            self.watch.withheld.add(tool);
        }
        let calls = if self.watch.has_gone_wrong(&world) {
            Vec::new()
        } else {
            play.next_calls(terms)
        };
        Ok(play.reply_with(calls))
    }
}
