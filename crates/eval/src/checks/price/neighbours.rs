//! What the words around a number say of it: `total_pence: 6400`, `order 1002`, `3 kettles`, `26 July`.

use super::keys::{self, Meaning};
use super::units;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// Words that often follow an amount and end in `s`, but are not things that it counts.
const NOT_PLURALS: [&str; 9] = [
    "plus", "less", "minus", "this", "thanks", "includes", "across", "seems", "looks",
];

const STREETS: &str = "Street St Drive Avenue Ave Road Rd Lane Boulevard Blvd Way Court Place";
/// Words that may stand between `weighs` and its number.
const BEFORE_A_WEIGHT: &str = "about allowance around at is least less limit max maximum more most \
                               no of only over than to under up";
const RESOLUTIONS: [&str; 6] = ["480", "720", "1080", "1440", "2160", "4320"];

/// What the text `before` and `after` a number says of it, if anything.
pub(super) fn meaning(before: &str, after: &str) -> Option<Meaning> {
    let mut earlier = words_backwards(before);
    let previous = earlier.next().unwrap_or_default();
    let before_previous = earlier.next().unwrap_or_default();
    let next = after
        .strip_prefix(' ')
        .and_then(|rest| rest.split(is_between_words).next())
        .unwrap_or_default();

    let previous_is_a_key = before
        .trim_end_matches([' ', '"', '\''])
        .ends_with([':', '=']);
    if previous_is_a_key && let Some(meaning) = keys::meaning(previous) {
        return Some(meaning);
    }
    let next_is_a_key = after
        .get(1 + next.len()..)
        .is_some_and(|rest| rest.starts_with([':', '=']));
    let is_a_count = !next_is_a_key && is_countable(next);
    let is_an_id = ends_with_a_label(before, previous)
        || (previous == "is"
            && ["id", "number", "code"].contains(&&*before_previous.to_lowercase()));
    let follows_a_day = previous.starts_with(|letter: char| letter.is_ascii_digit());
    let is_in_a_date =
        is_month(previous) || is_month(next) || (follows_a_day && is_month(before_previous));
    (is_a_count || is_an_id || is_in_a_date || names_a_street(after)).then_some(Meaning::NotMoney)
}

/// Whether a bare number stands alone, and nothing marks it as a count, an id or a date.
pub(super) fn may_be_money(before: &str, after: &str) -> bool {
    let is_joined = before.ends_with(|letter: char| letter.is_alphanumeric() || letter == '#')
        || after.starts_with(|letter: char| letter.is_alphanumeric() || "%:".contains(letter));
    !is_joined && meaning(before, after) != Some(Meaning::NotMoney)
}

/// Whether one of the last few words of `text` is `between`.
pub(super) fn follows_between(text: &str) -> bool {
    words_backwards(text)
        .take(5)
        .any(|word| word.eq_ignore_ascii_case("between"))
}

/// Whether a number is of pounds that are weighed: `weighs up to 50 pounds`, `50 pounds (23 kg)`.
pub(super) fn is_a_weight(before: &str, after: &str) -> bool {
    let (unit, rest) = units::first_word(after.trim_start_matches([' ', '-']));
    if !["pound", "pounds"].contains(&unit) {
        return false;
    }
    let is_converted = rest.strip_prefix(" (").is_some_and(|rest| {
        let after_number =
            rest.trim_start_matches(|it: char| it.is_ascii_digit() || ". ".contains(it));
        after_number.starts_with("kg)")
    });
    let sentence = before
        .rsplit(['.', '?', '!', '\n'])
        .next()
        .unwrap_or_default();
    let follows_weighs = words_backwards(sentence)
        .find(|word| !keys::among(BEFORE_A_WEIGHT, word))
        .is_some_and(|word| {
            keys::among(
                "weigh weighed weighing weight heavier lighter",
                &word.to_lowercase(),
            )
        });
    is_converted || follows_weighs || rest.starts_with(" in weight")
}

/// Whether `digits` and a `p` after them are a screen's lines, and not pence.
pub(super) fn is_a_resolution(before: &str, digits: &str, after: &str) -> bool {
    RESOLUTIONS.contains(&digits)
        && units::first_word(after).0 == "p"
        && !words_backwards(before).take(2).any(keys::labels_money)
}

fn words_backwards(text: &str) -> impl Iterator<Item = &str> {
    text.rsplit(is_between_words)
        .filter(|word| !word.is_empty())
}

/// Whether the text after a number goes on as ` Sunset Drive` does.
fn names_a_street(after: &str) -> bool {
    let Some(after) = after.strip_prefix(' ') else {
        return false;
    };
    after
        .split(is_between_words)
        .take(4)
        .take_while(|word| word.starts_with(char::is_uppercase))
        .any(|word| keys::among(STREETS, word))
}

fn is_between_words(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
}

/// Whether a number before `word` counts it, as in `3 kettles` or `1 night`.
fn is_countable(word: &str) -> bool {
    let is_plural = word.len() > 3 && word.ends_with('s') && !NOT_PLURALS.contains(&word);
    is_plural || (keys::labels_no_money(word) && !["at", "no"].contains(&word))
}

/// Whether `text` ends with a label such as `order #` or `No.`, of which `word` is the last word.
fn ends_with_a_label(text: &str, word: &str) -> bool {
    let is_adjacent =
        text.trim_end_matches([' ', '#', '.']).ends_with(word) && !text.ends_with(". ");
    (is_adjacent || word.eq_ignore_ascii_case("no")) && word != "at" && keys::labels_no_money(word)
}

/// Whether `word` is a month's name or the start of one, with a capital.
fn is_month(word: &str) -> bool {
    word.len() >= 3
        && word.starts_with(char::is_uppercase)
        && MONTHS
            .iter()
            .any(|month| month.starts_with(&word.to_lowercase()))
}
