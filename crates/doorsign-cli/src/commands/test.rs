//! `doorsign test`: does a robots.txt do what its owner expects?

use std::io::Write;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use doorsign::{Dialect, Robots};
use doorsign_gate::without_password;
use doorsign_lint::{Expectations, TestResult};
use serde_json::json;

use crate::network::Fetching;
use crate::output::{Rows, TableFormat};
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{self, BAD, Styled, safe};
use crate::time;

/// Test a robots.txt against a table of expected answers
#[derive(clap::Args)]
pub struct Args {
    /// The table, as a spreadsheet saves it: a CSV or TSV file, or - for stdin
    expectations: Source,
    /// The robots.txt: a file, - for stdin, or a site or URL to fetch
    #[arg(long, value_name = "SOURCE")]
    robots: Source,
    /// Whose reading of the file to follow; auto is each known crawler's own
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = super::dialect_parser())]
    dialect: Dialect,
    /// Apply Visit-time at this moment [default: judge the paths alone]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    at: Option<SystemTime>,
    /// How to print the results; text shows only the failures
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    fetching: Fetching,
}

pub fn run(args: &Args) -> Result<Status> {
    let source = &args.expectations;
    ensure!(
        (source, &args.robots) != (&Source::Stdin, &Source::Stdin),
        "only one input can come from stdin"
    );
    let table = read_table(source)?;
    ensure!(args.at.is_some() || !table.needs_time(), "to expect wait, give a time with --at");
    let robots = Robots::parse_as(
        args.fetching.read_robots(&args.robots, None)?.reachable_bytes()?,
        args.dialect,
    );

    super::refuse_misspelt(table.rows().iter().map(|row| row.agent.as_str()), &[&robots])
        .with_context(|| source.to_string())?;
    ensure!(!robots.is_html(), "{} is an HTML page, in which robots find no rules", args.robots);

    let mut rows = Rows::new(args.format);
    let (mut failed, mut status) = (0, Status::Yes);
    for outcome in table.judge(&robots, args.at) {
        let TestResult { expectation: row, passed, verdict, line, ref reason, .. } = outcome;
        if !passed {
            failed += 1;
            status = status.max(Status::No).max(verdict.into());
        }
        let result = json!({
            "row": row.line,
            "agent": row.agent,
            "url": without_password(&row.url),
            "expected": row.verdict.as_str(),
            "verdict": verdict.as_str(),
            "passed": passed,
            "line": line,
            "reason": reason,
        });
        rows.write(&result, |out| {
            if passed {
                return Ok(());
            }
            let text = format!("{source}:{}: {}", row.line, describe(&outcome));
            writeln!(out, "{} {}", Styled(BAD, "FAILED"), safe(&text))
        })?;
    }
    rows.flush()?;
    terminal::note(format_args!(
        "{} of {} met",
        table.rows().len() - failed,
        terminal::count(table.rows().len(), "expectation")
    ));
    Ok(status)
}

pub(super) fn read_table(source: &Source) -> Result<Expectations> {
    Expectations::read(source.read(doorsign::MAX_ROBOTS_BYTES, "table")?)
        .with_context(|| source.to_string())
}

/// How an expectation failed.
pub(super) fn describe(
    TestResult { expectation: row, verdict, reason, .. }: &TestResult<'_>,
) -> String {
    let url = without_password(&row.url);
    format!("{} on {url} should be {}, but is {verdict}. {reason}", row.agent, row.verdict)
}
