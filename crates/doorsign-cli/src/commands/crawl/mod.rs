//! `doorsign crawl`: walk a site, obeying everything.

mod setup;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use doorsign::{Dialect, Verdict};
use doorsign_gate::Target;
use doorsign_gate::time::rfc3339;
use doorsign_net::{Answer, Crawl, CrawlEvent, Outcome, Visit};
use indicatif::ProgressDrawTarget;
use serde_json::json;

use crate::network::{OWN_USER_AGENT, Pacing, block_on};
use crate::output::{Rows, TableFormat};
use crate::status::Status;
use crate::terminal::{self, BAD, FAINT, GOOD, MIXED, Styled, safe};
use crate::{progress, time};

/// Crawl sites politely, and report each URL fetched or skipped
#[derive(clap::Args)]
pub struct Args {
    /// Where to start. The crawl stays on these hosts
    #[arg(value_name = "URL", required_unless_present = "list")]
    urls: Vec<String>,
    /// More of those: a list, a table with a column url, or - for stdin
    #[arg(long = "urls", value_name = "FILE")]
    list: Option<PathBuf>,
    /// Fetch only the start URLs and paths like this, such as /blog/ or '/*.html$'; repeat it for several
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// Leave out paths like this. As in robots.txt, the longest pattern that matches decides
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    #[command(flatten)]
    headers: crate::network::Headers,
    /// Save the queue and each host's rate limit in this folder, and resume from there
    #[arg(long, value_name = "PATH")]
    state: Option<PathBuf>,
    /// How many requests one host may have under way. Their starts keep the interval
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Fetching")]
    concurrency: std::num::NonZeroUsize,
    /// Your robot's name or whole User-Agent header
    #[arg(long, value_name = "NAME", default_value = OWN_USER_AGENT)]
    agent: String,
    #[command(flatten)]
    extent: Extent,
    /// Do not read the sitemaps that robots.txt names
    #[arg(long)]
    no_sitemaps: bool,
    /// Save the responses as a new WARC file, compressed if its name ends in .gz
    #[arg(long, value_name = "FILE")]
    warc: Option<PathBuf>,
    /// How to print the URLs
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    pacing: Pacing,
}

#[derive(clap::Args)]
pub struct Extent {
    /// Fetch at most this many URLs
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub max_pages: usize,
    /// Go at most this many links away from a start URL or a sitemap
    #[arg(long, value_name = "N", default_value_t = 10)]
    max_depth: usize,
}

impl Extent {
    pub fn bound(&self, crawl: Crawl) -> Crawl {
        crawl.max_pages(self.max_pages).max_depth(self.max_depth)
    }
}

pub fn run(args: &Args) -> Result<Status> {
    let setup::Setup { gate, crawl, archive, signed_in, is_resumed } = args.set_up()?;
    let mut rows = Rows::new(args.format);
    let (mut got_a_page, mut was_held_up) = (is_resumed, false);
    let (mut warnings, mut warned) =
        (super::SiteWarnings::default(), std::collections::HashSet::new());
    let counts = block_on(drive(crawl, async |event| {
        let visit = match event {
            CrawlEvent::Visit(visit) => visit,
            CrawlEvent::Warning(message) => {
                terminal::warning(message);
                return Ok(());
            }
            CrawlEvent::SitemapProblem(problem) => {
                was_held_up |= problem.may_pass;
                terminal::warning(problem);
                return Ok(());
            }
            CrawlEvent::StateLost(error) => return Err(error.into()),
            _ => return Ok(()),
        };
        if let (Some(archive), Some(file)) =
            (&archive, visit.answer.as_ref().and_then(Answer::robots_file))
        {
            archive.copy(&Target::parse(&visit.url)?.join("/robots.txt")?, file)?;
        }
        if let (Some(archive), Some(response)) = (&archive, &visit.response) {
            archive.page(
                response,
                visit.permissions.as_ref().is_some_and(|page| page.archive.allowed),
                signed_in.iter().any(|host| response.url.host_str() == Some(host)),
            )?;
        }
        if let Some(answer) = &visit.answer {
            let url = Target::parse(&visit.url)?.join("/robots.txt")?;
            let hiding = answer.robots_file().and_then(|file| crate::network::hiding(&url, file));
            hiding
                .filter(|warning| warned.insert(warning.clone()))
                .into_iter()
                .for_each(terminal::warning);
            warnings.warn(answer, std::slice::from_ref(gate.agent()), Dialect::Standard);
        }
        // A template's mistake is on every page, and is worth one warning.
        for warning in visit
            .permissions
            .iter()
            .flat_map(|page| &page.warnings)
            .filter(|warning| warned.insert(warning.to_string()))
        {
            terminal::warning(format_args!("{}: {warning}", visit.url));
        }
        // To skip what the site forbids is the job. To be kept waiting or turned away is a "no".
        let status = visit.response.as_ref().map(|response| response.status);
        got_a_page |= visit.outcome == Outcome::Fetched && matches!(status, Some(200..300));
        was_held_up |= visit.has_passing_status()
            || visit.failure.as_ref().is_some_and(|failure| failure.is_ours())
            || matches!(
                visit.outcome,
                Outcome::Refused(Verdict::Wait | Verdict::Unreachable) | Outcome::Interrupted
            );
        write_visit(&mut rows, &visit)?;
        Ok(rows.flush()?)
    }))?;
    archive.as_ref().map_or(Ok(()), doorsign_archive::Recorder::check)?;
    terminal::note(&counts);
    if args.state.is_some() && (was_held_up || counts.0.contains_key(&Outcome::MaxPages)) {
        terminal::note("run the same command again to go on");
    }
    Ok(if got_a_page && !was_held_up { Status::Yes } else { Status::No })
}

/// How many URLs had each outcome.
#[derive(Default)]
pub struct Tally(BTreeMap<Outcome, usize>);

impl Tally {
    pub fn was_interrupted(&self) -> bool {
        self.0.contains_key(&Outcome::Interrupted)
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counts = self.0.iter().map(|(outcome, count)| format!("{count} {}", outcome.as_str()));
        if self.0.is_empty() {
            return f.write_str("nothing was left to fetch");
        }
        f.write_str(&counts.collect::<Vec<_>>().join(", "))
    }
}

/// Runs a crawl with a progress line. Ctrl-C stops it, and what is left is still reported.
pub async fn drive(
    mut crawl: Crawl,
    mut handle: impl AsyncFnMut(CrawlEvent) -> Result<()>,
) -> Result<Tally> {
    let (spinner, mut tally) = (progress::spinner(), Tally::default());
    let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
    let mut stopped = false;
    loop {
        let event = tokio::select! {
            biased;
            _ = &mut interrupt, if !stopped => None,
            event = crawl.next() => Some(event),
        };
        match event {
            None => {
                stopped = true;
                crawl.stop();
            }
            Some(None) => return Ok(tally),
            Some(Some(event)) => {
                // Cleared, the line cannot get in the way of what the handler prints.
                spinner.set_draw_target(ProgressDrawTarget::hidden());
                match &event {
                    CrawlEvent::Visit(visit) => *tally.0.entry(visit.outcome).or_default() += 1,
                    CrawlEvent::Note(note) => terminal::note(note),
                    _ => {}
                }
                handle(event).await?;
                spinner.set_draw_target(ProgressDrawTarget::stderr());
                spinner.set_message(format!("{} to go; {tally}", crawl.waiting()));
            }
        }
    }
}

fn write_visit(rows: &mut Rows, visit: &Visit) -> io::Result<()> {
    let page = visit.permissions.as_ref().filter(|_| visit.outcome == Outcome::Fetched);
    let status = visit.response.as_ref().map(|response| response.status);
    let refusal = visit.answer.as_ref().filter(|answer| !answer.allowed());
    let opens_at = refusal.and_then(Answer::opens_at);
    let row = json!({
        "url": visit.url,
        "outcome": visit.outcome.as_str(),
        "status": status,
        "index": page.map(|page| page.index.allowed),
        "follow": page.map(|page| page.follow.allowed),
        "archive": page.map(|page| page.archive.allowed),
        "train": page.map(|page| page.train.allowed),
        "cause": refusal.map(|answer| answer.cause().as_str()),
        "reason": visit.reason,
        "opens_at": opens_at.map(rfc3339),
        "depth": visit.depth,
        "from": visit.from,
    });
    rows.write(&row, |out| {
        let style = match (visit.outcome, status) {
            (Outcome::Fetched, Some(200..300)) => GOOD,
            (Outcome::Failed | Outcome::Fetched, _) => BAD,
            (Outcome::Refused(_), _) => MIXED,
            _ => FAINT,
        };
        let code = status.map_or_else(String::new, |status| status.to_string());
        write!(out, "{:11} {code:3}  {}", Styled(style, visit.outcome.as_str()), safe(&visit.url))?;
        let marks = page.iter().flat_map(|page| {
            [(&page.index, "noindex"), (&page.follow, "nofollow"), (&page.archive, "noarchive")]
        });
        for (_, mark) in marks.filter(|(ruling, _)| !ruling.allowed) {
            write!(out, "  {}", Styled(MIXED, mark))?;
        }
        if page.is_none() {
            write!(out, "  {}", Styled(FAINT, safe(&visit.reason)))?;
        }
        opens_at
            .filter(|_| visit.outcome == Outcome::Refused(Verdict::Wait))
            .map_or(Ok(()), |opens| write!(out, " Opens at {}.", time::utc_and_local(opens)))?;
        writeln!(out)
    })
}
