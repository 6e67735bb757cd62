//! What an origin served over time.

use std::sync::Arc;

use doorsign::Robots;
use doorsign_gate::hiding_status;
use http::StatusCode;

use crate::{Capture, State};

/// What a site gave for its robots.txt, after redirects.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Served {
    /// A robots.txt.
    File(Arc<[u8]>),
    /// Some other text in its place, such as an error page, and what that is.
    Other(Arc<[u8]>, &'static str),
    /// No file. With a status, that hid whether there is one, as 403 does.
    Missing(Option<StatusCode>),
    /// No answer.
    Unreachable,
}

impl Served {
    /// The text that robots go by, unless they got no answer.
    pub fn text(&self) -> Option<&[u8]> {
        match self {
            Self::File(text) | Self::Other(text, _) => Some(text),
            Self::Missing(_) => Some(&[]),
            Self::Unreachable => None,
        }
    }
}

/// Captures in a row that saw the same. Times are seconds since 1970.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Period {
    /// What they saw.
    pub served: Served,
    /// The time of the first.
    pub first: Option<i64>,
    /// The time of the last.
    pub last: Option<i64>,
    /// How many there were.
    pub looks: u64,
}

/// One origin's captures.
#[derive(Debug, Clone)]
pub struct History<'a> {
    /// The oldest first.
    pub captures: Box<[Capture]>,
    pub(crate) texts: &'a [Arc<[u8]>],
}

impl History<'_> {
    /// The latest capture, unless it leads to one that is missing.
    pub fn latest(&self) -> Option<&Capture> {
        self.captures.last().filter(|last| last.state != State::Unknown)
    }

    /// Its periods, the oldest first. A capture that leads to a missing one is in none.
    pub fn periods(&self) -> Vec<Period> {
        // In a chain that sets a cookie, the robots.txt is asked for twice in one look.
        let looks =
            self.captures.chunk_by(|left, right| left.time == right.time).filter_map(<[_]>::last);
        let known: Vec<&Capture> =
            looks.filter(|capture| capture.state != State::Unknown).collect();
        let gist = |capture: &Capture| match capture.state {
            _ if capture.has_failed => (State::Unreachable, None),
            State::Absent | State::Locked => {
                (State::Absent, capture.status.and_then(hiding_status))
            }
            state => (state, None),
        };
        let period = |same: &[&Capture]| Period {
            served: match gist(same[0]) {
                (State::Rules(number), _) => {
                    let text = self.texts[number as usize].clone();
                    match Robots::what_else(&text) {
                        Some(what) => Served::Other(text, what),
                        None => Served::File(text),
                    }
                }
                (State::Absent, hiding) => Served::Missing(hiding),
                _ => Served::Unreachable,
            },
            first: same[0].time,
            last: same[same.len() - 1].time,
            looks: same.iter().map(|capture| u64::from(capture.repeats.max(1))).sum(),
        };
        known.chunk_by(|left, right| gist(left) == gist(right)).map(period).collect()
    }
}

/// Whether two texts have the same lines, apart from their comments.
pub fn differ_only_in_comments(one: &[u8], other: &[u8]) -> bool {
    fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        let lines = text.split(|byte| b"\r\n".contains(byte));
        lines.map(|line| line[..memchr::memchr(b'#', line).unwrap_or(line.len())].trim_ascii_end())
    }
    // In UTF-16 a byte is no character.
    !one.contains(&0) && lines(one).eq(lines(other))
}
