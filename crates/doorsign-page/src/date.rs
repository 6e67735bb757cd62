//! The dates of `unavailable_after`: ISO 8601, RFC 822, RFC 850 and their everyday variants.

use std::time::SystemTime;

use jiff::fmt::rfc2822;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

pub(crate) fn is_weekday(word: &str) -> bool {
    word.get(..3).is_some_and(|start| WEEKDAYS.iter().any(|day| start.eq_ignore_ascii_case(day)))
}

/// Reads a date, perhaps with a time, in any of the forms that `unavailable_after` takes.
///
/// A date without a zone is in UTC. `01/02/2024` is refused, since it is two dates.
pub fn parse_date(text: &str) -> Option<SystemTime> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    let moment = text
        .parse::<Timestamp>()
        .ok()
        .or_else(in_utc)
        .or_else(|| rfc2822::parse(&as_rfc2822(text)?).ok().map(|zoned| zoned.timestamp()));
    SystemTime::try_from(moment?).ok()
}

/// Puts the parts of a date in the one order that the RFC 2822 parser takes.
fn as_rfc2822(text: &str) -> Option<String> {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

    let (mut numbers, mut month, mut time, mut zone) = (Vec::new(), None, "00:00", "GMT");
    for word in text.split([' ', ',', '\t']).filter(|word| !word.is_empty() && !is_weekday(word)) {
        if word.starts_with(['+', '-']) {
            zone = word;
        } else if word.contains(':') {
            time = word;
        } else {
            for part in word.split(['-', '/', '.']).filter(|part| !part.is_empty()) {
                let named = |name: &&&str| {
                    part.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name))
                };
                match MONTHS.iter().find(named) {
                    Some(name) => month = Some(name),
                    None if part.starts_with(|first: char| first.is_ascii_digit()) => {
                        numbers.push(part.trim_end_matches(char::is_alphabetic))
                    }
                    // The parser takes any short word for a zone, so "PM" and prose are kept from it.
                    None if part == "Z"
                        || part.len() <= 4 && part.to_ascii_uppercase().ends_with(['T', 'C']) =>
                    {
                        zone = part
                    }
                    None => return None,
                }
            }
        }
    }
    let (day, month, year) = match (month, &numbers[..]) {
        (None, &[year, month, day]) if year.len() == 4 => {
            (day, MONTHS.get(month.parse::<usize>().ok()?.checked_sub(1)?)?, year)
        }
        (Some(month), &[year, day]) if year.len() == 4 => (day, month, year),
        (Some(month), &[day, year]) => (day, month, year),
        _ => return None,
    };
    let padding = if time.find(':') == Some(1) { "0" } else { "" };
    Some(format!("{day} {month} {year} {padding}{time} {}", zone.replace(':', "")))
}
