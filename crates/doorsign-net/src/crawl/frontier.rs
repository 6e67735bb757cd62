//! The URLs that a crawl knows of, and which of them comes next.

use std::collections::{HashSet, VecDeque};

use indexmap::IndexMap;
use url::Url;

use super::{Outcome, Visit};

/// A URL and how it was found.
#[derive(Debug, Clone)]
pub(super) struct Lead {
    pub url: Url,
    pub depth: usize,
    pub from: Option<String>,
    /// How many redirects in a row led here.
    pub redirects: usize,
    pub from_public: bool,
}

impl Lead {
    pub fn start(url: Url) -> Self {
        Self { url, depth: 0, from: None, redirects: 0, from_public: false }
    }

    pub fn into_visit(self, outcome: Outcome, reason: impl Into<String>) -> Visit {
        let Self { url, depth, from, .. } = self;
        Visit {
            url: url.into(),
            outcome,
            reason: reason.into(),
            depth,
            from,
            answer: None,
            response: None,
            permissions: None,
        }
    }
}

/// A host and its port, if that is not the scheme's own. So http and https are one site.
pub(super) type SiteName = (String, Option<u16>);

pub(super) fn site_name(url: &Url) -> SiteName {
    (url.host_str().unwrap_or_default().to_owned(), url.port())
}

#[derive(Default)]
pub(super) struct Site {
    pub waiting: VecDeque<Lead>,
    /// One of its URLs is being fetched.
    pub busy: bool,
}

#[derive(Default)]
pub(super) struct Frontier {
    pub sites: IndexMap<SiteName, Site>,
    seen: HashSet<Url>,
    /// URLs that are skipped unless a better link to them turns up, and so are reported last.
    doubtful: IndexMap<Url, (Lead, Outcome)>,
}

impl Frontier {
    /// Files a lead. Gives it back if it is new and off the crawl's sites.
    pub fn add(&mut self, lead: Lead, doubt: Option<Outcome>) -> Option<Lead> {
        let site = self.sites.get_mut(&site_name(&lead.url));
        if let Some(outcome) = doubt.filter(|_| site.is_some()) {
            if !self.seen.contains(&lead.url) {
                self.doubtful.entry(lead.url.clone()).or_insert((lead, outcome));
            }
        } else if self.seen.insert(lead.url.clone()) {
            let Some(site) = site else { return Some(lead) };
            // A redirect's target is the same page, so it does not go to the back.
            if lead.redirects > 0 {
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
