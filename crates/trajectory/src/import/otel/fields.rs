//! Ids and times, which every source of spans names and writes in its own way.

use dryturn_messages::json_text;
use dryturn_text::brief;
use serde_json::Value;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// The value at the first of these paths that has one. A `/` in a path leads into an object.
pub(super) fn field<'a>(object: &'a Value, paths: &[&str]) -> &'a Value {
    for path in paths {
        let mut value = object;
        for key in path.split('/') {
            value = &value[key];
        }
        if !value.is_null() {
            return value;
        }
    }
    &Value::Null
}

/// A field as text, which is empty if there is none.
pub(super) fn text(object: &Value, paths: &[&str]) -> String {
    match field(object, paths) {
        Value::Null => String::new(),
        value => json_text(value).into_owned(),
    }
}

/// Moves a field out of `object`, leaving null.
pub(super) fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

/// The list under `key`, which is empty if there is none.
pub(super) fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}

/// A time, or 0 if there is none. Only the order of times matters, so a whole number keeps its unit.
pub(super) fn time(object: &Value, paths: &[&str]) -> Result<u64, String> {
    let value = field(object, paths);
    let time = match value {
        Value::Null => Some(0),
        Value::String(text) => text.parse().ok().or_else(|| parse_date(text)),
        Value::Number(number) => number.as_u64().or(number.as_f64().map(from_fraction)),
        // JavaScript's pair of seconds and nanoseconds.
        _ => nanoseconds(value[0].as_u64(), value[1].as_u64()),
    };
    time.ok_or_else(|| format!("{} is not a time", brief(value)))
}

/// A number with a fraction is in seconds, unless it is too large for that.
fn from_fraction(number: f64) -> u64 {
    if number < 1e10 {
        (number * 1e9) as u64
    } else {
        number as u64
    }
}

fn nanoseconds(seconds: Option<u64>, nanos: Option<u64>) -> Option<u64> {
    seconds?.checked_mul(NANOS_PER_SECOND)?.checked_add(nanos?)
}

/// Nanoseconds since 1970 of a date such as `2026-02-14T23:59:02.184+01:00`. No offset means UTC.
fn parse_date(text: &str) -> Option<u64> {
    let (date, rest) = text.split_once(['T', ' '])?;
    let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, ""));
    let [year, month, day] = three_numbers(date, '-')?;
    let [hour, minute, second] = three_numbers(clock, ':')?;
    let hours = days_since_1970(year, month, day) * 24 + hour;
    let seconds = (hours * 60 + minute - offset_minutes(zone)?) * 60 + second;
    let nanos = format!("{fraction:0<9.9}").parse().ok();
    nanoseconds(seconds.try_into().ok(), nanos)
}

fn three_numbers(text: &str, separator: char) -> Option<[i64; 3]> {
    let mut parts = text.splitn(3, separator);
    let mut next = || parts.next()?.parse::<u16>().ok().map(i64::from);
    Some([next()?, next()?, next()?])
}

fn offset_minutes(zone: &str) -> Option<i64> {
    if zone.is_empty() || zone == "Z" {
        return Some(0);
    }
    let digits: i16 = format!("{:0<5}", zone.replace(':', "")).parse().ok()?;
    Some(i64::from(digits / 100 * 60 + digits % 100))
}

fn days_since_1970(year: i64, month: i64, day: i64) -> i64 {
    /// From 1 March of the year 0.
    const DAYS_BEFORE_1970: i64 = 719_468;
    // A year that is counted from March has its leap day last.
    let year = if month <= 2 { year - 1 } else { year };
    let days_before_month = (153 * ((month + 9) % 12) + 2) / 5;
    let leap_days = year / 4 - year / 100 + year / 400;
    year * 365 + leap_days + days_before_month + (day - 1) - DAYS_BEFORE_1970
}

#[cfg(test)]
mod tests {
    use super::parse_date;

    #[test]
    fn a_date_is_read_in_any_zone_and_precision() {
        let leap_day = 1_709_251_199_500_000_000;
        for date in [
            "2024-02-29T23:59:59.5Z",
            "2024-02-29 23:59:59.500000",
            "2024-03-01T05:29:59.500+05:30",
            "2024-02-29T15:59:59.5000000001-08",
        ] {
            assert_eq!(parse_date(date), Some(leap_day), "{date}");
        }
        assert_eq!(parse_date("last Tuesday"), None);
    }
}
