//! Why a question is not answered, in a form that the page can translate.

use doorsign_lint::Error;
use serde_json::{Value, json};

use super::MOST_URLS;
use super::file::MOST_BYTES;

/// Why a question is not answered.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// The file is past the limit.
    #[error("for the tester, the file is larger than the limit of {} MiB", MOST_BYTES >> 20)]
    TooLarge,
    /// There are this many URLs, which is past the limit.
    #[error("the list of URLs has {0} items, and the limit for one batch is {MOST_URLS}")]
    TooManyUrls(usize),
    /// The file cannot be changed so.
    #[error(transparent)]
    Edit(#[from] Error),
    /// A value cannot be written into the file. The code says what was expected.
    #[error("{1}")]
    Value(&'static str, Error),
    /// What was given for a site is not one.
    #[error("{0:?} is not a site; write it like example.com")]
    NotASite(String),
    /// The service may not fetch from there.
    #[error("{0}; to load it, start doorsign serve with --allow-private")]
    PrivateAddress(String),
    /// The service could not fetch, through no fault of the site's.
    #[error("this server could not ask the site: {0}")]
    OwnFault(String),
    /// The page and the engine do not agree on the questions.
    #[error("the question is malformed: {0}")]
    Malformed(String),
}

impl Refusal {
    /// Every code that [`to_json`](Self::to_json) gives: what a translation has to cover.
    pub const CODES: &[&str] = &[
        "too-large",
        "too-many-urls",
        "html",
        "too-many-groups",
        "not-a-site",
        "private-address",
        "own-fault",
        "malformed",
        "path",
        "robot",
        "no-robot",
        "crawl-delay",
        "request-rate",
        "visit-time",
        "sitemap",
        "clean-param",
    ];

    /// `detail` is in English, and `refusal` has a code and values for other languages.
    pub fn to_json(&self) -> Value {
        let (code, values) = match self {
            Self::TooLarge | Self::Edit(Error::TooLarge | Error::WouldBeTooLarge) => {
                ("too-large", json!({"limit": MOST_BYTES >> 20}))
            }
            Self::TooManyUrls(count) => {
                ("too-many-urls", json!({"count": count, "limit": MOST_URLS}))
            }
            Self::Edit(Error::Html) => ("html", json!({})),
            Self::Edit(Error::TooManyGroups) => ("too-many-groups", json!({})),
            Self::Value(code, Error::Value { value, .. }) => (*code, json!({"value": value})),
            Self::Value(_, Error::NoRobot { value, choices, .. }) => {
                ("no-robot", json!({"value": value, "choices": choices}))
            }
            Self::NotASite(value) => ("not-a-site", json!({"value": value})),
            Self::PrivateAddress(_) => ("private-address", json!({})),
            Self::OwnFault(_) => ("own-fault", json!({})),
            Self::Edit(_) | Self::Value(..) | Self::Malformed(_) => ("malformed", json!({})),
        };
        debug_assert!(Self::CODES.contains(&code));
        let code = format!("refusal.{code}");
        json!({"detail": self.to_string(), "refusal": {"code": code, "values": values}})
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}
