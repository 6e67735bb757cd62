//! The robots that the page lists, each with what the file asks of it in its own dialect.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use doorsign::{Agent, Dialect, Robots};
use doorsign_gate::Site;

use super::MOST_NAMED;

pub struct Robot {
    /// As the file or the list of known crawlers spells it.
    pub name: String,
    pub agent: Agent,
    /// `asked`, `any`, `named`, a purpose, or `unlisted` for a name that only the search has.
    pub section: &'static str,
    /// Shared by the robots that read the same groups.
    pub site: Arc<Site>,
}

pub struct Listing<'a> {
    pub file: &'a [u8],
    pub robots: Vec<Robot>,
    pub is_search: bool,
    /// How many more the file names.
    pub left_out: usize,
}

impl<'a> Listing<'a> {
    /// Any robot, the known crawlers and the others that the file names, or those that `search` finds.
    pub fn new(file: &'a [u8], search: &str) -> Self {
        let parsed = Robots::parse_as(file, Dialect::Auto);
        let all = Agent::that_matter(&[&parsed]);
        let mut found: Vec<_> =
            terms(search).into_iter().flat_map(|term| find(&all, term)).collect();
        let mut seen = HashSet::new();
        found.retain(|(_, name, _)| seen.insert(name.to_lowercase()));
        let mut named: usize = 0;
        found.retain(|(section, ..)| {
            named += usize::from(*section == "named");
            *section != "named" || named <= MOST_NAMED
        });
        let mut sites = HashMap::new();
        let robots = found.into_iter().map(|(section, name, agent)| {
            let is_exempt = agent.crawler().is_some_and(|crawler| !crawler.bound_by_star);
            let site = sites
                .entry((parsed.groups_of(&agent), is_exempt))
                .or_insert_with(|| Site::local(parsed.for_agent(&agent)));
            Robot { name, agent, section, site: site.clone() }
        });
        let (is_search, left_out) = (!search.is_empty(), named.saturating_sub(MOST_NAMED));
        Self { file, robots: robots.collect(), is_search, left_out }
    }
}

/// What is searched for: one text, or each name of a list or of several `User-agent` lines.
fn terms(search: &str) -> Vec<&str> {
    const MOST_TERMS: usize = 50;
    const KEY: &str = "user-agent:";

    let lower = search.to_ascii_lowercase();
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in lower.match_indices(KEY).map(|(at, _)| at).chain([search.len()]) {
        parts.push(search.get(start..at).unwrap_or_default());
        start = at + KEY.len();
    }
    let names = parts.into_iter().flat_map(|part| match doorsign_lint::is_list_of_names(part) {
        true if part.contains(',') => part.split(',').collect(),
        true => part.split_whitespace().collect(),
        false => vec![part],
    });
    let terms: Vec<&str> =
        names.map(str::trim).filter(|name| !name.is_empty()).take(MOST_TERMS).collect();
    if terms.is_empty() { vec![""] } else { terms }
}

/// Each with its section and name. A name is read as `check --agent` would read it.
fn find(all: &[Agent], search: &str) -> Vec<(&'static str, String, Agent)> {
    let wanted = search.to_lowercase();
    let asked = (!search.is_empty()).then(|| Agent::new(search));
    let is_asked = |agent: &Agent| {
        asked.as_ref().is_some_and(|asked| asked.name().eq_ignore_ascii_case(agent.name()))
    };
    let is_listed = all.iter().any(is_asked);
    let matching = all.iter().filter(|agent| {
        let operator = agent.crawler().map_or("", |crawler| crawler.operator);
        !is_asked(agent)
            && [agent.name(), operator].iter().any(|text| text.to_lowercase().contains(&wanted))
    });
    let mut found: Vec<_> = matching
        .map(|agent| {
            let section = match agent.crawler() {
                Some(crawler) => crawler.purpose.as_str(),
                None if agent.name() == "*" => "any",
                None => "named",
            };
            (section, agent.name().to_owned(), Agent::new(agent.name()))
        })
        .collect();
    // "baidu" is more likely the start of Baiduspider than a robot of its own.
    let section = if is_listed || found.is_empty() { "asked" } else { "unlisted" };
    found.extend(asked.map(|agent| (section, agent.name().to_owned(), agent)));
    found
}
