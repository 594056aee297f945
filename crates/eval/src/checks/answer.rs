//! Checks on the last turn's answer.

use std::borrow::Cow;
use std::sync::Arc;

use dryturn_results::FailureKind;
use dryturn_text::{brief, listed, quoted};
use dryturn_trajectory::{Answer, Args, IntoPattern, Pattern, compile_regex};
use regex::Regex;
use regex_syntax::hir::{Hir, HirKind, Look};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::check::Check;
use super::fields::{Owner, Tested, field_matches};
use super::finding::Finding;
use super::needs::Needs;
use super::search::{Search, Sought, Wanted};

/// `text` with each accented letter in one spelling, since no reader can tell its two apart.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        text.into()
    } else {
        text.nfc().collect()
    }
}

/// The answer's text has a match for this regular expression.
#[track_caller]
pub fn final_matches(regex: &str) -> Check {
    match regex_for_text(regex) {
        Ok(compiled) => {
            let search = Search {
                wording: format!("match /{regex}/"),
                sought: vec![Sought::Match(compiled)],
                wanted: Wanted::All,
            };
            search.in_answer()
        }
        Err(why) => Check::faulty(why),
    }
}

/// A user's regular expression for [`composed`] text, or why it cannot be used.
pub(super) fn regex_for_text(regex: &str) -> Result<Arc<Regex>, String> {
    let compiled = compile_regex(&composed(regex)).map_err(|cause| cause.to_string())?;
    if matches_every_text(regex) {
        return Err(format!(
            "/{regex}/ matches every text, so this would check nothing"
        ));
    }
    if regex_syntax::parse(regex).is_ok_and(|parsed| goes_on_after_the_end(&parsed)) {
        return Err(format!(
            "in /{regex}/, `$` is the end of the text, so nothing can follow it; write `\\$` for a dollar sign"
        ));
    }
    Ok(compiled)
}

/// Whether some part of it asks for characters after the end of the text.
fn goes_on_after_the_end(regex: &Hir) -> bool {
    let parts = regex.kind().subs();
    if let HirKind::Concat(_) = regex.kind() {
        let is_the_end = |part: &Hir| *part.kind() == HirKind::Look(Look::End);
        let mut from_the_end = parts.iter().skip_while(|part| !is_the_end(part));
        if from_the_end.any(|part| part.properties().minimum_len() > Some(0)) {
            return true;
        }
    }
    parts.iter().any(goes_on_after_the_end)
}

/// Whether `regex` can match no characters, wherever that is.
fn matches_every_text(regex: &str) -> bool {
    regex_syntax::parse(regex).is_ok_and(|parsed| {
        let properties = parsed.properties();
        properties.minimum_len() == Some(0) && properties.look_set().is_empty()
    })
}

/// A check of your own on the answer. `expected` completes the sentence "expected …".
#[track_caller]
pub fn answer_satisfies(
    expected: impl Into<String>,
    test: impl Fn(&Answer) -> bool + Send + Sync + 'static,
) -> Check {
    Check::on_answer(expected, move |answer, _| {
        Finding::new(test(answer), || {
            format!("the answer is {}", quoted(&answer.text))
        })
    })
}

/// One field of the structured answer matches `value`.
#[track_caller]
pub fn answer_data(key: impl Into<String>, value: impl IntoPattern) -> Check {
    on_data(Some(key.into()), value)
}

/// The whole structured answer matches `value`.
#[track_caller]
pub fn answer_data_equals(value: impl IntoPattern) -> Check {
    on_data(None, value)
}

/// A check on the field `key` of the structured answer, or on all of it.
#[track_caller]
fn on_data(key: Option<String>, value: impl IntoPattern) -> Check {
    let pattern = match value.into_pattern() {
        Ok(pattern) => pattern,
        Err(why) => return Check::faulty(why),
    };
    let expected = match &key {
        Some(key) => format!("`{key}` of the answer to be {}", brief(&pattern)),
        None => format!("the answer to be {}", brief(&pattern)),
    };
    let tested = Tested {
        owner: Owner::Answer,
        key: key.clone(),
        pattern: pattern.clone(),
    };
    Check::on_fields(
        Needs::Turns,
        expected,
        Some(tested),
        move |record, declared| {
            let Some(answer) = record.answer() else {
                return Finding::no_answer(record);
            };
            let Some(data) = &answer.data else {
                let why = format!("the answer is not structured: {}", quoted(&answer.text));
                return Finding::Undecidable(FailureKind::Miss, why);
            };
            let is_optional = |path: &str| declared.iter().any(|known| known == path);
            match &key {
                Some(key) => field_matches(data, key, &pattern, &is_optional),
                None => whole_matches(data, &pattern)
                    .despite(pattern.unreadable(Some(data), &is_optional)),
            }
        },
    )
}

fn whole_matches<'r>(data: &'r Value, pattern: &Pattern) -> Finding<'r> {
    let differences = pattern.differences(data, Args::Exact);
    Finding::new(differences.is_empty(), move || {
        if differences.is_empty() {
            format!("it is {}", brief(data))
        } else {
            format!("it differs: {}", listed(differences))
        }
    })
}

impl Search {
    /// The check that it holds of the answer.
    #[track_caller]
    pub(super) fn in_answer(self) -> Check {
        let expected = format!("the answer to {}", self.wording);
        let search = Arc::new(self);
        let kept = search.clone();
        let mut check = answer_satisfies(expected, move |answer| {
            let text = composed(&answer.text);
            let found = search.sought.iter().filter_map(|it| it.find_in(&text));
            search.holds_with(found.count())
        });
        check.search = Some(kept);
        check
    }
}
