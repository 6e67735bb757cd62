//! Conflicts between a site's robots.txt, its sitemaps and its pages.
//!
//! [`Audit`] judges what it is given, with no network or clock. With the `fetch` feature, which is on
//! by default, `LiveAudit` feeds one from a crawl. [`Audit::of_folder`] reads a built site.

mod actions;
mod conflict;
mod filters;
mod folder;
#[cfg(feature = "fetch")]
mod live;
mod pages;
mod rules;
mod summary;

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use doorsign::{Agent, Pattern, Robots};
use doorsign_gate::{Response, RobotsFile, Target};
use doorsign_page::Source;
use doorsign_sitemap::{Flaw, SitemapProblem};
use indexmap::IndexSet;

pub use conflict::Conflict;
use conflict::{Origin, SITEMAP_BAD_URL, SITEMAP_UNREADABLE};
use filters::Filters;
pub use folder::FolderReport;
#[cfg(feature = "fetch")]
pub use live::LiveAudit;
use rules::Rules;

/// What became of a URL that was asked for.
enum Fate {
    /// With the tag or header that says each.
    Page {
        noindex: Option<Source>,
        nofollow: Option<Source>,
    },
    Sitemap,
    Redirect(String),
    /// The site failed, and how. Unless it is a `4xx`, there may be a page that was not shown.
    Broken {
        why: String,
        is_final: bool,
    },
    /// We were turned away or failed ourselves, which says nothing of the page.
    Unseen,
    /// A blocked page that was forbidden to us, most likely by the site's own guard.
    #[cfg_attr(not(feature = "fetch"), expect(dead_code, reason = "only a live site refuses"))]
    Forbidden,
}

/// Judges a site's robots.txt, sitemaps and pages as one robot would.
pub struct Audit {
    start: Target,
    draft: Option<Vec<u8>>,
    excluded: Vec<Pattern>,
    rules: Rules,
    image_rules: Rules,
    /// The hosts of the start URL and of where it redirects, each with a port that is not its scheme's.
    sites: HashSet<(String, Option<u16>)>,
    /// The sitemaps that robots.txt names, and the pages that sitemaps list.
    named: IndexSet<String>,
    listed: IndexSet<String>,
    fates: HashMap<String, Fate>,
    /// Pages and sitemaps that are known of, but may not have been read.
    pages_left: IndexSet<String>,
    sitemaps_left: IndexSet<String>,
    /// The blocked URLs that pages need, by the code of their finding.
    needed: HashSet<(&'static str, String)>,
    filters: Filters,
    conflicts: Vec<Conflict>,
    cut_short: usize,
}

/// How much of a site an audit saw, in URLs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// Those that gave a page, a redirect or a `4xx`.
    pub seen: usize,
    /// Those that could not be read.
    pub failed: usize,
    /// Those that are yet to be looked at, most often because robots.txt blocks them.
    pub left: usize,
    /// Pages with more links than are judged.
    pub cut_short: usize,
    /// Blocked ones that answered 403 or the like, so that a noindex would not show.
    pub forbidden: usize,
    /// Blocked ones that may be actions, such as `/logout`, and are never fetched.
    pub actions: usize,
}

fn site_of(url: &Target) -> (String, Option<u16>) {
    (url.host().to_owned(), url.url().port())
}

impl Audit {
    /// An audit of the site of `start`, for `agent` in its own dialect.
    pub fn new(start: Target, agent: impl Into<Agent>) -> Self {
        let agent = agent.into();
        Self {
            sites: HashSet::from([site_of(&start)]),
            start,
            draft: None,
            excluded: Vec::new(),
            image_rules: Rules::for_images(&agent),
            rules: Rules::new(agent),
            named: IndexSet::new(),
            listed: IndexSet::new(),
            fates: HashMap::new(),
            pages_left: IndexSet::new(),
            sitemaps_left: IndexSet::new(),
            needed: HashSet::new(),
            filters: Filters::default(),
            conflicts: Vec::new(),
            cut_short: 0,
        }
    }

    /// Judges by this text in place of the site's robots.txt, which a crawl still obeys.
    #[must_use]
    pub fn draft(mut self, robots_txt: impl Into<Vec<u8>>) -> Self {
        let draft = Robots::parse(self.draft.insert(robots_txt.into()));
        if draft.is_html() {
            let url = format!("{}/robots.txt", self.start.origin());
            self.conflicts.push(rules::html_in_place(&url));
        }
        let named = draft.sitemaps().into_iter().filter_map(|url| self.start.join(&url).ok());
        self.sitemaps_left.extend(named.map(|url| url.to_string()));
        self
    }

    /// Leaves out each page that matches one of these patterns, which are in robots.txt's syntax.
    #[must_use]
    pub fn exclude(self, patterns: impl IntoIterator<Item = Pattern>) -> Self {
        Self { excluded: patterns.into_iter().collect(), ..self }
    }

    fn is_on_site(&self, url: &Target) -> bool {
        self.sites.contains(&site_of(url))
    }

    fn is_wanted(&self, url: &Target) -> bool {
        self.is_on_site(url) && Pattern::first_match(&self.excluded, url.as_str()).is_none()
    }

    /// The words of actions are known only in English, so any query may be one unless it is listed.
    fn is_action(&self, url: &str) -> bool {
        url.parse().is_ok_and(|parsed: url::Url| {
            actions::looks_like_an_action(&parsed)
                || (parsed.query().is_some() && !self.listed.contains(url))
        })
    }

    fn learn(&mut self, url: &Target, live: &RobotsFile) {
        let file = self.draft.as_deref().or(live.body()).unwrap_or_default();
        self.rules.learn(url, file);
        self.image_rules.learn(url, file);
    }

    /// Takes in the robots.txt of `url`'s origin, which is from then on part of the site.
    pub fn add_robots_txt(&mut self, url: &Target, live: &RobotsFile) {
        self.sites.insert(site_of(url));
        if self.draft.is_none() {
            self.conflicts.extend(rules::fault_of(live, &format!("{}/robots.txt", url.origin())));
        }
        let file = self.draft.as_deref().or(live.body()).unwrap_or_default();
        let named =
            Robots::parse(file).sitemaps().into_iter().filter_map(|named| url.join(&named).ok());
        self.named.extend(named.map(|url| url.to_string()));
        self.learn(url, live);
    }

    /// Takes in a page that a sitemap lists.
    pub fn add_listed(&mut self, page: &Target) {
        self.leave_for_later(page);
        self.listed.insert(page.to_string());
    }

    /// Takes in what is wrong with a sitemap.
    pub fn add_sitemap_problem(&mut self, problem: &SitemapProblem) {
        let SitemapProblem { message, flaw, sitemap, .. } = problem;
        let kind = match flaw {
            // Each such entry is judged against the site, wherever the sitemap is.
            Some(Flaw::OtherHost) => return,
            Some(Flaw::NoUrl | Flaw::Mended) => SITEMAP_BAD_URL,
            _ => SITEMAP_UNREADABLE,
        };
        let url = sitemap.as_deref().unwrap_or_default();
        self.conflicts.push(kind.at(url, message, format!("This sitemap has a fault: {message}.")));
    }

    /// Takes in the response to `url`, after the robots.txt of its origin. The pages to which it
    /// leads count as [left](Coverage::left) until they are added too.
    pub fn add_response(&mut self, url: &Target, response: &Response, now: SystemTime) {
        let (fate, onward) = self.read(url, response, now);
        self.fates.insert(url.to_string(), fate);
        onward.iter().for_each(|link| self.leave_for_later(link));
    }

    fn leave_for_later(&mut self, url: &Target) {
        if !self.pages_left.contains(url.as_str()) && self.is_wanted(url) {
            self.pages_left.insert(url.to_string());
        }
    }

    fn is_left(&self, url: &str) -> bool {
        !self.fates.contains_key(url)
    }

    /// How much has been seen so far.
    pub fn coverage(&self) -> Coverage {
        let count = |test: fn(&Fate) -> bool| self.fates.values().filter(|fate| test(fate)).count();
        let left = self.pages_left.iter().filter(|url| self.is_left(url));
        let actions = left.clone().filter(|url| self.is_action(url)).count();
        let unread_sitemaps = self.sitemaps_left.iter().filter(|url| self.is_left(url)).count();
        Coverage {
            seen: count(|fate| {
                !matches!(
                    fate,
                    Fate::Unseen | Fate::Forbidden | Fate::Broken { is_final: false, .. }
                )
            }),
            failed: unread_sitemaps
                + count(|fate| matches!(fate, Fate::Unseen | Fate::Broken { is_final: false, .. })),
            left: left.count() - actions,
            forbidden: count(|fate| matches!(fate, Fate::Forbidden)),
            cut_short: self.cut_short,
            actions,
        }
    }

    /// Everything that was found.
    pub fn finish(mut self) -> Vec<Conflict> {
        self.conclude()
    }

    fn conclude(&mut self) -> Vec<Conflict> {
        let mut conflicts = std::mem::take(&mut self.conflicts);
        conflicts.extend(self.judge_start());
        conflicts.extend(self.named.union(&self.sitemaps_left).filter_map(|url| {
            let blocker = self.rules.blocker(url)?;
            Some(
                SITEMAP_UNREADABLE
                    .at(url, &blocker.cause, format!("It is a sitemap, but {}.", blocker.clause))
                    .due_to(Origin::Rule(blocker.line)),
            )
        }));
        conflicts.extend(self.listed.iter().filter_map(|url| self.judge_listed(url)));
        conflicts.extend(
            std::mem::take(&mut self.filters)
                .finish(self.listed.iter().filter_map(|url| url.parse().ok())),
        );
        conflicts
    }
}
