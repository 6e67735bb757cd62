//! What a report cannot vouch for.

use std::collections::{BTreeMap, BTreeSet};

use doorsign_traffic::{FileReport, LogReport};

use super::rules::{Outage, history};
use super::{Args, date};
use crate::terminal::{count, some_names};

const DAY: i64 = 24 * 3600;

#[derive(Default)]
pub(super) struct Doubts {
    pub messages: Vec<String>,
    /// A log, or much of one, could not be judged.
    pub is_incomplete: bool,
    /// A few requests could not be, so finding no offender does not show that there was none.
    pub may_hide_offenders: bool,
}

impl Doubts {
    fn fail(&mut self, message: String) {
        self.is_incomplete = true;
        self.messages.push(message);
    }

    /// An outage matters only if robots came during it.
    fn of_outages(&mut self, outages: &[Outage], report: &LogReport) {
        let days: BTreeSet<i64> =
            report.robots.iter().flat_map(|robot| &robot.days).map(|day| day.start).collect();
        let mut met = outages.iter().filter_map(|Outage { period, fault }| {
            Some((*days.range(period.start.saturating_sub(DAY - 1)..period.end).next()?, fault))
        });
        let Some((day, fault)) = met.next() else { return };
        let again = match met.count() {
            0 => String::new(),
            more => format!(" (and a fault {} more)", count(more, "time")),
        };
        self.may_hide_offenders = true;
        self.messages.push(format!(
            "robots came on {}, when {fault} stood in place of the robots.txt{again}, so no rule was held against them",
            date(day)
        ));
    }

    fn of_file(&mut self, file: &FileReport, has_format: bool) {
        let FileReport { name, requests, damaged, without_user_agent, .. } = file;
        let first = file.first_damaged.unwrap_or_default();
        self.may_hide_offenders |= file.hides_requests || *without_user_agent > 0;
        if let Some(failure) = &file.failure {
            self.fail(format!("cannot read {name}: {failure}"));
        } else if *damaged > 0 && damaged >= requests && (*requests == 0 || *damaged > 1) {
            let remedy = if has_format {
                "they do not fit --log-format"
            } else {
                "describe it with --log-format"
            };
            let lines = count(*damaged as usize, "line");
            self.fail(format!("{name}: the log format of {lines} is not understood, first at line {first}; {remedy}"));
        } else if *damaged > 0 {
            let lines = count(*damaged as usize, "damaged line");
            self.messages.push(format!("{lines}; the first is at {name}, line {first}. For another layout, give --log-format"));
        }
        if *without_user_agent > 0 {
            let lines = count(*without_user_agent as usize, "line");
            self.is_incomplete |= without_user_agent == requests;
            self.messages.push(format!(
                "{name}: {lines} without a User-Agent field could not be judged; log that header, as the \
                 combined format does, or show where it stands with --log-format"
            ));
        }
    }
}

/// What a log's name has in common with its rotated copies.
fn unrotated(name: &str) -> String {
    let plain = [".gz", ".zst", ".bz2", ".xz"].iter().find_map(|end| name.strip_suffix(end));
    plain.unwrap_or(name).chars().filter(|letter| letter.is_alphabetic()).collect()
}

pub(super) fn find(
    report: &LogReport,
    chosen_hosts: &[String],
    outages: &[Outage],
    args: &Args,
) -> Doubts {
    let mut doubts = Doubts::default();
    report.files.iter().for_each(|file| doubts.of_file(file, args.log_format.is_some()));
    doubts.of_outages(outages, report);
    let has_only_notices = report.files.iter().all(|file| file.requests + file.damaged == 0)
        && report.files.iter().any(|file| file.notices > 4);
    if has_only_notices {
        doubts.fail(
            "no line is a request; give an access log, or describe it with --log-format".into(),
        );
    }

    let has_own_file =
        |host: &String| args.robots.iter().any(|site| site.host.as_ref() == Some(host));
    let has_general_file = args.robots.iter().any(|site| site.host.is_none());
    let others = report.hosts.iter().map(|(host, _)| host);
    let others = others.filter(|host| !chosen_hosts.contains(host) && !has_own_file(host));
    let others: Vec<&str> = others.map(String::as_str).collect();
    let names = some_names(others.iter().copied());
    match (chosen_hosts.last(), others.len()) {
        (None, 2..) if has_general_file => doubts.messages.push(format!(
            "the log has several hosts, which were all held to one file; choose with --host: {names}"
        )),
        (Some(host), 1..) if report.volume.requests == 0 => {
            doubts.fail(format!("no request is for {host}; choose with --host: {names}"));
        }
        (Some(_), 1..) => doubts.messages.push(format!("other hosts were left out, unless --host names them: {names}")),
        _ => {}
    }

    if has_general_file && args.robots.len() == 1 && report.hosts.is_empty() {
        let read = report.files.iter().filter(|file| file.requests > 0);
        let logs: BTreeMap<_, _> = read.map(|file| (unrotated(&file.name), &*file.name)).collect();
        if logs.len() > 1 {
            doubts.messages.push(format!(
                "one robots.txt was applied to all of {}; if they are different sites' logs, give --robots HOST=FILE for each",
                some_names(logs.into_values())
            ));
        }
    }

    let requests = |number: u64| count(number as usize, "request");
    let without_file = report.robots.iter().filter(|robot| robot.host.is_none() && !robot.is_tool);
    let without_file: u64 = without_file.map(|robot| robot.volume.requests).sum();
    if without_file > 0 && !has_general_file && !args.robots.is_empty() {
        doubts.may_hide_offenders = true;
        doubts.messages.push(format!(
            "crawlers made {} for no host that --robots names, in the line or in the log's name, so they were not judged",
            requests(without_file)
        ));
    }
    if report.unjudged > 0 && args.robots.iter().any(|site| history(&site.source).is_some()) {
        doubts.may_hide_offenders |= report.judged == 0;
        doubts.messages.push(format!(
            "{} before the history's first day was over could not be judged",
            requests(report.unjudged)
        ));
    }
    if report.unjudged > 0 && report.judged == 0 && args.since.is_some() {
        doubts.may_hide_offenders = true;
        let requests = requests(report.unjudged);
        doubts.messages.push(format!("{requests} came before robots had 24 hours to notice the file of --since, so nothing was judged"));
    }
    if !args.host.is_empty() && report.hosts.is_empty() && report.volume.requests > 0 {
        doubts.messages.push("the log names no host, so --host left nothing out".into());
    }
    if report.behind_proxy > 0 && !args.verification.words().is_empty() {
        doubts.messages.push(format!(
            "for {} the log has only a proxy's address, which shows nothing; log X-Forwarded-For",
            requests(report.behind_proxy)
        ));
    }
    if report.failed_lookups > 0 {
        let lookups = count(report.failed_lookups as usize, "DNS look-up");
        doubts.messages.push(format!("{lookups} failed, which shows nothing"));
    }
    let has = |verified| report.robots.iter().any(|robot| robot.verified == Some(verified));
    if has(false) && !has(true) {
        doubts.messages.push(
            "no robot was real; if the site is behind a CDN, name it with --trust-proxy".into(),
        );
    }
    doubts
}
