//! The versions of the schema, and the way from each to the newest.

use crate::LedgerError;
use crate::error::Result;

/// For each version from 1, the script that makes it of the one before, in SQLite's dialect. A new
/// ledger runs them all. A script that has been released is never changed.
const SCRIPTS: [&str; 2] = [include_str!("schema/1.sql"), include_str!("schema/2.sql")];

pub(crate) const READ_VERSION: &str = "SELECT version FROM dryturn_schema";

/// A version that this release can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version(usize);

impl Version {
    /// That of a database with no ledger in it.
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const FIRST: Self = Self(1);
    /// The one that this release writes.
    pub(crate) const NEWEST: Self = Self(SCRIPTS.len());

    /// The version that a ledger says it has, unless this release cannot read that.
    pub(crate) fn accept(found: i64) -> Result<Self> {
        let known = Self::NEWEST.0 as i64;
        if found > known {
            // `opening` fills in the place.
            return Err(LedgerError::NewerVersion {
                place: String::new(),
                found,
                known,
            });
        }
        if found < 1 {
            let why = format!("no release wrote schema version {found}");
            return Err(LedgerError::Database(why));
        }
        Ok(Self(found as usize))
    }

    /// The script that leads from this version to the newest, if this is older. It must run in
    /// the transaction that read this version, under a lock that keeps other openers out.
    pub(crate) fn migration(self) -> Option<String> {
        if self == Self::NEWEST {
            return None;
        }
        let scripts = SCRIPTS[self.0..].concat();
        let newest = Self::NEWEST.0;
        Some(format!(
            "{scripts}UPDATE dryturn_schema SET version = {newest};"
        ))
    }

    /// `error`, as the reason that the migration from this version failed.
    pub(crate) fn not_migrated(self, error: impl Into<LedgerError>) -> LedgerError {
        match error.into() {
            LedgerError::Database(cause) if self != Self::NONE => LedgerError::Database(format!(
                "it is of version {} and could not be migrated to version {}: {cause}",
                self.0,
                Self::NEWEST.0
            )),
            error => error,
        }
    }

    /// Checks that a ledger which is only read is there.
    pub(crate) fn require_a_ledger(self) -> Result<()> {
        if self == Self::NONE {
            return Err(LedgerError::Database("it has no dryturn tables".to_owned()));
        }
        Ok(())
    }
}
