//! `doorsign sitemap`: the URLs that sitemaps list.

use std::io::Write;

use anyhow::{Result, ensure};
use doorsign_sitemap::SitemapItem;
use serde_json::json;

use crate::network::{Headers, OWN_USER_AGENT, Pacing};
use crate::output::{Rows, TableFormat};
use crate::sitemaps::Start;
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
    #[command(flatten)]
    headers: Headers,
    /// How to print the URLs
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    pacing: Pacing,
}

pub fn run(args: &Args) -> Result<Status> {
    ensure!(
        args.headers.lines.is_empty() || matches!(args.source, Source::Url(_)),
        "--header goes only to the host that you name, so give a URL in place of a file"
    );
    let mut rows = Rows::new(args.format);
    let (mut listed, mut status) = (false, Status::Yes);
    args.pacing.walk_sitemaps(
        Start::at(&args.source)?,
        &args.agent,
        &args.headers,
        !args.no_follow,
        &mut |item| {
            let entry = match item {
                Some(SitemapItem::Page(entry)) => entry,
                Some(SitemapItem::Sitemap(entry)) if args.no_follow => entry,
                Some(SitemapItem::Warning(message)) => {
                    terminal::warning(message);
                    return Ok(());
                }
                Some(SitemapItem::Failure(message)) => {
                    terminal::error(message);
                    status = Status::No;
                    return Ok(());
                }
                Some(_) => return Ok(()),
                None => return Ok(rows.flush()?),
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
            Ok(())
        },
    )?;
    rows.flush()?;
    Ok(if status == Status::No && !listed { Status::Failed } else { status })
}
