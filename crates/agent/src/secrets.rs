//! Whether what the loop stores may hold a secret.

use dryturn_ledger::Ledger;
use dryturn_model::{redact, redact_within};
use serde_json::Value;

/// What becomes of a secret on its way to a ledger.
#[derive(Clone, Copy)]
pub(crate) enum Secrets {
    Removed,
    Kept,
}

impl Secrets {
    pub(crate) fn of(ledger: &Ledger) -> Self {
        if ledger.allows_secrets() {
            Self::Kept
        } else {
            Self::Removed
        }
    }

    /// `text` as it may be stored.
    pub(crate) fn text(self, text: String) -> String {
        match self {
            Self::Removed => redact(text),
            Self::Kept => text,
        }
    }

    /// `value` as it may be stored, unless it holds a secret that cannot be removed.
    pub(crate) fn value(self, value: Value) -> Option<Value> {
        match self {
            Self::Removed => redact_within(value),
            Self::Kept => Some(value),
        }
    }
}
