//! What takes the place of fetching in a build that cannot.

use std::sync::Arc;

use anyhow::{Error, Result};
use doorsign::Dialect;
use doorsign_gate::{Answer, RobotsFile, Target, without_password};
use doorsign_sitemap::{SitemapItem, SitemapProblem, SitemapReader};

use super::{Fetching, Headers, LivePage, Pacing};
use crate::sitemaps::Start;

pub fn cannot_fetch(what: &str) -> Error {
    crate::left_out::refusal(format_args!("fetch {}", without_password(what)), "fetch")
}

impl Fetching {
    pub(super) fn fetch_robots(&self, url: &Target, _: Option<&str>) -> Result<Arc<RobotsFile>> {
        Err(cannot_fetch(url.as_str()))
    }

    pub fn fetch_page(
        &self,
        url: &Target,
        _: Option<&str>,
        _: Dialect,
        _: bool,
    ) -> Result<Result<LivePage, Answer>> {
        Err(cannot_fetch(url.as_str()))
    }
}

impl Pacing {
    pub fn walk_sitemaps(
        &self,
        start: Start,
        _: &str,
        _: &Headers,
        follow: bool,
        visit: &mut dyn FnMut(Option<SitemapItem>) -> Result<()>,
    ) -> Result<()> {
        let (input, name) = match start {
            Start::Local(input, name) => (input, name),
            Start::Urls(urls) => return Err(cannot_fetch(&urls[0])),
        };
        SitemapReader::new(input, None).try_for_each(|item| {
            visit(Some(match item {
                SitemapItem::Sitemap(entry) if follow => {
                    SitemapItem::Failure(SitemapProblem::new(cannot_fetch(&entry.url)))
                }
                SitemapItem::Warning(problem) => SitemapItem::Warning(problem.at(&name)),
                SitemapItem::Failure(problem) => SitemapItem::Failure(problem.at(&name)),
                entry => entry,
            }))
        })
    }
}
