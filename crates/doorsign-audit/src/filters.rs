//! Filter parameters that combine without end.
//!
//! Many URLs with a query prove nothing: `?id=1` to `?id=900` are pages. The sign is growth, where
//! `?colour=red` links to `?colour=red&size=m`, and that to more still.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use url::{Position, Url};

use super::conflict::{Conflict, ENDLESS_FILTERS};

const PAGING: [&str; 7] = ["offset", "p", "page", "paged", "pagenum", "pg", "start"];
/// Fewer combinations than this cost a crawler nothing.
const LEAST_URLS: usize = 6;
/// With more paths than this, one rule for the whole site closes them.
const MOST_PATHS: usize = 3;
/// Past these, nothing is learnt that changes the advice.
const MOST_URLS: usize = 10_000;
const MOST_PAIRS: usize = 100;

#[derive(Default)]
pub(super) struct Filters {
    /// By the URL without its query.
    spaces: BTreeMap<String, Space>,
    count: usize,
}

#[derive(Default)]
struct Space {
    path: String,
    /// The parameters that a link added to a query.
    names: BTreeSet<String>,
    urls: BTreeSet<String>,
    /// A link added to one of `names`, and not just to a page's identity.
    compounds: bool,
}

/// Each name with each of its values, as written. `size=s,m` is two.
fn pairs(url: &Url) -> HashSet<(&str, &str)> {
    let all = url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    let filters = all.filter(|(name, _)| {
        !PAGING.contains(name) && !name.is_empty() && !name.contains(['*', '$'])
    });
    let values = filters.flat_map(|(name, values)| {
        values
            .split([',', '|'])
            .flat_map(|value| value.split("%2C"))
            .map(move |value| (name, value))
    });
    values.take(MOST_PAIRS).collect()
}

impl Filters {
    /// Takes in a link that the robot may follow.
    pub fn observe(&mut self, page: &Url, link: &Url) {
        let place = &page[..Position::AfterPath];
        if self.count >= MOST_URLS || place != &link[..Position::AfterPath] {
            return;
        }
        let (old, new) = (pairs(page), pairs(link));
        if !old.is_empty() && old.len() < new.len() && old.is_subset(&new) {
            let space = self.spaces.entry(place.to_owned()).or_default();
            page.path().clone_into(&mut space.path);
            space.names.extend(new.difference(&old).map(|(name, _)| (*name).to_owned()));
            space.compounds |= old.iter().any(|(name, _)| space.names.contains(*name));
            self.count += usize::from(space.urls.insert(link.to_string()));
        }
    }

    /// The rules spare every parameter that a URL in `listed` has.
    pub fn finish(self, listed: impl Iterator<Item = Url>) -> Vec<Conflict> {
        let mut wanted = HashSet::new();
        listed
            .for_each(|url| wanted.extend(pairs(&url).iter().map(|(name, _)| (*name).to_owned())));
        let mut spaces = self.spaces;
        spaces.retain(|_, space| {
            space.names.retain(|name| !wanted.contains(name));
            space.compounds && space.urls.len() >= LEAST_URLS && !space.names.is_empty()
        });
        let conflicts = spaces.iter().map(|(url, space)| {
            let path = if spaces.len() > MOST_PATHS { "/*" } else { &space.path };
            let rules: Vec<_> = space.names.iter().flat_map(|name| rules_for(path, name)).collect();
            let (rules, count) = (rules.join("\n"), space.urls.len());
            let message = format!(
                "Its filters combine, so links led to {count} URLs such as {}. To close them, add: {}",
                space.urls.first().map_or("", String::as_str),
                rules.replace('\n', " and "),
            );
            ENDLESS_FILTERS.at(url, &rules, message)
        });
        conflicts.collect()
    }
}

/// `?*s=` would close `?tags=` too, so a short name is pinned to its separator.
fn rules_for(path: &str, name: &str) -> Vec<String> {
    let starts: &[&str] = if name.len() > 3 { &["?*"] } else { &["?", "?*&"] };
    starts.iter().map(|start| format!("Disallow: {path}{start}{name}=")).collect()
}
