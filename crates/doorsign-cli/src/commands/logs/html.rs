//! The report as one page that loads nothing and runs nothing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use doorsign_traffic::{Day, LogReport, RobotReport};
use serde_json::{Value, json};

use super::tables::{self, By, cell};
use super::{FORGERY, Summary, date};

const MOST_CRAWLERS: usize = 40;
const MOST_ROWS: usize = 15;

pub(super) fn page(report: &LogReport, summary: &Summary, doubts: &[String]) -> Result<String> {
    let (crawlers, tools) = report.crawlers_and_tools();
    let days = || crawlers.iter().flat_map(|robot| &robot.days);
    // Days without a request take no room, so that one stray date cannot flatten the rest.
    let axis = &Vec::from_iter(days().map(|day| day.start).collect::<BTreeSet<_>>());
    let marked = match axis[..] {
        [first, _, _, _, _, _, .., last] => vec![first, axis[axis.len() / 2], last],
        _ => axis.clone(),
    };
    let rows: Vec<_> =
        crawlers.iter().map(|robot| tables::brief_row(robot, summary.has_file)).collect();
    let mut ranking = table("Crawlers, the costliest first", &rows, By::Robot, MOST_CRAWLERS);
    let more = |robot: &RobotReport| {
        json!({
            "purpose": robot.purpose().map_or("", |purpose| purpose.as_str()), "is_offender": robot.offences > 0,
            "examples": robot.examples.join(", "), "days": chart(robot.days.iter(), axis),
        })
    };
    ranking["robots"] = crawlers.iter().take(MOST_CRAWLERS).map(more).collect();
    let others = By::SUMMARY
        .map(|(by, title)| table(title, &tables::summary_rows(report, by), by, MOST_ROWS));
    let tools = table(tables::TOOLS, &tables::tool_rows(tools), By::Robot, MOST_ROWS);
    let values = json!({
        "verdict": summary.verdict, "steps": summary.steps, "has_file": summary.has_file, "doubts": doubts,
        "crawlers": ranking, "tables": others.into_iter().chain([tools]).collect::<Value>(),
        "days": chart(days(), axis), "width": axis.len(), "dates": marked.into_iter().map(date).collect::<Value>(),
        "forgery": FORGERY,
    });
    crate::html::render(include_str!("report.jinja"), &values)
}

fn table(title: &str, rows: &[Value], by: By, most: usize) -> Value {
    fn fields(row: &Value) -> impl Iterator<Item = (&String, &Value)> {
        row.as_object().into_iter().flatten()
    }
    let shown = tables::excerpt(rows, by, most);
    let columns = shown.iter().take(1).flat_map(fields);
    let cells = |row| fields(row).map(|(column, value)| cell(column, value)).collect::<Value>();
    json!({
        "title": title, "hidden": rows.len() - shown.len(), "robots": null,
        "columns": columns.map(|(name, value)| json!([name.replace('_', " "), value.is_number()])).collect::<Value>(),
        "rows": shown.iter().map(cells).collect::<Value>(),
    })
}

fn chart<'a>(days: impl Iterator<Item = &'a Day>, axis: &[i64]) -> Value {
    let mut totals = BTreeMap::<i64, (u64, u64)>::new();
    for day in days {
        let total = totals.entry(day.start).or_default();
        *total = (total.0 + day.volume.requests, total.1 + day.violations);
    }
    let bars = totals.iter().map(|(&start, (requests, violations))| {
        let x = axis.partition_point(|&day| day < start);
        json!({"x": x, "date": date(start), "requests": requests, "violations": violations})
    });
    json!({"top": totals.values().map(|(requests, _)| *requests).max().unwrap_or(1), "bars": bars.collect::<Value>()})
}
