//! `doorsign logs`: who ignores the file?

mod advice;
mod doubts;
#[cfg(feature = "datasets")]
mod history;
mod html;
mod rules;
mod tables;
mod text;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use doorsign::Dialect;
use doorsign_gate::Target;
use doorsign_traffic::{LogFormat, Logs, RobotReport};

use self::rules::SiteRules;
use self::tables::By;
use crate::exemptions::Exemptions;
use crate::network::Fetching;
use crate::output::TableFormat;
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{self, count, safe};
use crate::time;
use crate::verification::Verification;

const FORGERY: &str = "A User-Agent can be forged, so a row may be someone posing as that robot.";

/// Hold access logs against a robots.txt, and report which robots ignore it
#[derive(clap::Args)]
pub struct Args {
    /// Access logs or folders of them, plain or compressed, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    logs: Vec<Source>,
    /// The robots.txt: a file, a site or URL to fetch, or a WARC of its history
    #[arg(long, value_name = "SOURCE")]
    robots: Source,
    /// Judge only the requests for this virtual host; repeat it for several
    #[arg(long, value_name = "NAME", value_parser = host_parser)]
    host: Vec<String>,
    /// An nginx log_format or Apache LogFormat, for a layout that is not recognised
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// When the file took effect. Robots get 24 hours from then to notice
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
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

/// A host, however it is typed: as a URL, or in its own script.
pub(super) fn host_parser(text: &str) -> Result<String, &'static str> {
    let url = Target::parse(text).or_else(|_| Target::parse(format!("http://{text}")));
    url.map(|url| url.host().to_owned()).map_err(|_| "write a host, such as example.com")
}

pub fn run(args: &Args) -> Result<Status> {
    let mut sources = Vec::new();
    for source in &args.logs {
        match source {
            Source::File(folder) if folder.is_dir() => sources.extend(logs_below(folder)?),
            _ => sources.push(source.clone()),
        }
    }
    ensure!(!sources.is_empty(), "there is no log in {}", args.logs[0]);
    let report_path = args.html.as_ref().and_then(|path| path.canonicalize().ok());
    let is_report = |source: &Source| matches!(source, Source::File(path) if report_path.is_some() && path.canonicalize().ok() == report_path);
    ensure!(
        !sources.iter().chain([&args.robots]).any(is_report),
        "the report would overwrite an input"
    );

    let SiteRules { rules, hosts: own_hosts, outages } = SiteRules::read(args)?;
    let hosts = if args.host.is_empty() { own_hosts } else { args.host.clone() };
    let mut logs =
        hosts.iter().fold(args.verifying(Logs::new(rules))?, |logs, host| logs.host(host));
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
    let advice = advice::for_offenders(&report, args, &hosts);
    if let Some(path) = &args.html {
        doorsign_io::write_whole(
            path,
            html::page(&report, &doubts.messages, advice.as_deref()).as_bytes(),
        )?;
    }
    match (args.format, args.by) {
        (TableFormat::Text, by) => text::print(&report, by)?,
        (format, by) => tables::print(&report, by.unwrap_or(By::Robot), format)?,
    }
    doubts.messages.iter().for_each(terminal::warning);
    let (robots, requests) =
        (count(report.robots.len(), "robot"), count(report.volume.requests as usize, "request"));
    let remedy = if args.verification.verify { "" } else { " --verify tells them apart." };
    terminal::note(format_args!("{robots} in {requests}. {FORGERY}{remedy}"));
    advice
        .iter()
        .for_each(|command| terminal::note(format_args!("to stop the offenders: {command}")));
    Ok(match report.robots.iter().any(|robot| robot.violations() > 0) {
        _ if doubts.is_incomplete => Status::Failed,
        true => Status::No,
        false if doubts.may_hide_offenders => Status::Failed,
        false => Status::Yes,
    })
}

impl Args {
    fn history(&self) -> Option<&Path> {
        let Source::File(path) = &self.robots else { return None };
        #[cfg(feature = "datasets")]
        let is_history = doorsign_archive::is_warc(path);
        #[cfg(not(feature = "datasets"))]
        let is_history = path.to_string_lossy().contains(".warc");
        is_history.then_some(path)
    }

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

/// Servers keep their error logs in the same folder, and those hold no requests.
fn logs_below(folder: &Path) -> Result<impl Iterator<Item = Source>> {
    let is_access_log = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        path.is_file() && !["error.log", "error_log"].iter().any(|part| name.contains(part))
    };
    Ok(doorsign_io::files_below(folder, b".")?.into_iter().filter(is_access_log).map(Source::File))
}

fn label(robot: &RobotReport) -> String {
    let mark =
        robot.verified.map_or("", |verified| if verified { " (verified)" } else { " (impostor)" });
    format!("{}{mark}", safe(&robot.agent))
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
