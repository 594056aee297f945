//! Which scenarios a report is of, and what it leaves out.

use dryturn_results::Shard;
use dryturn_text::counted;
use serde::{Deserialize, Serialize};

use crate::{Inert, Invocation};

/// Which scenarios a report is of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scope {
    /// The fingerprint of the whole plan, before it was split.
    pub plan: Option<String>,
    /// The part of it that was run, unless that was all.
    pub shard: Option<Shard>,
    /// The command that made it, or that of each report that was merged into it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invocations: Vec<Invocation>,
}

impl Scope {
    /// The plan with this fingerprint, or one shard of it.
    pub fn new(plan: impl Into<String>, shard: Option<Shard>) -> Self {
        Self {
            plan: Some(plan.into()),
            shard,
            invocations: Vec::new(),
        }
    }

    /// Adds the command that made it.
    #[must_use]
    pub fn made_by(mut self, invocation: Invocation) -> Self {
        self.invocations.push(invocation);
        self
    }

    /// Each thing that was not run. A pass says nothing about these.
    pub(crate) fn left_out(&self) -> Vec<String> {
        let mut parts = Vec::from_iter(self.other_shards());
        // One of several reports that were joined may have run what another left out.
        let is_joined = self.plan.is_none() && self.invocations.len() > 1;
        for (number, invocation) in (1..).zip(&self.invocations) {
            for mut part in invocation.left_out() {
                if is_joined {
                    part = format!("in merged report {number}, {part}");
                }
                if !parts.contains(&part) {
                    parts.push(part);
                }
            }
        }
        parts
    }

    fn other_shards(&self) -> Option<String> {
        let (index, of) = self.shard?.numbers();
        if of == 1 {
            return None;
        }
        let scenarios = match self.invocations.first() {
            Some(invocation) => counted(invocation.in_other_shards, "scenario"),
            None => "the scenarios".to_owned(),
        };
        Some(format!("{scenarios} in shards other than {index}/{of}"))
    }

    /// Whether only one point of each sweep was tried.
    pub(crate) fn has_one_point(&self) -> bool {
        self.invocations.iter().any(|it| !it.points.is_empty())
    }

    /// What was left out, and each command with its time, as labels and their texts.
    pub(crate) fn lines(&self) -> Vec<(&'static str, String)> {
        let left_out = self.left_out().into_iter();
        let mut lines: Vec<_> = left_out.map(|part| ("left out", part)).collect();
        for invocation in &self.invocations {
            lines.push(("command", Inert(&invocation.command).to_string()));
            lines.push(("started", crate::time::in_utc(invocation.started)));
        }
        lines
    }

    /// The same as lines of text.
    pub(crate) fn text(&self) -> String {
        let lines = self.lines().into_iter();
        let lines: Vec<_> = lines
            .map(|(label, text)| format!("{label}: {text}"))
            .collect();
        lines.join("\n")
    }
}
