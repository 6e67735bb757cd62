//! `doorsign filter`: keep the rows of a dataset that their sites allowed.

mod account;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail, ensure};
use doorsign::{Agent, Dialect, Purpose, Use};
use doorsign_bulk::{Captures, Filter, Job, RowVerdict, Summary, When};
use serde_json::{Value, json};

use crate::output::{self, Format};
use crate::status::Status;
use crate::terminal::{self, HEADING, Styled, count, safe};
use crate::{interrupt, progress, time};

/// Keep the rows of a dataset that robots.txt allowed
#[derive(clap::Args)]
pub struct Args {
    /// A list of URLs, CSV, TSV or JSON Lines (also gzip or zstd) or Parquet, or a folder of them.
    /// Several go into one output folder. - is stdin
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The captures: folders of HOST.txt, WARC files, folders of those, or one index
    #[arg(long, value_name = "DIR_OR_WARC", required = true, num_args = 1..)]
    robots: Vec<PathBuf>,
    /// A robot that must be allowed; give several to ask for all of them
    #[arg(long = "agent", value_name = "NAME", num_args = 1.., required_unless_present = "purposes", value_parser = super::agent_parser)]
    agents: Vec<String>,
    /// Every known crawler with this purpose, such as ai-training, and the use that it implies
    #[arg(long = "purpose", value_name = "PURPOSE")]
    purposes: Vec<Purpose>,
    /// Also refuse rows whose signals refuse this use: train-ai, ai-input or search
    #[arg(long = "use", value_name = "USE")]
    uses: Vec<Use>,
    /// Where the rows go, in the input's format. With - they go to stdout, and the summary to stderr
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// The column with the URL: a name, a path such as metadata.url, or with no header a number
    #[arg(long, value_name = "NAME", default_value = "url")]
    column: String,
    /// What to do with rows whose robots.txt is unknown
    #[arg(long, value_parser = ["keep", "drop"], default_value = "drop")]
    unknown: String,
    /// What becomes of rows whose robots.txt could not be fetched
    #[arg(long, value_parser = ["keep", "drop"], default_value = "drop")]
    unreachable: String,
    /// An older permission is unknown, such as 90d [default: 365d with --at or --time-column]
    #[arg(long, value_name = "AGE", value_parser = time::age, conflicts_with = "ever")]
    max_age: Option<Duration>,
    /// Also write the dropped rows here, with their evidence
    #[arg(long, value_name = "OUT")]
    rejected: Option<PathBuf>,
    /// Write an account of the run for a dataset card, as .md or .html
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Keep every row, and add its verdict, agent, rule, line and capture time
    #[arg(long)]
    annotate: bool,
    /// Also add its cause and group, and the capture's status, digest, URL and record
    #[arg(long, requires = "annotate")]
    evidence: bool,
    /// What the added columns' names start with
    #[arg(long, value_name = "TEXT", default_value = "robots_", requires = "annotate")]
    prefix: String,
    /// Write a folder shard by shard, skip a bad shard, and do only what an earlier run left undone
    #[arg(long)]
    resume: bool,
    /// Use the capture in force at this moment [default: the latest]
    #[arg(long, value_name = "TIME", value_parser = time::parse, group = "when")]
    at: Option<SystemTime>,
    /// Use the capture in force at each row's own time, from this column
    #[arg(long, value_name = "NAME", group = "when")]
    time_column: Option<String>,
    /// Refuse a row if any capture ever did
    #[arg(long, group = "when")]
    ever: bool,
    /// Whose reading of the files to follow; auto is each known crawler's own
    #[arg(long, default_value = "standard", ignore_case = true, value_parser = super::dialect_parser())]
    dialect: Dialect,
    /// How to print the summary
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

/// Of the hosts whose file a person should read.
const MOST_FLAGGED: usize = 1000;

impl Args {
    /// Before any work, so that a long job does not fail at its end.
    fn check_outputs(&self) -> Result<()> {
        let extras = || self.rejected.iter().chain(&self.report);
        let is_stream = |path: &PathBuf| {
            path.as_os_str() == "-" || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
        };
        ensure!(
            self.rejected.is_none() || !self.inputs.iter().any(is_stream),
            "--rejected reads the rows twice, so they cannot come through a pipe"
        );
        for path in extras() {
            let same = |other: &&PathBuf| {
                doorsign_io::resolved(other).ok() == doorsign_io::resolved(path).ok()
            };
            let all = self.inputs.iter().chain(&self.robots).chain([&self.output]).chain(extras());
            ensure!(
                all.filter(same).count() == 1 && !is_stream(path),
                "{} needs a name of its own",
                path.display()
            );
        }
        Ok(self.report.iter().try_for_each(|path| doorsign_io::check_writable(path))?)
    }
}

pub fn run(args: &Args) -> Result<Status> {
    if let Some(purpose) = args.agents.iter().find_map(|name| name.parse::<Purpose>().ok()) {
        bail!("{purpose} is a purpose and no robot's name; write --purpose {purpose}");
    }
    args.check_outputs()?;
    super::warn_of_misspelt(&args.agents);
    interrupt::discard_drafts_on_signal();
    let spinner = progress::spinner().with_message("reading the captures");
    let captures = Captures::read(&args.robots)?;
    drop(spinner);
    super::warn_of_skipped(captures.damaged(), "damaged record");
    super::warn_of_empty(captures.empty_files());
    ensure!(!captures.is_empty(), "there is no capture of any robots.txt in what --robots names");
    let damaged = captures.damaged().count;

    let (mut agents, mut uses): (Vec<Agent>, _) =
        (args.agents.iter().map(Agent::from).collect(), args.uses.clone());
    for purpose in &args.purposes {
        agents.extend(purpose.crawlers().map(|crawler| Agent::new(crawler.token)));
        uses.extend(purpose.implied_use());
    }
    let when = args.at.map_or(if args.ever { When::Ever } else { When::Latest }, When::At);
    let asks_use = !uses.is_empty();
    let filter = Filter::new(captures, agents).dialect(args.dialect).uses(uses).when(when);
    let filter = args.max_age.into_iter().fold(filter, Filter::max_age);
    if asks_use && filter.about().terms.is_none() {
        terminal::warning(
            "this index has no pages and no tdmrep.json, since it is of format 1; build it again",
        );
    }
    let mut job = Job::default();
    (job.column, job.time_column) = (args.column.clone(), args.time_column.clone());
    (job.keep_unknown, job.annotate) = (args.unknown == "keep", args.annotate);
    job.keep_unreachable = args.unreachable == "keep";
    (job.evidence, job.prefix, job.resume) = (args.evidence, args.prefix.clone(), args.resume);

    let bar = progress::bar(None, "rows");
    let summary = match job.run(&filter, &args.inputs, &args.output, |rows| bar.inc(rows)) {
        Err(error) if error.is_closed_pipe() => return Ok(Status::Yes),
        summary => summary?,
    };
    drop(bar);
    warn(&summary);

    let is_piped = ["-", "/dev/stdout"].iter().any(|name| args.output.as_os_str() == *name);
    let mut out: Box<dyn Write> =
        if is_piped { Box::new(anstream::stderr()) } else { Box::new(output::stdout()) };
    let (hosts, flagged) = (filter.top_hosts(10), filter.flagged_hosts(MOST_FLAGGED));
    if let Some(path) = &args.rejected {
        let mut job = job.clone();
        (job.annotate, job.evidence, job.only_rejected) = (true, true, true);
        job.run(&filter, &args.inputs, path, |_| ())?;
    }
    if let Some(path) = &args.report {
        let run = account::Run {
            args,
            job: &job,
            filter: &filter,
            summary: &summary,
            flagged: &flagged,
            damaged,
        };
        run.write(path)?;
    }
    let flagged: Vec<_> = flagged.iter().map(|(host, rows)| (&**host, *rows)).collect();
    let hosts: Vec<_> = hosts.iter().map(|(host, rows)| (&**host, *rows)).collect();
    match args.format {
        Format::Json => output::write_json(
            &mut out,
            &report(&summary, [&hosts, &flagged], damaged, job.settings(&filter)),
        )?,
        Format::Text => print(&mut out, &summary, [&hosts, &flagged])?,
    }
    out.flush()?;
    // The process ends now, which frees a million policies sooner than dropping each.
    std::mem::forget(filter);
    let rows = summary.kept + summary.dropped;
    ensure!(rows == 0 || summary.invalid.count < rows, "no row could be judged");
    Ok(if summary.failed.is_empty() { Status::Yes } else { Status::Failed })
}

fn warn(summary: &Summary) {
    if !summary.passed_over.is_empty() {
        let names: Vec<_> = summary.passed_over.iter().map(|path| path.to_string_lossy()).collect();
        let names = terminal::some_names(names.iter().map(AsRef::as_ref));
        terminal::note(format_args!(
            "passed over what is no table of URLs or starts with _: {names}"
        ));
    }
    for path in &summary.removed {
        terminal::note(format_args!("removed {}, whose input is gone", path.display()));
    }
    if summary.resumed > 0 {
        terminal::note(format_args!(
            "an earlier run had done {}",
            count(summary.resumed as usize, "shard")
        ));
    }
    super::warn_of_skipped(&summary.invalid, "invalid row");
    summary.why_unknown().into_iter().for_each(terminal::warning);
    summary.failed.iter().for_each(|error| terminal::error(format_args!("skipped {error}")));
}

fn verdicts(summary: &Summary) -> impl Iterator<Item = (&str, u64)> {
    RowVerdict::ALL.iter().map(|&verdict| (verdict.as_str(), summary.count(verdict)))
}

fn report(
    summary: &Summary,
    [hosts, flagged]: [&[(&str, u64)]; 2],
    damaged: u64,
    settings: Value,
) -> Value {
    let hosts = hosts.iter().map(|(host, refused)| json!({"host": host, "refused": refused}));
    json!({
        "rows": summary.kept + summary.dropped,
        "kept": summary.kept,
        "dropped": summary.dropped,
        "verdicts": verdicts(summary).collect::<Value>(),
        "top_hosts": hosts.collect::<Value>(),
        "damaged_records": damaged,
        "agents": summary.agents,
        "groups": summary.groups,
        "causes": summary.causes,
        "flagged_hosts": flagged.iter().map(|(host, rows)| json!({"host": host, "rows": rows})).collect::<Value>(),
        "passed_over": summary.passed_over.iter().map(|path| path.to_string_lossy()).collect::<Value>(),
        "failed_shards": summary.failed.iter().map(ToString::to_string).collect::<Value>(),
        "version": env!("CARGO_PKG_VERSION"),
        "settings": settings,
    })
}

fn print(
    out: &mut dyn Write,
    summary: &Summary,
    [hosts, flagged]: [&[(&str, u64)]; 2],
) -> Result<()> {
    let (kept, dropped) = (summary.kept, summary.dropped);
    let rows = format!("{} rows: {kept} kept, {dropped} dropped", kept + dropped);
    let [causes, groups] = [&summary.causes, &summary.groups]
        .map(|counts| counts.iter().map(|(name, rows)| (name.as_str(), *rows)).collect());
    let sections: [(&str, Vec<(&str, u64)>); 5] = [
        (&rows, verdicts(summary).collect()),
        ("By cause", causes),
        ("By the group that refuses (* is every robot)", groups),
        ("Hosts with the most refused rows", hosts.to_vec()),
        (
            "Allowed, but read their licence or comment on data mining",
            flagged[..flagged.len().min(10)].to_vec(),
        ),
    ];
    for (heading, counts) in sections.iter().filter(|(_, counts)| !counts.is_empty()) {
        writeln!(out, "{}", Styled(HEADING, heading))?;
        counts.iter().try_for_each(|(name, rows)| writeln!(out, "{rows:>12}  {}", safe(name)))?;
    }
    Ok(())
}
