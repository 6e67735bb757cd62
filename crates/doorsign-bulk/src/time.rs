//! Moments as seconds since 1970, which is how captures and rows are compared.

use doorsign_gate::time::{self, TimeError};
pub(crate) use doorsign_gate::time::{from_seconds as system_time, seconds};

use crate::filter::RowCause;

/// The time in a row's cell.
pub(crate) fn of_row(cell: Option<&[u8]>) -> Result<i64, RowCause> {
    let text = cell.and_then(|cell| str::from_utf8(cell).ok()).ok_or(RowCause::InvalidTime)?;
    time::parse_recorded(text).map(seconds).map_err(|error| match error {
        TimeError::Ambiguous => RowCause::AmbiguousTime,
        _ => RowCause::InvalidTime,
    })
}

/// Seconds since 1970 as RFC 3339.
pub(crate) fn rfc3339(seconds: i64) -> String {
    time::rfc3339(system_time(seconds))
}
