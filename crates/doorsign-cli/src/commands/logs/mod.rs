//! `doorsign logs`: which robots cost most, who ignores the file, and what to do.

mod advice;
mod doubts;
#[cfg(feature = "datasets")]
mod history;
mod html;
mod rules;
mod sources;
mod tables;
mod text;
mod verdict;

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use doorsign::Dialect;
use doorsign_guard::Rules;
use doorsign_traffic::{LogFormat, Logs, RobotReport};

use self::advice::{Advice, Step};
use self::rules::SiteRules;
use self::tables::By;
use crate::exemptions::Exemptions;
use crate::network::Fetching;
use crate::output::TableFormat;
use crate::source::{SiteSource, Source, host_parser};
use crate::status::Status;
use crate::terminal::{self, count, safe};
use crate::time;
use crate::verification::Verification;

const FORGERY: &str = "A User-Agent can be forged, so a row may be someone posing as that robot.";

/// Find in access logs which robots cost most or ignore robots.txt
#[derive(clap::Args)]
pub struct Args {
    /// Access logs or folders of them, plain or compressed, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    logs: Vec<Source>,
    /// The robots.txt: a file, a site or URL to fetch, or a WARC of its history. With HOST= it
    /// is for that host alone; repeat it for several [default: report only costs]
    #[arg(long, value_name = "[HOST=]SOURCE")]
    robots: Vec<SiteSource>,
    /// Judge only the requests for this virtual host; repeat it for several
    #[arg(long, value_name = "NAME", value_parser = host_parser)]
    host: Vec<String>,
    /// An nginx log_format or Apache LogFormat, for a layout that is not recognised
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// When the file took effect. Robots get 24 hours from then to notice
    #[arg(long, value_name = "TIME", value_parser = time::parse, requires = "robots")]
    since: Option<SystemTime>,
    /// Also write a self-contained report with a timeline for each robot
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Whose reading of the file to hold robots to; auto is each known crawler's own
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = super::dialect_parser())]
    dialect: Dialect,
    /// Print one table, whole, with a row for each of these [default: robot; as text, a summary of all]
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<By>,
    /// How to print the rows
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    /// Hold tools to the whole file too, such as curl, monitors and webhooks
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    exemptions: Exemptions,
    #[command(flatten)]
    verification: Verification,
    #[command(flatten)]
    fetching: Fetching,
}

/// What a summary says beside its tables.
struct Summary {
    verdict: Vec<String>,
    steps: Vec<Step>,
    has_file: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let sources = sources::find(&args.logs)?;
    let report_path = args.html.as_ref().and_then(|path| path.canonicalize().ok());
    let is_report = |source: &Source| matches!(source, Source::File(path) if report_path.is_some() && path.canonicalize().ok() == report_path);
    ensure!(
        !sources.iter().chain(args.robots.iter().map(|site| &site.source)).any(is_report),
        "the report would overwrite an input"
    );

    SiteSource::ensure_distinct(&args.robots)?;
    let (mut files, mut hosts, mut outages) = (Vec::new(), args.host.clone(), Vec::new());
    for site in &args.robots {
        let read = SiteRules::read(args, site)?;
        if args.host.is_empty() && args.robots.len() == 1 && site.host.is_none() {
            hosts = read.hosts;
        }
        outages.extend(read.outages);
        files.push(read.file);
    }
    let file_date = files.iter().map(|file| file.date).max().unwrap_or(i64::MAX);
    let for_others = files.extract_if(.., |file| file.host.is_none()).next();
    let logs = Logs::new(for_others.unwrap_or_else(|| Rules::history([]).into()));
    let logs = args.verifying(files.into_iter().fold(logs, Logs::site))?;
    let mut logs = hosts.iter().fold(logs, |logs, host| logs.host(host));
    logs = args.log_format.clone().into_iter().fold(logs, Logs::format);
    for source in &sources {
        logs.read(source.open()?, &source.to_string());
    }
    let report = logs.finish();
    let doubts = doubts::find(&report, &hosts, &outages, args);
    if report.volume.requests == 0 && doubts.is_incomplete {
        doubts.messages.iter().for_each(terminal::error);
        return Ok(Status::Failed);
    }
    let advice = Advice { report: &report, args, hosts: &hosts };
    let summary = Summary {
        verdict: verdict::sentences(&report, args, file_date),
        steps: advice.steps(),
        has_file: !args.robots.is_empty(),
    };
    if let Some(path) = &args.html {
        doorsign_io::write_whole(
            path,
            html::page(&report, &summary, &doubts.messages)?.as_bytes(),
        )?;
    }
    match (args.format, args.by) {
        (TableFormat::Text, by) => text::print(&report, &summary, by)?,
        (format, by) => tables::print(&report, by.unwrap_or(By::Robot), format)?,
    }
    doubts.messages.iter().for_each(terminal::warning);
    let (robots, requests) =
        (count(report.robots.len(), "robot"), count(report.volume.requests as usize, "request"));
    let remedy = if args.verification.verify { "" } else { " --verify tells them apart." };
    terminal::note(format_args!("{robots} in {requests}. {FORGERY}{remedy}"));
    if args.format != TableFormat::Text || args.by.is_some() {
        for Step { text, command, .. } in advice.enforcement() {
            terminal::note(format_args!("{text} Run: {}", command.unwrap_or_default()));
        }
    }
    Ok(match report.robots.iter().any(|robot| robot.violations() > 0) {
        _ if doubts.is_incomplete => Status::Failed,
        true => Status::No,
        false if doubts.may_hide_offenders => Status::Failed,
        false => Status::Yes,
    })
}

impl Args {
    fn verifying(&self, logs: Logs) -> Result<Logs> {
        let logs = logs.settings(self.exemptions.settings(self.strict, false)?);
        let logs = logs.proofs(self.verification.fetch_proofs(&self.fetching)?);
        #[cfg(feature = "verify")]
        if let Some(dns) = self.verification.dns()? {
            return Ok(
                logs.look_up(move |claims| crate::network::block_on(dns.confirm_all(claims)))
            );
        }
        Ok(logs)
    }
}

fn label(robot: &RobotReport) -> String {
    let mark =
        robot.verified.map_or("", |verified| if verified { " (verified)" } else { " (impostor)" });
    let site = robot.host.as_ref().map(|host| format!(" on {host}"));
    format!("{}{mark}{}", safe(&robot.agent), site.unwrap_or_default())
}

fn date(seconds: i64) -> String {
    let moment = doorsign_gate::time::from_seconds(seconds);
    doorsign_gate::time::timestamp(moment).strftime("%F").to_string()
}

fn size(bytes: u64) -> String {
    let power = bytes.max(1).ilog(1000).min(4);
    let (amount, unit) =
        (bytes as f64 / 1000_u64.pow(power) as f64, ["B", "kB", "MB", "GB", "TB"][power as usize]);
    format!("{amount:.*} {unit}", if power == 0 { 0 } else { 2 })
}
