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
const SCALES: [(&str, u64); 4] = [
    ("hundred", 100),
    ("thousand", 1000),
    ("million", 1_000_000),
    ("billion", 1_000_000_000),
];

/// A regular expression for a run of number words.
pub(super) fn pattern() -> String {
    let word = [&SMALL[..], &TENS, &SCALES.map(|(word, _)| word)]
        .concat()
        .join("|");
    format!("(?:{word})(?:(?:[ -]| and )(?:{word}))*")
}

/// The value of a run of number words.
pub(super) fn value(words: &str) -> Option<Decimal> {
    let mut total = 0_u64;
    // What has been read since the last "thousand" or "million".
    let mut group = 0_u64;
    for word in words.to_lowercase().split([' ', '-']) {
        match SCALES.iter().find(|(known, _)| *known == word) {
            Some((_, 100)) => group = group.max(1).checked_mul(100)?,
            Some((_, scale)) => {
                total = total.checked_add(group.max(1).checked_mul(*scale)?)?;
                group = 0;
            }
            None => group = group.checked_add(below_a_hundred(word))?,
        }
    }
    Some(total.checked_add(group)?.into())
}

/// The value of one word, or 0 for a word such as "and".
fn below_a_hundred(word: &str) -> u64 {
    let position_in = |list: &[&str]| list.iter().position(|known| *known == word);
    if let Some(position) = position_in(&SMALL) {
        1 + position as u64
    } else if let Some(position) = position_in(&TENS) {
        20 + 10 * position as u64
    } else {
        0
    }
}
