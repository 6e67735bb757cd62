//! A page's answer: the response, what its site says of it, and the time, put together once.

use std::sync::Arc;
use std::time::SystemTime;

use doorsign::Agent;
use doorsign_page::{Error, Links, Page, Permissions, Place, TdmRep};

use crate::{RobotsFile, Site, Target};

/// What a site says of its pages beyond the pages themselves.
#[derive(Debug, Clone, Default)]
pub struct SiteTerms {
    /// The robot's part of its robots.txt, if that is to count.
    pub site: Option<Arc<Site>>,
    /// Its tdmrep.json, if it has one, or why that could not be read.
    pub tdmrep: Option<Result<TdmRep, String>>,
}

impl SiteTerms {
    /// Takes what a fetch of tdmrep.json gave.
    #[must_use]
    pub fn with_fetched_tdmrep(self, file: &RobotsFile) -> Self {
        let tdmrep = match file.is_unreachable() {
            true => Some(Err(file.failure().unwrap_or_default().to_owned())),
            false => Self::read_tdmrep(file.body().unwrap_or_default()),
        };
        Self { tdmrep, ..self }
    }

    /// What a site served as its tdmrep.json. `None` if that is not meant to be one.
    pub fn read_tdmrep(body: &[u8]) -> Option<Result<TdmRep, String>> {
        let start = body.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(body).trim_ascii_start();
        match TdmRep::parse(body) {
            // Many sites answer every path with a page, or with an error in JSON.
            Err(_) if start.starts_with(b"<") || memchr::memmem::find(body, b"tdm").is_none() => {
                None
            }
            read => Some(read.map_err(|error| error.to_string())),
        }
    }
}

/// What one robot may do with one page.
#[derive(Debug)]
pub struct PageAnswer<'a> {
    /// The answers, each with what decided it.
    pub permissions: Permissions,
    page: Page<'a>,
}

impl<'a> PageAnswer<'a> {
    /// Judges `page`, which is a body and its headers, at `url`. What the site says and could not
    /// be read is never taken for consent.
    ///
    /// # Errors
    /// If the page is past the limit, the URL is invalid, or `terms` need a URL and there is none.
    pub fn new(
        mut page: Page<'a>,
        url: Option<&str>,
        terms: &'a SiteTerms,
        agent: &Agent,
        time: SystemTime,
    ) -> Result<Self, Error> {
        if let Some(url) = url {
            let is_web =
                url.trim_start().get(..4).is_some_and(|start| start.eq_ignore_ascii_case("http"));
            let policy = terms.site.as_ref().map(|site| &site.policy);
            page = match Target::parse(url) {
                Ok(target) => {
                    page.url(policy.map_or(target.as_str(), |policy| target.spelling_for(policy)))?
                }
                Err(_) if !is_web || policy.is_none() => page.url(&crate::without_password(url))?,
                _ => return Err(Error::InvalidUrl),
            };
        }
        if let Some(site) = &terms.site {
            page = match site.file.as_ref().filter(|file| file.is_unreachable()) {
                Some(file) => page.unreadable(Place::RobotsTxt, file.failure().unwrap_or_default()),
                None => page.policy(&site.policy),
            };
        }
        page = match &terms.tdmrep {
            Some(Ok(tdmrep)) => page.tdmrep(tdmrep),
            Some(Err(why)) => page.unreadable(Place::TdmRep, why),
            None => page,
        };
        Ok(Self { permissions: page.permissions(agent, time)?, page })
    }

    /// The page's links, and whether each may be followed.
    pub fn links(&self) -> Links {
        self.page.links(&self.permissions).expect("its size was checked")
    }

    /// The style sheets and scripts that it needs in order to render.
    pub fn resources(&self) -> Links {
        self.page.resources().expect("its size was checked")
    }
}
