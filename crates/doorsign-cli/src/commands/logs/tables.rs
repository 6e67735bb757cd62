//! A report as tables, which the text, the page and the machine formats all draw from.

use std::collections::BTreeMap;

use doorsign_traffic::{LogReport, RobotReport, Volume};
use serde_json::{Value, json};

use super::{date, label};
use crate::output::{Rows, TableFormat};

/// How many addresses and sections a robot's row lists.
const MOST_LISTED: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum By {
    Robot,
    Purpose,
    Section,
    Rule,
    Address,
    Day,
    Suspect,
    Host,
}

impl By {
    /// The tables that follow the robots' in a summary, and their titles.
    pub const SUMMARY: [(Self, &str); 6] = [
        (Self::Rule, "Broken rules"),
        (Self::Address, "Offenders' addresses"),
        (Self::Purpose, "By purpose"),
        (Self::Section, "Busiest sections"),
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
        By::Section => {
            let sections =
                robots().flat_map(|robot| &robot.sections).map(|(name, volume)| (name, *volume));
            busiest_first(sections)
                .into_iter()
                .map(|(name, volume)| with(json!({"section": name}), volume))
                .collect()
        }
        By::Rule => {
            let breaches = || {
                robots().flat_map(|robot| robot.breaches.iter().map(move |breach| (robot, breach)))
            };
            let mut offenders = BTreeMap::<_, Vec<String>>::new();
            for (robot, breach) in breaches() {
                offenders.entry((breach.line, &breach.rule)).or_default().push(label(robot));
            }
            let totals = busiest_first(
                breaches().map(|(_, breach)| ((breach.line, &breach.rule), breach.volume)),
            );
            let row = |(key @ (line, rule), volume)| {
                let mut row = with(json!({"rule": rule, "line": line}), volume);
                row["robots"] = json!(offenders[&key]);
                row
            };
            totals.into_iter().map(row).collect()
        }
        By::Address => {
            let offenders =
                robots().filter(|robot| robot.violations() > 0 || robot.verified == Some(false));
            let seen = offenders.flat_map(|robot| {
                robot
                    .addresses
                    .iter()
                    .map(move |(address, volume)| ((address, label(robot)), *volume))
            });
            let row = |((address, robot), volume)| {
                with(json!({"address": address, "robot": robot}), volume)
            };
            busiest_first(seen).into_iter().map(row).collect()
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
    })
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

fn busiest_first<K: Ord>(parts: impl Iterator<Item = (K, Volume)>) -> Vec<(K, Volume)> {
    let mut totals: Vec<_> = summed(parts).into_iter().collect();
    totals.sort_by_key(|(_, volume)| std::cmp::Reverse(*volume));
    totals
}

/// A cell as people read it.
pub(super) fn cell(column: &str, value: &Value) -> String {
    match value {
        Value::Number(bytes) if column == "bytes" => {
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
