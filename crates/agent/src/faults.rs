//! Making executions of tools go wrong on purpose.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use dryturn_ledger::{Effect, Ending, Invocation};
use dryturn_trajectory::{Call, CallStatus, Record, ToolFault};
use serde_json::Value;

use crate::{Agent, Gate, Tool};

/// What the caller is told of an injected failure. A model must not learn from it that it is tested.
pub const UNAVAILABLE: &str = "the service is temporarily unavailable";

/// An execution that has passed the gate, and is about to start.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Starting<'a> {
    /// The tool's name.
    pub tool: &'a str,
    /// What it is to run with.
    pub arguments: &'a Value,
    /// The model's id for the call, if a model asked for it.
    pub id: Option<&'a str>,
    /// How long our own loop would wait for it. Another program keeps its own time.
    pub timeout: Option<Duration>,
    /// What earlier rules have chosen for it.
    pub fault: ToolFault,
}

impl<'a> Starting<'a> {
    /// An execution for which no fault has been chosen yet.
    pub fn new(tool: &'a str, arguments: &'a Value, id: Option<&'a str>) -> Self {
        Self {
            tool,
            arguments,
            id,
            timeout: None,
            fault: ToolFault::Ok,
        }
    }
}

type Rule = Arc<dyn Fn(Starting<'_>) -> ToolFault + Send + Sync>;

/// The rules that choose one run's faults, and what they have done to the calls of our own loop.
#[derive(Default)]
pub(crate) struct Faults {
    rules: Vec<Rule>,
    /// One for each conversation, in the order of their first calls.
    logs: Mutex<Vec<Log>>,
}

#[derive(Default)]
struct Log {
    conversation: String,
    /// By position in the ledger.
    calls: BTreeMap<usize, LoggedCall>,
    /// For each tool, the positions of the calls that faults have so far kept from acting.
    idle: HashMap<String, BTreeSet<usize>>,
}

struct LoggedCall {
    tool: String,
    effect: Effect,
    faults: Vec<ToolFault>,
    /// While its last execution is not known to have ended: how many the ledger had before it.
    open_after: Option<usize>,
}

impl LoggedCall {
    /// The fault of its last execution, if a crash came before the end of that was stored.
    fn interrupted_fault(&self, row: &Invocation) -> Option<ToolFault> {
        let last = row.executions.get(self.open_after?..)?.last();
        let has_timed_out = last.is_some_and(|it| it.ending == Some(Ending::Interrupted));
        self.faults.last().copied().filter(|_| !has_timed_out)
    }

    /// How often `call` acted. The ledger cannot tell a fault that acted from one that did not.
    fn times(&self, call: &Call) -> usize {
        let let_act = self.faults.iter().filter(|it| it.lets_it_act()).count();
        let at_most = call.times().min(let_act);
        if self.effect != Effect::AtMostOnce {
            return at_most;
        }
        let lost = self
            .faults
            .iter()
            .filter(|it| **it == ToolFault::LoseResult);
        let ran_at_last =
            self.faults.last() == Some(&ToolFault::Ok) && call.status == CallStatus::Ran;
        at_most.max(lost.count() + usize::from(ran_at_last))
    }
}

impl Faults {
    fn logs(&self) -> MutexGuard<'_, Vec<Log>> {
        self.logs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_log<T>(&self, conversation: &str, work: impl FnOnce(&mut Log) -> T) -> T {
        let mut logs = self.logs();
        if let Some(log) = logs.iter_mut().find(|it| it.conversation == conversation) {
            return work(log);
        }
        let mut log = Log {
            conversation: conversation.to_owned(),
            ..Log::default()
        };
        let done = work(&mut log);
        logs.push(log);
        done
    }

    fn choose(&self, mut starting: Starting<'_>) -> ToolFault {
        for rule in &self.rules {
            starting.fault = rule(starting);
        }
        starting.fault
    }

    /// The fault for the next execution of a call of our own loop. A crash uses up no fault.
    pub(crate) fn begin(&self, conversation: &str, tool: &Tool, row: &Invocation) -> ToolFault {
        self.with_log(conversation, |log| self.begin_in(log, tool, row))
    }

    fn begin_in(&self, log: &mut Log, tool: &Tool, row: &Invocation) -> ToolFault {
        let name = &row.call.name;
        let logged = log.calls.entry(row.index).or_insert_with(|| LoggedCall {
            tool: name.clone(),
            effect: tool.policy.effect,
            faults: Vec::new(),
            open_after: None,
        });
        let interrupted = logged.interrupted_fault(row);
        logged.open_after = Some(row.executions.len());
        if let Some(fault) = interrupted {
            return fault;
        }
        let arguments = row.arguments().unwrap_or(&Value::Null);
        let fault = self.choose(Starting {
            timeout: Some(tool.timeout),
            ..Starting::new(name, arguments, Some(&row.call.id))
        });
        logged.faults.push(fault);
        if !logged.faults.iter().any(|it| it.lets_it_act()) {
            log.idle.entry(name.clone()).or_default().insert(row.index);
        } else if let Some(idle) = log.idle.get_mut(name) {
            idle.remove(&row.index);
        }
        fault
    }

    /// The end of the last execution of the call at `position` is stored.
    pub(crate) fn end(&self, conversation: &str, position: usize) {
        self.with_log(conversation, |log| {
            if let Some(logged) = log.calls.get_mut(&position) {
                logged.open_after = None;
            }
        });
    }

    /// How many earlier calls to the same tool never reached its body.
    pub(crate) fn idle_calls_before(&self, conversation: &str, row: &Invocation) -> usize {
        self.with_log(conversation, |log| {
            let idle = log.idle.get(&row.call.name);
            // A sub-agent's calls run before some that have earlier positions.
            idle.map_or(0, |idle| {
                idle.len() - usize::from(idle.contains(&row.index))
            })
        })
    }
}

impl Agent {
    /// Lets `rule` choose the fault of each execution in one run, after any earlier rules.
    pub fn inject_faults(
        mut self,
        rule: impl Fn(Starting<'_>) -> ToolFault + Send + Sync + 'static,
    ) -> Self {
        let mut faults = Faults::default();
        if let Some(earlier) = &self.faults {
            faults.rules.clone_from(&earlier.rules);
        }
        faults.rules.push(Arc::new(rule));
        self.faults = Some(Arc::new(faults));
        self
    }

    /// Puts the faults that were injected in our own loop into the `record` of its first conversation.
    pub fn add_faults_to(&self, record: &mut Record) {
        let Some(faults) = &self.faults else {
            return;
        };
        let logs = faults.logs();
        let Some(log) = logs.first() else {
            return;
        };
        // The ledger has no rows for the calls that a provider ran.
        let calls = record.trajectory.calls.iter_mut();
        for (position, call) in calls.filter(|call| !call.hosted).enumerate() {
            let Some(logged) = log.calls.get(&position).filter(|it| it.tool == call.name) else {
                continue;
            };
            call.set_faults(&logged.faults);
            if !call.faults.is_empty() {
                call.effects = Some(logged.times(call));
            }
        }
    }
}

impl Gate<'_> {
    /// The fault for an execution that another program asks for. Its caller brings it about.
    pub fn fault_for(self, starting: Starting<'_>) -> ToolFault {
        match &self.agent.faults {
            Some(faults) => faults.choose(starting),
            None => ToolFault::Ok,
        }
    }
}
