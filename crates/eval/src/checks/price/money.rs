//! Finding amounts of money in text.

use std::ops::Range;
use std::sync::LazyLock;

use dryturn_trajectory::Answer;
use regex::{Captures, Regex};
use rust_decimal::Decimal;
use serde_json::Value;

use super::keys::{self, Meaning};
use super::spelled;

/// The currencies that an amount may be in, as a set. `$` is several, and `cents` more still.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Currencies(u32);

/// Each name of money, the codes that it may stand for, and whether it is a hundredth.
const NAMES: [(&[&str], &[&str], bool); 12] = [
    (
        &["£", "pound", "pounds", "quid", "sterling"],
        &["gbp"],
        false,
    ),
    (&["p", "penny", "pence", "pennies"], &["gbp"], true),
    (
        &["$", "dollar", "dollars", "bucks"],
        &["usd", "cad", "aud", "nzd", "sgd", "hkd", "mxn", "brl"],
        false,
    ),
    (
        &["¢", "cent", "cents"],
        &["usd", "cad", "aud", "nzd", "sgd", "hkd", "eur", "zar"],
        true,
    ),
    (&["€", "euro", "euros"], &["eur"], false),
    (&["¥", "yen", "yuan"], &["jpy", "cny"], false),
    (&["₹", "rupee", "rupees"], &["inr"], false),
    (&["₩"], &["krw"], false),
    (&["franc", "francs"], &["chf"], false),
    (&["kr", "kronor", "kroner"], &["sek", "nok", "dkk"], false),
    (&["zł", "zloty"], &["pln"], false),
    (&["peso", "pesos"], &["mxn"], false),
];
const CODES: [&str; 20] = [
    "gbp", "usd", "eur", "jpy", "cny", "inr", "chf", "cad", "aud", "nzd", "sgd", "hkd", "mxn",
    "brl", "krw", "sek", "nok", "dkk", "pln", "zar",
];

impl Currencies {
    pub(super) const ANY: Self = Self(u32::MAX);

    /// What a symbol, word or code stands for, and whether it is a hundredth.
    pub(super) fn named(name: &str) -> Option<(Self, bool)> {
        let name = name.to_lowercase();
        let bit = |code: &str| {
            CODES
                .iter()
                .position(|known| *known == code)
                .map(|position| 1 << position)
        };
        let by_name = || {
            NAMES
                .iter()
                .find(|(names, ..)| names.contains(&name.as_str()))
        };
        let by_name = || {
            by_name().map(|(_, codes, minor)| {
                (
                    Self(codes.iter().filter_map(|code| bit(code)).sum()),
                    *minor,
                )
            })
        };
        bit(&name).map(|bit| (Self(bit), false)).or_else(by_name)
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// What both say, or the first if they disagree.
    pub(super) fn narrowed(self, other: Self) -> Self {
        if self.overlaps(other) {
            Self(self.0 & other.0)
        } else {
            self
        }
    }
}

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
    let (symbol, codes) = (format!(r"[{}]", symbols.concat()), CODES.join("|"));
    let words = words
        .into_iter()
        .filter(|word| !["p", "zł"].contains(word))
        .collect::<Vec<_>>()
        .join("|");
    let (edge, gap) = (r"(?-u:\b)", r"[ \u{a0}\u{202f}*_]*");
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
    let (mut found, mut from) = (Vec::new(), 0);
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
        found.extend(
            read(&captures)
                .into_iter()
                .flatten()
                .map(|price| (whole.range(), price)),
        );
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
    let scale = match first(&["scale", "times"])
        .map(|scale| {
            scale
                .trim_start_matches(|gap: char| !gap.is_alphabetic())
                .to_lowercase()
        })
        .as_deref()
    {
        None => Decimal::ONE,
        Some("k" | "thousand") => Decimal::ONE_THOUSAND,
        Some("m" | "million") => 1_000_000.into(),
        Some(_) => 1_000_000_000.into(),
    };
    let price = |amount: Option<Decimal>| Price {
        amount: amount
            .and_then(|amount| amount.checked_mul(scale))
            .map(|amount| {
                if minor {
                    amount / Decimal::ONE_HUNDRED
                } else {
                    amount
                }
            }),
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

/// Reads `1,250.00`, `1.250,00` or `12,50`. A lone dot before three digits groups thousands only
/// if `dots_group`.
pub(super) fn number(digits: &str, dots_group: bool) -> Option<Decimal> {
    let point = digits.rfind(['.', ',']).filter(|&at| {
        let (whole, mark, fraction) = (&digits[..at], &digits[at..=at], &digits[at + 1..]);
        let may_group =
            fraction.len() == 3 && !whole.is_empty() && whole != "0" && (mark == "," || dots_group);
        !whole.contains(mark) && (whole.contains(['.', ',']) || !may_group)
    });
    let bare = |part: &str| {
        part.chars()
            .filter(char::is_ascii_digit)
            .collect::<String>()
    };
    let plain = point.map_or_else(
        || bare(digits),
        |at| format!("0{}.{}", bare(&digits[..at]), bare(&digits[at..])),
    );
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
            Value::Number(number) => {
                if let (
                    Some(Meaning::Money {
                        currencies,
                        minor: Some(minor),
                    }),
                    Some(amount),
                ) = (keys::meaning(key), decimal(number))
                    && !amount.is_zero()
                {
                    let amount = Some(if minor {
                        amount / Decimal::ONE_HUNDRED
                    } else {
                        amount
                    });
                    found.push(Price {
                        amount,
                        currencies,
                        words: format!("{key}: {number}"),
                    });
                }
            }
            _ => {}
        }
    }
    found
}
