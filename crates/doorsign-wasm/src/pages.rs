//! Pages and sitemaps.

use doorsign::Agent;
use doorsign_gate::{PageAnswer, SiteTerms};
use doorsign_json::Link;
use doorsign_page::TdmRep;
use doorsign_sitemap::{SitemapItem, SitemapReader};
use serde::{Deserialize, Serialize};

use crate::fetching::Kept;
use crate::{Answered, Lines, Reply, header_map, moment, recent};

/// What is known of a site's tdmrep.json.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Reservation {
    Given(String),
    /// Its body comes before the page's.
    Fetched(Kept),
    Unread(String),
}

/// The page in the bytes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    agent: String,
    /// It was a string, so no charset that it names applies.
    is_text: bool,
    headers: Lines,
    url: Option<String>,
    site: Option<u64>,
    tdmrep: Option<Reservation>,
    now: u64,
    links: bool,
}

#[derive(Serialize)]
struct Read {
    #[serde(flatten)]
    page: doorsign_json::Page,
    links: Vec<Link>,
}

impl Page {
    /// What may be done with it. It is null if the site's policy must be compiled again.
    pub fn answer(self, mut bytes: &[u8]) -> Answered {
        let mut terms = SiteTerms {
            site: self.site.and_then(|site| recent::with(site, Clone::clone)),
            tdmrep: None,
        };
        if terms.site.is_some() != self.site.is_some() {
            return Reply::of(&());
        }
        match self.tdmrep {
            Some(Reservation::Given(text)) => terms.tdmrep = Some(Ok(TdmRep::parse(text)?)),
            Some(Reservation::Unread(why)) => terms.tdmrep = Some(Err(why)),
            Some(Reservation::Fetched(kept)) => {
                let (file, rest) = kept.split(bytes)?;
                (terms, bytes) = (terms.with_fetched_tdmrep(&file), rest);
            }
            None => {}
        }
        let page = if self.is_text {
            doorsign_page::Page::from_text(str::from_utf8(bytes)?)
        } else {
            doorsign_page::Page::new(bytes)
        };
        let page = page.headers(&header_map(&self.headers));
        let answer = PageAnswer::new(
            page,
            self.url.as_deref(),
            &terms,
            &Agent::new(&self.agent),
            moment(self.now),
        )?;
        let found = if self.links { answer.links().into_list()? } else { Vec::new() };
        let links = found.into_iter().map(Into::into).collect();
        Reply::of(&Read { page: (&answer.permissions).into(), links })
    }
}

/// The entries of the sitemap in `bytes`, and its warnings.
pub fn sitemap(url: Option<&str>, bytes: &[u8]) -> Answered {
    #[derive(Serialize)]
    struct Entry {
        url: String,
        lastmod: Option<String>,
        is_sitemap: bool,
    }
    let (mut entries, mut warnings) = (Vec::new(), Vec::new());
    for item in SitemapReader::new(bytes, url) {
        let is_sitemap = matches!(item, SitemapItem::Sitemap(_));
        match item {
            SitemapItem::Page(entry) | SitemapItem::Sitemap(entry) => {
                entries.push(Entry { url: entry.url, lastmod: entry.lastmod, is_sitemap })
            }
            SitemapItem::Warning(problem) => warnings.push(problem.message),
            SitemapItem::Failure(why) => {
                return Err(format!("cannot read the sitemap: {why}").into());
            }
            _ => {}
        }
    }
    Reply::of(&(entries, warnings))
}
