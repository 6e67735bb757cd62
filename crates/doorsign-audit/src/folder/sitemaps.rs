//! A folder's sitemaps, with the line of each entry.

use std::collections::HashSet;

use doorsign_gate::{Redirects, Response, Target};
use doorsign_sitemap::{MAX_SITEMAP_BYTES, SitemapItem, SitemapProblem, SitemapReader};

use super::FolderAudit;
use crate::Fate;

/// Where generators put one, which is tried if robots.txt names none.
const USUAL_NAMES: [&str; 3] = ["sitemap.xml", "sitemap-index.xml", "sitemap_index.xml"];
/// How far after an entry the next is looked for.
const LONGEST_ENTRY: usize = 64 << 10;

/// Finds entries in their order, so that a whole file takes one pass.
struct Cursor<'a> {
    rest: &'a [u8],
    line: u32,
}

impl Cursor<'_> {
    fn line_of(&mut self, url: &str) -> Option<u32> {
        // The rest may be escaped in the file.
        let start = url.split(['&', '%', '\'']).next().unwrap_or(url);
        let near = &self.rest[..self.rest.len().min(LONGEST_ENTRY)];
        let is_whole = |&at: &usize| {
            start != url
                || near.get(at + start.len()).is_none_or(|next| b"<] \t\r\n".contains(next))
        };
        let at = memchr::memmem::find_iter(near, start).find(is_whole)?;
        self.line += memchr::memchr_iter(b'\n', &near[..at]).count() as u32;
        self.rest = &self.rest[at + start.len()..];
        Some(self.line)
    }
}

impl FolderAudit<'_> {
    pub(super) fn read_sitemaps(&mut self) {
        let named = self.audit.named.iter().chain(&self.audit.sitemaps_left);
        let mut pending: Vec<Target> =
            named.rev().filter_map(|url| Target::parse(url).ok()).collect();
        if pending.is_empty() {
            let found = USUAL_NAMES.into_iter().filter(|name| self.site.has(name));
            pending.extend(found.filter_map(|name| self.site.url_of(name)));
        }
        let mut seen = HashSet::new();
        while let Some(url) = pending.pop() {
            if seen.insert(url.to_string()) {
                self.read_sitemap(&url, &mut pending);
            }
        }
    }

    /// The file and the response where its redirects end, if that is within the folder.
    fn fetch(&self, url: &Target) -> Option<(Option<String>, Response)> {
        let (mut url, mut redirects) = (url.clone(), Redirects::default());
        loop {
            let served = self.site.serve(&url).ok()?;
            match redirects.follow(&url, served.status, &served.headers, false) {
                Some(Ok(onward)) => url = onward,
                _ => {
                    return Some((
                        served.file.clone(),
                        self.site.response(&url, &served, MAX_SITEMAP_BYTES).ok()?,
                    ));
                }
            }
        }
    }

    fn read_sitemap(&mut self, url: &Target, pending: &mut Vec<Target>) {
        self.enter(url);
        self.audit.fates.insert(url.to_string(), Fate::Sitemap);
        let Some((file, response)) = self.fetch(url) else {
            return self
                .gaps
                .push(format!("the sitemap {url} is not in the folder, so it was not checked"));
        };
        let Some(file) = file else {
            return self
                .audit
                .add_sitemap_problem(&SitemapProblem::new("the folder has no such file").at(url));
        };
        let mut cursor = Cursor { rest: &response.body, line: 1 };
        for item in SitemapReader::new(&response.body[..], Some(response.url.as_str())) {
            match item {
                SitemapItem::Page(entry) => {
                    let Ok(page) = Target::parse(&entry.url) else { continue };
                    self.entries
                        .entry(page.to_string())
                        .or_insert((file.clone(), cursor.line_of(&entry.url)));
                    self.enter(&page);
                    self.audit.add_listed(&page);
                }
                SitemapItem::Sitemap(entry) => pending.extend(Target::parse(&entry.url)),
                SitemapItem::Warning(problem) | SitemapItem::Failure(problem) => {
                    self.audit.add_sitemap_problem(&problem.at(url));
                }
                _ => {}
            }
        }
    }
}
