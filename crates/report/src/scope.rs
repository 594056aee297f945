//! Which scenarios a report is of.

use dryturn_results::Shard;
use serde::{Deserialize, Serialize};

/// Which scenarios a report is of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scope {
    /// The fingerprint of the whole plan, before it was split.
    pub plan: Option<String>,
    /// The part of it that was run, unless that was all.
    pub shard: Option<Shard>,
}

impl Scope {
    /// The plan with this fingerprint, or one shard of it.
    pub fn new(plan: impl Into<String>, shard: Option<Shard>) -> Self {
        Self {
            plan: Some(plan.into()),
            shard,
        }
    }
}
