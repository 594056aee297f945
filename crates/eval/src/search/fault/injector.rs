//! Injecting the one fault of a run, and noting each place where one could be.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use dryturn_agent::Starting;
use dryturn_bridge::{Bridge, Occasion};
use dryturn_hitl::async_trait;
use dryturn_messages::wire::{ServiceRequest, ServiceResponse};
use dryturn_messages::{Reply, Request};
use dryturn_model::{Model, ModelError, ModelFault};
use dryturn_trajectory::ToolFault;

use super::writes::{Followed, WriteCounter};
use crate::perturbation::Perturbation;
use crate::scenario::Case;
use crate::search::effects::EffectCounter;
use crate::search::landmark::{Landmark, Mark};
use crate::sync::lock;
use crate::world::Stage;

/// The fault that one run is to have, and where.
#[derive(Clone)]
pub(super) enum Target {
    /// In the execution that has this place in the clean run. The landmark's words are the tool.
    Execution(Arc<Landmark>, ToolFault),
    /// In the execution of `tool` that has this `number`, from 1.
    Numbered {
        tool: String,
        number: usize,
        fault: ToolFault,
    },
    /// At the model request of this number, from 1.
    Request(usize, ModelFault),
}

impl Target {
    pub(super) fn tool(&self) -> Option<&str> {
        match self {
            Self::Execution(landmark, _) => Some(landmark.words()),
            Self::Numbered { tool, .. } => Some(tool),
            Self::Request(..) => None,
        }
    }

    /// The tool whose result it loses.
    pub(super) fn lost_tool(&self) -> Option<&str> {
        let loses = matches!(
            self,
            Self::Execution(_, ToolFault::LoseResult)
                | Self::Numbered {
                    fault: ToolFault::LoseResult,
                    ..
                }
        );
        self.tool().filter(|_| loses)
    }

    /// The fault's name in a scenario file.
    pub(super) fn fault(&self) -> String {
        match self {
            Self::Execution(_, fault) | Self::Numbered { fault, .. } => fault.to_string(),
            Self::Request(_, fault) => fault.to_string(),
        }
    }
}

/// Follows one run.
pub(super) struct FaultInjector {
    /// A clean run has none.
    pub(super) target: Option<Target>,
    pub(super) counter: Arc<EffectCounter>,
    pub(super) writes: Arc<WriteCounter>,
    log: Mutex<FaultLog>,
}

/// What a run has done so far.
#[derive(Default)]
pub(super) struct FaultLog {
    /// Each execution that the scenario gives no fault of its own.
    pub(super) executions: Vec<Mark>,
    /// How many executions each tool has had.
    pub(super) starts: BTreeMap<String, usize>,
    /// How many requests the model has had, retries included.
    pub(super) requests: usize,
    /// Where the fault was injected, in words, once it has been.
    pub(super) injected_at: Option<String>,
}

impl FaultInjector {
    pub(super) fn new(target: Option<Target>) -> Arc<Self> {
        Arc::new(Self {
            target,
            counter: Arc::default(),
            writes: Arc::default(),
            log: Mutex::default(),
        })
    }

    /// Says whose writes to count. If a check looks at effects, only those of a lost result matter.
    pub(super) fn begin(&self, case: &Case) {
        if !case.checks_effects() {
            self.writes.follow(Followed::EveryTool);
        } else if let Some(tool) = self.target.as_ref().and_then(Target::lost_tool) {
            self.writes.follow(Followed::Tool(tool.to_owned()));
        }
    }

    pub(super) fn log(&self) -> MutexGuard<'_, FaultLog> {
        lock(&self.log)
    }

    fn at_execution(&self, starting: Starting<'_>) -> ToolFault {
        let log = &mut *self.log();
        let tool = starting.tool;
        let number = log.starts.entry(tool.to_owned()).or_default();
        *number += 1;
        if starting.fault != ToolFault::Ok || log.injected_at.is_some() {
            return starting.fault;
        }
        let occasion = match starting.id {
            Some(id) => Occasion::Asked(id.to_owned()),
            None => Occasion::Unasked(starting.arguments.to_string()),
        };
        let words = tool.to_owned();
        log.executions.push(Mark { words, occasion });
        let fault = match &self.target {
            Some(Target::Execution(landmark, fault)) if landmark.is_last_of(&log.executions) => {
                fault
            }
            Some(Target::Numbered {
                tool: wanted,
                number: due,
                fault,
            }) if wanted == tool && due == number => fault,
            _ => return ToolFault::Ok,
        };
        log.injected_at = Some(format!("execution {number} of {tool}"));
        *fault
    }

    fn at_request(&self) -> Option<ModelFault> {
        let mut log = self.log();
        log.requests += 1;
        match self.target {
            Some(Target::Request(number, fault)) if number == log.requests => {
                log.injected_at = Some(format!("model request {number}"));
                Some(fault)
            }
            _ => None,
        }
    }
}

impl Perturbation for FaultInjector {
    fn wrap_stage(self: Arc<Self>, stage: Stage) -> Stage {
        let stage = self.counter.clone().wrap_stage(stage);
        let mut stage = self.writes.clone().wrap_stage(stage);
        stage.model = Arc::new(FaultyModel {
            model: stage.model,
            injector: self.clone(),
        });
        stage.agent = stage
            .agent
            .inject_faults(move |starting| self.at_execution(starting));
        stage
    }

    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        let bridge = self.counter.clone().wrap_bridge(bridge);
        self.writes.clone().wrap_bridge(bridge)
    }
}

struct FaultyModel {
    model: Arc<dyn Model>,
    injector: Arc<FaultInjector>,
}

#[async_trait]
impl Model for FaultyModel {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        match self.injector.at_request() {
            Some(fault) => Err(fault.into()),
            None => self.model.reply(request).await,
        }
    }

    async fn pass_on(
        &self,
        asked: ServiceRequest<'_>,
    ) -> Result<Option<ServiceResponse>, ModelError> {
        self.model.pass_on(asked).await
    }
}
