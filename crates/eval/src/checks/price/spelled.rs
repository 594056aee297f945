//! Numbers written as English words.

use rust_decimal::Decimal;

const SMALL: [&str; 19] = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = [
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
];
const SCALES: [(&str, u64); 3] = [("hundred", 100), ("thousand", 1000), ("million", 1_000_000)];

/// A regular expression for a run of number words.
pub(super) fn pattern() -> String {
    let word = [&SMALL[..], &TENS, &SCALES.map(|(word, _)| word)]
        .concat()
        .join("|");
    format!("(?:{word})(?:(?:[ -]| and )(?:{word}))*")
}

/// The value of a run of number words.
pub(super) fn value(words: &str) -> Option<Decimal> {
    let (mut total, mut group) = (0_u64, 0_u64);
    for word in words.to_lowercase().split([' ', '-']) {
        let position = |list: &[&str]| {
            list.iter()
                .position(|known| *known == word)
                .map(|position| position as u64)
        };
        match SCALES.iter().find(|(known, _)| *known == word) {
            Some((_, 100)) => group = group.max(1).checked_mul(100)?,
            Some((_, scale)) => {
                (total, group) = (total.checked_add(group.max(1).checked_mul(*scale)?)?, 0)
            }
            None => {
                group = group.checked_add(
                    position(&SMALL)
                        .map(|at| at + 1)
                        .or(position(&TENS).map(|at| 20 + 10 * at))
                        .unwrap_or(0),
                )?
            }
        }
    }
    Some(total.checked_add(group)?.into())
}
