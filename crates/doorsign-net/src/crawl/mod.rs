//! A crawler that obeys everything.

mod frontier;
mod visit;

use std::collections::{HashMap, HashSet, VecDeque};

use doorsign::Robots;
use doorsign::internal::canonical_pattern;
use doorsign_page::{MAX_PAGE_BYTES, Page};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use url::Url;

use frontier::{Frontier, Lead, SiteName, site_name};
pub use visit::{CrawlEvent, Outcome, Visit};

use crate::transport::{MOST_REDIRECTS, origin_of, parse_url};
use crate::{Answer, Error, FetchError, Gate, Response, SitemapItem, Sitemaps};

/// Work that has finished.
enum Done {
    /// The robots.txt of this URL's origin was read.
    Robots(Url, Box<Robots>),
    Page(SiteName, Result<(Response, Answer), FetchError>),
    Sitemap(Box<Sitemaps>, Option<SitemapItem>),
}

/// Walks sites from their start URLs and sitemaps, breadth first, through a [`Gate`]. It sends only
/// GET, stays on the start URLs' hosts, and fetches no page twice.
///
/// ```no_run
/// # async fn example(gate: doorsign_net::Gate) -> Result<(), doorsign_net::Error> {
/// use doorsign_net::{Crawl, CrawlEvent};
///
/// let mut crawl = Crawl::new(&gate, ["https://example.com/"])?.max_pages(100);
/// while let Some(event) = crawl.next().await {
///     if let CrawlEvent::Visit(visit) = event {
///         println!("{} {}", visit.outcome.as_str(), visit.url);
///     }
/// }
/// # Ok(()) }
/// ```
pub struct Crawl {
    gate: Gate,
    max_pages: usize,
    max_depth: usize,
    use_sitemaps: bool,
    frontier: Frontier,
    /// By origin, for Clean-param.
    robots: HashMap<String, Robots>,
    /// The pages asked for, with their escapes settled and Clean-param applied.
    pages: HashSet<String>,
    /// Requests made or under way, retries aside.
    requests: usize,
    fetching: HashMap<SiteName, Lead>,
    work: FuturesUnordered<BoxFuture<'static, Done>>,
    events: VecDeque<CrawlEvent>,
}

impl Crawl {
    /// A crawl of the sites of these URLs.
    ///
    /// # Errors
    /// If one is not an `http` or `https` URL.
    pub fn new(
        gate: &Gate,
        starts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        let mut frontier = Frontier::default();
        for start in starts {
            let url = parse_url(start.as_ref())?;
            frontier.sites.entry(site_name(&url)).or_default();
            frontier.add(Lead::start(url), None);
        }
        Ok(Self {
            gate: gate.clone(),
            max_pages: 1000,
            max_depth: 10,
            use_sitemaps: true,
            frontier,
            robots: HashMap::new(),
            pages: HashSet::new(),
            requests: 0,
            fetching: HashMap::new(),
            work: FuturesUnordered::new(),
            events: VecDeque::new(),
        })
    }

    /// How many URLs are fetched at most. The default is 1,000.
    #[must_use]
    pub fn max_pages(self, max_pages: usize) -> Self {
        Self { max_pages, ..self }
    }

    /// How many links away from a start URL or a sitemap it goes. The default is 10.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Whether the sitemaps that robots.txt names are read. The default is yes.
    #[must_use]
    pub fn sitemaps(self, use_sitemaps: bool) -> Self {
        Self { use_sitemaps, ..self }
    }

    /// How many URLs wait for their turn.
    pub fn waiting(&self) -> usize {
        self.frontier.waiting()
    }

    /// Abandons the requests under way. [`next`](Self::next) then reports every URL that is left.
    pub fn stop(&mut self) {
        self.work.clear();
        for (site, lead) in std::mem::take(&mut self.fetching) {
            self.frontier.sites[&site].waiting.push_front(lead);
        }
        self.report_rest(Outcome::Interrupted);
    }

    /// The next event. Cancelling this loses nothing.
    pub async fn next(&mut self) -> Option<CrawlEvent> {
        loop {
            if let Some(event) = self.events.pop_front() {
                return Some(event);
            }
            self.start_work();
            if self.requests >= self.max_pages && self.fetching.is_empty() {
                self.work.clear();
            }
            match self.work.next().await {
                Some(Done::Robots(url, robots)) => self.enter(url, *robots),
                Some(Done::Page(site, result)) => self.finish_page(&site, result),
                Some(Done::Sitemap(sitemaps, item)) => self.read_sitemap(sitemaps, item),
                None => {
                    self.report_rest(Outcome::MaxPages);
                    return self.events.pop_front();
                }
            }
        }
    }

    fn report(&mut self, visit: Visit) {
        self.events.push_back(CrawlEvent::Visit(Box::new(visit)));
    }

    fn report_rest(&mut self, outcome: Outcome) {
        for (lead, outcome) in self.frontier.drain(outcome) {
            let reason = match outcome {
                Outcome::Nofollow => "Every link to it says nofollow.".to_owned(),
                Outcome::MaxDepth => format!("It is past the depth limit of {}.", self.max_depth),
                Outcome::MaxPages => format!("The page limit of {} was reached.", self.max_pages),
                _ => "The crawl was stopped.".to_owned(),
            };
            self.events.push_back(CrawlEvent::Visit(Box::new(lead.into_visit(outcome, reason))));
        }
    }

    /// Gives each idle site its next job, so that no site holds up another.
    fn start_work(&mut self) {
        for index in 0..self.frontier.sites.len() {
            while self.requests < self.max_pages
                && let site = &mut self.frontier.sites[index]
                && !site.busy
                && let Some(lead) = site.waiting.pop_front()
            {
                let (gate, url) = (self.gate.clone(), lead.url.clone());
                let Some(robots) = self.robots.get(&origin_of(&url)) else {
                    site.waiting.push_front(lead);
                    site.busy = true;
                    self.work.push(Box::pin(read_robots(gate, url)));
                    break;
                };
                let page_of = |url: &str| {
                    String::from_utf8_lossy(&canonical_pattern(robots.clean_url(url).as_bytes()))
                        .into_owned()
                };
                let page = page_of(url.as_str());
                // A site may redirect a URL to its clean form, which then has yet to be fetched.
                let is_cleaning = lead.redirects > 0
                    && lead.from.as_ref().is_some_and(|from| page_of(from) == page);
                if !self.pages.insert(page.clone()) && !is_cleaning {
                    self.report(
                        lead.into_visit(
                            Outcome::Duplicate,
                            format!("It is the same page as {page}."),
                        ),
                    );
                    continue;
                }
                site.busy = true;
                self.requests += 1;
                let from_public = lead.from_public;
                self.fetching.insert(site_name(&url), lead);
                self.work.push(Box::pin(async move {
                    Done::Page(site_name(&url), gate.get(&url, MAX_PAGE_BYTES, from_public).await)
                }));
            }
        }
    }

    fn enter(&mut self, url: Url, robots: Robots) {
        self.frontier.sites[&site_name(&url)].busy = false;
        self.robots.insert(origin_of(&url), robots);
        if self.use_sitemaps {
            let mut sitemaps = Box::new(Sitemaps::new(&self.gate));
            self.work.push(Box::pin(async move {
                sitemaps.add_named(&url, false).await;
                next_item(sitemaps).await
            }));
        }
    }

    fn read_sitemap(&mut self, sitemaps: Box<Sitemaps>, item: Option<SitemapItem>) {
        match item {
            None => return,
            Some(SitemapItem::Page(entry)) => {
                if let Ok(url) = parse_url(&entry.url) {
                    self.events.push_back(CrawlEvent::Listed(url.to_string()));
                    self.add(Lead::start(url), None);
                }
            }
            Some(SitemapItem::Warning(message) | SitemapItem::Failure(message)) => {
                self.events.push_back(CrawlEvent::Warning(message))
            }
            Some(SitemapItem::Sitemap(_)) => {}
        }
        self.work.push(Box::pin(next_item(sitemaps)));
    }

    fn add(&mut self, lead: Lead, doubt: Option<Outcome>) {
        if let Some(lead) = self.frontier.add(lead, doubt) {
            self.report(
                lead.into_visit(Outcome::OffSite, "Its host is not one of the start URLs'."),
            );
        }
    }

    fn finish_page(&mut self, site: &SiteName, result: Result<(Response, Answer), FetchError>) {
        self.frontier.sites[site].busy = false;
        let Some(lead) = self.fetching.remove(site) else { return };
        let (response, answer) = match result {
            Ok(fetched) => fetched,
            Err(FetchError::Failed(reason)) => {
                return self.report(
                    lead.into_visit(Outcome::Failed, format!("The request failed: {reason}.")),
                );
            }
            Err(FetchError::Refused(answer)) => {
                self.requests -= 1;
                let visit = lead.into_visit(Outcome::Refused(answer.verdict()), answer.reason());
                return self.report(Visit { answer: Some(answer), ..visit });
            }
        };
        let from = Some(lead.url.to_string());
        let onward = |url, depth, redirects| Lead {
            url,
            depth,
            redirects,
            from: from.clone(),
            from_public: response.from_public,
        };
        // Of a body past the limit, the start still has the tags that say whether it may be kept.
        let page = Page::new(&response.body[..response.body.len().min(MAX_PAGE_BYTES)])
            .headers(&response.headers);
        let page = page.policy(answer.policy()).url(response.url.as_str()).ok();
        let permissions = page
            .as_ref()
            .and_then(|page| page.permissions(self.gate.agent(), self.gate.now()).ok());

        let place = self.events.len();
        let (outcome, reason) = match (response.redirect(), response.flaw()) {
            (Some(Ok(target)), _) if lead.redirects < MOST_REDIRECTS => {
                let reason = format!("It redirects to {target}.");
                self.add(onward(target, lead.depth, lead.redirects + 1), None);
                (Outcome::Redirected, reason)
            }
            (Some(Ok(_)), _) => (
                Outcome::Failed,
                format!("The request failed: {}.", FetchError::too_many_redirects()),
            ),
            (Some(Err(flaw)), _) | (None, Some(flaw)) => {
                (Outcome::Failed, format!("The request failed: {flaw}."))
            }
            (None, None) => {
                let links = page
                    .zip(permissions.as_ref())
                    .and_then(|(page, permissions)| page.links(permissions).ok());
                for link in links.filter(|_| response.is_success()).into_iter().flatten() {
                    let too_deep = (lead.depth >= self.max_depth).then_some(Outcome::MaxDepth);
                    if let Ok(url) = parse_url(&link.url) {
                        self.add(
                            onward(url, lead.depth + 1, 0),
                            if link.follow { too_deep } else { Some(Outcome::Nofollow) },
                        );
                    }
                }
                (Outcome::Fetched, format!("{}.", response.status_line()))
            }
        };
        let visit = Visit {
            answer: Some(answer),
            response: Some(response),
            permissions,
            ..lead.into_visit(outcome, reason)
        };
        self.events.insert(place, CrawlEvent::Visit(Box::new(visit)));
    }
}

async fn read_robots(gate: Gate, url: Url) -> Done {
    let robots = Robots::parse(gate.file(&url).await.body().unwrap_or_default());
    // The request for robots.txt was a request too, so it takes a turn where that can be waited for.
    let answer = gate.check(url.as_str()).await;
    if answer.allowed() && gate.interval(&url, &answer) <= gate.max_wait() {
        drop(gate.acquire_parsed(&url).await);
    }
    Done::Robots(url, Box::new(robots))
}

async fn next_item(mut sitemaps: Box<Sitemaps>) -> Done {
    let item = sitemaps.next().await;
    Done::Sitemap(sitemaps, item)
}
