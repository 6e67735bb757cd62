//! One robot's requests, as they are counted.

use std::collections::BTreeMap;
use std::net::IpAddr;

use doorsign::RobotKind;
use doorsign_guard::{Memo, Request, Robot, Rules, Settings, broken_rule, clipped};

use super::tally::Tally;
use super::{Breach, Day, RobotReport, Volume, is_robots_txt};
use crate::format::Entry;

const DAY: i64 = 24 * 3600;
const MOST_EXAMPLES: usize = 5;

#[derive(Default)]
struct DayRecord {
    volume: Volume,
    violations: u64,
    /// If there is a pace to keep: twice each request's second of the day, plus 1 if it already is
    /// a violation.
    starts: Vec<u32>,
}

pub(super) struct Record {
    robot: Robot,
    memo: Memo,
    report: RobotReport,
    days: BTreeMap<i64, DayRecord>,
    addresses: Tally<IpAddr>,
    sections: Tally<String>,
    breaches: Tally<(u32, String)>,
}

impl Record {
    /// `detail` is how many addresses, sections and rules to keep count of.
    pub fn new(robot: &Robot, verified: Option<bool>, detail: usize) -> Self {
        let (agent, crawler) = (robot.name.clone(), robot.agent.crawler());
        Self {
            robot: robot.clone(),
            memo: Memo::default(),
            report: RobotReport {
                agent,
                crawler,
                verified,
                is_tool: robot.kind == RobotKind::Tool,
                ..RobotReport::default()
            },
            days: BTreeMap::new(),
            addresses: Tally::new(detail),
            sections: Tally::new(detail),
            breaches: Tally::new(detail),
        }
    }

    /// Gives whether the file of the request's time is known, or `None` if no file could bar it.
    pub fn add(
        &mut self,
        entry: &Entry<'_>,
        address: Option<IpAddr>,
        rules: &Rules,
        settings: &Settings,
    ) -> Option<bool> {
        let Entry { time, bytes, ref target, .. } = *entry;
        let (report, day) =
            (&mut self.report, self.days.entry(time - time.rem_euclid(DAY)).or_default());
        report.volume += Volume::of(bytes);
        day.volume += Volume::of(bytes);
        if let Some(status) = entry.status {
            *report.statuses.entry(status).or_default() += 1;
        }
        if let Some(address) = address {
            self.addresses.add(&address, bytes);
        }
        // What is no request for a page, such as Apache's `OPTIONS *` to itself, breaks no rule.
        if target.is_empty() {
            return None;
        }
        self.sections.add(section(target), bytes);
        if is_robots_txt(target) {
            report.read_robots = true;
            return None;
        }
        let user_agent = entry.user_agent.as_deref().unwrap_or_default();
        let request = Request { method: &entry.method, target, user_agent, address };
        if !rules.binds(&self.robot, &request, time, settings) {
            return None;
        }
        let ruling = rules
            .judge(&self.robot.agent, time, &mut self.memo, |policy| broken_rule(policy, target));
        let Some(ruling) = ruling else { return Some(false) };
        let is_outside_hours = ruling.opens_at.is_some() && !report.is_tool;
        let is_violation = ruling.rule.is_some() || is_outside_hours;
        report.outside_hours += u64::from(is_outside_hours);
        day.violations += u64::from(is_violation);
        if let Some(rule) = ruling.rule {
            report.disallowed += 1;
            self.breaches.add(&rule, bytes);
            let example = clipped(target, 300);
            if report.examples.len() < MOST_EXAMPLES
                && !report.examples.iter().any(|known| known == example)
            {
                report.examples.push(example.to_owned());
            }
        }
        if !report.is_tool && rules.interval(&self.robot.agent, time, &mut self.memo).is_some() {
            day.starts.push(2 * time.rem_euclid(DAY) as u32 + u32::from(is_violation));
        }
        Some(true)
    }

    /// Lines come a little out of order, so pace is judged at the end.
    fn judge_pace(&mut self, rules: &Rules) {
        let Self { robot: Robot { agent, .. }, memo, report, days, .. } = self;
        let reads_no_delay = report.verified != Some(false)
            && report.crawler.is_some_and(|known| known.obeys_crawl_delay == Some(false));
        // The times and intervals of the requests in the last two seconds, and of the one before.
        let mut recent = std::collections::VecDeque::<(i64, f64)>::new();
        for (&midnight, day) in days {
            day.starts.sort_unstable();
            for start in std::mem::take(&mut day.starts) {
                let time = midnight + i64::from(start / 2);
                let interval = match recent.back() {
                    Some(&(last, interval)) if last == time => interval,
                    _ => rules.interval(agent, time, memo).unwrap_or_default().as_secs_f64(),
                };
                // Stamps are whole seconds, so requests may be up to a second further apart than they
                // seem. Below one second, only several requests together can prove a breach.
                let gaps = (1.0 / interval).ceil().max(1.0);
                let earlier = recent.len().checked_sub(gaps as usize).map(|place| recent[place]);
                if earlier.is_some_and(|(then, asked)| {
                    (time - then + 1) as f64 <= gaps * interval.min(asked)
                }) {
                    if reads_no_delay {
                        report.unread_delay += 1;
                    } else {
                        report.too_fast += 1;
                        day.violations += u64::from(start % 2 == 0);
                    }
                }
                while recent.front().is_some_and(|&(then, _)| then < time - 2) {
                    recent.pop_front();
                }
                recent.push_back((time, interval));
            }
        }
    }

    pub fn finish(mut self, rules: &Rules) -> RobotReport {
        self.judge_pace(rules);
        let day = |(start, DayRecord { volume, violations, .. })| Day { start, volume, violations };
        let breach = |((line, rule), volume)| Breach { line, rule, volume };
        RobotReport {
            days: self.days.into_iter().map(day).collect(),
            addresses: self.addresses.busiest_first(),
            sections: self.sections.busiest_first(),
            breaches: self.breaches.busiest_first().into_iter().map(breach).collect(),
            ..self.report
        }
    }
}

/// `/blog/` of `/blog/2026/a`, and `/search` of `/search?q=a`.
fn section(target: &str) -> &str {
    let end = target.bytes().skip(1).position(|byte| matches!(byte, b'/' | b'?'));
    let end =
        end.map_or(target.len(), |at| at + 1 + usize::from(target.as_bytes()[at + 1] == b'/'));
    clipped(target, end.min(80))
}
