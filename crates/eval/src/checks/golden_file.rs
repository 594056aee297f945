//! A golden's file, and the rules that a scenario gives it.

use std::path::PathBuf;

use dryturn_trajectory::{Golden, Rules, Trajectory};

use crate::masked::{calls_without_secrets, golden_without_secrets};

/// A golden's file, with what the scenario says in its place, if anything.
#[derive(Clone)]
pub(crate) struct GoldenFile {
    pub(crate) path: PathBuf,
    pub(super) overrides: Option<Overrides>,
}

#[derive(Clone, Default)]
pub(super) struct Overrides {
    pub(super) rules: Rules,
    pub(super) vary: Vec<String>,
}

impl GoldenFile {
    pub(super) fn with_overrides(&self, golden: Golden) -> Golden {
        let mut golden = golden_without_secrets(golden);
        if let Some(overrides) = &self.overrides {
            golden.rules = overrides.rules.clone();
            golden.vary = overrides.vary.clone();
        }
        golden
    }

    /// What the file, which now holds `stored`, must hold for `actual` to match.
    pub(crate) fn updated(
        &self,
        stored: Option<Golden>,
        actual: &Trajectory,
    ) -> Result<Golden, String> {
        let actual = &*calls_without_secrets(actual);
        let start = match stored {
            Some(stored) => self.with_overrides(stored),
            None => {
                let Overrides { rules, vary } = self.overrides.clone().unwrap_or_default();
                Golden::record(actual, rules, vary)
            }
        };
        start.updated(actual).map_err(|why| why.to_string())
    }
}
