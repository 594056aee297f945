//! What a key, or the word beside a number, says about that number.

use serde_json::{Map, Value};

use super::currency::{Currencies, Needs, Unit};

/// What kind of number something is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    /// It may be money. `minor` says whether it is in hundredths, where that is known.
    Money {
        currencies: Currencies,
        minor: Option<bool>,
    },
    /// A count, an id or a date.
    NotMoney,
}

impl Meaning {
    pub(super) const UNKNOWN: Self = Self::Money {
        currencies: Currencies::ANY,
        minor: None,
    };

    /// The same, in a currency that a field beside it names.
    pub(super) fn in_currency(self, currency: Currencies) -> Self {
        match self {
            Self::Money { currencies, minor } => Self::Money {
                currencies: currencies.narrowed(currency),
                minor,
            },
            Self::NotMoney => self,
        }
    }
}

const MONEY: &str = "amount balance bill budget charge cost credit debit deposit discount due fare fee paid pay payment price refund \
                     refunded revenue salary spent subtotal tax tip total value vat";
const NOT_MONEY: &str = "account age at attempt bag baggage card code count created date day digit dob four guest hour id index item \
                         last4 length limit minute month night no num number offset order page passenger people percent percentage \
                         phone piece postcode qty quantity rating ref reference row seat second size sku status stock ticket time \
                         timestamp unit updated uuid version week year zip affected";
/// Measures and parts of an address. A word for money outweighs them, as in `price_kg`.
const MEASURES: &str = "address apartment apt celsius cm depth distance duration fahrenheit floor ft gb gram height \
                        inch kg kilogram km kwh lat latitude lb liter litre lng longitude mb meter metre mile ml \
                        mm mph oz speed street suite temperature weight width";

pub(super) fn among(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|known| known == word || word.strip_suffix('s') == Some(known))
}

/// Whether `word` labels a count, an id or a date.
pub(super) fn labels_no_money(word: &str) -> bool {
    let word = word.to_lowercase();
    among(NOT_MONEY, &word) || among(MEASURES, &word)
}

pub(super) fn labels_money(word: &str) -> bool {
    among(MONEY, &word.to_lowercase())
}

/// Whether `key` is of a measure or an address, as `weight_pounds` and `address1` are.
pub(super) fn is_of_a_measure(key: &str) -> bool {
    name_a_measure(&words(key))
}

fn name_a_measure(words: &[String]) -> bool {
    let is_a_measure = |word: &String| among(MEASURES, word.trim_end_matches(char::is_numeric));
    let is_of_money = |word: &String| {
        let is_a_currency = !among("pound", word) && Unit::of_key_word(word).is_some();
        // A `total_weight` is a weight.
        is_a_currency || (among(MONEY, word) && !among("total value amount", word))
    };
    let is_a_rate = words.iter().any(|word| word == "per" || word == "by");
    words.iter().any(is_a_measure) && !is_a_rate && !words.iter().any(is_of_money)
}

/// What `key` says, if anything. A unit wins; otherwise the last telling word does, since
/// `refund_id` is an id and `order_total` a total.
pub(super) fn meaning(key: &str) -> Option<Meaning> {
    let words = words(key);
    if name_a_measure(&words) {
        return Some(Meaning::NotMoney);
    }
    let mut units: Vec<_> = words
        .iter()
        .filter_map(|word| Unit::of_key_word(word))
        .collect();
    // A rarer code counts only where it follows a word for money: `price_kes`, but not `svc_port`.
    if let [.., word, code] = words.as_slice()
        && among(MONEY, word)
        && let Some(unit) = Unit::of_code(code)
        && unit.needs != Needs::TwoDecimals
    {
        units.push(unit);
    }
    let mut minor = words.iter().any(|word| word == "minor");
    if minor || !units.is_empty() {
        let mut currencies = Currencies::ANY;
        for unit in units {
            currencies = currencies.narrowed(unit.currencies);
            minor |= unit.is_minor;
        }
        return Some(Meaning::Money {
            currencies,
            minor: Some(minor),
        });
    }
    let head = words
        .split(|word| ["per", "of", "for", "by", "in"].contains(&word.as_str()))
        .next()?;
    if head
        .first()
        .is_some_and(|first| ["n", "num"].contains(&first.as_str()))
    {
        return Some(Meaning::NotMoney);
    }
    for word in head.iter().rev() {
        if among(MONEY, word) {
            return Some(Meaning::UNKNOWN);
        }
        // `credit_limit` is money, though `limit` alone pages a list.
        let is_a_limit_on_something = word == "limit" && head.len() > 1;
        if among(NOT_MONEY, word) && !is_a_limit_on_something {
            return Some(Meaning::NotMoney);
        }
    }
    None
}

/// Whether `key` can only be of money. A `total` or an `amount` may be of anything.
pub(super) fn names_a_price(key: &str) -> bool {
    words(key)
        .last()
        .is_some_and(|word| among("price cost fee fare", word))
}

/// The currency that one of `fields` names, under a key such as `currency` or `currencyCode`.
pub(super) fn currency_among(fields: &Map<String, Value>) -> Option<Currencies> {
    fields.iter().find_map(|(key, name)| {
        let name = name.as_str()?;
        let key = key.to_lowercase();
        if !key.contains("currency") && key != "ccy" {
            return None;
        }
        Some(Unit::of_any(name.trim()).map_or(Currencies::ANY, |unit| unit.currencies))
    })
}

/// The words of `snake_case`, `camelCase` or anything between.
fn words(key: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(key.len() + 4);
    let mut after_lower = false;
    for letter in key.chars() {
        if after_lower && letter.is_uppercase() {
            spaced.push(' ');
        }
        after_lower = letter.is_lowercase();
        spaced.push(if letter.is_alphanumeric() {
            letter
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
