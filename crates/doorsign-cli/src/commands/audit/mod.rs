//! `doorsign audit`: conflicts between a site's robots.txt, sitemaps and pages.

mod html;
mod report;

use std::path::PathBuf;

use anyhow::{Context, Result};
use doorsign::Pattern;
use doorsign_audit::{Audit, LiveAudit};
use doorsign_gate::{Target, without_password};
use doorsign_net::{CrawlEvent, Gate, Outcome};

use super::crawl::{Extent, drive};
use super::lint::FailOn;
use crate::network::{Headers, OWN_USER_AGENT, Pacing, block_on};
use crate::output::TableFormat;
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{self, count};
use report::Report;

/// Crawl your own site, and report where its robots.txt, sitemaps and pages conflict
#[derive(clap::Args)]
pub struct Args {
    /// Where to start
    url: String,
    /// The robot whose view is judged. The crawl itself is made as doorsign
    #[arg(long, value_name = "NAME", default_value = "Googlebot")]
    agent: String,
    /// The site is yours, so also fetch the pages that robots.txt blocks, to find a hidden noindex
    #[arg(long)]
    own_site: bool,
    /// Never fetch paths like this, such as /account/ or '/*?buy='; repeat it for several
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Judge by this draft in place of the site's robots.txt
    #[arg(long, value_name = "SOURCE")]
    robots: Option<Source>,
    /// Also write the report as a web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The least severity that makes the exit status 1
    #[arg(
        long,
        value_name = "SEVERITY",
        value_enum,
        ignore_case = true,
        default_value = "warning"
    )]
    fail_on: FailOn,
    #[command(flatten)]
    headers: Headers,
    #[command(flatten)]
    extent: Extent,
    /// How to print the findings
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    pacing: Pacing,
}

pub fn run(args: &Args) -> Result<Status> {
    let start =
        Target::typed(&args.url).with_context(|| without_password(&args.url).into_owned())?;
    super::refuse_misspelt([args.agent.as_str()], &[])?;
    if let Some(path) = &args.html {
        // Before the crawl, which may take an hour.
        doorsign_io::check_writable(path)?;
    }
    let gate = args.pacing.builder(OWN_USER_AGENT).build()?;
    let mut audit =
        Audit::new(start.clone(), &args.agent).exclude(args.exclude.iter().map(Pattern::new));
    if let Some(draft) = &args.robots {
        audit = audit.draft(args.pacing.fetching.read_robots(draft, None)?.reachable_bytes()?);
    }
    let report = block_on(inspect(args, &start, &gate, audit))?;
    if let Some(path) = &args.html {
        doorsign_io::write_whole(path, html::page(&report)?.as_bytes())?;
    }
    report.write(args.format)?;
    report.gaps.iter().for_each(terminal::warning);
    report.limits.iter().for_each(terminal::note);
    terminal::note(report.tally());
    Ok(if report.conflicts.iter().any(|conflict| args.fail_on.includes(conflict.severity)) {
        Status::No
    } else if report.gaps.is_empty() {
        Status::Yes
    } else {
        Status::Failed
    })
}

async fn inspect(args: &Args, start: &Target, gate: &Gate, mut audit: Audit) -> Result<Report> {
    let mut live = LiveAudit::new(gate, &mut audit).headers(&args.headers.parse()?);
    let crawl = args.extent.bound(live.crawl().await?);
    let mut past_limit = 0;
    let tally = drive(crawl, async |event| {
        let is_past = |outcome| matches!(outcome, Outcome::MaxPages | Outcome::MaxDepth);
        past_limit +=
            usize::from(matches!(&event, CrawlEvent::Visit(visit) if is_past(visit.outcome)));
        live.observe(event).await;
        Ok(())
    })
    .await?;
    terminal::note(&tally);

    let mut was_stopped = tally.was_interrupted();
    if !was_stopped {
        let gate = if args.own_site { &owners_gate(args, start, gate).await? } else { gate };
        tokio::select! {
            () = live.look_further(gate, args.extent.max_pages) => {}
            _ = tokio::signal::ctrl_c() => was_stopped = true,
        }
    }

    let coverage = audit.coverage();
    let gaps = [
        (coverage.seen == 0).then(|| {
            "no page could be fetched, so none was audited; `doorsign crawl` shows why".to_owned()
        }),
        (coverage.seen > 0 && coverage.failed > 0).then(|| {
            format!(
                "{} could not be read, so the audit is not whole",
                count(coverage.failed, "URL")
            )
        }),
        was_stopped.then(|| "the audit was stopped before its end".to_owned()),
    ];
    let (blocked, past_limit) =
        if args.own_site { (0, past_limit + coverage.left) } else { (coverage.left, past_limit) };
    let limits = [
        (past_limit > 0)
            .then(|| format!("{} lay past --max-pages or --max-depth", count(past_limit, "URL"))),
        (blocked > 0).then(|| {
            format!(
                "{} may hide a noindex; if the site is yours, add --own-site to look",
                count(blocked, "blocked page")
            )
        }),
        (coverage.actions > 0 && args.own_site).then(|| {
            format!(
                "left out {}, such as logging out, that a request might set off",
                count(coverage.actions, "action")
            )
        }),
    ];
    Ok(Report {
        site: start.to_string(),
        agent: doorsign::Agent::new(&args.agent).name().to_owned(),
        draft: args.robots.as_ref().map(Source::to_string),
        seen: coverage.seen,
        gaps: gaps.into_iter().flatten().collect(),
        limits: limits.into_iter().flatten().collect(),
        conflicts: audit.finish(),
    })
}

/// A Gate that keeps the site's pace, but not its rules.
async fn owners_gate(args: &Args, start: &Target, gate: &Gate) -> Result<Gate> {
    let signed_in = start.clone().with_headers(&args.headers.parse()?);
    let interval = gate.check_target(&signed_in).await.interval();
    let rules = interval.map_or_else(String::new, |interval| {
        format!("User-agent: *\nCrawl-delay: {}", interval.as_secs_f64())
    });
    // The start URL may redirect to `www.`, but to redirect to a stranger does not make that site ours.
    let bare = start.host().trim_start_matches("www.");
    let hosts = [bare.to_owned(), format!("www.{bare}")];
    let own = hosts.iter().filter(|host| start.url().domain().is_some() || *host == bare);
    let builder = args.pacing.builder(OWN_USER_AGENT);
    Ok(own.fold(builder, |builder, host| builder.override_rules(host, rules.clone())).build()?)
}
