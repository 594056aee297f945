//! The symbols, words and codes that name money.

/// The currencies that an amount may be in, as a set. `$` is several, and `cents` more still.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Currencies(u32);

/// Each name of money, the codes that it may stand for, and whether it is a hundredth.
pub(super) const NAMES: [(&[&str], &[&str], bool); 12] = [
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
pub(super) const CODES: [&str; 20] = [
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
        if let Some(bit) = bit(&name) {
            return Some((Self(bit), false));
        }
        let (_, codes, minor) = NAMES
            .iter()
            .find(|(names, ..)| names.contains(&name.as_str()))?;
        let bits = codes.iter().filter_map(|code| bit(code)).sum();
        Some((Self(bits), *minor))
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
