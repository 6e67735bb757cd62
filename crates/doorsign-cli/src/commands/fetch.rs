//! `doorsign fetch`: capture many sites' robots.txt for `filter`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use doorsign_archive::{Archive, Record, Recorder};
use doorsign_bulk::read_column;
use doorsign_gate::{Target, without_password};
use doorsign_net::{Gate, RobotsFile};
use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use serde_json::json;

use crate::archive;
use crate::network::{Fetching, OWN_USER_AGENT, block_on};
use crate::output::{Rows, TableFormat};
use crate::progress;
use crate::status::Status;
use crate::terminal::{self, count, safe};

/// Download each site's robots.txt into a WARC file (resumable)
#[derive(clap::Args)]
pub struct Args {
    /// A list or table of sites or URLs, in any format that filter reads, a folder of them, or - for stdin
    origins: PathBuf,
    /// The archive, compressed if its name ends in .gz. Origins that it holds already are skipped
    #[arg(long, value_name = "FILE")]
    warc: PathBuf,
    /// Ask again the origins whose latest capture failed
    #[arg(long)]
    retry_failed: bool,
    /// Ask again the origins whose latest capture is older than this, such as 30d or 12h
    #[arg(long, value_name = "AGE", value_parser = crate::time::age)]
    refresh: Option<Duration>,
    /// Do not capture each site's tdmrep.json, which takes a turn after its robots.txt
    #[arg(long)]
    no_tdmrep: bool,
    /// The column with the site or URL
    #[arg(long, value_name = "NAME", default_value = "url")]
    column: String,
    /// The User-Agent to send
    #[arg(long, value_name = "NAME", default_value = OWN_USER_AGENT)]
    agent: String,
    /// How many sites to ask at a time
    #[arg(long, value_name = "N", default_value = "64")]
    jobs: std::num::NonZeroUsize,
    /// How to print the results
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    fetching: Fetching,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut origins = read_origins(args)?;
    let builder = args.fetching.builder(&args.agent);
    let (archive, builder) = archive::record(&args.warc, &args.agent, builder)?;
    let gate = builder.build()?;
    let earlier =
        if args.warc.is_file() { Archive::read(&[&args.warc])? } else { Archive::default() };
    super::warn_of_skipped(&earlier.damage.records, "damaged record");
    let (asked, mut failed_earlier) = (origins.len(), 0);
    let now = doorsign_gate::time::seconds(SystemTime::now());
    let is_stale = |time: Option<i64>| {
        args.refresh
            .is_some_and(|age| time.is_none_or(|time| (now - time).max(0) as u64 >= age.as_secs()))
    };
    origins.retain(|key, _| {
        let history = earlier.history(key);
        let done = history
            .latest()
            .filter(|last| !(is_stale(last.time) || (last.has_failed && args.retry_failed)));
        failed_earlier += usize::from(done.is_some_and(|last| last.has_failed));
        done.is_none()
    });
    drop(earlier);

    let (mut rows, bar) =
        (Rows::new(args.format), progress::bar(Some(origins.len() as u64), "sites"));
    let (mut fetched, mut unreachable) = (0, 0);
    let mut has_own_fault = false;
    block_on(async {
        let fetch = async |url: &Target| {
            let file = capture(args, &gate, &archive, url).await;
            if let Some(file) = file.as_ref().ok().filter(|_| !args.no_tdmrep) {
                gate.fetch_tdmrep_after(url, file.clone()).await;
            }
            (url.clone(), file)
        };
        let results = stream::iter(origins.values()).map(fetch).buffer_unordered(args.jobs.get());
        let mut results = std::pin::pin!(results.take_until(tokio::signal::ctrl_c()));
        while let Some((url, file)) = results.next().await {
            let (origin, file) = (url.origin(), file?);
            archive.copy(&url, &file)?;
            if file.is_withheld() {
                bar.suspend(|| {
                    terminal::warning(format_args!(
                        "{origin} was not asked: {}",
                        file.failure().unwrap_or_default()
                    ))
                });
                has_own_fault = true;
                continue;
            }
            (fetched, unreachable) =
                (fetched + 1, unreachable + usize::from(file.is_unreachable()));
            let row = json!({"origin": origin, "status": file.status(), "redirects": file.redirects().len(), "failure": file.failure()});
            let status = file.status().map_or_else(|| "-".to_owned(), |status| status.to_string());
            let text =
                format!("{status:3}  {origin}  {}", safe(file.failure().unwrap_or_default()));
            bar.suspend(|| {
                rows.write(&row, |out| writeln!(out, "{}", text.trim_end()))
                    .and_then(|()| rows.flush())
            })?;
            bar.inc(1);
        }
        anyhow::Ok(())
    })?;
    drop(bar);
    let (earlier, left) = (asked - origins.len(), origins.len() - fetched);
    terminal::note(format_args!(
        "{} captured, {unreachable} of them unreachable; {earlier} there already, and {left} left",
        count(fetched, "origin")
    ));
    if failed_earlier > 0 {
        terminal::note(format_args!(
            "{} failed earlier; --retry-failed asks again",
            count(failed_earlier, "origin")
        ));
    }
    Ok(if has_own_fault {
        Status::Failed
    } else if left > 0 {
        Status::No
    } else {
        Status::Yes
    })
}

/// A store's copy will do for a first capture, unless it is of a failure. Otherwise the site is asked.
async fn capture(
    args: &Args,
    gate: &Gate,
    archive: &Recorder,
    url: &Target,
) -> Result<Arc<RobotsFile>> {
    if args.refresh.is_none() && !args.retry_failed {
        let file = args.fetching.robots_at(gate, url).await?;
        if file.failure().is_none() || file.is_withheld() || archive.has_asked(url) {
            return Ok(file);
        }
    }
    Ok(gate.fetch_as_robots_txt(&url.with_password()).await?.into())
}

/// The robots.txt of each distinct origin, by its key in an archive. Rows that name none get a warning.
fn read_origins(args: &Args) -> Result<IndexMap<String, Target>> {
    let (mut origins, mut invalid, mut first) = (IndexMap::new(), 0, None);
    read_column(&args.origins, &args.column, &mut |cell| {
        if let Ok(file) = Target::typed(cell).and_then(|site| site.join("/robots.txt")) {
            origins.entry(Record::key(&file)).or_insert(file);
        } else {
            invalid += 1;
            first.get_or_insert_with(|| {
                doorsign::excerpt(without_password(&String::from_utf8_lossy(cell)).as_bytes())
            });
        }
    })?;
    if let Some(first) = first {
        terminal::warning(format_args!(
            "skipped {} with no site or URL; the first is {first}",
            count(invalid, "row")
        ));
    }
    Ok(origins)
}
