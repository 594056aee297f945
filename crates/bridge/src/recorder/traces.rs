//! What an own body is seen to do while it runs: in the team's tables, and at the tool endpoint.

use dryturn_ledger::Approval;

use super::Recorder;

/// What has happened since a body started.
#[derive(Default)]
pub(crate) struct Traces {
    /// Whether its call had run to its end before a crash, or its result was lost.
    pub(crate) is_repeat: bool,
    /// A digest of the team's tables at its start, if a change in them could only be its own.
    pub(crate) tables: Option<u64>,
    /// Whether another call has run beside it, or inside it.
    has_company: bool,
    /// A served tool that ran meanwhile, and that no model had asked for.
    served: Option<String>,
}

impl Traces {
    /// Whether it has changed the tables, which now have the digest that `tables` gives.
    pub(crate) fn changed(&self, tables: impl FnOnce() -> Option<u64>) -> bool {
        let Some(before) = self.tables.filter(|_| !self.has_company) else {
            return false;
        };
        tables().is_some_and(|now| now != before)
    }

    /// How it is known to have acted, if it is. This completes the sentence "it …".
    pub(crate) fn deed(&self, tables: impl FnOnce() -> Option<u64>) -> Option<String> {
        match &self.served {
            Some(tool) if !self.has_company => Some(format!("called {tool}")),
            _ => self
                .changed(tables)
                .then(|| "changed the run's database".to_owned()),
        }
    }
}

impl Recorder {
    /// Whether the start of `tool` in `launch` may be unapproved or a repeat, so that its traces matter.
    pub(crate) fn needs_traces(&self, tool: &str, launch: usize) -> bool {
        let described = self.agent.gate().described(tool);
        launch > 0
            || self.has_lost_a_result(tool)
            || described.is_some_and(|tool| !matches!(tool.policy().approval, Approval::Never))
    }

    /// The traces of a body that starts now. Repeats are no company for one another, since none of
    /// them may change anything.
    pub(super) fn begin_traces(
        &mut self,
        launch: usize,
        is_repeat: bool,
        tables: Option<u64>,
    ) -> Traces {
        let mut has_company = self.is_serving_a_call();
        for other in self.bodies.iter_mut().flatten() {
            if other.launch == launch && !(is_repeat && other.traces.is_repeat) {
                other.traces.has_company = true;
                has_company = true;
            }
        }
        Traces {
            is_repeat,
            tables,
            has_company,
            served: None,
        }
    }

    fn is_serving_a_call(&self) -> bool {
        self.entries.iter().any(|entry| {
            let is_running = entry.call.span.is_some_and(|span| span.end == u32::MAX);
            is_running && self.agent.gate().tool(&entry.call.name).is_some()
        })
    }

    /// The served tool or the stub of the call at `position` is about to run.
    pub(crate) fn note_served_in_bodies(&mut self, position: usize) {
        let entry = &self.entries[position];
        let tool = &entry.call.name;
        let is_from_a_body = entry.ids.is_empty() && !self.is_named(tool);
        for body in self.bodies.iter_mut().flatten() {
            if is_from_a_body {
                body.traces.served = Some(tool.clone());
            } else {
                body.traces.has_company = true;
            }
        }
    }
}
