//! Dates, and those around them: where two periods meet, overlap or lie inside each other.

use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::Value;

use crate::random::Random;

/// The day with which `value` begins, as in `2026-03-10`, and the time that may follow it.
fn split(value: &Value) -> Option<(Date, &str)> {
    let (day, time) = value.as_str()?.split_at_checked("YYYY-MM-DD".len())?;
    // Most text is no date, and a parser's error is slow to build.
    if day.as_bytes()[4] != b'-' {
        return None;
    }
    Some((day.parse().ok()?, time))
}

pub(crate) fn is_date(value: &Value) -> bool {
    split(value).is_some()
}

/// The same time on a day before or after `value`, if that is a date.
pub(crate) fn nearby(random: &mut Random, value: &Value) -> Option<Value> {
    let (day, time) = split(value)?;
    let days = random.one_of([1, 1, 1, 2, 2, 3, 7, 31]) * random.one_of([-1, 1]);
    let other = day.checked_add(days.days()).ok()?;
    Some(format!("{other}{time}").into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_days_on_either_side_are_tried_and_the_time_is_kept() {
        let mut random = Random::new(1, 1);
        let value = json!("2026-03-01T09:30:00Z");
        let tried: Vec<_> = (0..40).map(|_| nearby(&mut random, &value)).collect();
        for day in ["2026-02-28T09:30:00Z", "2026-03-02T09:30:00Z"] {
            assert!(tried.contains(&Some(json!(day))), "{tried:?}");
        }
    }

    #[test]
    fn other_text_is_no_date() {
        for text in ["2026-13-01", "4111-1111-1111", "A-17", "ééééé-éé-éé", ""] {
            assert!(!is_date(&json!(text)), "{text}");
        }
    }
}
