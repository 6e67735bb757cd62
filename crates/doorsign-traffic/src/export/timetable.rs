//! What a crawler is held to at each minute of the day.

use std::time::{Duration, UNIX_EPOCH};

use doorsign::Agent;
use doorsign_guard::{Memo, Rules, Settings, Timing};

const MINUTES: u16 = 24 * 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Limit {
    Closed,
    Interval(Duration),
}

/// Each limit, and the minutes of the day in UTC at which it holds, in order. With none, it always does.
pub(super) type Timetable = Vec<(Limit, Vec<u16>)>;

pub(super) fn of(agent: &Agent, rules: &Rules, settings: &Settings) -> Timetable {
    let windows = rules.windows(agent).into_iter();
    let edges = windows.flat_map(|window| [window.first_minute(), window.last_minute() + 1]);
    let mut edges: Vec<u16> = edges.chain([0, MINUTES]).collect();
    edges.sort_unstable();
    edges.dedup();

    let (mut table, memo) = (Timetable::new(), &mut Memo::default());
    for span in edges.windows(2) {
        let start = UNIX_EPOCH + Duration::from_secs(u64::from(span[0]) * 60);
        let limit = match rules.timing(agent, start, memo, settings) {
            Timing::Free => continue,
            Timing::Interval(interval) => Limit::Interval(interval),
            Timing::ClosedUntil(_) => Limit::Closed,
        };
        match table.iter_mut().find(|(known, _)| *known == limit) {
            Some((_, minutes)) => minutes.extend(span[0]..span[1]),
            None => table.push((limit, (span[0]..span[1]).collect())),
        }
    }
    if let [(_, minutes)] = &mut table[..]
        && minutes.len() == usize::from(MINUTES)
    {
        minutes.clear();
    }
    table
}

/// Matches these minutes, written as `HH:MM`.
pub(super) fn regex(minutes: &[u16]) -> String {
    let hour = |minutes: &[u16]| {
        let tens = minutes.chunk_by(|left, right| left / 10 == right / 10).map(|ten| {
            let digits: String = ten.iter().map(|minute| (minute % 10).to_string()).collect();
            format!("{}[{digits}]", ten[0] % 60 / 10)
        });
        match minutes.len() {
            60 => format!("{:02}:", minutes[0] / 60),
            _ => format!("{:02}:(?:{})", minutes[0] / 60, tens.collect::<Vec<_>>().join("|")),
        }
    };
    let hours = minutes.chunk_by(|left, right| left / 60 == right / 60).map(hour);
    format!("(?:{})", hours.collect::<Vec<_>>().join("|"))
}
