//! The report as one page that loads nothing and runs nothing.

use doorsign_bulk::internal::{LogReport, RobotReport};

use super::{FORGERY, date, label};
use crate::terminal::safe;

const DAY: i64 = 24 * 3600;
const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Who ignores robots.txt</title>
<style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .5rem .6rem; border-bottom: 1px solid #8884; text-align: right; vertical-align: top }
tr > :first-child, tr > :last-child { text-align: left }
code { display: block; font-size: 85%; font-weight: normal; opacity: .75; overflow-wrap: anywhere }
svg { width: 16rem; height: 2.5rem; fill: #7a93b8; background: #8881 }
.bad { color: #d43c2e; fill: #d43c2e; font-weight: 600 }
</style>
<h1>Who ignores robots.txt</h1>
"#;

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub(super) fn page(report: &LogReport) -> String {
    let days = || report.robots.iter().flat_map(|robot| &robot.days).map(|day| day.start);
    let (first, last) = (days().min().unwrap_or(0), days().max().unwrap_or(0));
    let rows: String =
        report.robots.iter().map(|robot| row(robot, first, (last - first) / DAY + 1)).collect();
    let breakers = report.robots.iter().filter(|robot| robot.violations() > 0).count();
    format!(
        "{HEAD}<p>{breakers} of {} robots broke the file between {} and {} (UTC). {FORGERY}</p>\n<table>\n\
        <tr><th>Robot<th>Requests<th>Disallowed<th>Too fast<th>Outside hours<th>Read robots.txt\
        <th>Requests a day, <span class=bad>violations</span>\n{rows}</table>\n",
        report.robots.len(),
        date(first),
        date(last),
    )
}

fn row(robot: &RobotReport, first: i64, days: i64) -> String {
    let examples: String =
        robot.examples.iter().map(|path| format!("<code>{}</code>", escape(&safe(path)))).collect();
    let faults = [robot.disallowed, robot.too_fast, robot.outside_hours]
        .map(|count| format!("<td{}>{count}", if count > 0 { " class=bad" } else { "" }));
    let highest = robot.busiest_day().map_or(1, |day| day.requests);
    let bars = robot.days.iter().map(|day| {
        let bar = |class, height: u64| {
            format!(
                "<rect class=\"{class}\" x=\"{}\" y=\"{}\" width=\".9\" height=\"{height}\"/>",
                (day.start - first) / DAY,
                highest - height
            )
        };
        let title = format!(
            "{}: {} requests, {} violations",
            date(day.start),
            day.requests,
            day.violations
        );
        format!(
            "<g><title>{title}</title>{}{}</g>",
            bar("", day.requests),
            bar("bad", day.violations)
        )
    });
    format!(
        "<tr><th>{}{examples}<td>{}{}<td>{}<td><svg viewBox=\"0 0 {days} {highest}\" preserveAspectRatio=\"none\">{}</svg>\n",
        escape(&label(robot)),
        robot.requests,
        faults.concat(),
        if robot.read_robots { "yes" } else { "never" },
        bars.collect::<String>(),
    )
}
