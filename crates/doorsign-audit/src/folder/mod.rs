//! An audit of a built site, with no network.

mod config;
mod site;
mod sitemaps;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use doorsign_gate::{Download, Ending, Progress, RobotsFile, Target};
use doorsign_page::{MAX_PAGE_BYTES, Place};

use crate::conflict::{Origin, ROBOTS_NOT_AT_ROOT, SITEMAP_STATUS};
use crate::{Audit, Conflict, Coverage, Fate};
use site::{Site, is_html};

/// Enough of a file that is no page to tell whether it is a sitemap.
const START_BYTES: usize = 8 << 10;
const NO_FILE: &str = "no such file in the folder";

/// What [`Audit::of_folder`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct FolderReport {
    /// The findings, each with its [file](Conflict::file).
    pub conflicts: Vec<Conflict>,
    /// How much was seen.
    pub coverage: Coverage,
    /// What could not be checked, as clauses.
    pub gaps: Vec<String>,
}

struct FolderAudit<'a> {
    audit: &'a mut Audit,
    site: Site,
    now: SystemTime,
    robots_txt: Arc<RobotsFile>,
    origins: HashSet<String>,
    /// By listed URL, its sitemap's file and its line there.
    entries: HashMap<String, (String, Option<u32>)>,
    /// The files that were read, and whether at a URL that is blocked.
    read: HashSet<(String, bool)>,
    gaps: Vec<String>,
}

impl Audit {
    /// Audits the folder that is served at the start URL, and every HTML file in it.
    pub fn of_folder(mut self, folder: &Path, now: SystemTime) -> FolderReport {
        let root = format!("{}/", self.start.url().path().trim_end_matches('/'));
        self.start = self.start.join(&root).unwrap_or(self.start);
        let mut site = Site::open(folder, self.start.clone());
        let mut own = FolderAudit {
            robots_txt: fetch_robots_txt(&site, now),
            gaps: std::mem::take(&mut site.gaps),
            audit: &mut self,
            site,
            now,
            origins: HashSet::new(),
            entries: HashMap::new(),
            read: HashSet::new(),
        };
        own.read_robots_txt();
        own.read_sitemaps();
        own.read_pages();
        let coverage = own.audit.coverage();
        let mut conflicts = merge_missing(own.audit.conclude());
        for conflict in &mut conflicts {
            let (name, line) = own.place_of(conflict);
            conflict.file = Some(PathBuf::from_iter(folder.iter().chain(Path::new(&name))));
            conflict.line = line;
        }
        FolderReport { conflicts, coverage, gaps: own.gaps }
    }
}

fn fetch_robots_txt(site: &Site, now: SystemTime) -> Arc<RobotsFile> {
    let mut download = Download::of_robots_txt(&site.root, None);
    loop {
        let (url, limit) = (download.target(), download.request().limit);
        let result = site.serve(url).and_then(|served| site.response(url, &served, limit));
        if let Progress::Done(file) = download.advance(result, now) {
            return file;
        }
    }
}

/// A site that is partly rendered on a server lists thousands of pages that have no file.
fn merge_missing(mut conflicts: Vec<Conflict>) -> Vec<Conflict> {
    let is_missing =
        |conflict: &mut Conflict| conflict.code == SITEMAP_STATUS.code && conflict.cause == NO_FILE;
    let missing: Vec<_> = conflicts.extract_if(.., is_missing).collect();
    conflicts.extend(missing.first().cloned().map(|mut first| {
        if let [_, second, rest @ ..] = &missing[..] {
            let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            first.message += &format!(" The same holds for {}{more}.", second.url);
        }
        first.help = "Restore the pages, or take them out of the sitemap. If a server renders them, add --exclude for their paths.";
        first
    }));
    conflicts
}

impl FolderAudit<'_> {
    fn read_robots_txt(&mut self) {
        let root = self.site.root.clone();
        self.enter(&root);
        if let Some(url) = self.site.miscased("robots.txt").and_then(|name| self.site.url_of(name))
        {
            let message = "Crawlers ask only for robots.txt, in lower case.".to_owned();
            self.audit.conflicts.push(ROBOTS_NOT_AT_ROOT.at(url.as_str(), "letter case", message));
        }
        if self.audit.draft.is_some() || !self.robots_txt.is_withheld() {
            return;
        }
        let real = format!("{}/robots.txt", root.origin());
        self.gaps.push(format!(
            "{real} is not in the folder, so no rule was checked; give it with --robots"
        ));
        if let Some(url) = self
            .site
            .url_of("robots.txt")
            .filter(|url| self.site.has("robots.txt") && url.as_str() != real)
        {
            let message = format!("No crawler reads it, since they ask only for {real}.");
            self.audit.conflicts.push(ROBOTS_NOT_AT_ROOT.at(
                url.as_str(),
                root.url().path(),
                message,
            ));
        }
    }

    /// Over http too, the site has this robots.txt.
    fn enter(&mut self, url: &Target) {
        if self.audit.is_on_site(url) && !self.origins.contains(url.origin()) {
            match self.origins.is_empty() {
                true => self.audit.add_robots_txt(url, &self.robots_txt),
                false => self.audit.learn(url, &self.robots_txt),
            }
            self.origins.insert(url.origin().to_owned());
        }
    }

    fn read_pages(&mut self) {
        let root = self.site.root.clone();
        self.audit.leave_for_later(&root);
        let mut next = self.read_left(0);
        let pages: Vec<String> = self.site.pages().map(str::to_owned).collect();
        for name in pages {
            let is_read = [false, true]
                .iter()
                .any(|&is_blocked| self.read.contains(&(name.clone(), is_blocked)));
            if let Some(url) = self.site.url_of(&name).filter(|_| !is_read) {
                self.audit.leave_for_later(&url);
                next = self.read_left(next);
            }
        }
    }

    /// Reads the URLs that are left, from this place in their list on, and gives the next place.
    fn read_left(&mut self, mut next: usize) -> usize {
        while let Some(url) = self.audit.pages_left.get_index(next) {
            next += 1;
            if let Ok(url) = Target::parse(url) {
                self.read_with_redirects(url);
            }
        }
        next
    }

    /// What a sitemap lists is judged wherever it leads. A link matters only if it shows a new page.
    fn read_with_redirects(&mut self, mut url: Target) {
        let is_needed = url == self.site.root || self.audit.listed.contains(url.as_str());
        for _ in 0..=doorsign_gate::MOST_REDIRECTS {
            if !self.audit.is_left(url.as_str()) || !self.audit.is_wanted(&url) {
                return;
            }
            self.enter(&url);
            let Some(fate) = self.read(&url, is_needed) else { return };
            let onward =
                if let Fate::Redirect(next) = &fate { Target::parse(next).ok() } else { None };
            self.audit.fates.insert(url.to_string(), fate);
            let Some(onward) = onward else { return };
            url = onward;
        }
    }

    fn read(&mut self, url: &Target, is_needed: bool) -> Option<Fate> {
        let Ok(served) = self.site.serve(url) else { return is_needed.then_some(Fate::Unseen) };
        let is_page = served.file.as_ref().is_none_or(|name| is_html(name) || !name.contains('.'));
        let is_blocked = self.audit.rules.blocker(url.as_str()).is_some();
        let is_new = served.file.clone().is_some_and(|name| self.read.insert((name, is_blocked)));
        let is_redirect = (300..400).contains(&served.status);
        if !(is_needed || is_redirect || (is_new && (is_page || is_blocked))) {
            return None;
        }
        if served.status == 404 {
            return Some(Fate::Broken { why: NO_FILE.to_owned(), is_final: true });
        }
        let limit = if is_page { MAX_PAGE_BYTES } else { START_BYTES };
        let Ok(mut response) = self.site.response(url, &served, limit) else {
            return Some(Fate::Unseen);
        };
        if !is_page {
            response.ending = Ending::Whole;
        }
        let (fate, onward) = self.audit.read(url, &response, self.now);
        // One file can stand at endless URLs, and its relative links would lead to ever more.
        if is_new {
            onward.iter().for_each(|link| self.audit.leave_for_later(link));
        }
        Some(fate)
    }

    /// The file within the folder and the line at which a finding is best fixed.
    fn place_of(&self, conflict: &Conflict) -> (String, Option<u32>) {
        let file_at = |url: &str| self.site.serve(&Target::parse(url).ok()?).ok()?.file;
        let robots_txt = |line| ("robots.txt".to_owned(), line);
        let found = match &conflict.origin {
            Origin::Rule(line) => Some(robots_txt(Some(*line))),
            Origin::Entry => self.entries.get(&conflict.url).cloned(),
            Origin::Tag(url, source) if source.place == Place::Header => {
                let url = Target::parse(url).ok();
                let line = url.and_then(|url| {
                    self.site.headers.line_of(&url, &self.site.path_of(&url)?, &source.text)
                });
                Some(("_headers".to_owned(), line))
            }
            Origin::Tag(url, source) => file_at(url).map(|name| (name, source.line)),
            Origin::Url if conflict.url == self.site.root.as_str() => {
                Some(("index.html".to_owned(), None))
            }
            Origin::Url => file_at(&conflict.url).map(|name| (name, None)),
        };
        found.unwrap_or_else(|| {
            let text = String::from_utf8_lossy(self.robots_txt.body().unwrap_or_default());
            robots_txt(
                (1..)
                    .zip(text.lines())
                    .find(|(_, line)| line.contains(&conflict.url))
                    .map(|(number, _)| number),
            )
        })
    }
}
