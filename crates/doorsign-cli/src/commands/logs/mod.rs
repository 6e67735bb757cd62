//! `doorsign logs`: who ignores the file?

mod html;

use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use doorsign::{Crawler, Dialect, Robots};
use doorsign_bulk::internal::{AddressRanges, Logs, RobotReport};
use serde_json::json;

use crate::network::Fetching;
use crate::output::{Rows, TableFormat};
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{self, BAD, FAINT, GOOD, HEADING, Styled, count, safe};
use crate::{atomic, time};

const FORGERY: &str = "A User-Agent can be forged, so a row may be someone posing as that robot.";

/// Hold access logs against a robots.txt, and report which robots ignore it
#[derive(clap::Args)]
pub struct Args {
    /// Access logs: combined or JSON Lines, plain or gzip, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    logs: Vec<Source>,
    /// The robots.txt: a file, or a site or URL to fetch
    #[arg(long, value_name = "SOURCE")]
    robots: Source,
    /// When the file took effect. Robots get 24 hours from then to notice
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    since: Option<SystemTime>,
    /// An operator's published addresses, such as Google=googlebot.json, to tell impostors apart
    #[arg(long, value_name = "[NAME=]FILE")]
    ranges: Vec<String>,
    /// Also write a self-contained report with a timeline for each robot
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Whose reading of the file to hold robots to; auto is each known crawler's own
    #[arg(long, default_value = "standard", ignore_case = true, value_parser = super::dialect_parser())]
    dialect: Dialect,
    /// How to print the robots
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    fetching: Fetching,
}

fn read_ranges(argument: &str) -> Result<AddressRanges> {
    let (owner, path) =
        argument.split_once('=').map_or((None, argument), |(owner, path)| (Some(owner), path));
    let stem = std::path::Path::new(path).file_stem().and_then(|stem| stem.to_str());
    let owner = owner.or_else(|| Some(Crawler::find(stem?)?.token));
    let owner = owner
        .with_context(|| format!("say whose addresses these are, as in --ranges Google={path}"))?;
    AddressRanges::parse(
        owner,
        &Source::File(path.into()).read(doorsign::MAX_ROBOTS_BYTES, "list")?,
    )
    .context(path.to_owned())
}

pub fn run(args: &Args) -> Result<Status> {
    let report_path = args.html.as_ref().and_then(|path| path.canonicalize().ok());
    let is_report = |source: &Source| matches!(source, Source::File(path) if report_path.is_some() && path.canonicalize().ok() == report_path);
    ensure!(
        !args.logs.iter().chain([&args.robots]).any(is_report),
        "the report would overwrite an input"
    );
    let robots_txt = Robots::parse_as(
        args.fetching.read_robots(&args.robots, None)?.reachable_bytes()?,
        args.dialect,
    );
    super::warn_once(&args.robots, &robots_txt.notices_for_anyone());
    let mut logs = args.since.into_iter().fold(Logs::new(robots_txt), Logs::since);
    for argument in &args.ranges {
        logs = logs.ranges(read_ranges(argument)?);
    }
    for source in &args.logs {
        logs.read(source.open()?, &source.to_string())
            .with_context(|| format!("cannot read {source}"))?;
    }
    let report = logs.finish();
    super::warn_of_skipped(&report.damaged, "damaged line");
    ensure!(
        report.requests > 0 || report.damaged.count == 0,
        "no line is in the common, combined or JSON log format"
    );
    if report.without_user_agent > 0 {
        let lines = count(report.without_user_agent as usize, "line");
        terminal::warning(format_args!(
            "{lines} without a User-Agent field could not be judged; log in the combined format"
        ));
    }
    if let Some(path) = &args.html {
        atomic::write(path, html::page(&report).as_bytes())?;
    }

    let mut rows = Rows::new(args.format);
    let width = report
        .robots
        .iter()
        .map(|robot| label(robot).chars().count())
        .max()
        .unwrap_or(0)
        .clamp(5, 40);
    for (place, robot) in report.robots.iter().enumerate() {
        let RobotReport {
            agent, requests, disallowed, too_fast, outside_hours, read_robots, ..
        } = robot;
        let busiest = robot.busiest_day().map(|day| (date(day.start), day.requests));
        let row = json!({
            "agent": agent, "requests": requests, "disallowed": disallowed, "too_fast": too_fast, "outside_hours": outside_hours,
            "read_robots": read_robots, "verified": robot.verified, "busiest_day": busiest.as_ref().map(|(day, _)| day),
            "busiest_day_requests": busiest.as_ref().map(|(_, requests)| requests), "examples": robot.examples,
        });
        rows.write(&row, |out| {
            if place == 0 {
                let columns = "requests  disallowed  too fast  outside hours  read robots.txt  busiest day";
                writeln!(out, "{}", Styled(HEADING, format_args!("{:width$}  {columns}", "robot")))?;
            }
            let name = Styled(if robot.violations() > 0 { BAD } else { GOOD }, label(robot));
            let (read, (day, most)) = (if *read_robots { "yes" } else { "never" }, busiest.clone().unwrap_or_default());
            writeln!(out, "{name:width$}  {requests:8}  {disallowed:10}  {too_fast:8}  {outside_hours:13}  {read:15}  {day} ({most})")?;
            robot.examples.iter().try_for_each(|path| writeln!(out, "  {}", Styled(FAINT, safe(path))))
        })?;
    }
    rows.flush()?;
    for robot in report.robots.iter().filter(|robot| robot.too_fast > 0) {
        if Crawler::find(&robot.agent).is_some_and(|known| known.obeys_crawl_delay == Some(false)) {
            terminal::note(format_args!(
                "{} is known not to read Crawl-delay; 429 or 503 slows it",
                robot.agent
            ));
        }
    }
    let (robots, requests) =
        (count(report.robots.len(), "robot"), count(report.requests as usize, "request"));
    terminal::note(format_args!("{robots} in {requests}. {FORGERY} --ranges tells them apart."));
    Ok(if report.robots.iter().any(|robot| robot.violations() > 0) {
        Status::No
    } else {
        Status::Yes
    })
}

fn label(robot: &RobotReport) -> String {
    let mark =
        robot.verified.map_or("", |verified| if verified { " (verified)" } else { " (impostor)" });
    format!("{}{mark}", safe(&robot.agent))
}

fn date(seconds: i64) -> String {
    doorsign_bulk::internal::rfc3339(seconds).split('T').next().unwrap_or_default().to_owned()
}
