//! What can go wrong.

use doorsign_gate::{InvalidUrl, Target, without_password};

use crate::{Answer, Failure};

/// Why a [`Gate`](crate::Gate) or a crawl could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The User-Agent is empty, or holds what no header may.
    #[error("{0:?} cannot be sent as a User-Agent header")]
    UserAgent(String),
    /// The text, which is kept without its password, is not an absolute `http` or `https` URL.
    #[error("{0:?} is not an http or https URL")]
    Url(String),
    /// The text is not a host name or address.
    #[error("{0:?} is not a host name; write it like example.com")]
    Host(String),
    /// The store's URL is malformed. It is not repeated, since it may hold a password.
    #[error(
        "the store is not a URL like redis://host:6379/0, rediss://:password@host or sqlite:PATH"
    )]
    Store,
    /// The HTTP client could not be made.
    #[error("cannot set up HTTP: {0}")]
    Client(String),
    /// The store needs this Cargo feature, which the build left out.
    #[error("this build cannot use that store: it lacks the Cargo feature {0:?}")]
    MissingFeature(&'static str),
    /// A store's file or a crawl's state cannot be opened, is not ours, or is from a later release.
    #[error("cannot use {}: {}", .0.display(), .1)]
    File(std::path::PathBuf, String),
    /// The store cannot be used at present.
    #[error("the store is unavailable: {0}")]
    Unavailable(#[from] crate::StoreError),
    /// The signing key or the signature agent is missing or malformed.
    #[error(transparent)]
    Signing(#[from] doorsign_gate::SigningError),
    /// The signing key's file cannot be read.
    #[error("cannot read the signing key's file: {0}")]
    KeyFile(std::io::Error),
    /// The text is no pattern in the syntax of robots.txt.
    #[error("{0:?} is no pattern; start it with / or *, as in robots.txt")]
    Pattern(String),
}

/// Why a URL was not fetched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FetchError {
    /// The Gate did not let the request start.
    #[error(transparent)]
    Refused(#[from] Answer),
    /// One of the Gate's own requests failed, or a redirect could not be followed.
    #[error(transparent)]
    Request(#[from] Failure),
}

impl FetchError {
    /// Whether a later try may go better.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Refused(answer) => answer.opens_at().is_some(),
            Self::Request(failure) => failure.may_pass(),
        }
    }
}

impl From<InvalidUrl> for FetchError {
    fn from(fault: InvalidUrl) -> Self {
        Self::Refused(fault.into())
    }
}

pub(crate) fn target(url: &str) -> Result<Target, Error> {
    Target::parse(url).map_err(|_| Error::Url(without_password(url).into_owned()))
}
