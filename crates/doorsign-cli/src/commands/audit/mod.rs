//! `doorsign audit`: conflicts between a site's robots.txt, sitemaps and pages.

mod html;
mod report;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use doorsign::Pattern;
use doorsign_audit::{Audit, Conflict, Coverage, FolderReport, LiveAudit};
use doorsign_gate::{Target, without_password};
use doorsign_net::{CrawlEvent, Gate, Outcome};

use super::crawl::{Extent, drive};
use super::lint::FailOn;
use crate::network::{Headers, OWN_USER_AGENT, Pacing, block_on};
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{self, count};
use report::{Format, Report};

/// Find conflicts between robots.txt, sitemaps and pages
#[derive(clap::Args)]
pub struct Args {
    /// The URL to crawl from, or the folder of a built site
    #[arg(value_name = "URL|FOLDER")]
    site: String,
    /// For a folder: the URL at which it will be served. Nothing is fetched
    #[arg(long, value_name = "URL")]
    url: Option<String>,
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
    format: Format,
    #[command(flatten)]
    pacing: Pacing,
}

pub fn run(args: &Args) -> Result<Status> {
    let folder = Path::new(&args.site);
    match &args.url {
        Some(_) => ensure!(
            folder.is_dir(),
            "{} is no folder, and --url is only for one",
            without_password(&args.site)
        ),
        // A mirror's folder is named like its site.
        None => ensure!(
            !folder.is_dir() || (args.site.contains('.') && !args.site.starts_with(['.', '/'])),
            "{} is a folder; add --url with the address at which it will be served",
            args.site
        ),
    }
    let url = args.url.as_ref().unwrap_or(&args.site);
    let start = Target::typed(url).with_context(|| without_password(url).into_owned())?;
    super::refuse_misspelt([args.agent.as_str()], &[])?;
    if let Some(path) = &args.html {
        // Before the crawl, which may take an hour.
        doorsign_io::check_writable(path)?;
    }
    let mut audit =
        Audit::new(start.clone(), &args.agent).exclude(args.exclude.iter().map(Pattern::new));
    if let Some(draft) = &args.robots {
        audit = audit.draft(args.pacing.fetching.read_robots(draft, None)?.reachable_bytes()?);
    }
    let report = match args.url {
        Some(_) => inspect_folder(args, &start, folder, audit),
        None => {
            block_on(inspect(args, &start, &args.pacing.builder(OWN_USER_AGENT).build()?, audit))?
        }
    };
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

impl Args {
    fn report(&self, start: &Target, coverage: Coverage, conflicts: Vec<Conflict>) -> Report {
        let failed = (coverage.seen > 0 && coverage.failed > 0).then(|| {
            format!(
                "{} could not be read, so the audit is not whole",
                count(coverage.failed, "URL")
            )
        });
        let cut_short = (coverage.cut_short > 0).then(|| {
            format!(
                "only the first 5,000 links of a kind were judged on {}",
                count(coverage.cut_short, "page")
            )
        });
        Report {
            site: start.to_string(),
            agent: doorsign::Agent::new(&self.agent).name().to_owned(),
            draft: self.robots.as_ref().map(Source::to_string),
            seen: coverage.seen,
            gaps: failed.into_iter().chain(cut_short).collect(),
            limits: Vec::new(),
            conflicts,
        }
    }
}

fn inspect_folder(args: &Args, start: &Target, folder: &Path, audit: Audit) -> Report {
    let FolderReport { mut conflicts, coverage, gaps, .. } =
        audit.of_folder(folder, SystemTime::now());
    if let Some(Source::File(draft)) = &args.robots {
        let own = Some(folder.join("robots.txt"));
        conflicts
            .iter_mut()
            .filter(|found| found.file == own)
            .for_each(|found| found.file = Some(draft.clone()));
    }
    let mut report = args.report(start, coverage, conflicts);
    report.gaps.extend(gaps);
    report
        .gaps
        .extend((coverage.seen == 0).then(|| "no page was read, so none was audited".to_owned()));
    report.limits.push(format!(
        "read {}; headers and redirects from vercel.json, netlify.toml or a server's settings were not checked",
        count(coverage.seen, "URL")
    ));
    report.limits.push(if args.robots.is_some() || folder.join("robots.txt").is_file() {
        "robots.txt's own syntax was not checked; `doorsign lint` does that".to_owned()
    } else {
        "the folder has no robots.txt; if your server makes one, give it with --robots".to_owned()
    });
    report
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
        (coverage.forbidden > 0).then(|| {
            format!(
                "the site refused {}, so a noindex there would not show; if your own guard did that, \
                 give it --exempt-agent doorsign, or else --exclude those paths",
                count(coverage.forbidden, "blocked page")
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
                "left out {} that a request might set off as an action, such as logging out or any unlisted query",
                count(coverage.actions, "blocked URL")
            )
        }),
    ];
    let mut report = args.report(start, coverage, audit.finish());
    report.gaps.extend(gaps.into_iter().flatten());
    report.limits.extend(limits.into_iter().flatten());
    Ok(report)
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
