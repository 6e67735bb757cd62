//! The URLs that a crawl knows of, and which of them comes next.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use doorsign_gate::{Redirects, Target};
use indexmap::IndexMap;

use super::{Outcome, Visit};

/// A URL and how it was found.
#[derive(Debug, Clone)]
pub(super) struct Lead {
    pub target: Target,
    pub depth: usize,
    pub from: Option<Arc<str>>,
    pub from_public: bool,
    /// It is a start URL, or where one redirects.
    pub is_start: bool,
    /// The redirects that led here.
    pub chain: Option<Box<Redirects>>,
}

impl Lead {
    pub fn new(target: Target) -> Self {
        Self { target, depth: 0, from: None, from_public: false, is_start: false, chain: None }
    }

    /// Whether a redirect has led back here for the first time, with a cookie that may change things.
    pub fn is_return(&self) -> bool {
        self.chain.as_ref().is_some_and(|chain| {
            chain.times_asked(&self.target) == 1
                && chain.cookies().header(self.target.url()).is_some()
        })
    }

    pub fn into_visit(self, outcome: Outcome, reason: impl Into<String>) -> Visit {
        Visit::bare(
            self.target.to_string(),
            self.depth,
            self.from.as_deref(),
            outcome,
            reason.into(),
        )
    }
}

/// A host and its port, if that is not the scheme's own. So http and https are one site.
pub(super) type SiteName = (String, Option<u16>);

pub(super) fn site_name(target: &Target) -> SiteName {
    (target.url().host_str().unwrap_or_default().to_owned(), target.url().port())
}

#[derive(Default)]
pub(super) struct Site {
    pub waiting: VecDeque<Lead>,
    /// How many of its URLs are being fetched.
    pub fetching: usize,
    /// The robots.txt for the first waiting URL is being read.
    pub is_entering: bool,
}

#[derive(Default)]
pub(super) struct Frontier {
    pub sites: IndexMap<SiteName, Site>,
    seen: HashSet<String>,
    /// URLs that are skipped unless a better link to them turns up, and so are reported last.
    doubtful: IndexMap<String, (Lead, Outcome)>,
}

impl Frontier {
    /// Whether adding the lead would change anything.
    pub fn is_new(&self, lead: &Lead, doubt: Option<Outcome>) -> bool {
        let url = lead.target.as_str();
        lead.is_return()
            || !(self.seen.contains(url) || (doubt.is_some() && self.doubtful.contains_key(url)))
    }

    /// Counts a URL as seen, and so never fetches it.
    pub fn pass(&mut self, url: String) {
        self.seen.insert(url);
    }

    /// Files a lead. Gives it back if it is new and off the crawl's sites.
    pub fn add(&mut self, lead: Lead, doubt: Option<Outcome>) -> Option<Lead> {
        let site = self.sites.get_mut(&site_name(&lead.target));
        if let Some(outcome) = doubt.filter(|_| site.is_some()) {
            if !self.seen.contains(lead.target.as_str()) {
                self.doubtful.entry(lead.target.to_string()).or_insert((lead, outcome));
            }
        } else if self.seen.insert(lead.target.to_string()) || lead.is_return() {
            let Some(site) = site else { return Some(lead) };
            // A redirect's target is the same page, so it does not go to the back.
            if lead.chain.is_some() {
                site.waiting.push_front(lead)
            } else {
                site.waiting.push_back(lead)
            }
        }
        None
    }

    pub fn waiting(&self) -> usize {
        self.sites.values().map(|site| site.waiting.len()).sum()
    }

    /// Everything that was not fetched. What was still waiting gets `outcome`.
    pub fn drain(&mut self, outcome: Outcome) -> impl Iterator<Item = (Lead, Outcome)> {
        let waiting = self.sites.values_mut().flat_map(|site| site.waiting.drain(..));
        let doubtful = self.doubtful.drain(..).filter(|(url, _)| !self.seen.contains(url));
        waiting.map(move |lead| (lead, outcome)).chain(doubtful.map(|(_, doubtful)| doubtful))
    }
}
