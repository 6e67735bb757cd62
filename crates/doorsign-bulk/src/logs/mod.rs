//! Holding an access log against a robots.txt.

mod identity;
mod line;

use std::collections::BTreeMap;
use std::io::Read;
use std::time::SystemTime;

use ahash::AHashMap;
use doorsign::{Agent, Cause, Policy, Robots, Verdict};

pub use identity::AddressRanges;

use crate::{Error, Skipped, input, time};

const DAY: i64 = 24 * 3600;
const MOST_EXAMPLES: usize = 5;
/// Headers are remembered up to this many, and robots past this many share one row.
const MOST_NAMES: usize = 10_000;

/// One robot's day, in UTC.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Day {
    /// Its start, in seconds since 1970.
    pub start: i64,
    /// Requests.
    pub requests: u64,
    /// Those that broke the file in some way.
    pub violations: u64,
}

/// What one robot did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RobotReport {
    /// The name that it gave.
    pub agent: String,
    /// Whether it came from its operator's addresses, if a list covers it. Impostors have a report
    /// of their own.
    pub verified: Option<bool>,
    /// All of its requests.
    pub requests: u64,
    /// Those for disallowed paths.
    pub disallowed: u64,
    /// The first few of those paths.
    pub examples: Vec<String>,
    /// Those that surely came sooner than the interval allows.
    pub too_fast: u64,
    /// Those outside Visit-time.
    pub outside_hours: u64,
    /// Whether it ever asked for robots.txt.
    pub read_robots: bool,
    /// Each day on which it came, in order.
    pub days: Vec<Day>,
}

impl RobotReport {
    /// How often it broke the file, in any way.
    pub fn violations(&self) -> u64 {
        self.disallowed + self.too_fast + self.outside_hours
    }

    /// The day with the most requests.
    pub fn busiest_day(&self) -> Option<&Day> {
        self.days.iter().rev().max_by_key(|day| day.requests)
    }
}

/// What a log shows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogReport {
    /// Each robot, the worst first.
    pub robots: Vec<RobotReport>,
    /// The lines that were read as requests.
    pub requests: u64,
    /// Those of them that had no User-Agent field, as in the common format.
    pub without_user_agent: u64,
    /// The lines that could not be read.
    pub damaged: Skipped,
}

struct Robot {
    policy: Policy,
    report: RobotReport,
    days: BTreeMap<i64, Day>,
    /// When each judged request came and whether it already is a violation, if there is a pace to keep.
    starts: Vec<(i64, bool)>,
}

/// Reads access logs, and judges each robot's requests by one robots.txt.
#[must_use]
pub struct Logs {
    robots_txt: Robots,
    named: Vec<Agent>,
    judged_from: i64,
    ranges: Vec<AddressRanges>,
    headers: AHashMap<String, Option<Agent>>,
    robots: AHashMap<(String, Option<bool>), Robot>,
    report: LogReport,
}

impl Logs {
    /// Nothing read yet.
    pub fn new(robots_txt: Robots) -> Self {
        let named = robots_txt.agents();
        Self {
            robots_txt,
            named,
            judged_from: i64::MIN,
            ranges: Vec::new(),
            headers: AHashMap::new(),
            robots: AHashMap::new(),
            report: LogReport::default(),
        }
    }

    /// When the file took effect. Robots get 24 hours to notice, and requests before then are only
    /// counted.
    pub fn since(self, since: SystemTime) -> Self {
        Self { judged_from: time::seconds(since) + DAY, ..self }
    }

    /// Adds an operator's addresses, which tell its robots from impostors.
    pub fn ranges(mut self, ranges: AddressRanges) -> Self {
        self.ranges.push(ranges);
        self
    }

    /// Reads one log, plain, gzip or zstd. `name` is for saying where a damaged line is.
    ///
    /// # Errors
    /// If it cannot be read at all. A damaged line or tail is only counted.
    pub fn read(&mut self, log: impl Read + Send, name: &str) -> Result<(), Error> {
        let (mut log, mut line) = (input::text(log)?, Vec::new());
        for number in 1u64.. {
            match input::read_line(&mut log, &mut line) {
                Ok(true) if line.trim_ascii().is_empty() => {}
                Ok(true) => match line::parse(
                    String::from_utf8_lossy(&line).trim().trim_start_matches('\u{FEFF}'),
                ) {
                    Some(request) => self.add(request),
                    None => self.report.damaged.add(|| format!("{name}, line {number}")),
                },
                Ok(false) => break,
                Err(error) if number == 1 => return Err(error.into()),
                Err(error) => {
                    self.report.damaged.add(|| format!("{name}, from line {number} on: {error}"));
                    break;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, request: line::Request) {
        self.report.requests += 1;
        let Some(header) = request.user_agent else {
            self.report.without_user_agent += 1;
            return;
        };
        if self.headers.len() > MOST_NAMES {
            self.headers.clear();
        }
        let Some(mut agent) = self
            .headers
            .entry(header)
            .or_insert_with_key(|header| identity::robot(header, &self.named))
            .as_ref()
        else {
            return;
        };
        let others = Agent::unnamed();
        let mut lists = self.ranges.iter().filter(|ranges| ranges.covers(agent)).peekable();
        let verified = request
            .address
            .filter(|_| lists.peek().is_some())
            .map(|address| lists.any(|ranges| ranges.contains(address)));
        let mut key = (agent.name().to_ascii_lowercase(), verified);
        if self.robots.len() >= MOST_NAMES
            && !self.robots.contains_key(&key)
            && agent.crawler().is_none()
        {
            (agent, key.0) = (&others, others.name().to_owned());
        }
        let robot = self.robots.entry(key).or_insert_with(|| Robot {
            policy: self.robots_txt.for_agent(agent),
            report: RobotReport {
                agent: agent.name().to_owned(),
                verified,
                ..RobotReport::default()
            },
            days: BTreeMap::new(),
            starts: Vec::new(),
        });
        robot.add(
            request.target.as_deref().unwrap_or_default(),
            request.time,
            request.time >= self.judged_from,
        );
    }

    /// The report.
    pub fn finish(self) -> LogReport {
        let mut robots: Vec<RobotReport> = self.robots.into_values().map(Robot::finish).collect();
        robots.sort_by_cached_key(|robot| {
            (
                std::cmp::Reverse((robot.violations(), robot.requests)),
                robot.agent.clone(),
                robot.verified,
            )
        });
        LogReport { robots, ..self.report }
    }
}

fn day_of(days: &mut BTreeMap<i64, Day>, time: i64) -> &mut Day {
    let start = time - time.rem_euclid(DAY);
    days.entry(start).or_insert(Day { start, ..Day::default() })
}

impl Robot {
    fn add(&mut self, target: &str, time: i64, is_judged: bool) {
        let (report, moment) = (&mut self.report, time::system_time(time));
        let (decision, day) = (self.policy.check_at(target, moment), day_of(&mut self.days, time));
        (report.requests, day.requests) = (report.requests + 1, day.requests + 1);
        let is_robots_txt =
            decision.cause() == Cause::RobotsTxt || target.split('?').next() == Some("/robots.txt");
        report.read_robots |= is_robots_txt;
        if is_robots_txt || !is_judged {
            return;
        }
        let (disallowed, outside) = (
            decision.verdict() == Verdict::Disallow,
            self.policy.schedule().opens_at(moment).is_some(),
        );
        report.disallowed += u64::from(disallowed);
        report.outside_hours += u64::from(outside);
        day.violations += u64::from(disallowed || outside);
        if disallowed
            && report.examples.len() < MOST_EXAMPLES
            && !report.examples.iter().any(|example| example == target)
        {
            report.examples.push(target.to_owned());
        }
        if !self.policy.schedule().is_empty() {
            self.starts.push((time, disallowed || outside));
        }
    }

    /// Lines come a little out of order, so pace is judged at the end.
    fn finish(mut self) -> RobotReport {
        self.starts.sort_unstable();
        let interval = |time| {
            self.policy
                .schedule()
                .interval_at(time::system_time(time))
                .map_or(0.0, |interval| interval.as_secs_f64())
        };
        for (place, &(time, is_counted)) in self.starts.iter().enumerate() {
            // Stamps are whole seconds, so requests may be up to a second further apart than they
            // seem. Below one second, only several requests together can prove a breach.
            let gaps = (1.0 / interval(time)).ceil().max(1.0);
            let earlier = place.checked_sub(gaps as usize).map(|earlier| self.starts[earlier].0);
            if earlier.is_some_and(|earlier| {
                (time - earlier + 1) as f64 <= gaps * interval(time).min(interval(earlier))
            }) {
                self.report.too_fast += 1;
                day_of(&mut self.days, time).violations += u64::from(!is_counted);
            }
        }
        RobotReport { days: self.days.into_values().collect(), ..self.report }
    }
}
