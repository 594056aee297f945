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
use super::conversation::{Conversation, Reading};
use super::offer::Offer;
use super::tables;
use super::watch::Watch;
use crate::search::view::View;
use crate::sync::lock;
use crate::world::World;

pub(super) struct HostileModel {
    pub(super) watch: Watch,
    /// The run's folder, if made-up paths can be opened.
    pub(super) folder: Option<String>,
    conversation: Mutex<Conversation>,
}

impl HostileModel {
    pub(super) fn new(watch: Watch, mut player: Option<Player>, folder: Option<String>) -> Self {
        if let Some(player) = &mut player
            && let Some(folder) = &folder
        {
            player.set_folder(folder);
        }
        Self {
            watch,
            folder,
            conversation: Mutex::new(Conversation::new(player)),
        }
    }

    pub(super) fn conversation(&self) -> MutexGuard<'_, Conversation> {
        lock(&self.conversation)
    }

    /// Holds the checks on the world that a call has left, and shows the player its state.
    pub(super) async fn look(&self, record: Record) {
        let Some(world) = self.watch.world.upgrade() else {
            return;
        };
        self.watch.between_calls.hold(&world, record).await;
        self.read_tables(&world).await;
    }

    /// Reads the tables unless nothing can have changed them, and tells the player and the search.
    async fn read_tables(&self, world: &World) {
        let written = world.sqlite().and_then(SqliteStore::rows_written);
        let just_ran = {
            let mut conversation = self.conversation();
            let just_ran = conversation.just_ran.take();
            let then = conversation.last_read.as_ref().and_then(|it| it.written);
            if conversation.player.is_none() || (written.is_some() && then == written) {
                return;
            }
            just_ran
        };
        let changes = self.watch.context.changes.get();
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

        let mut conversation = self.conversation();
        if let Some(player) = &mut conversation.player
            && let Some(state) = &now.state
        {
            player.see(state);
        }
        if let Some(before) = conversation.last_read.take() {
            // A state has only the first rows of each table, and the store counts all.
            let wrote_rows = just_ran.is_some() && written.is_some() && before.written.is_some();
            conversation.changes += usize::from(wrote_rows || before.state != now.state);
            if let Some(changes) = changes {
                let tool = just_ran.and_then(|position| conversation.tool_that_ran_alone(position));
                changes.note(&before.digests, &now.digests, tool);
            }
        }
        conversation.last_read = Some(now);
    }

    /// Notes what the first run shows: whether its requests list tools, and the fixture's tables.
    async fn survey(&self, world: &World, request: Request<'_>) {
        let context = &self.watch.context;
        if !request.tools.is_empty() {
            context.requests_list_tools.store(true, Ordering::Relaxed);
        }
        if context.has_rows.set(()).is_err() {
            return;
        }
        for (table, mut row) in tables::rows(world).await {
            if let Some(folder) = &self.folder {
                replace_in_texts(&mut row, folder, FOLDER);
            }
            lock(&context.hints).row(&table, &row);
        }
        let columns = tables::columns(world).await;
        context.catalog.columns.get_or_init(|| columns);
        let changes = Changes::survey(
            world,
            &context.queries(),
            &context.observers(),
            &context.catalog.sql_tools(),
        )
        .await;
        context.changes.get_or_init(|| changes);
    }
}

#[async_trait]
impl Model for HostileModel {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let world = self.watch.world.upgrade();
        let world = world.ok_or_else(|| ModelError::Outage("the run is over".to_owned()))?;
        self.conversation().tell_from_history(request);
        if self.conversation().player.is_none() {
            self.survey(&world, request).await;
        } else if self.conversation().replies.is_empty() {
            self.read_tables(&world).await;
        } else if let Some(record) = self.watch.between_calls.take_record_if_due() {
            self.look(record).await;
        }

        let context = &*self.watch.context;
        let mut conversation = self.conversation();
        // Only our own loop is known to keep the schemas of its tools.
        if !matches!(conversation.view, View::Rows) || !conversation.offer.is_for(request.tools) {
            conversation.offer = Offer::new(request.tools, &conversation.view, context);
        }
        for tool in &conversation.offer.withheld {
            self.watch.withheld.add(tool);
        }
        let calls = if self.watch.has_gone_wrong(&world) {
            Vec::new()
        } else {
            conversation.next_calls(context)
        };
        if !calls.is_empty() {
            self.watch.between_calls.note_unchecked();
        }
        Ok(conversation.reply_with(calls))
    }
}
