//! What became of one URL in a crawl.

use doorsign::Verdict;
use doorsign_page::Permissions;

use crate::{Answer, Failure, Response};

/// What became of a URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// It was fetched, whatever the status.
    Fetched,
    /// It was fetched, and redirects to a URL that is treated like a link.
    Redirected,
    /// The request failed, a bot wall answered, or the body was cut off, undecodable or too large.
    Failed,
    /// The Gate refused it with this verdict.
    Refused(Verdict),
    /// Every link to it is marked nofollow.
    Nofollow,
    /// Its host is not one of the start URLs'.
    OffSite,
    /// But for its escapes, or by Clean-param, it is a page that was already seen.
    Duplicate,
    /// It is more links away from a start than the limit.
    MaxDepth,
    /// The page limit was reached first.
    MaxPages,
    /// The crawl was stopped first.
    Interrupted,
    /// The caller's own patterns leave it out.
    Excluded,
}

impl Outcome {
    /// The stable name that JSON uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Fetched => "fetched",
            Self::Redirected => "redirected",
            Self::Failed => "failed",
            Self::Refused(verdict) => verdict.as_str(),
            Self::Nofollow => "nofollow",
            Self::OffSite => "off-site",
            Self::Duplicate => "duplicate",
            Self::MaxDepth => "max-depth",
            Self::MaxPages => "max-pages",
            Self::Interrupted => "interrupted",
            Self::Excluded => "excluded",
        }
    }
}

/// One URL of a crawl, fetched or skipped. Each URL is reported once, unless a redirect that
/// sets a cookie leads back to it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Visit {
    /// The URL, without its fragment.
    pub url: String,
    /// What became of it.
    pub outcome: Outcome,
    /// Why, as a sentence.
    pub reason: String,
    /// How many links away from a start URL or a sitemap it is.
    pub depth: usize,
    /// The page that first linked or redirected to it.
    pub from: Option<String>,
    /// The Gate's answer, if it was asked.
    pub answer: Option<Answer>,
    /// The response, if there was one.
    pub response: Option<Response>,
    /// What the response's tags and headers allow, with the site's robots.txt and tdmrep.json.
    pub permissions: Option<Permissions>,
    /// For [`Outcome::Failed`], what went wrong.
    pub failure: Option<Failure>,
}

impl Visit {
    /// Whether the site answered that it cannot serve the page at present: 408, 429 or a 5xx.
    pub fn has_passing_status(&self) -> bool {
        self.response.as_ref().is_some_and(Response::has_passing_status)
    }

    pub(super) fn bare(
        url: String,
        depth: usize,
        from: Option<&str>,
        outcome: Outcome,
        reason: String,
    ) -> Self {
        let (from, answer, response, permissions, failure) =
            (from.map(str::to_owned), None, None, None, None);
        Self { url, outcome, reason, depth, from, answer, response, permissions, failure }
    }
}

/// What a crawl yields.
#[derive(Debug)]
#[non_exhaustive]
pub enum CrawlEvent {
    /// A URL was fetched or skipped.
    Visit(Box<Visit>),
    /// A sitemap lists this URL. Its visit follows, or came earlier.
    Listed(String),
    /// A sitemap was damaged or could not be read.
    SitemapProblem(crate::SitemapProblem),
    /// Some of a page's links were skipped, as a message.
    Warning(String),
    /// The crawl waits for a site, or has followed a start URL to another one, as a sentence.
    Note(String),
    /// The file of [`Crawl::state`](crate::Crawl::state) cannot be written, so the crawl stops.
    StateLost(crate::Error),
}
