//! What an owner reads first: who costs what, and who is at fault.

use doorsign_traffic::{LogReport, RobotReport, Volume};

use super::{Args, date, label, size};
use crate::terminal::{count, some_names};

/// "12 requests and 3.10 MB". Some logs have no sizes.
pub(super) fn amount(volume: Volume) -> String {
    let requests = count(volume.requests as usize, "request");
    if volume.bytes == 0 { requests } else { format!("{requests} and {}", size(volume.bytes)) }
}

pub(super) fn total(volumes: impl Iterator<Item = Volume>) -> Volume {
    volumes.fold(Volume::default(), |mut all, volume| {
        all += volume;
        all
    })
}

pub(super) fn names<'a>(robots: impl Iterator<Item = &'a RobotReport>) -> Option<String> {
    let labels: Vec<_> = robots.map(label).collect();
    (!labels.is_empty()).then(|| some_names(labels.iter().map(String::as_str)))
}

/// A known crawler that the file admits, and the server mostly does not.
pub(super) fn is_shut_out(robot: &RobotReport) -> bool {
    let allowed = robot.volume.requests - robot.barred.requests;
    !robot.is_tool
        && robot.purpose().is_some()
        && robot.too_fast == 0
        && robot.refused * 2 > allowed
}

fn share(part: Volume, all: Volume) -> String {
    let percent = |part: u64, all: u64| 100.0 * part as f64 / all.max(1) as f64;
    let requests = format!("{:.0}% of all requests", percent(part.requests, all.requests));
    match all.bytes {
        0 => requests,
        _ => format!("{requests}, {:.0}% of all bytes", percent(part.bytes, all.bytes)),
    }
}

/// `file_date` is that of the newest file, as `SiteFile` has it.
pub(super) fn sentences(report: &LogReport, args: &Args, file_date: i64) -> Vec<String> {
    let mut lines = costs(report);
    let browsers = &report.browsers;
    if let Some(rule) = browsers.breaches.first().filter(|_| browsers.is_swarm) {
        lines.push(format!(
            "A swarm: browsers' headers from {} addresses took {} ({}) from disallowed paths, most under {}.",
            browsers.addresses, amount(browsers.volume), share(browsers.volume, report.volume), rule.rule,
        ));
    }
    lines.extend(faults(report, args, file_date));
    let shut_out = names(report.robots.iter().filter(|robot| is_shut_out(robot)));
    lines.extend(shut_out.map(|names| {
        format!("Your file admits these, but your server mostly refuses them: {names}.")
    }));
    if report.guarded > 0 {
        lines.push(format!(
            "The guard refused {} of {}, or would have if it was only watching.",
            report.refused_by_guard,
            count(report.guarded as usize, "request")
        ));
    }
    lines
}

fn costs(report: &LogReport) -> Vec<String> {
    let crawlers = || report.robots.iter().filter(|robot| !robot.is_tool);
    let Some(first) = crawlers().next() else {
        return vec!["No crawler gave its name.".to_owned()];
    };
    let (all, errors) = (total(crawlers().map(|robot| robot.volume)), first.errors());
    let errors = if errors > 0 { format!(" {errors} of them got a 5xx.") } else { String::new() };
    vec![
        format!(
            "{} took {} ({}).",
            count(crawlers().count(), "crawler"),
            amount(all),
            share(all, report.volume)
        ),
        format!(
            "{} cost most: {}, with up to {} in a minute.{errors}",
            label(first),
            amount(first.volume),
            first.peak_minute
        ),
    ]
}

fn faults(report: &LogReport, args: &Args, file_date: i64) -> Vec<String> {
    let bound = || report.robots.iter().filter(|robot| args.strict || !robot.is_tool);
    let mut lines = Vec::new();
    let offenders = names(bound().filter(|robot| robot.offences > 0));
    lines.extend(offenders.map(|names| {
        format!("Offenders, which broke the file a day or more after its date: {names}.")
    }));
    if let Some(names) =
        names(bound().filter(|robot| robot.offences == 0 && robot.violations() > 0))
    {
        let why = match file_date {
            i64::MAX => "The file's date is not known".to_owned(),
            _ => format!(
                "The file is dated {}, and crawlers need a day to notice it",
                date(file_date)
            ),
        };
        lines.push(format!("Today's file forbids some requests of {names}. {why}, so they are not called offenders. --since gives the real date."));
    }
    let impostors = names(bound().filter(|robot| robot.verified == Some(false)));
    lines.extend(impostors.map(|names| format!("These use another's name: {names}.")));
    if args.robots.is_empty() {
        lines.push(
            "Nobody was judged. To see who breaks your robots.txt, give --robots.".to_owned(),
        );
    } else if lines.is_empty() && report.judged > 0 {
        lines.push("No crawler broke the file in the requests that were judged.".to_owned());
    }
    lines
}
