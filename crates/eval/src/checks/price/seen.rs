//! The amounts that the agent has seen.

use std::collections::HashMap;
use std::sync::LazyLock;

use dryturn_messages::parse_json;
use regex::Regex;
use rust_decimal::Decimal;
use serde_json::Value;

use super::currency::Currencies;
use super::keys::{self, Meaning};
use super::money::{self, NUMBER, Price};
use super::neighbours;

/// A number with all that is joined to it, so that `R-1002` and `15:30` are seen whole.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    super::constant_regex(&format!(
        r"(?:[A-Za-z#]+[-_/]?)?{NUMBER}(?:[-_/:]?[A-Za-z0-9%]+)*"
    ))
});

/// Amounts in whole units, each with the currencies that it was seen in.
#[derive(Clone, Default)]
pub(super) struct Seen(HashMap<Decimal, Vec<Currencies>>);

impl Seen {
    pub(super) fn grounds(&self, price: &Price) -> bool {
        let seen = price.amount.and_then(|amount| self.0.get(&amount));
        seen.is_some_and(|seen| {
            seen.iter()
                .any(|currencies| currencies.overlaps(price.currencies))
        })
    }

    /// Adds an amount that the scenario allows, and says whether it was one.
    pub(super) fn allow(&mut self, amount: &Value) -> bool {
        let mut one = Self::default();
        one.value(amount, Meaning::UNKNOWN, 0);
        let any = !one.0.is_empty();
        for (amount, currencies) in one.0 {
            self.0.entry(amount).or_default().extend(currencies);
        }
        any
    }

    pub(super) fn read_input(&mut self, input: &str) {
        self.text(input, Meaning::UNKNOWN, 0);
    }

    pub(super) fn read_result(&mut self, result: &Value) {
        self.value(result, Meaning::UNKNOWN, 0);
    }

    fn add(&mut self, amount: Decimal, currencies: Currencies) {
        // Floats arrive as 19.990000000000002.
        for amount in [
            amount,
            amount.round_dp_with_strategy(2, rust_decimal::RoundingStrategy::MidpointAwayFromZero),
        ] {
            let known = self.0.entry(amount).or_default();
            if !known.contains(&currencies) {
                known.push(currencies);
            }
        }
    }

    fn number(&mut self, number: Option<Decimal>, meaning: Meaning) {
        let Some(number) = number else { return };
        let Meaning::Money { currencies, minor } = meaning else {
            return;
        };
        if minor != Some(true) {
            self.add(number, currencies);
        }
        if minor.unwrap_or(number.is_integer()) {
            self.add(number / Decimal::ONE_HUNDRED, currencies);
        }
    }

    fn value(&mut self, value: &Value, meaning: Meaning, quoted: usize) {
        match value {
            Value::Number(number) => self.number(money::decimal(number), meaning),
            Value::String(text) => self.text(text, meaning, quoted),
            Value::Array(items) => {
                // `items: [1, 2]` are counts or ids, but `items: [{…}]` are things with fields of their own.
                for item in items {
                    let meaning = if item.is_object() {
                        Meaning::UNKNOWN
                    } else {
                        meaning
                    };
                    self.value(item, meaning, quoted);
                }
            }
            Value::Object(fields) => {
                let currency = fields
                    .iter()
                    .find(|(key, _)| key.to_lowercase().starts_with("currency"));
                let currency = currency
                    .and_then(|(_, code)| Currencies::named(code.as_str()?))
                    .map_or(Currencies::ANY, |(named, _)| named);
                // `seats: {economy: 12}` is a table of counts, but `order: {name: "…", shipping: 5}` is not.
                let inherited =
                    if meaning != Meaning::NotMoney || fields.values().all(Value::is_u64) {
                        meaning
                    } else {
                        Meaning::UNKNOWN
                    };
                for (key, field) in fields {
                    let meaning = match (keys::meaning(key), inherited) {
                        (None, _) | (Some(Meaning::UNKNOWN), Meaning::Money { .. }) => inherited,
                        (Some(own), _) => own,
                    };
                    self.value(field, meaning.in_currency(currency), quoted);
                }
            }
            _ => {}
        }
    }

    /// `quoted` counts the layers of JSON inside text that have been opened.
    fn text(&mut self, text: &str, meaning: Meaning, quoted: usize) {
        if quoted < 4
            && let Some(start) = text.find(['{', '['])
            && let Some(end) = text.rfind(['}', ']'])
            && start < end
            && let Ok(json) = parse_json(&text[start..=end])
        {
            self.value(&json, meaning, quoted + 1);
            self.prose(&text[..start], meaning);
            return self.prose(&text[end + 1..], meaning);
        }
        self.prose(text, meaning);
    }

    fn prose(&mut self, text: &str, meaning: Meaning) {
        if !text.contains(|letter: char| letter.is_ascii_digit() || letter == ' ') {
            return;
        }
        let mut from = 0;
        for (place, price) in money::prices(text) {
            if let Some(amount) = price.amount {
                self.add(amount, price.currencies);
            }
            self.bare_numbers(text.get(from..place.start).unwrap_or_default(), meaning);
            from = place.end;
        }
        self.bare_numbers(&text[from..], meaning);
    }

    fn bare_numbers(&mut self, text: &str, meaning: Meaning) {
        for token in TOKEN.find_iter(text) {
            let joined = token
                .as_str()
                .contains(|letter: char| letter.is_alphabetic() || "#-_/:%".contains(letter));
            if !joined && token.as_str().matches('.').count() < 2 {
                let meaning = neighbours::meaning(&text[..token.start()], &text[token.end()..])
                    .unwrap_or(meaning);
                self.number(money::number(token.as_str(), false), meaning);
            }
        }
    }
}
