//! Times, as reports write them.

use std::time::{Duration, UNIX_EPOCH};

use dryturn_trajectory::Timestamp;

/// 9999-12-31, the last day that RFC 3339 can write.
const LAST_MILLISECOND: i64 = 253_402_300_799_000;

/// As in `2026-01-01T00:00:00Z`.
pub(crate) fn in_utc(time: Timestamp) -> String {
    let milliseconds = time.0.clamp(0, LAST_MILLISECOND).unsigned_abs();
    let time = UNIX_EPOCH + Duration::from_millis(milliseconds);
    humantime::format_rfc3339_seconds(time).to_string()
}
