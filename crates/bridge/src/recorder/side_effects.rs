//! What an own body is seen to do while it runs: in the team's tables, and at the tool endpoint.

use dryturn_ledger::Approval;

use super::Recorder;

/// What has happened since a body started.
#[derive(Default)]
pub(crate) struct SideEffects {
    /// Whether its call had run to its end before a crash, or its result was lost.
    pub(crate) is_repeat: bool,
    /// A digest of the team's tables at its start, if a change in them could only be its own.
    pub(crate) tables: Option<u64>,
    /// Whether another call has run beside it, or inside it.
    overlaps_a_call: bool,
    /// A served tool that ran meanwhile, and that no model had asked for.
    served: Option<String>,
}

impl SideEffects {
    /// Whether it has changed the tables, which now have the digest that `tables` gives.
    pub(crate) fn changed(&self, tables: impl FnOnce() -> Option<u64>) -> bool {
        let Some(before) = self.tables.filter(|_| !self.overlaps_a_call) else {
            return false;
        };
        tables().is_some_and(|now| now != before)
    }

    /// How it is known to have acted, if it is. This completes the sentence "it …".
    pub(crate) fn action(&self, tables: impl FnOnce() -> Option<u64>) -> Option<String> {
        match &self.served {
            Some(tool) if !self.overlaps_a_call => Some(format!("called {tool}")),
            _ => self
                .changed(tables)
                .then(|| "changed the run's database".to_owned()),
        }
    }
}

impl Recorder {
    /// Whether the start of `tool` in `launch` may be unapproved or a repeat, so that its side
    /// effects must be watched.
    pub(crate) fn must_watch_side_effects(&self, tool: &str, launch: usize) -> bool {
        let described = self.agent.gate().described(tool);
        launch > 0
            || self.has_lost_a_result(tool)
            || described.is_some_and(|tool| !matches!(tool.policy().approval, Approval::Never))
    }

    /// Begins to watch a body that starts now. Two repeats do not count as overlapping, since
    /// neither may change anything.
    pub(super) fn watch_side_effects(
        &mut self,
        launch: usize,
        is_repeat: bool,
        tables: Option<u64>,
    ) -> SideEffects {
        let mut overlaps_a_call = self.is_serving_a_call();
        for other in self.bodies.iter_mut().flatten() {
            if other.launch == launch && !(is_repeat && other.side_effects.is_repeat) {
                other.side_effects.overlaps_a_call = true;
                overlaps_a_call = true;
            }
        }
        SideEffects {
            is_repeat,
            tables,
            overlaps_a_call,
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
                body.side_effects.served = Some(tool.clone());
            } else {
                body.side_effects.overlaps_a_call = true;
            }
        }
    }
}
