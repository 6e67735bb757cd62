//! When the next request to one host may start. The time is passed in, as a span since any fixed
//! moment.

use std::time::{Duration, SystemTime};

use doorsign::Cause;
use http::{HeaderMap, header};
use serde::{Deserialize, Serialize};

use crate::Target;

/// Each 429 or 503 doubles the interval, up to this many times. Each other answer undoes one.
const MOST_DOUBLINGS: u32 = 8;
/// Doubling starts from at least this, so that it slows a crawler that has no interval.
const LEAST_DOUBLED: Duration = Duration::from_millis(500);
/// Doubling adds no more than this. A Retry-After may.
const MOST_ADDED: Duration = Duration::from_secs(600);
/// The status that stands for no response at all.
const NO_ANSWER: u16 = 599;
/// How many expired permits are remembered, so that a late report ends its own and not another's.
const MOST_EXPIRED: usize = 16;
/// Keeps sums of times far from overflow. It is over a century.
pub const FOREVER: Duration = Duration::from_secs(u32::MAX as u64);

/// A request for a permit.
#[derive(Debug, Clone, Copy)]
pub struct Ask {
    /// The least time since the last start.
    pub interval: Duration,
    /// How many permits the host may have at once.
    pub concurrency: usize,
    /// How long the permit lasts unless it ends earlier.
    pub hold: Duration,
    pub(crate) url_hash: u64,
    pub(crate) max_retry_after: Duration,
}

/// What an [`Ask`] gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// The request may start.
    Granted,
    /// Ask again after this long, or for [`Cause::HostBusy`] when a permit ends.
    Wait(Cause, Duration),
}

/// Which permit is meant.
#[derive(Debug, Clone, Copy)]
pub enum Which {
    /// The one with this number.
    Number(u64),
    /// The oldest one for the URL with this hash, even if it has expired.
    UrlHash(u64),
}

impl From<&Target> for Which {
    fn from(target: &Target) -> Self {
        Self::UrlHash(target.fingerprint())
    }
}

/// What a host answered.
#[derive(Debug, Clone, Copy)]
pub struct Feedback {
    status: u16,
    pub(crate) retry_after: Option<Duration>,
    started_ago: Option<Duration>,
}

impl Feedback {
    /// A response's status, its `Retry-After` and its `Date`, against which a date in the former is
    /// measured, since the host's clock may be wrong.
    pub fn new(
        status: u16,
        retry_after: Option<&str>,
        date: Option<&str>,
        now: SystemTime,
    ) -> Self {
        // RFC 9110, sections 10.2.3 and 15.5.14, and RFC 6585, section 4.
        let has_meaning = matches!(status, 300..=303 | 307 | 308 | 413 | 429 | 503);
        let sent = date.and_then(|date| httpdate::parse_http_date(date.trim()).ok()).unwrap_or(now);
        Self {
            status,
            retry_after: retry_after
                .filter(|_| has_meaning)
                .and_then(|value| parse_retry_after(value, sent)),
            started_ago: None,
        }
    }

    /// The same from all of a response's headers.
    pub fn of(status: u16, headers: &HeaderMap, now: SystemTime) -> Self {
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
        Self::new(status, text(header::RETRY_AFTER), text(header::DATE), now)
    }

    /// For a request that was sent later than its permit was granted: the next interval counts from
    /// this long ago.
    #[must_use]
    pub fn started_ago(self, ago: Duration) -> Self {
        Self { started_ago: Some(ago), ..self }
    }

    /// Whether the host said that it has too much to do, so that the request is worth making again.
    pub fn is_overloaded(&self) -> bool {
        matches!(self.status, 429 | 503)
    }

    /// Whether the permit lasts until the body has come. Any other answer must be heeded at once.
    pub fn lasts_through_body(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// How long the host asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}

/// Seconds, or an HTTP date.
fn parse_retry_after(value: &str, sent: SystemTime) -> Option<Duration> {
    let value = value.trim();
    let wait = if value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        Duration::try_from_secs_f64(value.parse().ok()?).unwrap_or(FOREVER)
    } else {
        httpdate::parse_http_date(value).ok()?.duration_since(sent).unwrap_or_default()
    };
    Some(wait.min(FOREVER))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Held {
    number: u64,
    url_hash: u64,
    expires: Duration,
}

/// The state of one host's pace, as a [`Store`](crate::Store) keeps it. Its serialized form is
/// stable: later releases read it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pace {
    /// The last start, and the interval that its asker was bound by.
    last: Option<(Duration, Duration)>,
    not_before: Duration,
    doublings: u32,
    permits: Vec<Held>,
}

impl Pace {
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

    /// Behaves as if a request had started at `time`, for a store that cannot know that none did.
    pub fn assume_start(&mut self, time: Duration) {
        let (start, _) = self.last.get_or_insert((time, Duration::ZERO));
        *start = time.max(*start);
    }

    /// From when a store may drop it, since forgetting this host would change nothing that matters.
    pub fn idle_from(&self) -> Duration {
        let grace = if self.doublings > 0 { MOST_ADDED } else { Duration::from_secs(60) };
        let expiries = self.permits.iter().map(|permit| permit.expires);
        expiries.fold(self.next_start(Duration::ZERO).1 + grace, Duration::max)
    }

    /// Whether its numbers are ones that it could have reached. One that was read back damaged
    /// could overflow.
    pub fn is_plausible(&self) -> bool {
        let (start, interval) = self.last.unwrap_or_default();
        let expiries = self.permits.iter().map(|permit| permit.expires);
        self.doublings <= MOST_DOUBLINGS
            && expiries.chain([start, interval, self.not_before]).all(|time| time <= 4 * FOREVER)
    }
}

/// How things stand with one host's pace.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostState {
    /// How long ago the last request started, if that is still known.
    pub last_start: Option<Duration>,
    /// The interval that it was bound by.
    pub interval: Option<Duration>,
    /// How long until the next may start.
    pub wait: Duration,
    /// How much of a Retry-After is left.
    pub retry_after: Duration,
    /// How often 429 and 503 have doubled the interval.
    pub doublings: u32,
    /// The permits that are held.
    pub permits: usize,
}

/// The rules of taking turns, applied to one host's pace at one moment.
pub struct Turns<'a> {
    /// The pace.
    pub pace: &'a mut Pace,
    /// The moment, on the store's clock.
    pub now: Duration,
}

impl Turns<'_> {
    /// Grants a permit with this `number`, or says how long to wait.
    pub fn take(self, ask: Ask, number: u64) -> Slot {
        let Self { pace, now } = self;
        // It may have been stored under a higher ceiling, or none.
        pace.not_before = pace.not_before.min(now + ask.max_retry_after);
        let (paced, slowed) = pace.next_start(ask.interval);
        if now < slowed {
            return Slot::Wait(
                if slowed > paced { Cause::BackOff } else { Cause::TooSoon },
                slowed - now,
            );
        }
        let mut surplus = pace
            .permits
            .iter()
            .filter(|permit| permit.expires <= now)
            .count()
            .saturating_sub(MOST_EXPIRED);
        pace.permits.retain(|permit| {
            let is_surplus = permit.expires <= now && surplus > 0;
            surplus -= usize::from(is_surplus);
            !is_surplus && permit.expires + MOST_ADDED > now
        });
        let held =
            pace.permits.iter().map(|permit| permit.expires).filter(|&expires| expires > now);
        if let Some(expires) = held.clone().min().filter(|_| held.count() >= ask.concurrency) {
            return Slot::Wait(Cause::HostBusy, expires - now);
        }
        pace.last = Some((now, ask.interval));
        if !ask.hold.is_zero() {
            pace.permits.push(Held { number, url_hash: ask.url_hash, expires: now + ask.hold });
        }
        Slot::Granted
    }

    /// The host's own side of it: lets a request in, or says how long it should wait. A robot may
    /// be `burst` requests ahead of its pace, and a tenth of an interval early for jitter.
    pub fn admit(self, interval: Duration, burst: u32) -> Slot {
        let (Self { pace, now }, interval) = (self, interval.min(FOREVER));
        let lead = (interval * burst.saturating_sub(1) + interval / 10).min(FOREVER);
        // A shorter interval than the last one holds at once.
        let due = pace.last.map_or(now, |(start, earlier)| {
            (start.min(now + lead) + earlier.min(interval)).max(now)
        });
        if due > now + lead {
            return Slot::Wait(Cause::TooSoon, due - now - lead);
        }
        pace.last = Some((due, interval));
        Slot::Granted
    }

    /// Ends a permit, and takes in the host's answer if there was one.
    pub fn end(self, which: Which, feedback: Option<Feedback>) {
        let Self { pace, now } = self;
        let is_meant = |permit: &Held| match which {
            Which::Number(number) => permit.number == number,
            Which::UrlHash(hash) => permit.url_hash == hash,
        };
        if let Some(place) = pace.permits.iter().position(is_meant) {
            pace.permits.remove(place);
        }
        let Some(feedback) = feedback else { return };
        pace.doublings = match feedback.status {
            _ if feedback.is_overloaded() => (pace.doublings + 1).min(MOST_DOUBLINGS),
            NO_ANSWER => pace.doublings,
            _ => pace.doublings.saturating_sub(1),
        };
        let (start, _) = pace.last.get_or_insert((now, Duration::ZERO));
        *start = feedback.started_ago.map_or(*start, |ago| now.saturating_sub(ago).max(*start));
        if let Some(wait) = feedback.retry_after {
            pace.not_before = pace.not_before.max(now + wait);
        }
    }

    /// How things stand.
    pub fn state(self) -> HostState {
        let Self { pace, now } = self;
        let last = pace.last.filter(|_| now <= pace.idle_from());
        HostState {
            last_start: last.map(|(start, _)| now.saturating_sub(start)),
            interval: last.map(|(_, interval)| interval),
            wait: pace.next_start(Duration::ZERO).1.saturating_sub(now),
            retry_after: pace.not_before.saturating_sub(now),
            doublings: last.map_or(0, |_| pace.doublings),
            permits: pace.permits.iter().filter(|permit| permit.expires > now).count(),
        }
    }
}
