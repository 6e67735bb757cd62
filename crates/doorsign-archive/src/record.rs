//! One answer to one request, reduced to what it means for robots.txt.

use std::sync::Arc;

use doorsign_gate::{Response, Step, TDMREP_PATH, Target};

/// Starts the key of what was fetched with a password, which answers only for rows that have one.
pub const SIGNED_IN: &str = "signed-in:";

/// What a response means, by the Gate's status table.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// The file cannot be had.
    Unreachable,
    /// The earlier capture still holds.
    Unchanged,
    /// There is no file.
    Absent,
    /// Look at this URL, or at the body with this digest, instead.
    Redirect(String),
    /// The same from an answer that sets a cookie, with which a URL may answer otherwise.
    RedirectWithCookie(String),
    /// This is the file.
    Rules(Arc<[u8]>),
}

/// A captured answer. Records sort by URL, then time, and alike whatever order they came in.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record {
    /// The URL that was asked for, normalised.
    pub url: String,
    /// Seconds since 1970, if known.
    pub time: Option<i64>,
    /// What the answer means.
    pub outcome: Outcome,
    /// The key by which a revisit record can refer to this body.
    pub digest: Option<String>,
    /// The answer's status, if it had one.
    pub status: Option<u16>,
    /// For how many looks of `watch` it stands, if it only says that they repeated an answer.
    pub repeats: u16,
    /// The UUID of its WARC record, if that has one.
    pub id: Option<[u8; 16]>,
    /// For a page, what it says of a use.
    pub excerpt: Option<Arc<[u8]>>,
}

impl Record {
    /// What the answer to a request for `asked` means.
    pub fn new(asked: &Target, mut response: Response, time: Option<i64>) -> Self {
        let sets_cookie = response.headers.contains_key(http::header::SET_COOKIE);
        let step = Step::of(asked, &mut response);
        let is_page =
            response.is_success() && !["/robots.txt", TDMREP_PATH].contains(&asked.url().path());
        let excerpt = is_page
            .then(|| response.page().excerpt())
            .flatten()
            .map(|text| text.into_bytes().into());
        let outcome = match step {
            Step::Obey => Outcome::Rules(response.body.into()),
            Step::Unchanged => Outcome::Unchanged,
            Step::Follow(target) if sets_cookie => Outcome::RedirectWithCookie(Self::key(&target)),
            Step::Follow(target) => Outcome::Redirect(Self::key(&target)),
            Step::Absent => Outcome::Absent,
            Step::Unreachable(_) => Outcome::Unreachable,
        };
        Self {
            status: Some(response.status),
            excerpt,
            ..Self::bare(Self::key(asked), time, outcome)
        }
    }

    /// An undated file for both http and https. There is no record if `host` is none.
    pub fn of_file(host: &str, text: &[u8]) -> Vec<Self> {
        // A colon cannot stand in every system's file names.
        let with_port = host.rsplit_once('_').filter(|(_, port)| port.parse::<u16>().is_ok());
        let host =
            with_port.map_or_else(|| host.to_owned(), |(name, port)| format!("{name}:{port}"));
        let outcome = Outcome::Rules(text.into());
        let urls =
            ["http", "https"].map(|scheme| Target::parse(format!("{scheme}://{host}/robots.txt")));
        urls.iter().flatten().map(|url| Self::bare(Self::key(url), None, outcome.clone())).collect()
    }

    /// One that no revisit record can refer to.
    pub fn bare(url: String, time: Option<i64>, outcome: Outcome) -> Self {
        Self { url, time, outcome, digest: None, status: None, repeats: 0, id: None, excerpt: None }
    }

    /// A digest as a key that no URL has.
    pub(crate) fn digest_key(digest: &str) -> String {
        format!("digest:{}", digest.to_ascii_uppercase())
    }

    /// The spelling by which records are joined.
    pub fn key(url: &Target) -> String {
        [url.credentials().map_or("", |_| SIGNED_IN), url.as_str()].concat()
    }
}

/// Whether this key is that of a body, and not of a URL.
pub fn is_digest_key(key: &str) -> bool {
    key.starts_with("digest:")
}

/// The origin whose robots.txt this key is, if it is one.
pub fn origin_of_robots(key: &str) -> Option<&str> {
    key.strip_suffix("/robots.txt").filter(|origin| origin.matches('/').count() == 2)
}

/// The name under which a filter finds this key's history, if it has one.
pub fn name_of_history(key: &str) -> Option<&str> {
    origin_of_robots(key).or(Some(key).filter(|key| key.starts_with(crate::TERMS)))
}
