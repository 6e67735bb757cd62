//! Conflicts between a site's robots.txt, its sitemaps and its pages.

use std::collections::{HashMap, HashSet};

use doorsign::{Agent, Dialect, Policy, Verdict};
use doorsign_page::{MAX_PAGE_BYTES, Page};
use indexmap::{IndexMap, IndexSet};
use url::Url;

use crate::transport::{origin_of, parse_url, status_line};
use crate::{CrawlEvent, Error, Gate, Outcome, Response, RobotsFile};

/// One thing that an audit found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// A stable code.
    pub code: &'static str,
    /// The URL that it is about.
    pub url: String,
    /// What is wrong, as a sentence.
    pub message: String,
}

/// Watches a [`Crawl`](crate::Crawl) of a site, and judges what it finds as one robot would.
pub struct Audit {
    gate: Gate,
    agent: Agent,
    /// The crawled origins, with their policies for that robot.
    policies: IndexMap<String, Policy>,
    listed: IndexSet<String>,
    /// Pages that the crawl could not see.
    blocked: IndexSet<String>,
    /// Pages that say noindex, and what says so.
    unindexed: HashMap<String, String>,
    resources: HashSet<String>,
    conflicts: Vec<Conflict>,
}

impl Audit {
    /// An audit of the site of `url`, for `agent` in its own dialect. It fetches the robots.txt.
    ///
    /// # Errors
    /// If `url` is not an `http` or `https` URL.
    pub async fn new(gate: &Gate, url: &str, agent: impl Into<Agent>) -> Result<Self, Error> {
        let mut audit = Self {
            gate: gate.clone(),
            agent: agent.into(),
            policies: IndexMap::new(),
            listed: IndexSet::new(),
            blocked: IndexSet::new(),
            unindexed: HashMap::new(),
            resources: HashSet::new(),
            conflicts: Vec::new(),
        };
        audit.enter(&parse_url(url)?).await;
        Ok(audit)
    }

    fn add(&mut self, code: &'static str, url: &str, message: String) {
        self.conflicts.push(Conflict { code, url: url.to_owned(), message });
    }

    async fn enter(&mut self, url: &Url) {
        let origin = origin_of(url);
        if !self.policies.contains_key(&origin) {
            let file = self.gate.file(url).await;
            if let Some((code, message)) = fault_of(&file) {
                self.add(code, &format!("{origin}/robots.txt"), message);
            }
            self.policies.insert(
                origin,
                Policy::parse_as(file.body().unwrap_or_default(), &self.agent, Dialect::Auto),
            );
        }
    }

    /// What blocks `url` for the robot, if it is on a crawled origin and something does.
    fn blocker(&self, url: &str) -> Option<String> {
        let decision = self.policies.get(&origin_of(&parse_url(url).ok()?))?.check(url);
        let rule = decision.rule().filter(|_| !decision.allowed())?;
        Some(format!(
            "line {} of robots.txt ({rule}) keeps {} from it",
            rule.line(),
            self.agent.name()
        ))
    }

    /// Takes in one event of the crawl.
    pub async fn observe(&mut self, event: CrawlEvent) {
        match event {
            CrawlEvent::Listed(url) => {
                self.listed.insert(url);
            }
            CrawlEvent::Warning(message) => {
                let (url, problem) = message.split_once(": ").unwrap_or(("", &message));
                self.add(
                    "sitemap-unreadable",
                    url,
                    format!("This sitemap could not be read whole: {problem}."),
                );
            }
            CrawlEvent::Visit(visit) => {
                if let (Some(_), Ok(url)) = (&visit.answer, parse_url(&visit.url)) {
                    self.enter(&url).await;
                }
                match (visit.outcome, &visit.response) {
                    (Outcome::Refused(Verdict::Disallow), _) => {
                        self.blocked.insert(visit.url);
                    }
                    (Outcome::Fetched, Some(response)) if response.is_success() => {
                        self.read_page(response)
                    }
                    _ => {}
                }
            }
        }
    }

    fn read_page(&mut self, response: &Response) {
        let url = response.url.as_str();
        let Ok(page) = Page::new(&response.body).headers(&response.headers).url(url) else {
            return;
        };
        let index =
            page.permissions(&self.agent, self.gate.now()).map(|permissions| permissions.index);
        if let Some(source) =
            index.ok().filter(|index| !index.allowed).and_then(|index| index.source)
        {
            if let Some(blocker) = self.blocker(url) {
                self.add(
                    "hidden-noindex",
                    url,
                    format!(
                        "It says noindex ({source}), but {blocker}, so the URL can still be listed."
                    ),
                );
            }
            self.unindexed.insert(url.to_owned(), source.to_string());
        }
        // What a blocked page needs for rendering does not matter.
        let resources = page.resources().ok().filter(|_| self.blocker(url).is_none());
        for resource in resources.into_iter().flatten() {
            if let Some(blocker) = self.blocker(&resource.url)
                && self.resources.insert(resource.url.clone())
            {
                self.add(
                    "blocked-resource",
                    &resource.url,
                    format!("{url} needs it to render, but {blocker}."),
                );
            }
        }
    }

    /// The pages that robots.txt kept the crawl from.
    pub fn blocked_pages(&self) -> Vec<String> {
        self.blocked.iter().cloned().collect()
    }

    /// Looks at one of those through `gate`, whose rules the site's owner has overridden.
    pub async fn look_behind(&mut self, gate: &Gate, url: &str) {
        if let Ok(url) = parse_url(url)
            && let Ok((response, _)) = gate.get(&url, MAX_PAGE_BYTES, false).await
            && response.is_success()
        {
            self.read_page(&response);
        }
    }

    /// Everything that was found.
    pub fn finish(mut self) -> Vec<Conflict> {
        for url in std::mem::take(&mut self.listed) {
            if let Some(blocker) = self.blocker(&url) {
                self.add("sitemap-blocked", &url, format!("A sitemap lists it, but {blocker}."));
            }
            if let Some(source) = self.unindexed.remove(&url) {
                self.add(
                    "sitemap-noindex",
                    &url,
                    format!("A sitemap lists it, but it says noindex ({source})."),
                );
            }
        }
        self.conflicts
    }
}

fn fault_of(file: &RobotsFile) -> Option<(&'static str, String)> {
    let is_text =
        file.content_type().is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/plain"));
    Some(match (file.failure(), file.status(), file.body()) {
        (Some(failure), ..) => (
            "robots-status",
            format!("It cannot be fetched ({failure}), so robots may fetch nothing."),
        ),
        (_, Some(404 | 410), None) => return None,
        (_, Some(status), None) => (
            "robots-status",
            format!(
                "It ends in {}, which robots take as leave to fetch everything.",
                status_line(status)
            ),
        ),
        (.., Some(body)) if doorsign::Robots::parse(body).is_html() => {
            ("robots-type", "It is an HTML page, in which robots find no rules.".to_owned())
        }
        (.., Some([_, ..])) if !is_text => (
            "robots-type",
            format!(
                "It is served as {}, not as text/plain.",
                file.content_type().unwrap_or("no type")
            ),
        ),
        _ => return None,
    })
}
