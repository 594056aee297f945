//! Holding a run that is under way to the rule for `real`.

use std::collections::BTreeSet;
use std::sync::Mutex;

use dryturn_bridge::NamedTool;
use dryturn_results::{Failure, Place};
use dryturn_trajectory::{Record, Seen};

use crate::scenario::RealTools;
use crate::sync::lock;

/// The tools that an agent has turned out to have, and that must not be called.
#[derive(Default)]
pub(super) struct Withheld(Mutex<BTreeSet<String>>);

impl Withheld {
    pub(super) fn add(&self, tool: &str) {
        lock(&self.0).insert(tool.to_owned());
    }

    pub(super) fn tools(&self) -> Vec<String> {
        lock(&self.0).iter().cloned().collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    /// Whether a program may run its own body of `tool`. If not, why the call fails.
    pub(super) fn permit_body(&self, tool: &str, real: &RealTools) -> Result<(), String> {
        if real.is_listed(tool) {
            return Ok(());
        }
        self.add(tool);
        Err(RealTools::refusal(&[tool]))
    }

    /// Adds each tool of which a program that reports nothing has run its own body, and not the stub.
    pub(super) fn add_unstubbed(
        &self,
        record: &Record,
        named: Option<&[NamedTool]>,
        real: &RealTools,
    ) {
        for call in &record.trajectory.calls {
            let bypassed_its_stub = call.seen == Some(Seen::InModelTraffic)
                && call.may_have_started()
                && named.is_none()
                && !real.is_listed(&call.name);
            if bypassed_its_stub {
                self.add(&call.name);
            }
        }
    }

    /// The error of a run that has met such a tool, in the scenario at `place`.
    pub(super) fn error(&self, real: &RealTools, place: &Place) -> Option<Failure> {
        let withheld = self.tools();
        if withheld.is_empty() {
            return None;
        }
        let tools: Vec<_> = withheld.iter().map(String::as_str).collect();
        let mut why = RealTools::refusal(&tools);
        if let Some(stubbed) = tools.iter().find(|tool| real.permits(tool)) {
            why += &format!(
                ". The entry for {stubbed} may not take the place of the agent's own tool, \
                 which the agent does not report"
            );
        }
        Some(Failure::error(place, why))
    }
}
