//! Numbers that tend to break things, and their rough size.

use serde_json::Value;

use crate::random::Random;

/// Whole numbers are written without a fraction, and others to two places.
pub(crate) fn to_value(number: f64) -> Value {
    let rounded = (number * 100.0).round() / 100.0;
    if rounded.fract() == 0.0 && rounded.abs() < 9e18 {
        Value::from(rounded as i64)
    } else {
        Value::from(rounded)
    }
}

/// Mostly small or round, and sometimes zero, negative or huge.
pub(crate) fn made_up(random: &mut Random, is_amount: bool) -> f64 {
    let small_share = if is_amount { 20 } else { 62 };
    let draw = random.below(100);
    if draw < small_share {
        return random.one_of([1.0, 1.0, 1.0, 2.0, 2.0, 3.0, 4.0, 5.0]);
    }
    let round = random.one_of([1.0, 1.0, 2.0, 3.0, 5.0, 8.0])
        * random.one_of([1.0, 10.0, 10.0, 100.0, 100.0, 1e3, 1e4]);
    match draw {
        0..80 => round,
        80..85 => 0.0,
        85..89 => -1.0,
        89..94 => -round,
        94..96 => 0.5,
        _ => random.one_of([1e6, 1e9, 4_294_967_296.0, 1e15]),
    }
}

/// A neighbour, a part or a multiple of the number.
pub(crate) fn varied(random: &mut Random, number: f64) -> f64 {
    match random.below(12) {
        0 | 1 => number - 1.0,
        2 | 3 => number + 1.0,
        4 | 5 => (number / 2.0).ceil(),
        6 => (number * 0.75).ceil(),
        7 => (number / 10.0).ceil(),
        8 => number * 2.0,
        9 => number * 10.0,
        _ => -number,
    }
}

/// The same for numbers of the same sign and about the same size. Up to 3, each differs.
pub(crate) fn size_class(number: f64) -> u64 {
    let limits = [0.0, 1.0, 2.0, 3.0, 9.0, 99.0, 999.0, 9_999.0, 999_999.0];
    if number < 0.0 {
        return 0;
    }
    1 + limits.iter().filter(|limit| number > **limit).count() as u64
}

/// The same for numbers of the same sign.
pub(crate) fn sign_class(number: f64) -> u64 {
    size_class(number).min(2)
}
