//! Finding amounts of money in text.

use std::ops::Range;
use std::sync::LazyLock;

use dryturn_trajectory::Answer;
use regex::{Captures, Regex};
use rust_decimal::Decimal;
use serde_json::Value;

use super::currency::{CODES, Currencies, NAMES};
use super::keys::{self, Meaning};
use super::spelled;

/// An amount of money, in whole units such as pounds.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Price {
    /// `None` if it is too large to be held, and so to have been seen.
    pub(super) amount: Option<Decimal>,
    pub(super) currencies: Currencies,
    /// As it was written.
    pub(super) words: String,
}

/// Digits, with separators only between them.
pub(super) const NUMBER: &str = r"[0-9]+(?:(?:[.,'’\u{a0}\u{202f}])[0-9]+)*";

static MONEY: LazyLock<Regex> = LazyLock::new(|| {
    let (symbols, words): (Vec<&str>, Vec<&str>) = NAMES
        .iter()
        .flat_map(|(names, ..)| *names)
        .partition(|name| !name.starts_with(char::is_alphabetic));
    let symbol = format!("[{}]", symbols.concat());
    let codes = CODES.join("|");
    let words = words
        .into_iter()
        .filter(|word| !["p", "zł"].contains(word))
        .collect::<Vec<_>>()
        .join("|");
    let edge = r"(?-u:\b)";
    let gap = r"[ \u{a0}\u{202f}*_]*";
    let scale = format!(r"(?:(?:k|m|bn|b)|{gap}(?:thousand|million|billion)){edge}");
    let grouped = r"[0-9]{1,3}(?: [0-9]{3})+(?:,[0-9]{1,2})?";
    let before = format!(
        r"(?<sign>{symbol}|{edge}(?:{codes})){gap}[-−]?(?<amount>{NUMBER}|\.[0-9]+)(?<scale>{scale})?(?:[-–](?<upto>{NUMBER}))?(?:{gap}(?<code>{codes}){edge})?"
    );
    let after = format!(
        r"{edge}(?:(?<spaced>{grouped}){gap}(?<euro>€)|(?:(?<from>{NUMBER})[-–])?(?<count>{NUMBER})(?<times>{scale})?(?:(?<pence>p){edge}|{gap}(?<unit>{symbol}|zł|-?(?:{codes}|{words}){edge})))"
    );
    let spelled = format!(
        r"{edge}(?<spelled>{}) (?<word>{words}){edge}",
        spelled::pattern()
    );
    super::constant_regex(&format!("(?i){before}|{after}|{spelled}"))
});

/// Every price in `text`, with where it stands.
pub(super) fn prices(text: &str) -> Vec<(Range<usize>, Price)> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(captures) = MONEY.captures_at(text, from) {
        let whole = captures.get_match();
        // In "item 2 £64" the sign belongs to the number after it.
        let sign = captures.name("unit").filter(|unit| {
            !unit.as_str().starts_with(char::is_alphabetic)
                || CODES.contains(&&*unit.as_str().to_lowercase())
        });
        if let Some(sign) = sign
            && begins_a_price(text, sign.range())
            && MONEY
                .find_at(text, sign.start())
                .is_some_and(|next| next.start() == sign.start())
        {
            from = sign.start();
            continue;
        }
        from = whole.end();
        for price in read(&captures).unwrap_or_default() {
            found.push((whole.range(), price));
        }
    }
    found
}

fn begins_a_price(text: &str, sign: Range<usize>) -> bool {
    let is_digit = |next: char| next.is_ascii_digit();
    let after_an_id = text[..sign.start]
        .split_whitespace()
        .next_back()
        .is_some_and(|word| word.contains(char::is_alphabetic));
    let rest = &text[sign.end..];
    rest.starts_with(is_digit) || (after_an_id && rest.trim_start().starts_with(is_digit))
}

fn read(captures: &Captures<'_>) -> Option<Vec<Price>> {
    let first = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| captures.name(name))
            .map(|found| found.as_str())
    };
    let unit = first(&["sign", "euro", "pence", "unit", "word"])?.trim_start_matches('-');
    let (currencies, minor) = Currencies::named(unit)?;
    let currencies = first(&["code"])
        .and_then(Currencies::named)
        .map_or(currencies, |(code, _)| code.narrowed(currencies));
    let scale = first(&["scale", "times"]).map_or(Decimal::ONE, multiplier);
    let price = |amount: Option<Decimal>| Price {
        amount: amount
            .and_then(|amount| amount.checked_mul(scale))
            .map(|amount| in_whole_units(amount, minor)),
        currencies,
        words: captures.get_match().as_str().to_owned(),
    };
    let dots_group =
        Currencies::named("€").is_some_and(|(euro, _)| euro == currencies) && scale == Decimal::ONE;
    let written = ["from", "amount", "spaced", "count", "upto"]
        .into_iter()
        .filter_map(|name| captures.name(name));
    let amounts = written
        .map(|digits| number(digits.as_str(), dots_group))
        .chain(first(&["spelled"]).map(spelled::value));
    Some(amounts.map(price).collect())
}

/// What `k`, ` million` or `bn` after a number multiplies it by.
fn multiplier(scale: &str) -> Decimal {
    let word = scale.trim_start_matches(|gap: char| !gap.is_alphabetic());
    match word.to_lowercase().as_str() {
        "k" | "thousand" => Decimal::ONE_THOUSAND,
        "m" | "million" => 1_000_000.into(),
        _ => 1_000_000_000.into(),
    }
}

fn in_whole_units(amount: Decimal, is_in_hundredths: bool) -> Decimal {
    if is_in_hundredths {
        amount / Decimal::ONE_HUNDRED
    } else {
        amount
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

/// Every price that the answer states, in its text or in a field whose key names a unit of money.
pub(super) fn stated(answer: &Answer) -> Vec<Price> {
    let mut found: Vec<_> = prices(&answer.text)
        .into_iter()
        .map(|(_, price)| price)
        .collect();
    let mut pending: Vec<(&str, &Value)> = answer.data.iter().map(|data| ("", data)).collect();
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(fields) => {
                pending.extend(fields.iter().map(|(key, field)| (key.as_str(), field)))
            }
            Value::Array(items) => pending.extend(items.iter().map(|item| (key, item))),
            // In the answer's text these are JSON, in which an escape can hide a sign.
            Value::String(text) => found.extend(prices(text).into_iter().map(|(_, price)| price)),
            Value::Number(number) => found.extend(price_in_field(key, number)),
            _ => {}
        }
    }
    found
}

/// The price that a field states, if its key names a unit of money and it is not zero.
fn price_in_field(key: &str, number: &serde_json::Number) -> Option<Price> {
    let Meaning::Money { currencies, minor } = keys::meaning(key)? else {
        return None;
    };
    let amount = decimal(number).filter(|amount| !amount.is_zero())?;
    Some(Price {
        amount: Some(in_whole_units(amount, minor?)),
        currencies,
        words: format!("{key}: {number}"),
    })
}
