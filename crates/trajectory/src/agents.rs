//! Which of several agents made each call.

use std::collections::BTreeSet;

use dryturn_text::no_such;

use crate::{Call, Record, Sight, Trajectory, Undecidable};

const HOW_TO_NAME: &str = "a Python agent's framework and some logs name agents, \
                           and any program can give `agent` when it reports a call";

impl Call {
    /// Whether it is known that `agent` made it.
    pub fn is_by(&self, agent: &str) -> bool {
        self.agent.as_deref() == Some(agent)
    }
}

impl Trajectory {
    /// Fails unless some agent has this name, and it is known who made each call to `tools`. With
    /// no `tools`, that is each call.
    pub fn sees_agent(&self, name: &str, tools: &[String]) -> Result<(), Undecidable> {
        let callers = self.calls.iter().filter_map(|call| call.agent.as_ref());
        let names: BTreeSet<_> = self.agents.iter().chain(callers).collect();
        if names.is_empty() {
            return Err(Undecidable(format!("no agent was named; {HOW_TO_NAME}")));
        }
        let names = names.iter().map(|name| name.as_str());
        if !names.clone().any(|known| known == name) {
            return Err(Undecidable(no_such("agent", name, names)));
        }
        let is_about = |call: &Call| tools.is_empty() || tools.contains(&call.name);
        let mut calls = self.calls.iter();
        match calls.find(|call| call.agent.is_none() && is_about(call)) {
            Some(call) => Err(Undecidable(format!(
                "it is not known which agent made the call {call}; {HOW_TO_NAME}"
            ))),
            None => Ok(()),
        }
    }
}

impl Record {
    /// Adds the agents and tools that `clean`, another run of the same agent, came to know. A
    /// sub-agent and its tools are only seen in a run that reaches it.
    pub fn learn_names_from(&mut self, clean: &Self) {
        let add = |names: &mut Vec<String>, name: &String| {
            if !names.contains(name) {
                names.push(name.clone());
            }
        };
        let callers = clean
            .trajectory
            .calls
            .iter()
            .filter_map(|it| it.agent.as_ref());
        for agent in clean.trajectory.agents.iter().chain(callers) {
            add(&mut self.trajectory.agents, agent);
        }
        if let Some(tools) = &mut self.tools {
            for tool in clean.tools.iter().flatten() {
                add(tools, tool);
            }
        }
        if let Sight::Endpoints { served, own, .. } = &mut self.trajectory.sight
            && let Sight::Endpoints { served: known, .. } = &clean.trajectory.sight
        {
            for tool in known.iter().filter(|tool| !own.contains(tool)) {
                add(served, tool);
            }
        }
    }

    /// This record with only the calls that `agent` is known to have made, and the decisions on those.
    #[must_use]
    pub fn of_agent(&self, agent: &str) -> Self {
        let mut record = self.clone();
        record.trajectory.calls.retain(|call| call.is_by(agent));
        let calls = self.trajectory.calls.iter().enumerate();
        let kept: Vec<usize> = calls
            .filter(|(_, call)| call.is_by(agent))
            .map(|(position, _)| position)
            .collect();
        record.decisions.retain_mut(|decision| {
            let Some(position) = decision.call else {
                return true;
            };
            decision.call = kept.binary_search(&position).ok();
            decision.call.is_some()
        });
        record
    }
}
