//! When a robot may come, and how often: Crawl-delay, Request-rate and Visit-time.

mod parse;
mod window;

use std::time::{Duration, SystemTime};

pub use window::Window;

use crate::syntax::Key;

/// One schedule line that makes sense.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScheduleEntry {
    /// Crawl-delay.
    Delay(Duration),
    /// Request-rate.
    Rate(RequestRate),
    /// Visit-time.
    Visit(Window),
}

/// A `Request-rate` line: at most `requests` in each `period`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct RequestRate {
    /// Never 0.
    pub requests: u32,
    /// Never zero.
    pub period: Duration,
    /// The time of day in which this rate holds, if not always.
    pub window: Option<Window>,
}

impl RequestRate {
    /// The time from one request to the next.
    pub fn interval(&self) -> Duration {
        self.period.checked_div(self.requests).unwrap_or(self.period)
    }
}

impl std::fmt::Display for RequestRate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}s", self.requests, self.period.as_secs_f64())?;
        self.window.map_or(Ok(()), |window| write!(f, " {window}"))
    }
}

impl std::fmt::Display for Schedule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let delay = self.crawl_delay.map(|delay| format!("Crawl-delay {} s", delay.as_secs_f64()));
        let rates = self.rates.iter().map(|rate| format!("Request-rate {rate}"));
        let windows = self.visit_times.iter().map(|window| format!("Visit-time {window}"));
        f.write_str(&delay.into_iter().chain(rates).chain(windows).collect::<Vec<_>>().join(", "))
    }
}

/// What a site asks of one robot's timing. It reads no clock: the time is passed in.
///
/// ```
/// use std::time::{Duration, UNIX_EPOCH};
///
/// let file = "User-agent: *\nCrawl-delay: 2\nRequest-rate: 1/10s 0800-1759\n";
/// let policy = doorsign::Policy::parse(file, "ExampleBot");
/// let noon = UNIX_EPOCH + Duration::from_secs(12 * 3600);
/// assert_eq!(policy.schedule().interval_at(noon), Some(Duration::from_secs(10)));
/// assert_eq!(policy.schedule().interval_at(UNIX_EPOCH), Some(Duration::from_secs(2)));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Schedule {
    crawl_delay: Option<Duration>,
    rates: Vec<RequestRate>,
    visit_times: Vec<Window>,
    visit_lines: Vec<u32>,
}

impl Schedule {
    pub(crate) const EMPTY: Self = Self {
        crawl_delay: None,
        rates: Vec::new(),
        visit_times: Vec::new(),
        visit_lines: Vec::new(),
    };

    /// Adds one line, if its value makes sense.
    pub(crate) fn read(&mut self, key: Key, value: &[u8], line: u32) {
        match ScheduleEntry::parse(key, value) {
            Some(ScheduleEntry::Delay(delay)) => {
                self.crawl_delay = self.crawl_delay.max(Some(delay))
            }
            Some(ScheduleEntry::Rate(rate)) => self.rates.push(rate),
            Some(ScheduleEntry::Visit(window)) => {
                self.visit_times.push(window);
                self.visit_lines.push(line);
            }
            None => {}
        }
    }

    /// Whether the site asks nothing.
    pub fn is_empty(&self) -> bool {
        self.crawl_delay.is_none() && self.rates.is_empty() && self.visit_times.is_empty()
    }

    /// The longest Crawl-delay.
    pub fn crawl_delay(&self) -> Option<Duration> {
        self.crawl_delay
    }

    /// The Request-rate lines, in the file's order.
    pub fn request_rates(&self) -> &[RequestRate] {
        &self.rates
    }

    /// The Visit-time windows, which add up. With none, the site is always open.
    pub fn visit_times(&self) -> &[Window] {
        &self.visit_times
    }

    /// The least time between requests at `time`: the longer of the Crawl-delay and the rate in
    /// force. A rate with a window replaces a plain one there, and among equals the slowest wins.
    pub fn interval_at(&self, time: SystemTime) -> Option<Duration> {
        let in_force =
            self.rates.iter().filter(|rate| rate.window.is_none_or(|window| window.contains(time)));
        let rate = in_force.map(|rate| (rate.window.is_some(), rate.interval())).max();
        self.crawl_delay.max(rate.map(|(_, interval)| interval))
    }

    /// When the site next opens, or `None` if it is open at `time`.
    pub fn opens_at(&self, time: SystemTime) -> Option<SystemTime> {
        self.next_opening(time).map(|(opens, ..)| opens)
    }

    /// The same, with the window that opens then and its line.
    pub(crate) fn next_opening(&self, time: SystemTime) -> Option<(SystemTime, Window, u32)> {
        if self.visit_times.iter().any(|window| window.contains(time)) {
            return None;
        }
        let openings = self.visit_times.iter().zip(&self.visit_lines);
        openings.map(|(window, &line)| (window.next_start(time), *window, line)).min()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.rates.capacity() * size_of::<RequestRate>()
            + self.visit_times.capacity() * 2 * size_of::<Window>()
    }
}
