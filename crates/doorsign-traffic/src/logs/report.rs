//! What logs show.

use std::collections::BTreeMap;
use std::net::IpAddr;

use doorsign::{Crawler, Purpose};

/// Requests, and the bytes that were sent in answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Volume {
    /// Requests.
    pub requests: u64,
    /// Bytes.
    pub bytes: u64,
}

impl Volume {
    pub(crate) fn of(bytes: u64) -> Self {
        Self { requests: 1, bytes }
    }
}

impl std::ops::AddAssign for Volume {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

/// One robot's day, in UTC.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Day {
    /// Its start, in seconds since 1970.
    pub start: i64,
    /// What it took.
    pub volume: Volume,
    /// The requests that broke the file in some way.
    pub violations: u64,
}

/// A rule, and how often one robot broke it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breach {
    /// Its line in the file of that time.
    pub line: u32,
    /// Such as `Disallow: /cart`.
    pub rule: String,
    /// The requests that broke it.
    pub volume: Volume,
}

impl From<((u32, String), Volume)> for Breach {
    fn from(((line, rule), volume): ((u32, String), Volume)) -> Self {
        Self { line, rule, volume }
    }
}

/// What browsers' headers took from paths that are disallowed to every robot.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BrowserReport {
    /// All of it.
    pub volume: Volume,
    /// From how many addresses, up to a million.
    pub addresses: u64,
    /// Whether it is much of the log, from many addresses, and unlike people's requests.
    pub is_swarm: bool,
    /// By rule, the busiest first.
    pub breaches: Vec<Breach>,
}

/// What one robot did. Its lists have the busiest first, and in a large log only the busiest.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RobotReport {
    /// The name that it gave.
    pub agent: String,
    /// The site, if that has a file of its own.
    pub host: Option<String>,
    /// What is known of the robot with that name.
    pub crawler: Option<&'static Crawler>,
    /// Whether it came from its operator's addresses, where that can be told. Impostors have a
    /// report of their own.
    pub verified: Option<bool>,
    /// Whether it acts for one person or system, and is no crawler.
    pub is_tool: bool,
    /// All that it took.
    pub volume: Volume,
    /// The most requests in one minute of the clock.
    pub peak_minute: u64,
    /// The requests that were disallowed or outside Visit-time.
    pub barred: Volume,
    /// The requests that broke the file a day or more after its date.
    pub offences: u64,
    /// The allowed requests that got 401, 402, 403 or 429.
    pub refused: u64,
    /// The requests for disallowed paths.
    pub disallowed: u64,
    /// The first few of those paths, without their queries' values.
    pub examples: Vec<String>,
    /// Those that surely came sooner than the interval allows.
    pub too_fast: u64,
    /// The same, for a robot whose operator says that it does not read Crawl-delay. No violation.
    pub unread_delay: u64,
    /// Those outside Visit-time.
    pub outside_hours: u64,
    /// Whether it ever asked for robots.txt.
    pub read_robots: bool,
    /// How often it got each status.
    pub statuses: BTreeMap<u16, u64>,
    /// Where it came from.
    pub addresses: Vec<(IpAddr, Volume)>,
    /// The addresses that broke the file themselves, and how often. An impostor's all do.
    pub violators: Vec<(IpAddr, u64)>,
    /// The names in its queries.
    pub parameters: Vec<(String, Volume)>,
    /// The first segments of its paths, such as `/blog/`.
    pub sections: Vec<(String, Volume)>,
    /// The rules that it broke.
    pub breaches: Vec<Breach>,
    /// Each day on which it came, in order.
    pub days: Vec<Day>,
}

impl RobotReport {
    /// How often it broke the file, in any way.
    pub fn violations(&self) -> u64 {
        self.disallowed + self.too_fast + self.outside_hours
    }

    /// How often it got a status of 500 or more.
    pub fn errors(&self) -> u64 {
        self.statuses.range(500..).map(|(_, count)| count).sum()
    }

    /// Its share of `all` bytes plus its share of the requests, where each 5xx and each request of
    /// its peak minute counts once more.
    pub fn cost(&self, all: Volume) -> f64 {
        let requests = self.volume.requests + self.errors() + self.peak_minute;
        self.volume.bytes as f64 / all.bytes.max(1) as f64
            + requests as f64 / all.requests.max(1) as f64
    }

    /// The day with the most requests.
    pub fn busiest_day(&self) -> Option<&Day> {
        self.days.iter().rev().max_by_key(|day| day.volume.requests)
    }

    /// What it fetches pages for, if that is known. An impostor's is not.
    pub fn purpose(&self) -> Option<Purpose> {
        self.crawler.filter(|_| self.verified != Some(false)).map(|crawler| crawler.purpose)
    }
}

/// An address that sends a browser's header, but fetches as a robot does.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suspect {
    /// The address.
    pub address: IpAddr,
    /// What it took.
    pub volume: Volume,
    /// Whether it asked for robots.txt.
    pub read_robots: bool,
}

/// How much of one log could be read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileReport {
    /// What the caller called it.
    pub name: String,
    /// The lines that were read as requests.
    pub requests: u64,
    /// Those of them whose User-Agent was not logged, as in the common format.
    pub without_user_agent: u64,
    /// Blank lines, headings, and the server's messages about itself.
    pub notices: u64,
    /// The lines that could not be read.
    pub damaged: u64,
    /// The number of the first of them.
    pub first_damaged: Option<u64>,
    /// Whether one of them may have been a request.
    pub hides_requests: bool,
    /// Why it could not be read to its end.
    pub failure: Option<String>,
}

/// What logs show.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogReport {
    /// The crawlers and then the tools, each with the costliest first.
    pub robots: Vec<RobotReport>,
    /// Browsers on disallowed paths.
    pub browsers: BrowserReport,
    /// The requests that were read from the guard's own log.
    pub guarded: u64,
    /// Those of them that it refuses when it enforces.
    pub refused_by_guard: u64,
    /// Each suspect, the busiest first.
    pub suspects: Vec<Suspect>,
    /// The hosts that the logs name, chosen or not, the busiest first.
    pub hosts: Vec<(String, Volume)>,
    /// Everyone's requests for the chosen hosts.
    pub volume: Volume,
    /// Robots' requests that were held against a file.
    pub judged: u64,
    /// Robots' requests from a time whose robots.txt is not known, or was still new.
    pub unjudged: u64,
    /// Robots' requests for which the log has only a proxy's address.
    pub behind_proxy: u64,
    /// The addresses about which DNS gave no answer.
    pub failed_lookups: u64,
    /// Each log.
    pub files: Vec<FileReport>,
}

impl LogReport {
    /// The two parts of [`robots`](Self::robots).
    pub fn crawlers_and_tools(&self) -> (&[RobotReport], &[RobotReport]) {
        self.robots.split_at(self.robots.partition_point(|robot| !robot.is_tool))
    }
}
