//! A report for the terminal.

use std::io::{self, Write};

use clap::ValueEnum;
use doorsign_traffic::{LogReport, RobotReport};
use serde_json::Value;

use super::tables::{self, By, cell};
use super::{Summary, label};
use crate::output::{self, Stdout};
use crate::terminal::{BAD, FAINT, HEADING, Styled, safe};

const MOST_ROBOTS: usize = 10;
const MOST_ROWS: usize = 5;

/// One whole table, or the top of each between the verdict and the steps.
pub(super) fn print(report: &LogReport, summary: &Summary, only: Option<By>) -> io::Result<()> {
    let out = &mut output::stdout();
    match only {
        Some(By::Robot) => robots(out, &report.robots, summary.has_file, true)?,
        Some(by) => {
            lines(&tables::rows(report, by)).try_for_each(|line| writeln!(out, "{line}"))?
        }
        None => overview(out, report, summary)?,
    }
    out.flush()
}

fn overview(out: &mut Stdout, report: &LogReport, summary: &Summary) -> io::Result<()> {
    summary.verdict.iter().try_for_each(|line| writeln!(out, "{}", safe(line)))?;
    let (crawlers, tools) = report.crawlers_and_tools();
    if !crawlers.is_empty() {
        writeln!(out, "\n{}", Styled(HEADING, "Crawlers, the costliest first"))?;
        robots(out, &crawlers[..crawlers.len().min(MOST_ROBOTS)], summary.has_file, false)?;
        more(out, crawlers.len().saturating_sub(MOST_ROBOTS), By::Robot)?;
    }
    let tools = tables::tool_rows(tools);
    let all = By::SUMMARY.map(|(by, title)| (by, title, tables::summary_rows(report, by)));
    for (by, title, rows) in all.into_iter().chain([(By::Robot, tables::TOOLS, tools)]) {
        if !rows.is_empty() {
            writeln!(out, "\n{}", Styled(HEADING, title))?;
            let shown = tables::excerpt(&rows, by, MOST_ROWS);
            lines(shown).try_for_each(|line| writeln!(out, "{line}"))?;
            more(out, rows.len() - shown.len(), by)?;
        }
    }
    if !summary.steps.is_empty() {
        writeln!(out, "\n{}", Styled(HEADING, "What would help most"))?;
    }
    for (number, step) in (1..).zip(&summary.steps) {
        writeln!(out, "{number}. {}", safe(&step.text))?;
        step.command.iter().try_for_each(|command| writeln!(out, "   {}", safe(command)))?;
    }
    Ok(())
}

fn more(out: &mut Stdout, hidden: usize, by: By) -> io::Result<()> {
    let Some(name) = by.to_possible_value().filter(|_| hidden > 0) else { return Ok(()) };
    writeln!(out, "{}", Styled(FAINT, format_args!("{hidden} more with --by {}", name.get_name())))
}

fn robots(
    out: &mut Stdout,
    robots: &[RobotReport],
    has_file: bool,
    in_detail: bool,
) -> io::Result<()> {
    let row = |robot| tables::brief_row(robot, has_file);
    let mut lines = lines(&robots.iter().map(row).collect::<Vec<_>>());
    lines
        .next()
        .into_iter()
        .try_for_each(|heading| writeln!(out, "{}", Styled(HEADING, heading)))?;
    for (robot, line) in robots.iter().zip(lines) {
        let (name, rest) = line.split_at(label(robot).len());
        let style = if robot.offences > 0 && !robot.is_tool { BAD } else { anstyle::Style::new() };
        writeln!(out, "{}{rest}", Styled(style, name))?;
        let unread = (robot.unread_delay > 0).then(|| {
            format!(
                "{} sooner than Crawl-delay, which its operator says it does not read",
                robot.unread_delay
            )
        });
        for detail in
            robot.examples.iter().take(if in_detail { usize::MAX } else { 1 }).chain(&unread)
        {
            writeln!(out, "  {}", Styled(FAINT, safe(detail)))?;
        }
    }
    Ok(())
}

/// The heading and the rows, with numbers to the right.
fn lines(rows: &[Value]) -> impl Iterator<Item = String> + use<> {
    let mut lines = vec![String::new(); rows.len() + usize::from(!rows.is_empty())];
    for (column, first) in rows.first().and_then(Value::as_object).into_iter().flatten() {
        let cells = rows.iter().map(|row| cell(column, &row[column]));
        let cells: Vec<String> = [column.replace('_', " ")].into_iter().chain(cells).collect();
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0).min(44);
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line += &if first.is_number() {
                format!("{cell:>width$}  ")
            } else {
                format!("{cell:width$}  ")
            };
        }
    }
    lines.into_iter().map(|line| line.trim_end().to_owned())
}
