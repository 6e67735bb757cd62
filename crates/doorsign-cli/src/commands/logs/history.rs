//! A site's robots.txt through time, from a WARC.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use doorsign::{Dialect, Robots};
use doorsign_archive::{Archive, Period, SIGNED_IN, Served, differ_only_in_comments};
use doorsign_guard::Rules;

use super::rules::{Outage, SiteRules};
use crate::source::host_parser;
use crate::terminal::{self, some_names};

/// That of the chosen hosts, or of the only one.
pub(super) fn read(path: &Path, chosen: &[String], dialect: Dialect) -> Result<SiteRules> {
    let (archive, name) = (Archive::read(&[path])?, path.display());
    crate::commands::warn_of_skipped(&archive.damage.records, "damaged record");
    let public = archive.histories().filter(|(origin, _)| !origin.starts_with(SIGNED_IN));
    let mut origins: Vec<_> = public
        .filter_map(|(origin, history)| Some((host_parser(origin).ok()?, origin, history)))
        .collect();
    let all: BTreeSet<String> = origins.iter().map(|(host, ..)| host.clone()).collect();
    ensure!(!all.is_empty(), "{name} holds no robots.txt");
    origins.retain(|(host, ..)| chosen.is_empty() || chosen.contains(host));
    let hosts: BTreeSet<String> = origins.iter().map(|(host, ..)| host.clone()).collect();
    let sites: BTreeSet<&str> = hosts.iter().map(|host| host.trim_start_matches("www.")).collect();
    let names = some_names(all.iter().map(String::as_str));
    ensure!(sites.len() == 1, "{name} has the robots.txt of {names}; choose one with --host");

    // Each origin has a file of its own, and a log seldom says which one a request was for.
    let ranked = origins.iter().filter_map(|(_, origin, history)| {
        let mut periods = history.periods();
        periods.retain(|period| period.served != Served::Unreachable && period.first.is_some());
        let has_file = periods.iter().any(|period| matches!(period.served, Served::File(_)));
        Some(((has_file, origin.starts_with("https:"), periods.last()?.last), *origin, periods))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, ..)| *rank);
    let (_, origin, periods) =
        ranked.pop().with_context(|| format!("the site never answered in {name}"))?;
    let latest = |periods: &[Period]| periods.last().map(|period| period.served.clone());
    for (_, other, _) in ranked.iter().filter(|(.., own)| latest(own) != latest(&periods)) {
        terminal::warning(format_args!(
            "requests were held to the file of {origin}, and {other} serves another"
        ));
    }

    // A lost record may have been another version, so no rule holds until the site is next seen.
    let times = &archive.history(&format!("{origin}/robots.txt")).captures;
    let mut outages: Vec<Outage> = Vec::new();
    for gap in &archive.damage.gaps {
        let mut answers =
            times.iter().filter(|capture| !capture.has_failed).filter_map(|capture| capture.time);
        let end = answers.find(|time| time >= gap.end()).unwrap_or(i64::MAX);
        let period = gap.start().saturating_add(1)..end;
        outages.extend(
            (!period.is_empty()).then(|| Outage { period, fault: "a damaged record".into() }),
        );
    }
    let starts = periods.iter().filter_map(|period| period.first);
    let edges = outages.iter().flat_map(|outage| [outage.period.start, outage.period.end]);
    let mut versions: Vec<(i64, &[u8])> = Vec::new();
    for time in starts.clone().chain(edges).collect::<BTreeSet<i64>>() {
        let begun = periods.partition_point(|period| period.first <= Some(time));
        let Some(period) = periods[..begun].last() else { continue };
        let is_lost = outages.iter().any(|outage| outage.period.contains(&time));
        let text = period.served.text().filter(|_| !is_lost).unwrap_or_default();
        if versions.last().is_none_or(|(_, last)| !differ_only_in_comments(last, text)) {
            versions.push((time, text));
        }
    }
    for (period, end) in periods.iter().zip(starts.skip(1).chain([i64::MAX])) {
        let fault = match period.served {
            Served::Missing(Some(status)) => format!("HTTP {status}"),
            Served::Other(_, what) => what.to_owned(),
            _ => continue,
        };
        outages.push(Outage { period: period.first.unwrap_or(i64::MIN)..end, fault });
    }
    let rules = Rules::history(
        versions.into_iter().map(|(time, text)| (time, Robots::parse_as(text, dialect))),
    );
    Ok(SiteRules { file: rules.into(), hosts: hosts.into_iter().collect(), outages })
}
