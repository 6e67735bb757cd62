//! Moments, as they are typed and written.

use std::time::SystemTime;

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

/// Reads RFC 3339, or a bare date for its start in UTC.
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

/// The moment, or the last one that can be written.
pub fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::try_from(time).unwrap_or(Timestamp::MAX)
}

/// `2026-03-01T13:00:00Z`
pub fn rfc3339(time: SystemTime) -> String {
    timestamp(time).to_string()
}
