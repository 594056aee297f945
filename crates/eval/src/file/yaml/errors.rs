//! The wording of what is wrong with a YAML file.

use dryturn_text::{did_you_mean, listed};
use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

pub(super) const MAX_NODES: usize = 10_000_000;
pub(super) const MAX_DEPTH: usize = 64;

/// The library's words, except where they speak of Rust.
pub(super) fn explain(error: &Error) -> String {
    match error {
        Error::SerdeUnknownField {
            field, expected, ..
        } => unknown("key", field, expected),
        Error::SerdeUnknownVariant {
            variant, expected, ..
        } => unknown("name", variant, expected),
        Error::SerdeMissingField { field, .. } => format!("the key `{field}` is missing"),
        Error::DuplicateMappingKey { key, .. } => {
            format!("the key `{}` is repeated", key.as_deref().unwrap_or("?"))
        }
        Error::MultipleDocuments { .. } => {
            "a file holds one YAML document; remove the `---` or split the file".to_owned()
        }
        Error::SerdeInvalidType { unexpected, .. } if unexpected == "unit value" => {
            "a value is missing here".to_owned()
        }
        Error::SerdeInvalidValue { expected, .. } if expected.contains("nonzero") => {
            "expected a whole number, 1 or more".to_owned()
        }
        Error::InvalidScalar {
            ty: "usize" | "u32" | "u64",
            ..
        } => "expected a whole number, 0 or more".to_owned(),
        Error::InvalidScalar { ty: "f64", .. } => "expected a number".to_owned(),
        Error::InvalidBooleanStrict { .. } => "expected `true` or `false`".to_owned(),
        Error::NullIntoString { .. } => "expected text, found nothing".to_owned(),
        Error::Unexpected {
            expected: "sequence start",
            ..
        } => "expected a list".to_owned(),
        Error::Unexpected {
            expected: "mapping start",
            ..
        } => "expected keys and values".to_owned(),
        Error::Unexpected {
            expected: "string scalar",
            ..
        } => "expected text; put it in quotes if it has `: ` or begins with a bracket".to_owned(),
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => past_a_limit(),
        // The scanner reads ahead of the budget, and has a limit of its own.
        Error::ExternalMessage { msg, .. } if msg.contains("recursion limit") => past_a_limit(),
        other => UserMessageFormatter.format_message(other).into_owned(),
    }
}

fn unknown(kind: &str, name: &str, known: &[&str]) -> String {
    let suggestion = did_you_mean(name, known.iter().copied());
    if suggestion.is_empty() {
        format!("unknown {kind} `{name}`; expected one of {}", listed(known))
    } else {
        format!("unknown {kind} `{name}`{suggestion}")
    }
}

fn past_a_limit() -> String {
    format!(
        "the file is past a limit: {MAX_DEPTH} levels of nesting, {MAX_NODES} values, \
         or a million values from aliases"
    )
}
