//! The prices that the agent stated.

use dryturn_trajectory::{Turn, TurnState};
use rust_decimal::Decimal;
use serde_json::Value;

use super::currency::Currencies;
use super::keys::{self, Meaning};
use super::money::{self, Price};
use super::{markup, tables};
use crate::checks::results::json_within;

/// Whether the agent said nothing in `turn`.
pub(super) fn is_silent(turn: &Turn) -> bool {
    let has_answered = matches!(turn.state, TurnState::Completed { answer: Some(_) });
    !has_answered && turn.steps.iter().all(|step| step.text.trim().is_empty())
}

/// Every price in the turn's answer and in what the model said on the way to it.
pub(super) fn in_turn(turn: &Turn) -> Vec<Price> {
    let answer = match &turn.state {
        TurnState::Completed { answer } => answer.as_ref(),
        _ => None,
    };
    let mut found = Vec::new();
    for step in &turn.steps {
        if answer.is_none_or(|answer| answer.text != step.text) {
            in_reply(&step.text, None, &mut found);
        }
    }
    if let Some(answer) = answer {
        in_reply(&answer.text, answer.data.as_ref(), &mut found);
    }
    found
}

fn in_reply(text: &str, data: Option<&Value>, found: &mut Vec<Price>) {
    in_text(text, found);
    if let Some(data) = data {
        in_data(data, found);
    } else if let Some((_, json)) = json_within(text) {
        in_data(&json, found);
    }
}

fn in_text(text: &str, found: &mut Vec<Price>) {
    let text = markup::removed(text);
    found.extend(money::prices(&text).into_iter().map(|(_, price)| price));
    found.extend(tables::prices(&text));
}

/// A value in a structured answer.
#[derive(Clone, Copy)]
struct Field<'a> {
    key: &'a str,
    value: &'a Value,
    /// What the nearest `currency` field beside it or above it says.
    currency: Option<Currencies>,
}

fn in_data(data: &Value, found: &mut Vec<Price>) {
    let mut pending = vec![Field {
        key: "",
        value: data,
        currency: None,
    }];
    while let Some(field) = pending.pop() {
        match field.value {
            Value::Object(fields) => {
                let currency = keys::currency_among(fields).or(field.currency);
                for (key, value) in fields {
                    pending.push(Field {
                        key,
                        value,
                        currency,
                    });
                }
            }
            Value::Array(items) => {
                pending.extend(items.iter().map(|value| Field { value, ..field }))
            }
            Value::String(text) => match field.number_in(text) {
                Some(number) => found.extend(field.price(number)),
                // In the answer's text this is JSON, in which an escape can hide a sign.
                None => in_text(text, found),
            },
            Value::Number(number) => found.extend(field.price(money::decimal(number))),
            _ => {}
        }
    }
}

impl Field<'_> {
    /// The number that `text` is, if it is nothing else. One that is too large has no value.
    fn number_in(&self, text: &str) -> Option<Option<Decimal>> {
        let digits = text.trim().trim_start_matches(['-', '+']);
        let is_a_number = digits.starts_with(|letter: char| letter.is_ascii_digit())
            && digits
                .chars()
                .all(|it| it.is_ascii_digit() || it.is_whitespace() || ".,'".contains(it));
        let dots_group = self.currency.is_some_and(Currencies::groups_with_dots);
        is_a_number.then(|| money::number(digits, dots_group))
    }

    /// The price that it states, if its key or a currency marks it as money and it is not zero.
    fn price(&self, amount: Option<Decimal>) -> Option<Price> {
        let meaning =
            keys::meaning(self.key)?.in_currency(self.currency.unwrap_or(Currencies::ANY));
        let Meaning::Money { currencies, minor } = meaning else {
            return None;
        };
        let is_money = minor.is_some() || self.currency.is_some() || keys::names_a_price(self.key);
        if !is_money || amount == Some(Decimal::ZERO) {
            return None;
        }
        let has_decimals =
            self.value.is_f64() || self.value.as_str().is_some_and(|it| it.contains('.'));
        Some(Price {
            amount: match minor {
                Some(true) => amount.map(|amount| currencies.in_whole_units(amount)),
                _ => amount,
            },
            is_written_as_minor: false,
            may_be_minor: minor.is_none() && !has_decimals,
            currencies,
            words: format!("{}: {}", self.key, self.value),
        })
    }
}
