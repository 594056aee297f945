//! The signs, codes and words that name money, from the ISO 4217 table.

use std::collections::HashMap;
use std::sync::LazyLock;

use iso_currency::Currency;
use rust_decimal::Decimal;
use unicode_normalization::UnicodeNormalization;

/// Codes that are read in lower case too, and on their own in a key.
const COMMON_CODES: &str = "gbp usd eur jpy cny inr chf cad aud nzd sgd hkd mxn brl krw sek nok \
                            dkk pln zar aed czk huf idr myr thb twd vnd ngn";
/// Names that also have another use before or after a small number: `PHP 8`, `3 won`.
const BESIDE_LARGE_NUMBERS: &str = "TRY PHP MAD COP PEN RON SAR ILS RM Ft TL won dong sol lei";
/// Names that mostly mean something else: `TOP 100`, `R 1002`.
const BESIDE_DECIMALS: &str = "ALL TOP CUP GEL SOS AMD BOB MOP BAM DOP CVE SVC BSD CDF SDG NPR \
                               R Ar Br Db Esc JD Le Nu";
/// Words that are money only after a country: `Brazilian real`.
const AFTER_A_COUNTRY: &str = "real mark colon som dram kip tala leone";
/// Signs in the table that are far more often a unit of something else.
const NOT_SIGNS: &str = "¤ D E G K L M P Q KM LL LS MT UM VT kn";
/// Signs in daily use that the table lacks, each with a name that means the same.
const MORE_SIGNS: [(&str, &str); 13] = [
    ("Rs", "rupee"),
    ("rs", "rupee"),
    ("Kr", "kr"),
    ("Fr", "franc"),
    ("Dh", "dirham"),
    ("Dhs", "dirham"),
    ("RMB", "CNY"),
    ("TL", "TRY"),
    ("руб", "RUB"),
    ("грн", "UAH"),
    ("円", "JPY"),
    ("元", "CNY"),
    ("원", "KRW"),
];
/// Likewise for words.
const MORE_WORDS: [(&str, &str); 11] = [
    ("quid", "GBP"),
    ("buck", "$"),
    ("kronor", "kr"),
    ("kroner", "kr"),
    ("rouble", "ruble"),
    ("reais", "BRL"),
    ("lire", "lira"),
    ("lei", "leu"),
    ("renminbi", "CNY"),
    ("zloty", "PLN"),
    ("dong", "VND"),
];
const MORE_COUNTRIES: [(&str, Currency); 6] = [
    ("us", Currency::USD),
    ("u.s.", Currency::USD),
    ("american", Currency::USD),
    ("british", Currency::GBP),
    ("uk", Currency::GBP),
    ("uae", Currency::AED),
];

/// The currencies that an amount may be in, as a set. `$` is several, and `cents` more still.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Currencies([u64; 4]);

impl Currencies {
    pub(super) const ANY: Self = Self([u64::MAX; 4]);

    fn only(currency: Currency) -> Self {
        let position = currency as usize;
        let mut bits = [0; 4];
        bits[position / 64] = 1 << (position % 64);
        Self(bits)
    }

    fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|part| self.0[part] | other.0[part]))
    }

    fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|part| self.0[part] & other.0[part]))
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.and(other) != Self::default()
    }

    /// What both say, or the first if they disagree.
    pub(super) fn narrowed(self, other: Self) -> Self {
        if self.overlaps(other) {
            self.and(other)
        } else {
            self
        }
    }

    /// An amount in minor units, such as pence, as whole ones.
    pub(super) fn in_whole_units(self, minor: Decimal) -> Decimal {
        if self.and(TABLE.without_decimals) == self {
            minor
        } else if self.and(TABLE.with_three_decimals) == self {
            minor / Decimal::ONE_THOUSAND
        } else {
            minor / Decimal::ONE_HUNDRED
        }
    }

    /// Whether `1.250` is over a thousand in these currencies.
    pub(super) fn groups_with_dots(self) -> bool {
        let with_a_point = [Currency::USD, Currency::GBP, Currency::INR, Currency::CNY];
        !self.overlaps(TABLE.with_three_decimals)
            && !with_a_point.iter().any(|it| self.overlaps(Self::only(*it)))
    }
}

/// What else it takes for a name beside a number to be money.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Needs {
    Nothing,
    ThreeDigits,
    TwoDecimals,
    Country,
}

/// What a name of money stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unit {
    pub(super) currencies: Currencies,
    /// Whether it is a part of the whole unit, as pence are.
    pub(super) is_minor: bool,
    pub(super) needs: Needs,
}

impl Unit {
    /// A sign, a local abbreviation or a code, which may stand on either side of a number.
    pub(super) fn of_sign(sign: &str) -> Option<Self> {
        if let Some(unit) = TABLE.signs.get(sign) {
            return Some(*unit);
        }
        let is_a_common_code = sign.len() == 3
            && COMMON_CODES
                .split(' ')
                .any(|code| code.eq_ignore_ascii_case(sign));
        if is_a_common_code {
            return Self::of_code(sign);
        }
        None
    }

    /// A code in any letter case.
    pub(super) fn of_code(code: &str) -> Option<Self> {
        if code.len() != 3 {
            return None;
        }
        TABLE.signs.get(&code.to_ascii_uppercase()).copied()
    }

    /// An English name, singular or plural, which stands after a number.
    pub(super) fn of_word(word: &str) -> Option<Self> {
        let word = folded(word);
        let singular = || TABLE.words.get(word.strip_suffix('s')?);
        TABLE.words.get(&word).or_else(singular).copied()
    }

    /// A word of a key that can only be money: `gbp` or `pence`, but not `all` or `won`.
    pub(super) fn of_key_word(word: &str) -> Option<Self> {
        if is_among(COMMON_CODES, word) {
            return Self::of_code(word);
        }
        Self::of_word(word).filter(|unit| unit.needs == Needs::Nothing)
    }

    /// Any name, where a currency is known to be meant.
    pub(super) fn of_any(name: &str) -> Option<Self> {
        Self::of_sign(name)
            .or_else(|| Self::of_code(name))
            .or_else(|| Self::of_word(name.rsplit(' ').next()?))
    }
}

/// The currencies that have `word` before their name, as `Canadian` or `US`.
pub(super) fn of_country(word: &str) -> Option<Currencies> {
    TABLE.countries.get(&folded(word)).copied()
}

#[derive(Default)]
struct Table {
    signs: HashMap<String, Unit>,
    words: HashMap<String, Unit>,
    countries: HashMap<String, Currencies>,
    without_decimals: Currencies,
    with_three_decimals: Currencies,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for currency in (0..1000).filter_map(Currency::from_numeric) {
        if !currency.is_fund() && !currency.is_special() {
            table.add_currency(currency);
        }
    }
    table.add_everyday_names();
    table
});

impl Table {
    fn add_currency(&mut self, currency: Currency) {
        let only = Currencies::only(currency);
        add(&mut self.signs, currency.code(), only);
        let symbol = currency.symbol().symbol;
        // `HK$` and `GH₵` are read by their last sign, as `US$` is.
        let sign = symbol.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
        if ["$", "₵"].contains(&sign) || symbol.starts_with('$') {
            add(&mut self.signs, sign.trim_end_matches('U'), only);
        } else if !is_among(NOT_SIGNS, &symbol) {
            add(&mut self.signs, symbol.trim_matches('.'), only);
        }

        let name = currency.name();
        let words: Vec<_> = name.split([' ', '/', '(', ')']).collect();
        for word in words.iter().filter(|word| !word.is_empty()) {
            let folded = folded(word);
            let is_the_unit = word.starts_with(char::is_lowercase) || words.len() == 1;
            let is_an_adjective = is_among("new convertible and soberano", &folded);
            if (is_the_unit && !is_an_adjective) || folded == "pound" {
                add(&mut self.words, &folded, only);
            } else {
                let known = self.countries.entry(folded).or_default();
                *known = known.or(only);
            }
        }
        match currency.exponent() {
            Some(0) => self.without_decimals = self.without_decimals.or(only),
            Some(3) => self.with_three_decimals = self.with_three_decimals.or(only),
            _ => {}
        }
    }

    fn add_everyday_names(&mut self) {
        for (sign, same) in MORE_SIGNS {
            let currencies = self.currencies(same);
            add(&mut self.signs, sign, currencies);
        }
        for (word, same) in MORE_WORDS {
            let currencies = self.currencies(same);
            add(&mut self.words, word, currencies);
        }
        for (word, currency) in MORE_COUNTRIES {
            self.countries
                .insert(word.to_owned(), Currencies::only(currency));
        }
        let minor = |currencies| Unit {
            currencies,
            is_minor: true,
            needs: Needs::Nothing,
        };
        let pence = minor(self.currencies("GBP"));
        let dollars = self.currencies("$").or(self.currencies("dollar"));
        let cents = minor(
            dollars
                .or(self.currencies("EUR"))
                .or(self.currencies("ZAR")),
        );
        let paise = minor(self.currencies("rupee"));
        add(&mut self.signs, "$", dollars);
        self.signs.insert("¢".to_owned(), cents);
        for (word, unit) in [
            ("penny", pence),
            ("pennies", pence),
            ("pence", pence),
            ("cent", cents),
            ("paise", paise),
        ] {
            self.words.insert(word.to_owned(), unit);
        }
    }

    fn currencies(&self, name: &str) -> Currencies {
        let unit = self.signs.get(name).or_else(|| self.words.get(name));
        unit.map_or(Currencies::ANY, |unit| unit.currencies)
    }
}

fn add(names: &mut HashMap<String, Unit>, name: &str, currencies: Currencies) {
    let unit = names.entry(name.to_owned()).or_insert_with(|| Unit {
        currencies,
        is_minor: false,
        needs: needs(name),
    });
    unit.currencies = unit.currencies.or(currencies);
}

fn needs(name: &str) -> Needs {
    if is_among(BESIDE_LARGE_NUMBERS, name) {
        Needs::ThreeDigits
    } else if is_among(BESIDE_DECIMALS, name) {
        Needs::TwoDecimals
    } else if is_among(AFTER_A_COUNTRY, name) {
        Needs::Country
    } else {
        Needs::Nothing
    }
}

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

/// In lower case and without accents.
fn folded(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    word.nfd()
        .filter(|letter| !unicode_normalization::char::is_combining_mark(*letter))
        .flat_map(char::to_lowercase)
        .collect()
}
