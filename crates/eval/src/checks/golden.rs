//! The check that a path is the one in a golden file.

use std::borrow::Cow;
use std::path::PathBuf;

use dryturn_results::{FailureKind, Place};
use dryturn_trajectory::{Expected, Rules, Trajectory};

use super::check::Check;
use super::finding::Finding;
use super::golden_file::GoldenFile;
use super::path::compare;
use super::probe::Probe;
use crate::masked::calls_without_secrets;

/// The calls match the golden in this file, by the rules that the file gives.
#[track_caller]
pub fn golden(file: impl Into<PathBuf>) -> GoldenCheck {
    GoldenCheck {
        place: Place::caller(),
        file: GoldenFile {
            path: file.into(),
            overrides: None,
        },
    }
}

/// A check on a golden, whose rules the scenario may give in place of the file's.
#[derive(Clone)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct GoldenCheck {
    place: Place,
    file: GoldenFile,
}

impl GoldenCheck {
    /// Matches by these rules. The file's own rules and varying fields then no longer apply.
    pub fn rules(mut self, rules: Rules) -> Self {
        self.file.overrides.get_or_insert_default().rules = rules;
        self
    }

    /// Lets the values of these fields differ. The file's own rules and varying fields then no
    /// longer apply.
    pub fn vary(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let overrides = self.file.overrides.get_or_insert_default();
        overrides.vary.extend(fields.into_iter().map(Into::into));
        self
    }
}

impl From<GoldenCheck> for Check {
    fn from(GoldenCheck { place, file }: GoldenCheck) -> Self {
        let expected = format!("the path in {}", file.path.display());
        let check = Check::observing(
            Probe::Golden(file.clone()),
            expected,
            move |stored, record| {
                let Some(stored) = stored else {
                    let why = "there is no such golden; \
                           `--update-goldens` writes it from a run that passes all else";
                    return Finding::Undecidable(FailureKind::Miss, why.to_owned());
                };
                compare_masked(&file.with_overrides(stored).expected(), &record.trajectory)
            },
        );
        check.at(place)
    }
}

/// Compares `actual` as a golden would hold it, with a mask for each secret.
fn compare_masked<'r>(expected: &Expected, actual: &'r Trajectory) -> Finding<'r> {
    if let Cow::Owned(masked) = calls_without_secrets(actual)
        && let Ok(mismatch) = expected.compare(&masked)
    {
        let mismatch = mismatch.map(|mismatch| mismatch.to_string());
        let holds = mismatch.is_none();
        return Finding::new(holds, || mismatch.unwrap_or_else(|| actual.path()));
    }
    compare(expected, actual)
}
