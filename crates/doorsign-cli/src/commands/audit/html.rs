//! The audit as one page that loads nothing and runs nothing.

use anyhow::Result;
use doorsign_audit::Conflict;
use serde_json::{Value, json};

use super::report::{Report, SEVERITIES};
use crate::terminal::count;

/// URLs for one cause.
const MOST_LISTED: usize = 500;

pub(super) fn page(report: &Report) -> Result<String> {
    let groups = report.groups();
    let totals = SEVERITIES.map(|severity| {
        (severity.as_str(), groups.iter().filter(|group| group[0].severity == severity).count())
    });
    let today = doorsign_gate::time::timestamp(std::time::SystemTime::now());
    let values = json!({
        "site": report.site, "agent": report.agent, "draft": report.draft,
        "seen": count(report.seen, "URL"), "date": today.strftime("%F").to_string(),
        "totals": totals, "gaps": report.gaps, "limits": report.limits,
        "groups": groups.iter().map(|group| cause(group)).collect::<Value>(),
    });
    crate::html::render(include_str!("report.jinja"), &values)
}

fn cause(group: &[&Conflict]) -> Value {
    let Conflict { code, severity, title, cause, help, .. } = group[0];
    let listed = group.iter().take(MOST_LISTED);
    json!({
        "code": code.to_string(), "severity": severity.as_str(), "title": title, "help": help,
        "cause": cause.lines().collect::<Value>(), "count": group.len(),
        "listed": listed.map(|found| json!({"url": found.url, "file": found.file, "line": found.line, "message": found.message})).collect::<Value>(),
    })
}
