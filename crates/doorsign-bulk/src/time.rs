//! Moments as datasets write them, as seconds since 1970.

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

/// RFC 3339, a date or a date and time in UTC, Common Crawl's `20240501120000`, or Unix seconds or
/// milliseconds. A date with slashes is refused, since `01/02/2024` is two dates.
pub(crate) fn parse(text: &[u8]) -> Option<i64> {
    let text = str::from_utf8(text).ok()?.trim();
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    let in_utc = |time| TimeZone::UTC.to_timestamp(time).ok().map(Timestamp::as_second);
    let whole = text.split('.').next()?;
    match whole.parse::<i64>() {
        Ok(_) if whole.len() == 14 => {
            in_utc(civil::DateTime::strptime("%Y%m%d%H%M%S", whole).ok()?)
        }
        Ok(milliseconds) if whole.len() == 13 => Some(milliseconds / 1000),
        Ok(seconds) if (9..=10).contains(&whole.len()) => Some(seconds),
        _ => text.parse().map(Timestamp::as_second).ok().or_else(|| in_utc(text.parse().ok()?)),
    }
}

pub(crate) fn seconds(time: std::time::SystemTime) -> i64 {
    Timestamp::try_from(time).unwrap_or(Timestamp::MAX).as_second()
}

pub(crate) fn system_time(seconds: i64) -> std::time::SystemTime {
    let moment = Timestamp::from_second(seconds).ok().and_then(|moment| moment.try_into().ok());
    moment.unwrap_or(std::time::UNIX_EPOCH)
}

/// Seconds since 1970 as RFC 3339.
pub fn rfc3339(seconds: i64) -> String {
    Timestamp::from_second(seconds)
        .map_or_else(|_| seconds.to_string(), |moment| moment.to_string())
}
