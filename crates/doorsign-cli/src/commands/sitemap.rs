//! `doorsign sitemap`: the URLs that sitemaps list.

use std::io::Write;

use anyhow::{Result, ensure};
use doorsign::Robots;
use doorsign_net::{Gate, MAX_SITEMAP_BYTES, SitemapItem, Sitemaps};
use futures_util::FutureExt;
use serde_json::json;

use crate::network::{OWN_USER_AGENT, Pacing, block_on};
use crate::output::{Rows, TableFormat};
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{self, FAINT, Styled, safe};

/// List the URLs of a site's sitemaps, following indexes
#[derive(clap::Args)]
pub struct Args {
    /// A site or its robots.txt, a sitemap's URL, a file, or - for stdin
    source: Source,
    /// List the sitemaps that an index names instead of fetching them
    #[arg(long)]
    no_follow: bool,
    /// The name or User-Agent header to fetch as
    #[arg(long, value_name = "NAME", default_value = OWN_USER_AGENT)]
    agent: String,
    /// How to print the URLs
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    pacing: Pacing,
}

pub fn run(args: &Args) -> Result<Status> {
    let gate = args.pacing.builder(&args.agent).build()?;
    block_on(async { list(open(&args.source, &gate).await?, args).await })
}

/// The walk that `source` starts.
pub async fn open(source: &Source, gate: &Gate) -> Result<Sitemaps> {
    let mut sitemaps = Sitemaps::new(gate);
    match source {
        Source::Url(url) => sitemaps.add(url.as_str()).await?,
        Source::File(path)
            if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("robots.txt")) =>
        {
            let named =
                Robots::parse(source.read(doorsign::MAX_ROBOTS_BYTES, "robots.txt")?).sitemaps();
            ensure!(!named.is_empty(), "{source} names no sitemap");
            for url in &named {
                sitemaps.add(url).await.unwrap_or_else(terminal::warning);
            }
        }
        Source::File(path)
            if path.metadata().is_ok_and(|file| file.len() > MAX_SITEMAP_BYTES as u64) =>
        {
            anyhow::bail!(
                "{source} is larger than {} MiB, the limit for a sitemap",
                MAX_SITEMAP_BYTES >> 20
            );
        }
        local => sitemaps = Sitemaps::from_reader(gate, local.open()?, &local.to_string()),
    }
    Ok(sitemaps)
}

async fn list(sitemaps: Sitemaps, args: &Args) -> Result<Status> {
    let mut sitemaps = sitemaps.follow_indexes(!args.no_follow);
    let mut rows = Rows::new(args.format);
    let (mut listed, mut status) = (false, Status::Yes);
    loop {
        let mut next = std::pin::pin!(sitemaps.next());
        let item = match next.as_mut().now_or_never() {
            Some(ready) => ready,
            None => {
                rows.flush()?;
                next.await
            }
        };
        let entry = match item {
            Some(SitemapItem::Page(entry)) => entry,
            Some(SitemapItem::Sitemap(entry)) if args.no_follow => entry,
            Some(SitemapItem::Warning(message)) => {
                terminal::warning(message);
                continue;
            }
            Some(SitemapItem::Failure(message)) => {
                terminal::error(message);
                status = Status::No;
                continue;
            }
            Some(_) => continue,
            None => break,
        };
        listed = true;
        rows.write(&json!({"url": entry.url, "lastmod": entry.lastmod}), |out| {
            match &entry.lastmod {
                // Into a pipe go bare URLs, ready for `doorsign check`.
                Some(lastmod) if std::io::IsTerminal::is_terminal(&std::io::stdout()) => {
                    writeln!(out, "{}  {}", safe(&entry.url), Styled(FAINT, safe(lastmod)))
                }
                _ => writeln!(out, "{}", safe(&entry.url)),
            }
        })?;
    }
    rows.flush()?;
    Ok(if status == Status::No && !listed { Status::Failed } else { status })
}
