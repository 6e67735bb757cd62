//! An audit of a live site, through the Gate.

use std::collections::HashSet;

use doorsign::Verdict;
use doorsign_gate::Target;
use doorsign_net::{Crawl, CrawlEvent, Error, FetchError, Gate, Outcome, Sitemaps, Visit};
use doorsign_page::MAX_PAGE_BYTES;
use doorsign_sitemap::SitemapItem;
use http::HeaderMap;

use crate::{Audit, Fate};

/// Feeds an [`Audit`] from a [`Crawl`] of its site.
///
/// ```no_run
/// # async fn example(gate: doorsign_net::Gate) -> Result<(), Box<dyn std::error::Error>> {
/// use doorsign_audit::{Audit, LiveAudit};
///
/// let mut audit = Audit::new(doorsign_gate::Target::parse("https://example.com/")?, "Googlebot");
/// let mut live = LiveAudit::new(&gate, &mut audit);
/// let mut crawl = live.crawl().await?;
/// while let Some(event) = crawl.next().await {
///     live.observe(event).await;
/// }
/// for conflict in audit.finish() {
///     println!("{}: {}", conflict.url, conflict.message);
/// }
/// # Ok(()) }
/// ```
pub struct LiveAudit<'a> {
    gate: &'a Gate,
    audit: &'a mut Audit,
    /// The origins whose robots.txt the audit has.
    entered: HashSet<String>,
    headers: HeaderMap,
}

async fn is_disallowed(gate: &Gate, url: &Target) -> bool {
    gate.check_target(url).await.verdict() == Verdict::Disallow
}

impl<'a> LiveAudit<'a> {
    /// Fetches for `audit` through `gate`.
    pub fn new(gate: &'a Gate, audit: &'a mut Audit) -> Self {
        Self { gate, audit, entered: HashSet::new(), headers: HeaderMap::new() }
    }

    /// Sends these headers to the start URL's origin, as [`Crawl::headers`] does.
    #[must_use]
    pub fn headers(self, headers: &HeaderMap) -> Self {
        Self { headers: headers.clone(), ..self }
    }

    /// Reads the robots.txt, and gives the crawl whose events are to be [observed](Self::observe).
    /// A draft's sitemaps are left to [`look_further`](Self::look_further).
    ///
    /// # Errors
    /// If an excluded pattern starts with neither `/` nor `*`.
    pub async fn crawl(&mut self) -> Result<Crawl, Error> {
        let mut crawl =
            Crawl::new(self.gate, [self.audit.start.with_password()])?.headers(&self.headers);
        for pattern in &self.audit.excluded {
            crawl = crawl.exclude(pattern.as_str())?;
        }
        self.enter(&self.audit.start.clone().with_headers(&self.headers)).await;
        Ok(crawl.sitemaps(self.audit.sitemaps_left.is_empty()))
    }

    /// A URL of the crawl, which is reported without its password.
    fn target(&self, url: &str) -> Option<Target> {
        let start = &self.audit.start;
        let target = Target::parse(url).ok()?.with_authorization(None).signed_in_like(start);
        let is_home =
            start.secured().iter().chain([start]).any(|home| home.origin() == target.origin());
        Some(if is_home { target.with_headers(&self.headers) } else { target })
    }

    async fn enter(&mut self, url: &Target) {
        if self.entered.insert(url.origin().to_owned()) {
            self.audit.add_robots_txt(url, &*self.gate.robots_file_of(url).await);
        }
    }

    /// Takes in one event of the crawl.
    pub async fn observe(&mut self, event: CrawlEvent) {
        match event {
            CrawlEvent::Listed(url) => {
                self.audit.listed.insert(url);
            }
            CrawlEvent::SitemapProblem(problem) => {
                if let Some(url) = problem.sitemap.as_deref().and_then(|url| self.target(url))
                    && self.audit.is_on_site(&url)
                    && is_disallowed(self.gate, &url).await
                {
                    self.audit.sitemaps_left.extend(problem.sitemap);
                } else {
                    self.audit.add_sitemap_problem(&problem);
                }
            }
            CrawlEvent::Visit(visit) => self.observe_visit(*visit).await,
            _ => {}
        }
    }

    async fn observe_visit(&mut self, visit: Visit) {
        let Some(url) = self.target(&visit.url) else { return };
        if visit.answer.is_some() {
            self.enter(&url).await;
        }
        let fate = match (visit.outcome, &visit.response, &visit.failure) {
            (Outcome::Refused(Verdict::Disallow), ..) => {
                self.audit.pages_left.insert(visit.url);
                return;
            }
            (Outcome::Refused(_), ..) => Fate::Unseen,
            (.., Some(failure)) => Fate::of_failure(failure),
            (_, Some(response), _) => self.audit.read(&url, response, self.gate.now()).0,
            _ => return,
        };
        self.audit.fates.insert(visit.url, fate);
    }

    /// Fetches, through `gate`, the sitemaps and at most `most` of the pages that the crawl did not.
    /// To see blocked pages, the site's owner gives a Gate whose rules are overridden. Nothing that
    /// may be an action is fetched.
    pub async fn look_further(&mut self, gate: &Gate, most: usize) {
        for url in self.audit.sitemaps_left.clone() {
            self.read_sitemap(gate, &url).await;
        }
        let (mut next, mut fetched) = (0, 0);
        while fetched < most
            && let Some(url) = self.audit.pages_left.get_index(next).cloned()
        {
            next += 1;
            let is_wanted = self.audit.is_left(&url) && !self.audit.is_action(&url);
            let Some(target) = self.target(&url).filter(|_| is_wanted) else { continue };
            self.enter(&target).await;
            match gate.fetch_hop_of(&target, MAX_PAGE_BYTES).await {
                Ok(response) if matches!(response.status, 402 | 403 | 451) => {
                    self.audit.fates.insert(url, Fate::Forbidden);
                }
                Ok(response) => self.audit.add_response(&target, &response, self.gate.now()),
                Err(FetchError::Refused(answer)) if answer.verdict() == Verdict::Disallow => {
                    continue;
                }
                Err(FetchError::Request(failure)) => {
                    self.audit.fates.insert(url, Fate::of_failure(&failure));
                }
                Err(_) => {
                    self.audit.fates.insert(url, Fate::Unseen);
                }
            }
            fetched += 1;
        }
    }

    async fn read_sitemap(&mut self, gate: &Gate, url: &str) {
        let Some(target) = self.target(url) else { return };
        if is_disallowed(gate, &target).await {
            return;
        }
        let mut sitemaps = Sitemaps::new(gate);
        sitemaps.add_target(target).await;
        while let Some(item) = sitemaps.next().await {
            match item {
                SitemapItem::Page(entry) => {
                    if let Some(page) = self.target(&entry.url) {
                        self.audit.add_listed(&page);
                    }
                }
                SitemapItem::Warning(problem) | SitemapItem::Failure(problem) => {
                    self.audit.add_sitemap_problem(&problem);
                }
                _ => {}
            }
        }
        self.audit.fates.insert(url.to_owned(), Fate::Sitemap);
    }
}
