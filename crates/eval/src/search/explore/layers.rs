//! How the hostile model watches our own loop, and a program's endpoints.

use std::sync::Arc;

use dryturn_bridge::{Bridge, NamedTool};
use dryturn_hitl::{Session, SessionError, async_trait};
use dryturn_ledger::Rows;
use dryturn_trajectory::{Record, TurnBudget};

use super::conversation::Conversation;
use super::hostile::HostileModel;
use crate::perturbation::Perturbation;
use crate::search::between_calls::is_in_a_call;
use crate::search::view::View;
use crate::world::{SessionFactory, Stage};

/// Lets `hostile` watch a run to which `inner` is done.
pub(super) struct Watched {
    pub(super) hostile: Arc<HostileModel>,
    pub(super) inner: Arc<dyn Perturbation>,
}

#[async_trait]
impl Perturbation for Watched {
    fn wrap_stage(self: Arc<Self>, mut stage: Stage) -> Stage {
        stage.agent = stage.agent.watched_by(self.hostile.clone());
        // A hostile model spends nothing, and reports no usage to count.
        stage.agent = stage.agent.budget(TurnBudget::default());
        self.inner.clone().wrap_stage(stage)
    }

    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        let watched = bridge.watched_by(self.hostile.clone()).may_exit();
        self.inner.clone().wrap_bridge(watched)
    }

    async fn open_session(
        self: Arc<Self>,
        stage: Stage,
        factory: SessionFactory,
    ) -> Result<Box<dyn Session>, SessionError> {
        self.inner.clone().open_session(stage, factory).await
    }
}

impl Conversation {
    fn tell_from_rows(&mut self, rows: &Rows) {
        if self.awaited.is_empty() {
            return;
        }
        let last_step = rows.steps.len().saturating_sub(1);
        let earlier = rows.invocations.partition_point(|it| it.step < last_step);
        for row in &rows.invocations[earlier..] {
            if let Some(position) = self.position_of(&row.call.id) {
                self.tell(position, row.status(), row.result.as_ref());
            }
        }
    }

    /// Tells the player how the calls of the last reply have ended, as far as `record` shows.
    pub(super) fn tell_from_record(&mut self, record: &Record) {
        let last_step = self.replies.len().saturating_sub(1);
        let calls = record.trajectory.calls.iter();
        let asked = calls.filter(|call| call.step == last_step && !call.unasked);
        for (position, call) in asked.enumerate() {
            self.tell(position, call.status, call.result.as_ref());
        }
    }
}

#[async_trait]
impl dryturn_agent::Watcher for HostileModel {
    fn before_reply(&self, rows: &Rows) {
        let mut conversation = self.conversation();
        conversation.view = View::Rows;
        conversation.tell_from_rows(rows);
        self.watch.between_calls.keep_record(|| rows.record());
    }

    async fn after_call(&self, rows: &Rows) {
        self.conversation().tell_from_rows(rows);
        let record = if self.watch.between_calls.wants_a_record() {
            rows.record()
        } else {
            Record::default()
        };
        self.look(record).await;
    }
}

#[async_trait]
impl dryturn_bridge::Watcher for HostileModel {
    fn before_reply(&self, record: &Record, named: Option<&[NamedTool]>) {
        let Some(view) = View::of_program(record, named) else {
            return;
        };
        let real = &self.watch.context.real;
        self.watch.withheld.add_unstubbed(record, named, real);
        let mut conversation = self.conversation();
        conversation.tell_from_record(record);
        conversation.view = view;
        self.watch.between_calls.keep_record(|| record.clone());
    }

    fn permit_body(&self, tool: &str) -> Result<(), String> {
        let real = &self.watch.context.real;
        self.watch.withheld.permit_body(tool, real)
    }

    async fn after_call(&self, record: Record) {
        self.conversation().tell_from_record(&record);
        if is_in_a_call(&record) {
            self.watch.between_calls.note_unchecked();
            return;
        }
        self.look(record).await;
    }
}
