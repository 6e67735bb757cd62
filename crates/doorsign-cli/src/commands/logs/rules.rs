//! What the requests are held against.

use std::ops::Range;

use anyhow::{Result, ensure};
use doorsign::Robots;
use doorsign_gate::time::seconds;
use doorsign_guard::Rules;

use super::{Args, host_parser};
use crate::network::RobotsText;

pub(super) struct SiteRules {
    pub rules: Rules,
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
    pub fn read(args: &Args) -> Result<Self> {
        if let Some(path) = args.history() {
            ensure!(args.since.is_none(), "a history has its own dates; leave out --since");
            #[cfg(feature = "datasets")]
            return super::history::read(path, &args.host, args.dialect);
            #[cfg(not(feature = "datasets"))]
            return Err(crate::left_out::refusal(
                format_args!("read {}", path.display()),
                "datasets",
            ));
        }
        let text = args.fetching.read_robots(&args.robots, None)?;
        let file = Robots::parse_as(text.reachable_bytes()?, args.dialect);
        crate::commands::warn_once(&args.robots, &file.notices_for_anyone());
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
        Ok(Self { rules, hosts, outages })
    }
}
