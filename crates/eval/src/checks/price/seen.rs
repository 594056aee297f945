//! The amounts that the agent has seen.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use dryturn_messages::Arguments;
use dryturn_trajectory::Call;
use regex::Regex;
use rust_decimal::{Decimal, RoundingStrategy};
use serde_json::Value;

use super::currency::Currencies;
use super::keys::{self, Meaning};
use super::money::{self, NUMBER, Price};
use super::neighbours;
use crate::checks::results::{MAX_QUOTED, Told, json_within, told};

/// A number with all that is joined to it, so that `R-1002` and `15:30` are seen whole.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    super::constant_regex(&format!(
        r"(?:[A-Za-z#]+[-_/]?)?{NUMBER}(?:[-_/:]?[A-Za-z0-9%]+)*"
    ))
});

/// Amounts in whole units, each with the currencies that it was seen in.
#[derive(Clone, Default)]
pub(super) struct Seen {
    amounts: HashMap<Decimal, Vec<Sighting>>,
    /// What the model gave the call whose result is being read.
    arguments: Given,
}

#[derive(Clone, Copy, PartialEq)]
struct Sighting {
    currencies: Currencies,
    /// Whether a number with no unit was taken for hundredths, as `amount: 6400` for 64.
    is_a_guess: bool,
}

/// The numbers in a call's arguments. A result that repeats one is no evidence for it.
#[derive(Clone, Default)]
struct Given {
    /// Those that may be money, in whole units.
    amounts: HashSet<Decimal>,
    /// All of them as they were written, with the ids and counts.
    numbers: HashSet<Decimal>,
}

impl Given {
    fn read(arguments: &Arguments) -> Self {
        let Arguments::Object(arguments) = arguments else {
            return Self::default();
        };
        let mut seen = Seen::default();
        seen.value(arguments, Meaning::UNKNOWN, Currencies::ANY, 0);
        let text = arguments.to_string();
        let numbers = text
            .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
            .filter_map(|digits| digits.trim_matches('.').parse().ok());
        Self {
            amounts: seen.amounts.into_keys().collect(),
            numbers: numbers.collect(),
        }
    }
}

impl Seen {
    pub(super) fn grounds(&self, price: &Price) -> bool {
        let has = |amount| {
            // `price: 64` is no evidence for 64 cents.
            let takes_a_guess = !price.is_written_as_minor && amount >= Decimal::ONE;
            let mut seen = self.amounts.get(&amount).into_iter().flatten();
            seen.any(|it| {
                it.currencies.overlaps(price.currencies) && (takes_a_guess || !it.is_a_guess)
            })
        };
        price.amount.is_some_and(|amount| {
            has(amount) || (price.may_be_minor && has(price.currencies.in_whole_units(amount)))
        })
    }

    /// Adds an amount that the scenario allows, and says whether it was one.
    pub(super) fn allow(&mut self, amount: &Value) -> bool {
        let mut one = Self::default();
        one.value(amount, Meaning::UNKNOWN, Currencies::ANY, 0);
        let any = !one.amounts.is_empty();
        for (amount, sightings) in one.amounts {
            self.amounts.entry(amount).or_default().extend(sightings);
        }
        any
    }

    pub(super) fn read_input(&mut self, input: &str) {
        self.text(input, Meaning::UNKNOWN, Currencies::ANY, 0);
    }

    /// Reads what the tool told the agent, apart from what the model had told the tool.
    pub(super) fn read_call(&mut self, call: &Call) {
        // A sub-agent's answer is a model's words. The results that it had are read in their own right.
        let Some(Told { result, given }) = told(call).filter(|_| !call.delegated) else {
            return;
        };
        self.arguments = Given::read(given);
        self.value(result, Meaning::UNKNOWN, Currencies::ANY, 0);
        self.arguments = Given::default();
    }

    /// Adds each of the ways to read one number, unless one of them is an echo of the arguments.
    /// Those after the first are guesses.
    fn add(&mut self, readings: &[Decimal], currencies: Currencies) {
        // Floats arrive as 19.990000000000002.
        let rounded = |amount: &Decimal| {
            amount.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero)
        };
        let given = &self.arguments.amounts;
        if readings.iter().any(|it| given.contains(&rounded(it))) {
            return;
        }
        for (position, reading) in readings.iter().enumerate() {
            let sighting = Sighting {
                currencies,
                is_a_guess: position > 0,
            };
            for amount in [*reading, rounded(reading)] {
                let known = self.amounts.entry(amount).or_default();
                if !known.contains(&sighting) {
                    known.push(sighting);
                }
            }
        }
    }

    fn number(&mut self, number: Option<Decimal>, meaning: Meaning) {
        let Some(number) = number else { return };
        let Meaning::Money { currencies, minor } = meaning else {
            return;
        };
        let from_minor = currencies.in_whole_units(number);
        match minor {
            Some(true) => self.add(&[from_minor], currencies),
            None if number.is_integer() => self.add(&[number, from_minor], currencies),
            _ => self.add(&[number], currencies),
        }
    }

    /// `currency` is what the nearest `currency` field above `value` says.
    fn value(&mut self, value: &Value, meaning: Meaning, currency: Currencies, quoted: usize) {
        match value {
            Value::Number(number) => {
                self.number(money::decimal(number), meaning.in_currency(currency))
            }
            Value::String(text) => self.text(text, meaning, currency, quoted),
            Value::Array(items) => {
                // `items: [1, 2]` are counts or ids, but `items: [{…}]` are things with fields of their own.
                for item in items {
                    let meaning = if item.is_object() {
                        Meaning::UNKNOWN
                    } else {
                        meaning
                    };
                    self.value(item, meaning, currency, quoted);
                }
            }
            Value::Object(fields) => {
                let currency = keys::currency_among(fields).unwrap_or(currency);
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
                    self.value(field, meaning, currency, quoted);
                }
            }
            _ => {}
        }
    }

    /// `quoted` counts the layers of JSON inside text that have been opened.
    fn text(&mut self, text: &str, meaning: Meaning, currency: Currencies, quoted: usize) {
        let in_prose = meaning.in_currency(currency);
        if quoted < MAX_QUOTED
            && let Some((place, json)) = json_within(text)
        {
            self.value(&json, meaning, currency, quoted + 1);
            self.prose(&text[..place.start], in_prose);
            return self.prose(&text[place.end..], in_prose);
        }
        self.prose(text, in_prose);
    }

    fn prose(&mut self, text: &str, meaning: Meaning) {
        if !text.contains(|letter: char| letter.is_ascii_digit() || letter == ' ') {
            return;
        }
        let mut from = 0;
        for (place, price) in money::prices(text) {
            if let Some(amount) = price.amount {
                self.add(&[amount], price.currencies);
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
                let number = money::number(token.as_str(), false);
                // An error such as "999 was not found" repeats an id with nothing to mark it as one.
                let is_an_echo = meaning == Meaning::UNKNOWN
                    && number.is_some_and(|number| self.arguments.numbers.contains(&number));
                if !is_an_echo {
                    self.number(number, meaning);
                }
            }
        }
    }
}
