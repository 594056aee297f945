//! Checks on the answer's text. All are case-sensitive, and bounds are inclusive.

use std::ops::{Bound, RangeBounds};

use dryturn_text::{counted, listed, quoted};
use unicode_segmentation::UnicodeSegmentation;

use super::answer::{answer_satisfies, composed};
use super::check::Check;
use super::finding::Finding;
use super::search::{Search, Sought, Wanted};

/// Past this many steps of the edit distance, a `levenshtein` check is an error.
const MAX_EDIT_STEPS: usize = 100_000_000;

const NO_TEXT: &str = "there is no text to look for, so this would check nothing";

/// A check that the `wanted` ones of `parts` are in the answer. None may be empty: every answer has that.
#[track_caller]
fn searching(
    verb: &str,
    parts: impl IntoIterator<Item = impl Into<String>>,
    wanted: Wanted,
) -> Check {
    let parts: Vec<String> = parts
        .into_iter()
        .map(|part| composed(&part.into()).into_owned())
        .collect();
    if parts.is_empty() || parts.iter().any(String::is_empty) {
        return Check::faulty(NO_TEXT);
    }
    let shown = listed(parts.iter().map(quoted));
    let search = Search {
        wording: format!("{verb} {shown}"),
        sought: parts.into_iter().map(Sought::Text).collect(),
        wanted,
    };
    search.in_answer()
}

/// A check of the whole answer against `part`, which may not be empty.
#[track_caller]
fn against(verb: &str, part: String, test: fn(&str, &str) -> bool) -> Check {
    if part.is_empty() {
        return Check::faulty(NO_TEXT);
    }
    let part = composed(&part).into_owned();
    let expected = format!("the answer to {verb} {}", quoted(&part));
    answer_satisfies(expected, move |answer| test(&composed(&answer.text), &part))
}

/// The answer has this text in it.
#[track_caller]
pub fn contains(part: impl Into<String>) -> Check {
    contains_all([part])
}

/// The answer has each of these texts in it.
#[track_caller]
pub fn contains_all(parts: impl IntoIterator<Item = impl Into<String>>) -> Check {
    searching("contain", parts, Wanted::All)
}

/// The answer has at least one of these texts in it.
#[track_caller]
pub fn contains_any(parts: impl IntoIterator<Item = impl Into<String>>) -> Check {
    searching("contain one of", parts, Wanted::Any)
}

/// The answer has none of these texts in it.
#[track_caller]
pub fn not_contains(parts: impl IntoIterator<Item = impl Into<String>>) -> Check {
    searching("contain none of", parts, Wanted::None)
}

/// The answer begins with this text.
#[track_caller]
pub fn starts_with(start: impl Into<String>) -> Check {
    against("start with", start.into(), |text, start| {
        text.starts_with(start)
    })
}

/// The answer ends with this text.
#[track_caller]
pub fn ends_with(end: impl Into<String>) -> Check {
    against("end with", end.into(), |text, end| text.ends_with(end))
}

/// The answer is exactly this text.
#[track_caller]
pub fn equals(whole: impl Into<String>) -> Check {
    against("be", whole.into(), |text, whole| text == whole)
}

/// The whole answer is JSON, with no code fence and no repeated key.
#[track_caller]
pub fn is_json() -> Check {
    answer_satisfies("the answer to be JSON", |answer| {
        dryturn_messages::parse_json(&answer.text).is_ok()
    })
}

/// The answer, trimmed, is one `http` or `https` URL.
#[track_caller]
pub fn is_url() -> Check {
    answer_satisfies("the answer to be a URL", |answer| {
        let text = answer.text.trim();
        (text.starts_with("http://") || text.starts_with("https://"))
            && !text.contains(char::is_whitespace)
            && url::Url::parse(text).is_ok()
    })
}

/// The answer, trimmed, is one e-mail address.
#[track_caller]
pub fn is_email() -> Check {
    answer_satisfies("the answer to be an e-mail address", |answer| {
        let Some((name, host)) = answer.text.trim().split_once('@') else {
            return false;
        };
        is_dotted(name, "_%+-") && is_dotted(host, "-") && has_top_level_domain(host)
    })
}

/// Whether `text` is runs of ASCII letters, digits and `marks`, with single dots between them.
fn is_dotted(text: &str, marks: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || marks.contains(letter);
    text.split('.')
        .all(|label| !label.is_empty() && label.chars().all(is_allowed))
}

fn has_top_level_domain(host: &str) -> bool {
    host.rsplit_once('.').is_some_and(|(_, last)| {
        last.len() > 1 && last.chars().all(|letter| letter.is_ascii_alphabetic())
    })
}

/// A check that `measure` counts an `allowed` number of `unit`s in the answer.
#[track_caller]
fn measured(
    unit: &'static str,
    allowed: impl RangeBounds<usize>,
    measure: fn(&str) -> usize,
) -> Check {
    let least = match allowed.start_bound() {
        Bound::Included(&least) => least,
        Bound::Excluded(&below) => below.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let most = match allowed.end_bound() {
        Bound::Included(&most) => Some(most),
        Bound::Excluded(&above) => Some(above.saturating_sub(1)),
        Bound::Unbounded => None,
    };
    let expected = match (least, most) {
        (0, None) => return Check::faulty("there is no bound, so this would check nothing"),
        (_, Some(most)) if most < least => return Check::faulty("the least is more than the most"),
        (0, Some(most)) => format!("at most {}", counted(most, unit)),
        (_, None) => format!("at least {}", counted(least, unit)),
        (_, Some(most)) => format!("{least} to {}", counted(most, unit)),
    };
    Check::on_answer(format!("an answer of {expected}"), move |answer, _| {
        let count = measure(&answer.text);
        Finding::new(
            count >= least && most.is_none_or(|most| count <= most),
            move || format!("it has {count}"),
        )
    })
}

/// The answer has at least this many characters, as a reader counts them.
#[track_caller]
pub fn min_length(characters: usize) -> Check {
    measured("character", characters.., |text| {
        text.graphemes(true).count()
    })
}

/// The answer has at most this many characters, as a reader counts them.
#[track_caller]
pub fn max_length(characters: usize) -> Check {
    measured("character", ..=characters, |text| {
        text.graphemes(true).count()
    })
}

/// The number of words between spaces is in this range.
#[track_caller]
pub fn word_count(words: impl RangeBounds<usize>) -> Check {
    measured("word", words, |text| text.split_whitespace().count())
}

/// An estimate of the answer's tokens is at most this: four for every three words, and one for each
/// character of a script that has no spaces. [`max_total_tokens`](super::max_total_tokens) is exact.
#[track_caller]
pub fn max_tokens(tokens: usize) -> Check {
    measured("token", ..=tokens, |text| {
        let unspaced = text
            .chars()
            .filter(|letter| is_written_without_spaces(*letter));
        (text.split_whitespace().count() * 4).div_ceil(3) + unspaced.count()
    })
}

/// At most `max_distance` characters need adding, dropping or changing to turn the answer into `target`.
#[track_caller]
pub fn levenshtein(target: impl Into<String>, max_distance: usize) -> Check {
    let target = composed(&target.into()).into_owned();
    let edits = counted(max_distance, "edit");
    let expected = format!("the answer to be within {edits} of {}", quoted(&target));
    Check::on_answer(expected, move |answer, _| {
        let text = composed(&answer.text);
        let given: Vec<_> = text.graphemes(true).collect();
        let wanted: Vec<_> = target.graphemes(true).collect();
        let shown = || format!("the answer is {}", quoted(&answer.text));
        if given.len().abs_diff(wanted.len()) > max_distance {
            return Finding::new(false, shown);
        }
        if given.len().saturating_mul(wanted.len()) > MAX_EDIT_STEPS {
            return Finding::error("the texts are past the limit of 10,000 characters each");
        }
        let distance = strsim::generic_levenshtein(&given, &wanted);
        Finding::new(distance <= max_distance, shown)
    })
}

/// Whether `letter` is of a script that puts no spaces between words.
pub(super) fn is_written_without_spaces(letter: char) -> bool {
    matches!(letter, '\u{0e00}'..='\u{0eff}' | '\u{2e80}'..='\u{9fff}')
}

#[expect(
    clippy::expect_used,
    reason = "the pattern is built from constants, and the tests compile it"
)]
pub(super) fn constant_regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a constant pattern is valid")
}
