//! A golden's file, and the rules that a scenario gives it.

use std::path::PathBuf;

use dryturn_trajectory::{Golden, Rules, Trajectory};

use crate::masked::{calls_without_secrets, golden_without_secrets};

/// A golden's file, with what the scenario says in its place, if anything.
#[derive(Clone)]
pub(crate) struct GoldenFile {
    pub(crate) path: PathBuf,
    pub(super) terms: Option<Terms>,
}

#[derive(Clone, Default)]
pub(super) struct Terms {
    pub(super) rules: Rules,
    pub(super) vary: Vec<String>,
}

impl GoldenFile {
    pub(super) fn on_its_terms(&self, golden: Golden) -> Golden {
        let mut golden = golden_without_secrets(golden);
        if let Some(terms) = &self.terms {
            golden.rules = terms.rules.clone();
            golden.vary = terms.vary.clone();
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
            Some(stored) => self.on_its_terms(stored),
            None => {
                let Terms { rules, vary } = self.terms.clone().unwrap_or_default();
                Golden::record(actual, rules, vary)
            }
        };
        start.updated(actual).map_err(|why| why.to_string())
    }
}
