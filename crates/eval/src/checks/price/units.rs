//! The currency and the magnitude that stand beside a number.

use rust_decimal::Decimal;

use super::currency::{self, Currencies, Needs, Unit};
use super::keys;

/// The most characters that a sign has, as in `Sh.So`.
const LONGEST_SIGN: usize = 5;
/// The most words that a currency's name has, as in `United Arab Emirates dirham`.
const LONGEST_NAME: usize = 4;

/// Words that may stand between a number and its currency's name.
const BEFORE_A_NAME: [&str; 6] = ["more", "extra", "additional", "further", "fewer", "less"];

/// A space of any width, or Markdown's emphasis.
fn is_a_gap(letter: char) -> bool {
    matches!(
        letter,
        ' ' | '*' | '_' | '\u{a0}' | '\u{2000}'..='\u{200b}' | '\u{202f}' | '\u{3000}'
    )
}

/// Whether the two would be parts of one word. Chinese, Japanese and Korean put no space by a sign.
fn are_joined(left: Option<char>, right: Option<char>) -> bool {
    let is_a_letter = |letter: char| letter.is_alphabetic() && letter < '\u{2e80}';
    left.is_some_and(is_a_letter) && right.is_some_and(is_a_letter)
}

/// The sign or code with which `text` ends, and where it begins.
pub(super) fn sign_before(text: &str) -> Option<(Unit, usize)> {
    let unsigned = text.strip_suffix(['-', '−']).unwrap_or(text);
    // `USD-1002` is an id, and `USD -1002` a debt.
    if unsigned.len() < text.len() && unsigned.ends_with(char::is_alphabetic) {
        return None;
    }
    let with_dot = unsigned.trim_end_matches(is_a_gap);
    let text = with_dot.strip_suffix('.').unwrap_or(with_dot);
    let mut longest = None;
    for (start, first) in text.char_indices().rev().take(LONGEST_SIGN) {
        if !are_joined(text[..start].chars().next_back(), Some(first))
            && let Some(unit) = Unit::of_sign(&text[start..])
        {
            longest = Some((unit, start));
        }
    }
    // A dot follows an abbreviation such as `Rs`. After a code or a sign it ends a sentence.
    let ends_a_sentence = |sign: &str| {
        with_dot.len() > text.len() && sign != "B/" && !sign.ends_with(char::is_lowercase)
    };
    longest.filter(|(_, start)| !ends_a_sentence(&text[*start..]))
}

/// The sign or code with which `text` begins, and the text after it.
pub(super) fn sign_after(text: &str) -> Option<(Unit, &str)> {
    let text = text.trim_start_matches(is_a_gap);
    // The country in `US$` or `R$`.
    let bare = text.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
    let text = if bare.starts_with('$') { bare } else { text };
    let mut longest = None;
    for (start, last) in text.char_indices().take(LONGEST_SIGN) {
        let (sign, rest) = text.split_at(start + last.len_utf8());
        if !are_joined(Some(last), rest.chars().next())
            && let Some(unit) = Unit::of_sign(sign)
        {
            longest = Some((unit, rest));
        }
    }
    longest
}

/// The English name with which `text` begins, such as `US dollars`, and the text after it.
pub(super) fn name_after(text: &str) -> Option<(Unit, &str)> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (first, after_first) = first_word(rest.trim_start_matches(is_a_gap));
    if BEFORE_A_NAME.contains(&first) {
        rest = after_first;
    }
    let mut country: Option<Currencies> = None;
    for _ in 0..LONGEST_NAME {
        let word;
        (word, rest) = first_word(rest.trim_start_matches(is_a_gap));
        if let Some(mut unit) = Unit::of_word(word) {
            if let Some(country) = country.filter(|it| it.overlaps(unit.currencies)) {
                unit.currencies = unit.currencies.narrowed(country);
                unit.needs = Needs::Nothing;
            }
            return Some((unit, rest));
        }
        let named = currency::of_country(word)?;
        country = Some(named.narrowed(country.unwrap_or(Currencies::ANY)));
    }
    None
}

/// The currency with which a label or a table's heading ends: `Price ($)`, `Total in euros`.
pub(super) fn of_heading(heading: &str) -> Option<Unit> {
    let heading = heading.trim_end_matches([' ', '*', ')', ']']);
    let last = heading.rsplit([' ', '*', '(', '[']).next()?;
    // A key such as `price_cents_usd` is read by `keys`, and `64 USD` is a price of its own.
    if last.contains('_')
        || heading
            .trim_end_matches(last)
            .trim_end()
            .ends_with(char::is_numeric)
    {
        return None;
    }
    let unit = match sign_before(last) {
        Some((unit, _)) if !last.contains(char::is_numeric) => unit,
        _ => Unit::of_word(last)?,
    };
    (unit.needs == Needs::Nothing && !keys::is_of_a_measure(heading)).then_some(unit)
}

/// What a leading `k`, ` million` or `bn` multiplies a number by, and the text after it.
pub(super) fn magnitude(text: &str) -> Option<(Decimal, &str)> {
    let unspaced = text.trim_start_matches(is_a_gap);
    let is_spaced = unspaced.len() < text.len();
    for (sign, power) in [('千', 3), ('万', 4), ('만', 4), ('億', 8), ('亿', 8)] {
        if let Some(rest) = unspaced.strip_prefix(sign) {
            return Some((10_u64.pow(power).into(), rest));
        }
    }
    let (word, rest) = first_word(unspaced);
    let power = match word.to_ascii_lowercase().as_str() {
        "m" | "mm" | "b" | "t" if is_spaced && word != "M" => return None,
        "hundred" => 2,
        "k" | "thousand" => 3,
        "lakh" | "lakhs" | "lac" => 5,
        "m" | "mm" | "mn" | "mln" | "mil" | "mio" | "million" | "millions" => 6,
        "cr" if is_spaced => return None,
        "cr" | "crore" | "crores" => 7,
        "b" | "bn" | "bln" | "mrd" | "billion" | "billions" => 9,
        "t" | "tn" | "trn" | "trillion" => 12,
        _ => return None,
    };
    Some((10_u64.pow(power).into(), rest))
}

/// The word with which `text` begins, and the text after it.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    if text.starts_with("U.S.") {
        return text.split_at("U.S.".len());
    }
    let end = text.find(|letter: char| !letter.is_alphabetic());
    text.split_at(end.unwrap_or(text.len()))
}
