//! Finding amounts of money in text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rust_decimal::Decimal;

use super::currency::{Currencies, Needs, Unit};
use super::{neighbours, spelled, units};

/// An amount of money, in whole units such as pounds.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Price {
    /// `None` if it is too large to be held, and so to have been seen.
    pub(super) amount: Option<Decimal>,
    /// Whether nothing says that `amount` is not in minor units, such as pence.
    pub(super) may_be_minor: bool,
    /// Whether the text named a minor unit, as `64 cents` does.
    pub(super) is_written_as_minor: bool,
    pub(super) currencies: Currencies,
    /// As it was written.
    pub(super) words: String,
}

impl Price {
    fn new(mut amount: Option<Decimal>, unit: Unit, words: &str) -> Self {
        if unit.is_minor {
            amount = amount.map(|minor| unit.currencies.in_whole_units(minor));
        }
        Self {
            amount,
            may_be_minor: false,
            is_written_as_minor: unit.is_minor,
            currencies: unit.currencies,
            words: words.to_owned(),
        }
    }
}

/// Digits, with separators only between them.
pub(super) const NUMBER: &str = r"[0-9]+(?:(?:[.,'’\u{a0}\u{2009}\u{202f}])[0-9]+)*";

/// A number or a range in digits, or a number in words.
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let edge = r"(?-u:\b)";
    let spaced = format!(r"[0-9]{{1,3}}(?: [0-9]{{3}})+(?:[.,][0-9]{{1,2}})?{edge}");
    let digits = format!("(?:{spaced}|{NUMBER})");
    let words = spelled::pattern();
    super::constant_regex(&format!(
        "{digits}(?:[-–]{digits})?|{edge}(?i-u:{words}){edge}"
    ))
});

/// Every price in `text`, with where it stands.
pub(super) fn prices(text: &str) -> Vec<(Range<usize>, Price)> {
    let mut found = Vec::new();
    let mut last_end = 0;
    let mut last_unit = None;
    for amount in AMOUNT.find_iter(text) {
        if amount.start() < last_end {
            continue;
        }
        // A sign that ended the last price does not begin this one.
        let before = &text[last_end..amount.start()];
        let after = &text[amount.end()..];
        let stated = if amount.as_str().starts_with(char::is_alphabetic) {
            in_words(before, amount.as_str(), after)
        } else {
            in_digits(before, amount.as_str(), after).or_else(|| {
                let earlier = &text[..amount.start()];
                let unit = unit_from_afar(earlier, before, last_unit, after)?;
                Some(with_unit(unit, before, amount.as_str(), after))
            })
        };
        let Some(stated) = stated else { continue };
        let place = last_end + stated.start..text.len() - stated.rest.len();
        last_end = place.end;
        last_unit = Some(stated.unit);
        for amount in stated.amounts {
            let price = Price::new(amount, stated.unit, &text[place.clone()]);
            found.push((place.clone(), price));
        }
    }
    found
}

/// The number or range that is all of `cell`, as prices in `unit`.
pub(super) fn bare_prices(cell: &str, unit: Unit) -> Vec<Price> {
    let cell = cell.trim_matches([' ', '*', '_', '~', '+', '-']);
    let Some((digits, after)) = leading_digits(cell) else {
        return Vec::new();
    };
    let stated = with_unit(unit, "", digits, after);
    if !stated.rest.is_empty() {
        return Vec::new();
    }
    let amounts = stated.amounts.into_iter();
    amounts
        .map(|amount| Price::new(amount, unit, cell))
        .collect()
}

/// The number or range with which `text` begins, and the text after it.
fn leading_digits(text: &str) -> Option<(&str, &str)> {
    if !starts_with_a_digit(text) {
        return None;
    }
    Some(text.split_at(AMOUNT.find(text)?.end()))
}

/// The unit of a bare number, from a label (`Price (USD): 99`) or from the other end of a range.
///
/// `earlier` is all the text before the number, and `gap` the part of it since the last price.
fn unit_from_afar(earlier: &str, gap: &str, last_unit: Option<Unit>, after: &str) -> Option<Unit> {
    let joiners = [" to ", " or ", " – ", " and "];
    let joins = |joiner: &str| joiner != " and " || neighbours::follows_between(earlier);
    let unit = if last_unit.is_some() && joiners.contains(&gap) && joins(gap) {
        last_unit?
    } else if let Some(label) = gap.trim_end_matches([' ', '*']).strip_suffix([':', '=']) {
        units::of_heading(label.rsplit(['\n', ',', ';']).next()?)?
    } else {
        // `Option 1 – 64 dollars` is no range.
        let joiner = joiners
            .into_iter()
            .find(|it| *it != " – " && after.starts_with(it) && joins(it))?;
        let (digits, rest) = leading_digits(&after[joiner.len()..])?;
        in_digits(earlier, digits, rest)?.unit
    };
    let after = units::magnitude(after).map_or(after, |(_, rest)| rest);
    neighbours::may_be_money(earlier, after).then_some(unit)
}

fn with_unit<'t>(unit: Unit, before: &str, digits: &str, after: &'t str) -> Stated<'t> {
    let (scale, rest) = units::magnitude(after).unwrap_or((Decimal::ONE, after));
    let dots_group = unit.currencies.groups_with_dots() && scale == Decimal::ONE;
    let amount = |digits: &str| number(digits, dots_group)?.checked_mul(scale);
    Stated {
        amounts: digits.split(['-', '–']).map(amount).collect(),
        unit,
        start: before.len(),
        rest,
    }
}

/// An amount, or the two ends of a range, with a unit.
struct Stated<'t> {
    amounts: Vec<Option<Decimal>>,
    unit: Unit,
    /// Where it begins in the text before the amount.
    start: usize,
    /// The text after it.
    rest: &'t str,
}

fn in_words<'t>(before: &str, words: &str, after: &'t str) -> Option<Stated<'t>> {
    let (unit, rest) = units::name_after(after).filter(|(unit, _)| unit.needs == Needs::Nothing)?;
    if neighbours::is_a_weight(before, after) {
        return None;
    }
    Some(Stated {
        amounts: vec![spelled::value(words)],
        unit,
        start: before.len(),
        rest,
    })
}

fn in_digits<'t>(before: &str, digits: &str, after: &'t str) -> Option<Stated<'t>> {
    // `999,-` has no cents.
    let after = [",-", ".-", ",–", ".–", "/-"]
        .iter()
        .find_map(|dash| after.strip_prefix(dash))
        .unwrap_or(after);
    let (scale, after) = units::magnitude(after).unwrap_or((Decimal::ONE, after));
    // `$.99` is under a dollar, and `Rs.99` is not.
    let before_a_point = before
        .strip_suffix('.')
        .filter(|rest| !rest.ends_with(char::is_alphabetic) && !rest.ends_with('/'));

    let (unit, start, rest) = match unit_before(before_a_point.unwrap_or(before), digits, after) {
        Some((mut unit, start)) => {
            let mut rest = after;
            // `$5 CAD`
            if let Some((code, after_code)) = unit_after(before, digits, after)
                && code.currencies.overlaps(unit.currencies)
                && !code.is_minor
            {
                unit.currencies = unit.currencies.narrowed(code.currencies);
                rest = after_code;
            }
            (unit, start, rest)
        }
        None => {
            let (unit, rest) = unit_after(before, digits, after)?;
            (unit, before.len(), rest)
        }
    };
    let dots_group = unit.currencies.groups_with_dots() && scale == Decimal::ONE;
    let is_a_fraction = before_a_point.is_some() && start < before.len();
    let amount = |digits: &str| {
        if is_a_fraction {
            return number(&format!("0.{digits}"), false)?.checked_mul(scale);
        }
        number(digits, dots_group)?.checked_mul(scale)
    };
    Some(Stated {
        amounts: digits.split(['-', '–']).map(amount).collect(),
        unit,
        start,
        rest,
    })
}

fn unit_before(before: &str, digits: &str, after: &str) -> Option<(Unit, usize)> {
    let (unit, start) = units::sign_before(before)?;
    let is_in_letters = before[start..].starts_with(|letter: char| letter.is_ascii_alphabetic());
    // `SEK4X2` and `7ZAR12` are references, and `MAD 10:30` is a departure.
    let is_a_time = after.strip_prefix(':').is_some_and(starts_with_a_digit);
    let is_in_a_reference = after.starts_with(|letter: char| letter.is_ascii_uppercase())
        || before[..start].ends_with(|letter: char| letter.is_ascii_digit());
    if is_in_letters && (is_a_time || is_in_a_reference) {
        return None;
    }
    is_met(unit.needs, digits).then_some((unit, start))
}

fn unit_after<'t>(before: &str, digits: &str, after: &'t str) -> Option<(Unit, &'t str)> {
    if neighbours::is_a_weight(before, after) || neighbours::is_a_resolution(before, digits, after)
    {
        return None;
    }
    let joined_before = before
        .rsplit(char::is_whitespace)
        .next()
        .unwrap_or_default();
    let is_an_id = joined_before.contains(|letter: char| letter.is_ascii_alphabetic());
    let is_in_a_word = before.ends_with(|letter: char| letter.is_ascii_alphabetic());
    if let ("p", rest) = units::first_word(after)
        && !is_in_a_word
    {
        return Some((Unit::of_word("pence")?, rest));
    }
    let (unit, rest) = match units::name_after(after) {
        Some(named) => named,
        None => {
            let (unit, rest) = units::sign_after(after)?;
            // In `item 2 £64` and `A-17 GBP 64` the sign belongs to the number after it.
            if starts_with_a_digit(rest) || (is_an_id && starts_with_a_digit(rest.trim_start())) {
                return None;
            }
            (unit, rest)
        }
    };
    (!is_in_a_word && is_met(unit.needs, digits)).then_some((unit, rest))
}

fn starts_with_a_digit(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_digit())
}

/// Whether `digits` look enough like money for a name that `needs` this.
fn is_met(needs: Needs, digits: &str) -> bool {
    let has_two_decimals = digits
        .rsplit_once(['.', ','])
        .is_some_and(|(_, decimals)| decimals.len() == 2);
    match needs {
        Needs::Nothing => true,
        Needs::ThreeDigits => digits.bytes().filter(u8::is_ascii_digit).count() >= 3,
        Needs::TwoDecimals => has_two_decimals,
        Needs::Country => false,
    }
}

/// Reads `1,250.00`, `1.250,00` or `12,50`. A lone dot before three digits groups thousands only
/// if `dots_group`.
pub(super) fn number(digits: &str, dots_group: bool) -> Option<Decimal> {
    let point = digits.rfind(['.', ',']).filter(|&at| {
        let whole = &digits[..at];
        let mark = &digits[at..=at];
        let fraction = &digits[at + 1..];
        let may_group =
            fraction.len() == 3 && !whole.is_empty() && whole != "0" && (mark == "," || dots_group);
        !whole.contains(mark) && (whole.contains(['.', ',']) || !may_group)
    });
    let bare = |part: &str| {
        part.chars()
            .filter(char::is_ascii_digit)
            .collect::<String>()
    };
    let plain = match point {
        Some(at) => format!("0{}.{}", bare(&digits[..at]), bare(&digits[at..])),
        None => bare(digits),
    };
    plain.parse().ok()
}

pub(super) fn decimal(number: &serde_json::Number) -> Option<Decimal> {
    let text = number.to_string();
    text.parse()
        .or_else(|_| Decimal::from_scientific(&text))
        .ok()
        .map(|number: Decimal| number.abs())
}
