//! A crawler that obeys everything.

mod events;
mod frontier;
mod journal;
mod reading;
mod resume;
mod scope;
mod visit;
mod work;

use std::collections::{BTreeMap, HashMap, HashSet};

use doorsign::Robots;
use doorsign_gate::Target;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use http::HeaderMap;

use frontier::{Frontier, Lead, site_name};
use journal::{Journal, JournalEntry};
use scope::Scope;
pub use visit::{CrawlEvent, Outcome, Visit};
use work::Done;

use crate::{Error, Failure, Gate, SitemapItem, Sitemaps, error};

/// Walks sites from their start URLs and sitemaps, breadth first, through a [`Gate`]. It sends only
/// GET, stays on the hosts of the start URLs and of where they redirect, and fetches no page twice.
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
    scope: Scope,
    /// The start URLs, and what earlier runs left, until all settings are known.
    starts: Vec<Target>,
    resumed: Vec<(Lead, bool)>,
    /// By origin, a start URL with its password and headers.
    entrances: HashMap<String, Target>,
    journal: Option<Journal>,
    /// The URL of the last visit, if it is done with once the caller comes back.
    handed_out: Option<String>,
    /// The origins whose sitemaps an earlier run read.
    walked: HashSet<String>,
    /// The origins with a sitemap that could not be read.
    unwalked: HashSet<String>,
    /// By origin, for Clean-param.
    robots: HashMap<String, Robots>,
    /// The pages asked for, with their escapes settled and Clean-param applied.
    pages: HashSet<String>,
    /// Requests made or under way, retries aside.
    requests: usize,
    /// By a number of their own.
    fetching: BTreeMap<usize, Lead>,
    work: FuturesUnordered<BoxFuture<'static, Done>>,
    events: events::Events,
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
        let starts: Vec<Target> = starts
            .into_iter()
            .map(|start| error::target(start.as_ref()))
            .collect::<Result<_, _>>()?;
        let (mut frontier, mut entrances) = (Frontier::default(), HashMap::<String, Target>::new());
        for start in &starts {
            frontier.sites.entry(site_name(start)).or_default();
            let known = entrances.remove(start.origin());
            entrances.insert(
                start.origin().to_owned(),
                known.iter().fold(start.clone(), Target::signed_in_like),
            );
        }
        Ok(Self {
            gate: gate.clone(),
            max_pages: 1000,
            max_depth: 10,
            use_sitemaps: true,
            frontier,
            scope: Scope::default(),
            starts,
            resumed: Vec::new(),
            entrances,
            journal: None,
            handed_out: None,
            walked: HashSet::new(),
            unwalked: HashSet::new(),
            robots: HashMap::new(),
            pages: HashSet::new(),
            requests: 0,
            fetching: BTreeMap::new(),
            work: FuturesUnordered::new(),
            events: Default::default(),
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

    /// Whether the sitemaps that robots.txt names, or else `/sitemap.xml`, are read. The default is yes.
    #[must_use]
    pub fn sitemaps(self, use_sitemaps: bool) -> Self {
        Self { use_sitemaps, ..self }
    }

    /// Fetches only the start URLs and what matches an included pattern, such as `/blog/` or
    /// `/*.html$`. As in robots.txt, the longest pattern that matches decides.
    ///
    /// # Errors
    /// If it starts with neither `/` nor `*`.
    pub fn include(mut self, pattern: &str) -> Result<Self, Error> {
        self.scope.add(pattern, true).map(|()| self)
    }

    /// Leaves out what matches this pattern.
    ///
    /// # Errors
    /// As for [`include`](Self::include).
    pub fn exclude(mut self, pattern: &str) -> Result<Self, Error> {
        self.scope.add(pattern, false).map(|()| self)
    }

    /// Sends these headers to the start URLs' origins, and to their hosts over https. They are
    /// treated like a password: no other host gets them, and no store gets what they fetched.
    #[must_use]
    pub fn headers(mut self, headers: &HeaderMap) -> Self {
        let secured = self.entrances.values().filter_map(Target::secured);
        for site in secured.collect::<Vec<_>>() {
            self.entrances.entry(site.origin().to_owned()).or_insert(site);
        }
        self.entrances.values_mut().for_each(|site| *site = site.clone().with_headers(headers));
        self
    }

    /// How many URLs wait for their turn.
    pub fn waiting(&self) -> usize {
        self.frontier.waiting() + self.starts.len() + self.resumed.len()
    }

    /// Abandons the requests under way. [`next`](Self::next) then reports every URL that is left.
    pub fn stop(&mut self) {
        self.begin();
        self.work.clear();
        for lead in std::mem::take(&mut self.fetching).into_values().rev() {
            self.frontier.sites[&site_name(&lead.target)].waiting.push_front(lead);
        }
        self.report_rest(Outcome::Interrupted);
    }

    /// The next event. Cancelling this loses nothing.
    pub async fn next(&mut self) -> Option<CrawlEvent> {
        self.begin();
        self.save_progress();
        loop {
            if self.events.is_empty() {
                self.start_work();
                self.flush_journal();
            }
            if let Some(event) = self.events.pop_front() {
                return Some(self.hand_out(event));
            }
            if self.requests >= self.max_pages && self.fetching.is_empty() {
                self.work.clear();
            }
            match self.work.next().await {
                Some(Done::Robots(site, robots)) => self.enter(site, robots),
                Some(Done::Barred(url, failure)) => self.bar(&url, failure),
                Some(Done::NoRobotsYet { site, since, wait, why }) => {
                    let (origin, seconds) = (site.origin(), wait.as_secs_f64().ceil());
                    let note = format!(
                        "The robots.txt of {origin} cannot be fetched ({why}); asking again in {seconds} s."
                    );
                    self.events.push_back(CrawlEvent::Note(note));
                    self.work.push(Box::pin(work::read_robots(
                        self.gate.clone(),
                        site,
                        Some((since, wait)),
                    )));
                }
                Some(Done::Page(number, result)) => {
                    if let Some(lead) = self.fetching.remove(&number) {
                        self.frontier.sites[&site_name(&lead.target)].fetching -= 1;
                        self.finish_page(lead, *result);
                    }
                }
                Some(Done::Sitemap(origin, sitemaps, found)) => {
                    self.read_sitemap(origin, sitemaps, found)
                }
                None => {
                    self.report_rest(Outcome::MaxPages);
                    return self.events.pop_front();
                }
            }
        }
    }

    fn begin(&mut self) {
        // These are in the journal already.
        let journal = self.journal.take();
        for (lead, nofollow) in std::mem::take(&mut self.resumed) {
            self.add(lead, nofollow);
        }
        self.journal = journal;
        for start in std::mem::take(&mut self.starts) {
            self.add(Lead { is_start: true, ..Lead::new(start) }, false);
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
            self.events.skip(lead, outcome, &reason);
        }
    }

    /// Gives each site as many jobs as it may have, so that no site holds up another.
    fn start_work(&mut self) {
        for index in 0..self.frontier.sites.len() {
            while self.requests < self.max_pages
                && let site = &mut self.frontier.sites[index]
                && !site.is_entering
                && let Some(lead) = site.waiting.pop_front_if(|lead| {
                    site.fetching < self.gate.manners().concurrency_at(&lead.target)
                })
            {
                let gate = self.gate.clone();
                let Some(robots) = self.robots.get(lead.target.origin()) else {
                    self.work.push(Box::pin(work::enter(
                        gate,
                        lead.target.clone(),
                        lead.from_public,
                    )));
                    site.waiting.push_front(lead);
                    site.is_entering = true;
                    break;
                };
                let page_of =
                    |url: &str| doorsign::Pattern::new(&*robots.clean_url(url)).as_str().to_owned();
                let page = page_of(lead.target.as_str());
                // A site may redirect a URL to its clean form, which then has yet to be fetched.
                let is_cleaning = lead.chain.is_some()
                    && lead.from.as_ref().is_some_and(|from| page_of(from) == page);
                if !self.pages.insert(page.clone()) && !is_cleaning && !lead.is_return() {
                    self.events.skip(
                        lead,
                        Outcome::Duplicate,
                        &format!("It is the same page as {page}."),
                    );
                    continue;
                }
                site.fetching += 1;
                self.requests += 1;
                let number = self.fetching.last_key_value().map_or(0, |(last, _)| last + 1);
                self.work.push(Box::pin(work::fetch_page(gate, number, lead.clone())));
                self.fetching.insert(number, lead);
            }
        }
    }

    fn enter(&mut self, site: Target, robots: Option<Box<Robots>>) {
        self.frontier.sites[&site_name(&site)].is_entering = false;
        self.unwalked.extend(robots.is_none().then(|| site.origin().to_owned()));
        self.robots.insert(
            site.origin().to_owned(),
            robots.map_or_else(|| Robots::parse(""), |robots| *robots),
        );
        if self.use_sitemaps && !self.walked.contains(site.origin()) {
            // A page gets the first turn, which on a slow site may be the only one.
            self.start_work();
            self.work.push(Box::pin(work::open_sitemaps(self.gate.clone(), site)));
        }
    }

    fn bar(&mut self, url: &Target, failure: Failure) {
        let site = &mut self.frontier.sites[&site_name(url)];
        site.is_entering = false;
        let place = site.waiting.iter().position(|lead| lead.target == *url);
        if let Some(lead) = place.and_then(|place| site.waiting.remove(place)) {
            self.report(reading::failed(lead, failure));
        }
    }

    fn read_sitemap(
        &mut self,
        origin: String,
        sitemaps: Box<Sitemaps>,
        found: Option<SitemapItem>,
    ) {
        let Some(found) = found else {
            if !self.unwalked.contains(&origin) {
                self.note(|| JournalEntry::Sitemaps(origin));
            }
            return;
        };
        if matches!(found, SitemapItem::Failure(_)) {
            self.unwalked.insert(origin.clone());
        }
        match found {
            SitemapItem::Page(entry) => {
                if let Ok(target) = Target::parse(&entry.url) {
                    self.events.push_back(CrawlEvent::Listed(target.to_string()));
                    self.add(Lead::new(target), false);
                }
            }
            SitemapItem::Warning(problem) | SitemapItem::Failure(problem) => {
                self.events.push_back(CrawlEvent::SitemapProblem(problem));
            }
            _ => {}
        }
        self.work.push(Box::pin(work::read_sitemaps(origin, sitemaps)));
    }

    fn add(&mut self, mut lead: Lead, nofollow: bool) {
        let doubt = nofollow
            .then_some(Outcome::Nofollow)
            .or((lead.depth > self.max_depth).then_some(Outcome::MaxDepth));
        if !self.frontier.is_new(&lead, doubt) {
            return;
        }
        self.note(|| JournalEntry::found(&lead, nofollow));
        // Only the caller's passwords are sent, and not one that a page has in a link.
        let entrance = self.entrances.get(lead.target.origin());
        lead.target =
            entrance.into_iter().fold(lead.target.with_authorization(None), Target::signed_in_like);
        if lead.is_start && !self.frontier.sites.contains_key(&site_name(&lead.target)) {
            let note = format!(
                "A start URL redirects to {}, so that site is crawled too.",
                lead.target.origin()
            );
            if !(lead.from_public && self.gate.addresses().is_plainly_private(lead.target.url())) {
                self.events.push_back(CrawlEvent::Note(note));
            }
            self.frontier.sites.insert(site_name(&lead.target), Default::default());
        }
        let is_on_site = self.frontier.sites.contains_key(&site_name(&lead.target));
        if let Some(reason) = self.scope.objection(&lead).filter(|_| is_on_site) {
            self.frontier.pass(lead.target.to_string());
            self.events.skip(lead, Outcome::Excluded, &reason);
        } else if let Some(lead) = self.frontier.add(lead, doubt) {
            self.events.skip(lead, Outcome::OffSite, "Its host is not one of the start URLs'.");
        }
    }
}
