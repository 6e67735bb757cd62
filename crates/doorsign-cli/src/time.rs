//! Moments, as users type and read them.

use std::time::{Duration, SystemTime};

pub use doorsign_gate::time::parse;
use doorsign_gate::time::timestamp;
use jiff::tz::TimeZone;

/// `2026-03-02 01:00 UTC (2026-03-02 09:00 +08:00 local time)`
pub fn utc_and_local(time: SystemTime) -> String {
    let moment = timestamp(time);
    let local = moment.to_zoned_datetime(TimeZone::system());
    format!("{} UTC ({} local time)", moment.strftime("%F %R"), local.strftime("%F %R %:z"))
}

/// Reads a number of seconds.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .trim_end_matches('s')
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("write a number of seconds, such as 2 or 0.5")
}

#[cfg(feature = "datasets")]
pub fn age(text: &str) -> Result<std::time::Duration, &'static str> {
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let span = text.parse::<jiff::Span>().and_then(|span| span.to_duration(days));
    let age = span.ok().and_then(|age| age.try_into().ok());
    age.ok_or("write an age in weeks, days, hours, minutes or seconds, such as 30d or 12h")
}
