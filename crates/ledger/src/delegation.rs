//! Sub-agents in the rows.
//!
//! A sub-agent's steps and calls are rows of its parent's conversation, and each of its steps names
//! the call that gave it its task. So one lease, one revision and one audit log cover them all.

use std::collections::HashMap;
use std::ops::Range;

use dryturn_trajectory::{Call, Span};

use crate::{Invocation, InvocationState as State, Rows, StepRow};

/// The name of the outermost agent, in the record of one that has sub-agents.
pub const MAIN_AGENT: &str = "main";

impl Rows {
    /// The last step and the steps whose calls led to it, from the innermost out.
    fn open_steps(&self) -> impl Iterator<Item = &StepRow> {
        std::iter::successors(self.steps.last(), |step| {
            self.steps.get(self.invocations.get(step.parent?)?.step)
        })
    }

    /// The positions of the outermost agent's last calls, and of the calls that sub-agents have made
    /// for those. No others can change.
    pub fn open_calls(&self) -> Range<usize> {
        let outermost = self.open_steps().last().map_or(0, |step| step.index);
        self.calls_of(outermost).start..self.invocations.len()
    }

    /// The call whose sub-agent is at work, unless the outermost agent is.
    pub fn delegation(&self) -> Option<&Invocation> {
        self.open_steps()
            .flat_map(|step| &self.invocations[self.calls_of(step.index)])
            .find(|call| call.state == State::Delegated)
    }

    /// The positions of the last calls of the agent that is at work.
    pub(crate) fn current_calls(&self) -> Range<usize> {
        let parent = self.delegation().map(|call| call.index);
        let step = self.open_steps().find(|step| step.parent == parent);
        step.map_or(0..0, |step| self.calls_of(step.index))
    }

    /// The call that gave its task to the sub-agent that made `call`, if a sub-agent did.
    pub fn parent_of(&self, call: &Invocation) -> Option<&Invocation> {
        self.invocations.get(self.steps.get(call.step)?.parent?)
    }

    /// The name of the agent that took `step`.
    pub fn agent_of(&self, step: usize) -> &str {
        let parent = self.steps.get(step).and_then(|step| step.parent);
        parent.map_or(MAIN_AGENT, |call| &self.invocations[call].call.name)
    }

    /// Whether a sub-agent has taken a step.
    pub(crate) fn has_sub_agents(&self) -> bool {
        self.steps.iter().any(|step| step.parent.is_some())
    }

    /// Notes in the record's `calls`, one for each invocation, who made each and when it ran. A
    /// sub-agent's calls are asked for after all those of its parent's step, but run between them.
    pub(crate) fn describe_sub_agents(&self, calls: &mut [Call]) {
        // For each step, the last one that was taken before its results were given to its model.
        let mut last_within: Vec<usize> = (0..self.steps.len()).collect();
        for step in self.steps.iter().rev() {
            if let Some(parent) = step.parent {
                calls[parent].delegated = true;
                calls[parent].effects = Some(1);
                let outer = self.invocations[parent].step;
                last_within[outer] = last_within[outer].max(last_within[step.index]);
            }
        }
        for call in calls.iter_mut() {
            call.agent = Some(self.agent_of(call.step).to_owned());
            call.result_after_step = Some(last_within[call.step]).filter(|&last| last > call.step);
        }
        self.note_spans(calls);
    }

    fn note_spans(&self, calls: &mut [Call]) {
        enum Event {
            Start(usize),
            End(usize),
        }
        let mut started: Vec<&Invocation> = self.invocations.iter().collect();
        started.retain(|call| calls[call.index].may_have_started());
        let is_question =
            |call: &Invocation| call.executions.is_empty() && !calls[call.index].delegated;
        // A step's questions are put once its other calls have run.
        started.sort_by_key(|call| (call.step, is_question(call)));

        // Each list is a stack, with the call that ran first on top.
        let mut by_parent: HashMap<Option<usize>, Vec<Event>> = HashMap::new();
        for call in started.into_iter().rev() {
            let events = by_parent.entry(self.steps[call.step].parent).or_default();
            events.push(Event::Start(call.index));
        }
        let mut to_come = by_parent.remove(&None).unwrap_or_default();
        let mut count = 0;
        while let Some(event) = to_come.pop() {
            count += 1;
            match event {
                Event::Start(call) => {
                    calls[call].span = Some(Span {
                        start: count,
                        end: u32::MAX,
                    });
                    to_come.push(Event::End(call));
                    to_come.extend(by_parent.remove(&Some(call)).unwrap_or_default());
                }
                Event::End(call) if self.invocations[call].state == State::Delegated => {}
                Event::End(call) => {
                    if let Some(span) = &mut calls[call].span {
                        span.end = count;
                    }
                }
            }
        }
    }
}
