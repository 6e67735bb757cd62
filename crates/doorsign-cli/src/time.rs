//! Moments, as users type and read them.

use std::time::{Duration, SystemTime};

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

/// Reads `--at`: RFC 3339, or a bare date for its start in UTC.
pub fn parse(text: &str) -> Result<SystemTime, String> {
    let moment = match (text.parse::<Timestamp>(), text.parse::<civil::DateTime>()) {
        (Ok(moment), _) => moment,
        (_, Ok(_)) if text.contains(['T', 't', ' ']) => {
            return Err(
                "it has no time zone; add Z for UTC, or an offset such as +08:00".to_owned()
            );
        }
        (_, Ok(midnight)) => {
            TimeZone::UTC.to_timestamp(midnight).map_err(|error| error.to_string())?
        }
        _ => return Err("write a time as 2026-03-01T13:00:00Z, or a date as 2026-03-01".to_owned()),
    };
    SystemTime::try_from(moment).map_err(|error| error.to_string())
}

fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::try_from(time).unwrap_or(Timestamp::MAX)
}

pub fn rfc3339(time: SystemTime) -> String {
    timestamp(time).to_string()
}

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
