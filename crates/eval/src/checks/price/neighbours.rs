//! What the words around a number say of it: `total_pence: 6400`, `order 1002`, `3 kettles`, `26 July`.

use super::keys::{self, Meaning};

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

/// What the text `before` and `after` a number says of it, if anything.
pub(super) fn meaning(before: &str, after: &str) -> Option<Meaning> {
    let mut earlier = before
        .rsplit(is_between_words)
        .filter(|word| !word.is_empty());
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
    (is_a_count || is_an_id || is_in_a_date).then_some(Meaning::NotMoney)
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
