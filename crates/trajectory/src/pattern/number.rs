//! Numbers that compare by exact value.

use std::cmp::Ordering;

/// A JSON number in the one form that its value has: whole numbers are never floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Whole(i128),
    Other(f64),
}

impl Number {
    pub(crate) fn as_f64(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Other(float) => float,
        }
    }

    pub(crate) fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.cmp(&b),
            // One side has a fraction or is vast, so rounding the other cannot make them meet.
            _ => self.as_f64().total_cmp(&other.as_f64()),
        }
    }
}

impl From<&serde_json::Number> for Number {
    fn from(number: &serde_json::Number) -> Self {
        if let Some(whole) = number.as_i128() {
            return Self::Whole(whole);
        }
        let float = number.as_f64().unwrap_or(f64::NAN);
        if float.fract() == 0.0 && float.abs() < 1e38 {
            Self::Whole(float as i128)
        } else {
            Self::Other(float)
        }
    }
}
