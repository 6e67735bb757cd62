//! A report as tables, which the text, the page and the machine formats all draw from.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use doorsign_traffic::{LogReport, RobotReport, Volume};
use serde_json::{Value, json};

use super::{date, label};
use crate::output::{Rows, TableFormat};

/// How many addresses and sections a robot's row lists.
const MOST_LISTED: usize = 20;
pub(super) const TOOLS: &str = "Tools: scripts, monitors, webhooks and feed readers";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum By {
    Robot,
    Purpose,
    Section,
    Parameter,
    Rule,
    Address,
    Day,
    Suspect,
    Host,
}

impl By {
    /// The tables that follow the robots' in a summary, and their titles.
    pub const SUMMARY: [(Self, &str); 7] = [
        (Self::Section, "Crawlers' busiest sections"),
        (Self::Parameter, "Crawlers' query parameters"),
        (Self::Rule, "Requests that the file disallows"),
        (Self::Address, "Addresses whose requests the file forbids"),
        (Self::Purpose, "By purpose"),
        (Self::Day, "By day"),
        (Self::Suspect, "Suspects: a browser's header, but a robot's habits"),
    ];
}

pub(super) fn print(report: &LogReport, by: By, format: TableFormat) -> std::io::Result<()> {
    let mut out = Rows::new(format);
    for mut row in rows(report, by) {
        // Each status would become a column, and rows have different ones.
        if let Some(statuses) = row.get_mut("statuses").filter(|_| format != TableFormat::Json) {
            *statuses = statuses.to_string().into();
        }
        out.write(&row, |_| Ok(()))?;
    }
    out.flush()
}

pub(super) fn rows(report: &LogReport, by: By) -> Vec<Value> {
    let robots = || report.robots.iter();
    match by {
        By::Robot => robots().map(robot_row).collect(),
        By::Purpose => {
            let purpose =
                |robot: &RobotReport| robot.purpose().map_or("unknown", |purpose| purpose.as_str());
            let totals = busiest_first(robots().map(|robot| (purpose(robot), robot.volume)));
            let row = |(name, volume): (&str, Volume)| {
                let own = || robots().filter(|robot| purpose(robot) == name);
                let statuses = summed(own().flat_map(|robot| robot.statuses.clone()));
                let violations: u64 =
                    own().flat_map(|robot| &robot.days).map(|day| day.violations).sum();
                json!({
                    "purpose": name, "robots": own().count(), "requests": volume.requests, "bytes": volume.bytes,
                    "violations": violations, "statuses": statuses,
                })
            };
            totals.into_iter().map(row).collect()
        }
        By::Section => sections(robots()),
        By::Parameter => {
            let crawlers = robots().filter(|robot| !robot.is_tool);
            let names =
                crawlers.flat_map(|robot| &robot.parameters).map(|(name, volume)| (name, *volume));
            let row = |(name, volume)| with(json!({"parameter": name}), volume);
            busiest_first(names).into_iter().map(row).collect()
        }
        By::Rule => {
            let breaches = || {
                robots().flat_map(|robot| robot.breaches.iter().map(move |breach| (robot, breach)))
            };
            let mut offenders = BTreeMap::<_, Vec<String>>::new();
            for (robot, breach) in breaches() {
                offenders.entry((breach.line, &breach.rule)).or_default().push(label(robot));
            }
            let browsers: BTreeMap<_, _> = (report.browsers.breaches.iter())
                .map(|breach| ((breach.line, &breach.rule), breach.volume))
                .collect();
            let by_robots =
                breaches().map(|(_, breach)| ((breach.line, &breach.rule), breach.volume));
            let mut totals = busiest_first(
                by_robots.chain(browsers.keys().map(|&key| (key, Volume::default()))),
            );
            totals.sort_by_key(|(key, volume)| Reverse((*volume, browsers.get(key))));
            let row = |(key @ (line, rule), volume)| {
                let (mut row, taken) = (
                    with(json!({"rule": rule, "line": line}), volume),
                    browsers.get(&key).copied().unwrap_or_default(),
                );
                row["robots"] = json!(offenders.get(&key).map_or(&[][..], Vec::as_slice));
                (row["browser_requests"], row["browser_bytes"]) =
                    (taken.requests.into(), taken.bytes.into());
                row
            };
            totals.into_iter().map(row).collect()
        }
        By::Address => {
            let mut rows = Vec::new();
            for robot in robots() {
                let volumes: BTreeMap<_, _> = robot.addresses.iter().copied().collect();
                rows.extend(robot.violators.iter().map(|&(address, violations)| {
                    let mut volume = volumes.get(&address).copied().unwrap_or_default();
                    volume.requests = volume.requests.max(violations);
                    let mut row = with(json!({"address": address, "robot": label(robot)}), volume);
                    row["violations"] = violations.into();
                    row
                }));
            }
            rows.sort_by_key(|row| Reverse(row["violations"].as_u64()));
            rows
        }
        By::Day => {
            let days = || robots().flat_map(|robot| &robot.days);
            let violations = summed(days().map(|day| (day.start, day.violations)));
            let row = |(start, volume)| {
                let mut row = with(json!({"day": date(start)}), volume);
                row["violations"] = violations[&start].into();
                row
            };
            summed(days().map(|day| (day.start, day.volume))).into_iter().map(row).collect()
        }
        By::Suspect => (report.suspects.iter())
            .map(|suspect| {
                with(
                    json!({"address": suspect.address, "read_robots": suspect.read_robots}),
                    suspect.volume,
                )
            })
            .collect(),
        By::Host => {
            report.hosts.iter().map(|(host, volume)| with(json!({"host": host}), *volume)).collect()
        }
    }
}

/// In a summary, the site's own cron jobs and webhooks make no section busy.
pub(super) fn summary_rows(report: &LogReport, by: By) -> Vec<Value> {
    match by {
        By::Section => sections(report.robots.iter().filter(|robot| !robot.is_tool)),
        _ => rows(report, by),
    }
}

fn sections<'a>(robots: impl Iterator<Item = &'a RobotReport>) -> Vec<Value> {
    let sections = robots.flat_map(|robot| &robot.sections).map(|(name, volume)| (name, *volume));
    let row = |(name, volume)| with(json!({"section": name}), volume);
    busiest_first(sections).into_iter().map(row).collect()
}

fn robot_row(robot: &RobotReport) -> Value {
    let busiest = robot.busiest_day();
    let addresses = robot.addresses.iter().take(MOST_LISTED).map(|(address, _)| address);
    let sections = robot.sections.iter().take(MOST_LISTED);
    let sections = sections.map(|(name, volume)| with(json!({"section": name}), *volume));
    let rules = robot
        .breaches
        .iter()
        .map(|breach| with(json!({"rule": breach.rule, "line": breach.line}), breach.volume));
    let days = robot
        .days
        .iter()
        .map(|day| with(json!({"day": date(day.start), "violations": day.violations}), day.volume));
    json!({
        "agent": robot.agent, "requests": robot.volume.requests, "disallowed": robot.disallowed,
        "too_fast": robot.too_fast, "outside_hours": robot.outside_hours, "read_robots": robot.read_robots,
        "verified": robot.verified, "busiest_day": busiest.map(|day| date(day.start)),
        "busiest_day_requests": busiest.map(|day| day.volume.requests), "examples": robot.examples,
        "purpose": robot.purpose().map(|purpose| purpose.as_str()), "bytes": robot.volume.bytes,
        "statuses": robot.statuses, "addresses": addresses.collect::<Vec<_>>(), "unread_delay": robot.unread_delay,
        "sections": sections.collect::<Value>(), "rules": rules.collect::<Value>(), "days": days.collect::<Value>(),
        "kind": if robot.is_tool { "tool" } else { "crawler" },
        "refused": robot.refused, "peak_minute": robot.peak_minute, "offences": robot.offences, "host": robot.host,
    })
}

/// A robot's row in a summary.
pub(super) fn brief_row(robot: &RobotReport, has_file: bool) -> Value {
    let mut row = with(json!({"robot": label(robot)}), robot.volume);
    (row["5xx"], row["peak minute"]) = (robot.errors().into(), robot.peak_minute.into());
    if has_file {
        (row["disallowed"], row["too fast"]) = (robot.disallowed.into(), robot.too_fast.into());
        row["outside hours"] = robot.outside_hours.into();
        row["wrongly refused"] = robot.refused.into();
    }
    row["read robots.txt"] = robot.read_robots.into();
    row
}

/// Only a group that names a tool binds it, so most tables of them need only costs.
pub(super) fn tool_rows(tools: &[RobotReport]) -> Vec<Value> {
    let is_bound = tools.iter().any(|tool| tool.violations() > 0);
    tools.iter().map(|tool| brief_row(tool, is_bound)).collect()
}

fn with(mut row: Value, volume: Volume) -> Value {
    (row["requests"], row["bytes"]) = (volume.requests.into(), volume.bytes.into());
    row
}

fn summed<K: Ord, V: Default + std::ops::AddAssign>(
    parts: impl Iterator<Item = (K, V)>,
) -> BTreeMap<K, V> {
    let mut totals = BTreeMap::<K, V>::new();
    parts.for_each(|(key, part)| *totals.entry(key).or_default() += part);
    totals
}

pub(super) fn busiest_first<K: Ord>(parts: impl Iterator<Item = (K, Volume)>) -> Vec<(K, Volume)> {
    let mut totals: Vec<_> = summed(parts).into_iter().collect();
    totals.sort_by_key(|(_, volume)| Reverse(*volume));
    totals
}

/// A cell as people read it.
pub(super) fn cell(column: &str, value: &Value) -> String {
    match value {
        Value::Number(bytes) if column.ends_with("bytes") => {
            super::size(bytes.as_u64().unwrap_or_default())
        }
        Value::Bool(yes) => if *yes { "yes" } else { "never" }.to_owned(),
        Value::String(text) => crate::terminal::safe(text).into_owned(),
        Value::Array(names) => {
            crate::terminal::some_names(names.iter().map(|name| name.as_str().unwrap_or_default()))
        }
        Value::Object(statuses) => {
            let classes = statuses.iter().map(|(status, count)| {
                (
                    status.parse::<u16>().unwrap_or_default() / 100,
                    count.as_u64().unwrap_or_default(),
                )
            });
            let classes =
                summed(classes).into_iter().map(|(class, count)| format!("{class}xx {count}"));
            classes.collect::<Vec<_>>().join(", ")
        }
        Value::Null => "-".to_owned(),
        Value::Number(number) => number.to_string(),
    }
}

/// The part of a long table that a summary shows: the last days, or else the first rows.
pub(super) fn excerpt(rows: &[Value], by: By, most: usize) -> &[Value] {
    let shown = rows.len().min(most);
    if by == By::Day { &rows[rows.len() - shown..] } else { &rows[..shown] }
}
