//! `doorsign lint`: find and fix mistakes.

mod formats;

use std::io::Write;

use anyhow::{Result, bail};
use doorsign_lint::{Differ, Finding, Fixes, Linter, Rule, Severity};

use crate::network::{Fetching, RobotsText};
use crate::source::Source;
use crate::status::Status;
use crate::{output, terminal};
use formats::LintFormat;

/// Find mistakes in a robots.txt, and fix them
#[derive(clap::Args)]
pub struct Args {
    /// Files, - for stdin, or sites or URLs to fetch
    #[arg(value_name = "SOURCE", required_unless_present = "explain")]
    sources: Vec<Source>,
    /// Fix the lines that are invalid and have one meaning, and say what that changes
    #[arg(long)]
    fix: bool,
    /// Make the likely fixes too
    #[arg(long, conflicts_with = "fix")]
    fix_all: bool,
    /// Turn a rule off, and its fix with it; repeat it or use commas for several
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Show the minor notes too. JSON and SARIF always have them
    #[arg(long)]
    all: bool,
    /// The least severity that makes the exit status 1
    #[arg(
        long,
        value_name = "SEVERITY",
        value_enum,
        ignore_case = true,
        default_value = "warning"
    )]
    fail_on: FailOn,
    /// Describe a rule
    #[arg(long, value_name = "CODE", conflicts_with = "sources")]
    explain: Option<String>,
    /// How to print the findings
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: LintFormat,
    #[command(flatten)]
    fetching: Fetching,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Note,
    Never,
}

impl FailOn {
    pub fn includes(self, severity: Severity) -> bool {
        match self {
            Self::Error => severity >= Severity::Error,
            Self::Warning => severity >= Severity::Warning,
            Self::Note => true,
            Self::Never => false,
        }
    }
}

pub fn run(args: &Args) -> Result<Status> {
    let mut out = output::stdout();
    if let Some(code) = &args.explain {
        let Some(Rule { code, severity, what, why, bad, good, .. }) = Rule::find(code) else {
            bail!(doorsign_lint::Error::UnknownCode(code.clone()));
        };
        write!(
            out,
            "{code} ({})\n\n{what}\n{why}\n\nBad:\n{bad}\nGood:\n{good}",
            severity.as_str()
        )?;
        out.flush()?;
        return Ok(Status::Yes);
    }
    let linter = args.ignore.iter().try_fold(Linter::new(), |linter, code| linter.ignore(code))?;
    let (mut reports, mut status) = (Vec::new(), Status::Yes);
    let fails =
        |found: &Finding| (args.all || !found.minor) && args.fail_on.includes(found.severity);
    for source in &args.sources {
        match lint(source, linter.clone(), args) {
            Ok(findings) => {
                status =
                    status.max(if findings.iter().any(fails) { Status::No } else { Status::Yes });
                reports.push((source.to_string(), findings));
            }
            Err(error) => {
                terminal::error(format_args!("{error:#}"));
                status = Status::Failed;
            }
        }
    }
    if !reports.is_empty() {
        args.format.write(&mut out, reports, args.all)?;
    }
    out.flush()?;
    Ok(status)
}

fn lint(source: &Source, linter: Linter, args: &Args) -> Result<Vec<Finding>> {
    let fixes = args.fix.then_some(Fixes::Certain).or(args.fix_all.then_some(Fixes::All));
    if fixes.is_some() && !matches!(source, Source::File(_)) {
        bail!("cannot fix {source}, which is not a file");
    }
    let _lock = match source {
        Source::File(path) if fixes.is_some() => Some(doorsign_io::lock_file(path, || ())?),
        _ => None,
    };
    let text = args.fetching.read_robots(source, None)?;
    let file = text.reachable_bytes()?;
    let linter = match &text {
        RobotsText::Fetched(url, fetched) => {
            if fetched.body().is_none() && fetched.status_in_place_of_file().is_none() {
                terminal::note(format_args!(
                    "{url} does not exist, so robots may fetch everything"
                ));
            }
            linter.location(url.as_str())
        }
        RobotsText::Local(_) => linter.location(&source.to_string()),
    };
    let (Some(fixes), Source::File(path)) = (fixes, source) else { return Ok(linter.lint(file)) };
    let fixed = linter.fix(file, fixes)?;
    if fixed != file {
        doorsign_io::write_whole(path, &fixed)?;
        terminal::note(format_args!("fixed {source}; for real crawlers, this is what changes:"));
        super::diff::write_text(&mut anstream::stderr(), &Differ::new().diff(file, &fixed))?;
    }
    Ok(linter.lint(fixed))
}
