//! When the next request to one host may start. Pure: the time is passed in, as a span since any
//! fixed moment.

use std::time::{Duration, SystemTime};

use doorsign::Cause;
use serde::{Deserialize, Serialize};

/// Each 429 or 503 doubles the interval, up to this many times. Each other answer undoes one.
const MOST_DOUBLINGS: u32 = 8;
/// Doubling starts from at least this, so that it slows a crawler that has no interval.
const LEAST_DOUBLED: Duration = Duration::from_millis(500);
/// Doubling adds no more than this. A Retry-After may.
const MOST_ADDED: Duration = Duration::from_secs(600);
/// Keeps sums of times far from overflow. It is over a century.
pub(crate) const FOREVER: Duration = Duration::from_secs(u32::MAX as u64);

/// A request for a permit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ask {
    pub interval: Duration,
    pub concurrency: usize,
    /// How long the permit lasts unless it ends earlier.
    pub hold: Duration,
    /// Tells a report which permit it ends.
    pub url_hash: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    /// The request may start, under the permit with this number.
    Granted(u64),
    /// Ask again after this long, or for [`Cause::HostBusy`] when a permit ends.
    Wait(Cause, Duration),
}

/// Which permit is meant.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Which {
    Number(u64),
    /// The oldest one for this URL.
    UrlHash(u64),
}

/// What a host answered.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Feedback {
    pub overloaded: bool,
    pub retry_after: Option<Duration>,
    /// How long ago the request really started, if that was later than its permit.
    pub started_ago: Option<Duration>,
}

impl Feedback {
    pub fn new(status: u16, retry_after: Option<&str>, now: SystemTime) -> Self {
        Self {
            overloaded: is_overloaded(status),
            started_ago: None,
            retry_after: retry_after.and_then(|value| parse_retry_after(value, now)),
        }
    }
}

pub(crate) fn is_overloaded(status: u16) -> bool {
    matches!(status, 429 | 503)
}

/// Seconds, or an HTTP date.
pub(crate) fn parse_retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    let value = value.trim();
    let wait = if value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        Duration::try_from_secs_f64(value.parse().ok()?).unwrap_or(FOREVER)
    } else {
        httpdate::parse_http_date(value).ok()?.duration_since(now).unwrap_or_default()
    };
    Some(wait.min(FOREVER))
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Held {
    number: u64,
    url_hash: u64,
    expires: Duration,
}

/// The state of one host. Its fields are part of the shared store's format.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pace {
    /// The last start, and the interval that its asker was bound by.
    last: Option<(Duration, Duration)>,
    not_before: Duration,
    doublings: u32,
    permits: Vec<Held>,
}

impl Pace {
    /// Grants a permit with this `number`, or says how long to wait.
    pub fn take(&mut self, now: Duration, ask: Ask, number: u64) -> Slot {
        let (paced, slowed) = self.next_start(ask.interval);
        if now < slowed {
            return Slot::Wait(
                if slowed > paced { Cause::BackOff } else { Cause::TooSoon },
                slowed - now,
            );
        }
        self.permits.retain(|permit| permit.expires > now);
        let first_expiry = self.permits.iter().map(|permit| permit.expires).min();
        if let Some(expires) = first_expiry.filter(|_| self.permits.len() >= ask.concurrency) {
            return Slot::Wait(Cause::HostBusy, expires - now);
        }
        self.last = Some((now, ask.interval));
        self.permits.push(Held { number, url_hash: ask.url_hash, expires: now + ask.hold });
        Slot::Granted(number)
    }

    /// The next start by the interval alone, and with any back-off.
    fn next_start(&self, asked: Duration) -> (Duration, Duration) {
        let Some((start, earlier)) = self.last else { return (Duration::ZERO, self.not_before) };
        let interval = asked.max(earlier);
        let slowed = match self.doublings {
            0 => interval,
            doublings => {
                (interval.max(LEAST_DOUBLED) * (1 << doublings)).min(interval + MOST_ADDED)
            }
        };
        (start + interval, (start + slowed).max(self.not_before))
    }

    pub fn end(&mut self, which: Which) {
        let is_meant = |permit: &Held| match which {
            Which::Number(number) => permit.number == number,
            Which::UrlHash(hash) => permit.url_hash == hash,
        };
        if let Some(place) = self.permits.iter().position(is_meant) {
            self.permits.remove(place);
        }
    }

    pub fn hear(&mut self, now: Duration, feedback: Feedback) {
        self.doublings = if feedback.overloaded {
            (self.doublings + 1).min(MOST_DOUBLINGS)
        } else {
            self.doublings.saturating_sub(1)
        };
        let (start, _) = self.last.get_or_insert((now, Duration::ZERO));
        *start = feedback.started_ago.map_or(*start, |ago| now.saturating_sub(ago).max(*start));
        if let Some(wait) = feedback.retry_after {
            self.not_before = self.not_before.max(now + wait);
        }
    }

    /// Behaves as if a request had started at `time`, for a store that cannot know that none did.
    pub fn assume_start(&mut self, time: Duration) {
        let (start, _) = self.last.get_or_insert((time, Duration::ZERO));
        *start = time.max(*start);
    }

    /// From when forgetting this host would change nothing that matters.
    pub fn idle_from(&self) -> Duration {
        let grace = if self.doublings > 0 { MOST_ADDED } else { Duration::from_secs(60) };
        let expiries = self.permits.iter().map(|permit| permit.expires);
        expiries.fold(self.next_start(Duration::ZERO).1 + grace, Duration::max)
    }

    /// Whether its numbers are ones that it could have reached, and so cannot overflow.
    pub fn is_plausible(&self) -> bool {
        let (start, interval) = self.last.unwrap_or_default();
        let expiries = self.permits.iter().map(|permit| permit.expires);
        self.doublings <= MOST_DOUBLINGS
            && expiries.chain([start, interval, self.not_before]).all(|time| time <= 4 * FOREVER)
    }
}
