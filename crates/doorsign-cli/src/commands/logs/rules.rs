//! What the requests are held against.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use doorsign::Robots;
use doorsign_gate::time::seconds;
use doorsign_guard::Rules;
use doorsign_traffic::SiteFile;

use super::Args;
use crate::network::RobotsText;
use crate::source::{SiteSource, Source, host_parser};

pub(super) struct SiteRules {
    pub file: SiteFile,
    /// The hosts to which its source says that it belongs.
    pub hosts: Vec<String>,
    pub outages: Vec<Outage>,
}

/// A time in which a fault stood in the file's place, so that nobody can have broken it.
pub(super) struct Outage {
    /// In seconds since 1970.
    pub period: Range<i64>,
    /// Such as "HTTP 403 Forbidden".
    pub fault: String,
}

impl SiteRules {
    pub fn read(args: &Args, SiteSource { host, source }: &SiteSource) -> Result<Self> {
        let chosen = if host.is_some() { host.as_slice() } else { &args.host };
        let mut site = Self::of_source(args, source, chosen)?;
        site.file.host.clone_from(host);
        Ok(site)
    }

    #[cfg_attr(not(feature = "datasets"), expect(unused_variables))]
    fn of_source(args: &Args, source: &Source, chosen: &[String]) -> Result<Self> {
        if let Some(path) = history(source) {
            ensure!(args.since.is_none(), "a history has its own dates; leave out --since");
            #[cfg(feature = "datasets")]
            return super::history::read(path, chosen, args.dialect);
            #[cfg(not(feature = "datasets"))]
            return Err(crate::left_out::refusal(
                format_args!("read {}", path.display()),
                "datasets",
            ));
        }
        let text = args.fetching.read_robots(source, None)?;
        let file = Robots::parse_as(text.reachable_bytes()?, args.dialect);
        crate::commands::warn_once(source, &file.notices_for_anyone());
        let hosts = match &text {
            // A site that redirects, most often to its www, is one with the site that it leads to.
            RobotsText::Fetched(url, file) if url.url().path() == "/robots.txt" => {
                let last = file.url().and_then(|last| host_parser(last).ok());
                last.filter(|last| last != url.host())
                    .into_iter()
                    .chain([url.host().to_owned()])
                    .collect()
            }
            _ => Vec::new(),
        };
        let hiding = match &text {
            RobotsText::Fetched(_, file) => file.status_in_place_of_file(),
            RobotsText::Local(_) => None,
        };
        let fault = hiding
            .map(|status| format!("HTTP {status}"))
            .or(Robots::what_else(text.bytes()).map(Into::into));
        let outages =
            Vec::from_iter(fault.map(|fault| Outage { period: i64::MIN..i64::MAX, fault }));
        let rules = Rules::history([(args.since.map_or(i64::MIN, seconds), file)]);
        let modified = match (&text, source) {
            (RobotsText::Fetched(_, file), _) => file.modified_at(),
            (_, Source::File(path)) => path.metadata().and_then(|file| file.modified()).ok(),
            _ => None,
        };
        let date = args.since.or(modified).map_or(i64::MAX, seconds);
        Ok(Self { file: SiteFile { host: None, rules, date }, hosts, outages })
    }
}

/// Its path, if it is a WARC of the file's history.
pub(super) fn history(source: &Source) -> Option<&Path> {
    let Source::File(path) = source else { return None };
    #[cfg(feature = "datasets")]
    let is_history = doorsign_archive::is_warc(path);
    #[cfg(not(feature = "datasets"))]
    let is_history = path.to_string_lossy().contains(".warc");
    is_history.then_some(path)
}
