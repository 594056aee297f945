//! Keeping keys, tokens and passwords out of everything that is stored or shown.

mod finder;
mod known;
mod placeholders;
mod redact;
mod spellings;
mod variables;

pub use known::{has_secrets, keep_secret, keep_variable_secret};
pub use placeholders::{DUMMY_KEY, KEY_REMOVED};
pub use redact::{may_hold_secret, redact, redact_bytes, redact_within, redacted};

/// What a program gets in place of a variable that is or holds a secret, and else `None`.
/// A URL keeps all but its password.
pub fn dummy_for(name: &str, value: &str) -> Option<String> {
    if variables::is_credential(name, value) {
        return Some(DUMMY_KEY.to_owned());
    }
    let passwords: Vec<_> = variables::passwords(value)
        .into_iter()
        .map(|password| password.value)
        .collect();
    let dummy = redact::replace(value, &passwords, DUMMY_KEY);
    let dummy = redact::replace(&dummy, &known::finder().find(dummy.as_bytes()), DUMMY_KEY);
    (dummy != value).then_some(dummy)
}
