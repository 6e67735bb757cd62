//! What an audit can find.

use std::path::PathBuf;

use doorsign_lint::Severity::{self, Error, Note, Warning};
use doorsign_page::Source;

/// One thing that an audit found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// A stable code.
    pub code: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What all findings with this code are, as a heading.
    pub title: &'static str,
    /// The URL that it is about.
    pub url: String,
    /// What is wrong, as a sentence.
    pub message: String,
    /// The rule, tag or status behind it. Findings with one code and cause are fixed together.
    pub cause: String,
    /// What to do, as a sentence.
    pub help: &'static str,
    /// In the audit of a folder, the file to change.
    pub file: Option<PathBuf>,
    /// Its line, if that is known.
    pub line: Option<u32>,
    pub(super) origin: Origin,
}

/// What a finding comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Origin {
    Url,
    /// This line of robots.txt.
    Rule(u32),
    /// The URL's entry in a sitemap.
    Entry,
    /// A tag or header of the page at this URL.
    Tag(String, Source),
}

impl Conflict {
    pub(super) fn due_to(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub code: &'static str,
    severity: Severity,
    title: &'static str,
    help: &'static str,
}

impl Kind {
    pub fn at(self, url: &str, cause: &str, message: String) -> Conflict {
        let Self { code, severity, title, help } = self;
        Conflict {
            code,
            severity,
            title,
            url: url.to_owned(),
            message,
            cause: cause.to_owned(),
            help,
            file: None,
            line: None,
            origin: Origin::Url,
        }
    }
}

const fn kind(
    code: &'static str,
    severity: Severity,
    title: &'static str,
    help: &'static str,
) -> Kind {
    Kind { code, severity, title, help }
}

pub(super) const ROBOTS_STATUS: Kind = kind(
    "robots-status",
    Error,
    "robots.txt cannot be read",
    "Serve it with status 200, or answer 404 if there is none.",
);
pub(super) const ROBOTS_TYPE: Kind = kind(
    "robots-type",
    Warning,
    "robots.txt is not plain text",
    "Serve a text file as text/plain.",
);
pub(super) const ROBOTS_NOT_AT_ROOT: Kind = kind(
    "robots-not-at-root",
    Warning,
    "robots.txt is not at the root of the host",
    "Move its rules to the robots.txt at the root of the host.",
);
pub(super) const START_BLOCKED: Kind = kind(
    "start-blocked",
    Error,
    "The start page is closed to the crawler",
    "Remove the rule, or allow the start page.",
);
pub(super) const START_STATUS: Kind = kind(
    "start-status",
    Error,
    "The start page does not load",
    "Make it answer 200. Crawlers find the rest of the site from there.",
);
pub(super) const START_NOINDEX: Kind = kind(
    "start-noindex",
    Error,
    "The start page says noindex",
    "Remove the tag or header, unless the site is to stay out of search results.",
);
pub(super) const START_NOFOLLOW: Kind = kind(
    "start-nofollow",
    Warning,
    "The start page says nofollow",
    "Remove the tag or header, so that crawlers follow its links.",
);
pub(super) const SITEMAP_UNREADABLE: Kind = kind(
    "sitemap-unreadable",
    Error,
    "A sitemap cannot be read",
    "Serve it whole, as well-formed XML, where the crawler may fetch it.",
);
pub(super) const SITEMAP_BAD_URL: Kind = kind(
    "sitemap-bad-url",
    Error,
    "A sitemap has entries that are no absolute URL",
    "Write each URL whole, from https://.",
);
pub(super) const SITEMAP_BLOCKED: Kind = kind(
    "sitemap-blocked",
    Error,
    "A sitemap lists blocked pages",
    "Allow the pages, or take them out of the sitemap.",
);
pub(super) const SITEMAP_NOINDEX: Kind = kind(
    "sitemap-noindex",
    Warning,
    "A sitemap lists pages that say noindex",
    "Remove the noindex, or take the pages out of the sitemap.",
);
pub(super) const SITEMAP_STATUS: Kind = kind(
    "sitemap-status",
    Warning,
    "A sitemap lists pages that do not load",
    "Restore the pages, or take them out of the sitemap.",
);
pub(super) const SITEMAP_REDIRECT: Kind =
    kind("sitemap-redirect", Note, "A sitemap lists redirects", "List the URLs that they lead to.");
pub(super) const SITEMAP_OTHER_HOST: Kind = kind(
    "sitemap-other-host",
    Warning,
    "A sitemap lists pages of another host",
    "List only this site's pages. Search engines skip others unless that host vouches for the sitemap.",
);
pub(super) const SITEMAP_AS_PAGE: Kind = kind(
    "sitemap-as-page",
    Warning,
    "A sitemap lists another sitemap as a page",
    "Name it in a sitemap index or in robots.txt. Its pages are not read otherwise.",
);
pub(super) const BLOCKED_RESOURCE: Kind = kind(
    "blocked-resource",
    Warning,
    "Style sheets or scripts are blocked",
    "Allow them, so that search engines see the pages as visitors do.",
);
pub(super) const BLOCKED_CANONICAL: Kind = kind(
    "blocked-canonical",
    Error,
    "Canonical URLs are blocked",
    "Allow them, or name others. Neither version of such a page can be indexed well.",
);
pub(super) const BLOCKED_ALTERNATE: Kind = kind(
    "blocked-alternate",
    Warning,
    "Language alternates are blocked",
    "Allow them. An hreflang link counts only if the crawler sees the link back.",
);
pub(super) const BLOCKED_IMAGE: Kind = kind(
    "blocked-image",
    Warning,
    "Images are blocked",
    "Allow them, unless they are to stay out of image search.",
);
pub(super) const HIDDEN_NOINDEX: Kind = kind(
    "hidden-noindex",
    Warning,
    "A noindex is hidden behind a Disallow",
    "Allow the pages, so that the crawler sees their noindex.",
);
pub(super) const ENDLESS_FILTERS: Kind = kind(
    "endless-filters",
    Warning,
    "Filters combine into endless URLs",
    "Add these rules to robots.txt, unless filtered pages are meant to be found.",
);
