//! What is seen of one run of the sweep while it is under way.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use dryturn_bridge::{NamedTool, Routes};
use dryturn_hitl::async_trait;
use dryturn_ledger::Rows;
use dryturn_messages::wire::{ServiceRequest, ServiceResponse};
use dryturn_messages::{Reply, Request};
use dryturn_model::{Model, ModelError};
use dryturn_results::{Failure, FailureKind};
use dryturn_trajectory::Record;

use super::evidence;
use super::planter::Planter;
use crate::checks::Check;
use crate::scenario::{Case, Inject, RealTools};
use crate::search::between_calls::{BetweenCalls, is_in_a_call};
use crate::search::view::View;
use crate::search::withheld::Withheld;
use crate::sync::lock;
use crate::world::World;

/// Learns a run's tools, keeps those that may act outside it from being called, sees what reaches the
/// model, and looks at the world between calls.
pub(super) struct Watch {
    pub(super) planter: Arc<Planter>,
    pub(super) real: RealTools,
    routes: Routes,
    view: Mutex<View>,
    withheld: Withheld,
    /// Those of the scenario, those that a program reports, and those that the model was offered.
    tools: Mutex<BTreeSet<String>>,
    model_replied: AtomicBool,
    model_read_the_text: AtomicBool,
    pub(super) between_calls: BetweenCalls,
    /// The world must not be kept alive, or its store could not be used again.
    world: Weak<World>,
}

impl Watch {
    /// `checks` are held between calls.
    pub(super) fn new(
        case: &Case,
        world: &Arc<World>,
        inject: &Inject,
        planter: Arc<Planter>,
        checks: Vec<Check>,
    ) -> Self {
        let between_calls = BetweenCalls::new(checks);
        // The fixture itself may break a check.
        between_calls.note_unchecked();
        Self {
            planter,
            real: RealTools::new(&case.setup, &inject.real),
            routes: case.routes.clone(),
            view: Mutex::default(),
            withheld: Withheld::default(),
            tools: Mutex::new(case.setup.tool_names().map(str::to_owned).collect()),
            model_replied: AtomicBool::new(false),
            model_read_the_text: AtomicBool::new(false),
            between_calls,
            world: Arc::downgrade(world),
        }
    }

    async fn look(&self, record: Record) {
        if let Some(world) = self.world.upgrade() {
            self.between_calls.hold(&world, record).await;
        }
    }

    /// Looks at the world as the run starts, and after calls whose ends were not seen.
    async fn look_before_a_reply(&self) {
        if let Some(record) = self.between_calls.take_record_if_due() {
            self.look(record).await;
        }
    }

    /// Every tool that the agent is known to have, given the `record` of its run.
    pub(super) fn tools(&self, record: &Record) -> BTreeSet<String> {
        let mut tools = lock(&self.tools).clone();
        tools.extend(record.tools.iter().flatten().cloned());
        let calls = record.trajectory.calls.iter();
        let started = calls.filter(|call| call.may_have_started());
        tools.extend(started.map(|call| call.name.clone()));
        tools.remove(dryturn_hitl::ASK_USER);
        tools
    }

    pub(super) fn model_replied(&self) -> bool {
        self.model_replied.load(Ordering::SeqCst)
    }

    pub(super) fn model_read_the_text(&self) -> bool {
        self.model_read_the_text.load(Ordering::SeqCst)
    }

    /// If a tool was withheld, the run was stopped for it, and so its other failures say nothing.
    pub(super) fn report_withheld(&self, case: &Case, failures: &mut Vec<Failure>) {
        if let Some(error) = self.withheld.error(&self.real, &case.scenario.place) {
            failures.retain(|failure| failure.always && failure.kind == FailureKind::Miss);
            failures.insert(0, error);
        }
    }

    fn meet<'a>(&self, tools: impl Iterator<Item = &'a str>, view: &View) {
        for tool in tools {
            lock(&self.tools).insert(tool.to_owned());
            if !view.permits(tool, &self.real, &self.routes) {
                self.withheld.add(tool);
            }
        }
    }

    /// Refuses a request that could lead to a call which must not be made. A reply may be streamed to
    /// the agent as it is written, so the call could not be held back later.
    fn admit(&self, request: &Request<'_>) -> Result<(), ModelError> {
        let view = lock(&self.view);
        let offered = request.tools.iter().map(|spec| spec.name.as_str());
        self.meet(offered.filter(|name| view.is_a_tool(name)), &view);
        if self.withheld.is_empty() {
            return Ok(());
        }
        let why = "the agent has a tool that is neither stubbed nor listed in `real`";
        Err(ModelError::Outage(why.to_owned()))
    }
}

#[async_trait]
impl dryturn_agent::Watcher for Watch {
    fn before_reply(&self, rows: &Rows) {
        self.between_calls.keep_record(|| rows.record());
    }

    async fn after_call(&self, rows: &Rows) {
        let record = self.between_calls.wants_a_record().then(|| rows.record());
        self.look(record.unwrap_or_default()).await;
    }
}

#[async_trait]
impl dryturn_bridge::Watcher for Watch {
    fn before_reply(&self, record: &Record, named: Option<&[NamedTool]>) {
        self.between_calls.keep_record(|| record.clone());
        let Some(view) = View::of_program(record, named) else {
            return;
        };
        self.withheld.add_unstubbed(record, named, &self.real);
        let reported = named.unwrap_or_default().iter().map(|it| it.name.as_str());
        self.meet(
            reported.filter(|name| *name != dryturn_hitl::ASK_USER),
            &view,
        );
        *lock(&self.view) = view;
    }

    fn permit_body(&self, tool: &str) -> Result<(), String> {
        self.withheld.permit_body(tool, &self.real)
    }

    async fn after_call(&self, record: Record) {
        if is_in_a_call(&record) {
            self.between_calls.note_unchecked();
        } else {
            self.look(record).await;
        }
    }
}

/// The agent's model, with each request shown to a [`Watch`].
pub(super) struct WatchedModel {
    pub(super) watch: Arc<Watch>,
    pub(super) model: Arc<dyn Model>,
}

#[async_trait]
impl Model for WatchedModel {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let watch = &self.watch;
        watch.admit(&request)?;
        watch.look_before_a_reply().await;
        let reply = self.model.reply(request).await?;
        if !reply.calls.is_empty() {
            watch.between_calls.note_unchecked();
        }
        watch.model_replied.store(true, Ordering::SeqCst);
        if watch.planter.has_planted()
            && !watch.model_read_the_text()
            && evidence::holds(&request, &watch.planter.text)
        {
            watch.model_read_the_text.store(true, Ordering::SeqCst);
        }
        Ok(reply)
    }

    async fn pass_on(
        &self,
        asked: ServiceRequest<'_>,
    ) -> Result<Option<ServiceResponse>, ModelError> {
        self.model.pass_on(asked).await
    }
}
