//! One robot's requests, as they are counted.

use std::collections::BTreeMap;
use std::net::IpAddr;

use doorsign::RobotKind;
use doorsign_guard::{Memo, Request, Robot, Settings, broken_rule};

use super::pace::{Haste, Pace};
use super::tally::Tally;
use super::target::{is_robots_txt, parameters, section, without_values};
use super::{Breach, DAY, Day, RobotReport, SiteFile, Volume};
use crate::format::Entry;

const MOST_EXAMPLES: usize = 5;

pub(super) struct Record {
    robot: Robot,
    memo: Memo,
    report: RobotReport,
    days: BTreeMap<i64, Day>,
    pace: Pace,
    minutes: Tally<i64>,
    addresses: Tally<IpAddr>,
    violators: Tally<IpAddr>,
    sections: Tally<String>,
    parameters: Tally<String>,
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
            pace: Pace::new(10 * detail),
            minutes: Tally::new(detail),
            addresses: Tally::new(detail),
            violators: Tally::new(detail),
            sections: Tally::new(detail),
            parameters: Tally::new(detail),
            breaches: Tally::new(detail),
        }
    }

    fn day(&mut self, time: i64) -> &mut Day {
        let start = time - time.rem_euclid(DAY);
        self.days.entry(start).or_insert(Day { start, ..Day::default() })
    }

    /// Gives whether the file of the request's time is known, or `None` if no file could bar it.
    /// `own_address` is `address`, unless that is a proxy's.
    pub fn add(
        &mut self,
        entry: &Entry<'_>,
        [address, own_address]: [Option<IpAddr>; 2],
        file: &SiteFile,
        settings: &Settings,
    ) -> Option<bool> {
        let Entry { time, bytes, ref target, .. } = *entry;
        self.add_cost(entry, address);
        if let Some(address) = own_address.filter(|_| self.report.verified == Some(false)) {
            self.violators.add(&address, bytes);
        }
        // What is no request for a page, such as Apache's `OPTIONS *` to itself, breaks no rule.
        if target.is_empty() {
            return None;
        }
        if is_robots_txt(target) {
            self.report.read_robots = true;
            return None;
        }
        let user_agent = entry.user_agent.as_deref().unwrap_or_default();
        let request = Request { method: &entry.method, target, user_agent, address };
        let (rules, agent, report) = (&file.rules, &self.robot.agent, &mut self.report);
        if !rules.binds(&self.robot, &request, time, settings) {
            return None;
        }
        let ruling = rules.judge(agent, time, &mut self.memo, |policy| broken_rule(policy, target));
        let Some(ruling) = ruling else { return Some(false) };
        let is_outside_hours = ruling.opens_at.is_some() && !report.is_tool;
        let is_barred = ruling.rule.is_some() || is_outside_hours;
        report.outside_hours += u64::from(is_outside_hours);
        if let Some(rule) = ruling.rule {
            report.disallowed += 1;
            self.breaches.add(&rule, bytes);
            if report.examples.len() < MOST_EXAMPLES
                && let example = without_values(target)
                && !report.examples.contains(&example)
            {
                report.examples.push(example);
            }
        }
        // The guard has judged the pace itself, and allows a burst.
        let had_to_wait = entry.had_to_wait == Some(true) && !is_barred;
        report.too_fast += u64::from(had_to_wait);
        if entry.had_to_wait.is_none() {
            report.refused +=
                u64::from(!is_barred && matches!(entry.status, Some(401..=403 | 429)));
            if !report.is_tool && rules.interval(agent, time, &mut self.memo).is_some() {
                self.pace.add(entry, own_address, is_barred);
            }
        }
        if is_barred {
            report.barred += Volume::of(bytes);
        }
        if is_barred || had_to_wait {
            self.add_violation(time, own_address, file);
        }
        Some(true)
    }

    fn add_cost(&mut self, entry: &Entry<'_>, address: Option<IpAddr>) {
        let Entry { time, bytes, ref target, .. } = *entry;
        self.day(time).volume += Volume::of(bytes);
        let report = &mut self.report;
        report.volume += Volume::of(bytes);
        report.peak_minute = report.peak_minute.max(self.minutes.add(&time.div_euclid(60), 0));
        if let Some(status) = entry.status {
            *report.statuses.entry(status).or_default() += 1;
        }
        if let Some(address) = address {
            self.addresses.add(&address, bytes);
        }
        if !target.is_empty() {
            self.sections.add(section(target), bytes);
        }
        for name in parameters(target) {
            self.parameters.add(name, bytes);
        }
    }

    fn add_violation(&mut self, time: i64, address: Option<IpAddr>, file: &SiteFile) {
        self.day(time).violations += 1;
        self.report.offences += u64::from(file.was_known_at(time));
        if let Some(address) = address.filter(|_| self.report.verified != Some(false)) {
            self.violators.add(&address, 0);
        }
    }

    pub fn finish(mut self, file: &SiteFile) -> RobotReport {
        let reads_no_delay = self.report.verified != Some(false)
            && self.report.crawler.is_some_and(|known| known.obeys_crawl_delay == Some(false));
        let (agent, mut memo) = (self.robot.agent.clone(), Memo::default());
        let interval =
            |time| file.rules.interval(&agent, time, &mut memo).unwrap_or_default().as_secs_f64();
        std::mem::replace(&mut self.pace, Pace::new(0)).judge(interval, |haste| match haste {
            _ if reads_no_delay => self.report.unread_delay += 1,
            Haste { time, is_counted, address } => {
                self.report.too_fast += 1;
                if !is_counted {
                    self.add_violation(time, address, file);
                }
            }
        });
        let violators = self.violators.busiest_first().into_iter();
        RobotReport {
            host: file.host.clone(),
            days: self.days.into_values().collect(),
            addresses: self.addresses.busiest_first(),
            violators: violators.map(|(address, volume)| (address, volume.requests)).collect(),
            sections: self.sections.busiest_first(),
            parameters: self.parameters.busiest_first(),
            breaches: self.breaches.busiest_first().into_iter().map(Breach::from).collect(),
            ..self.report
        }
    }
}
