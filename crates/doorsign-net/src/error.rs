//! What can go wrong.

use crate::Answer;

/// Why a [`Gate`](crate::Gate) or a crawl could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The User-Agent is empty, or holds what no header may.
    #[error("{0:?} cannot be sent as a User-Agent header")]
    UserAgent(String),
    /// The text is not an absolute `http` or `https` URL.
    #[error("{0:?} is not an http or https URL")]
    Url(String),
    /// The text is not a host name or address.
    #[error("{0:?} is not a host name; write it like example.com")]
    Host(String),
    /// The store's URL is malformed. It is not repeated, since it may hold a password.
    #[error("the store is not a URL like redis://host:6379/0 or rediss://:password@host")]
    Store,
    /// The HTTP client could not be made.
    #[error("cannot set up HTTP: {0}")]
    Client(String),
}

/// Why a URL was not fetched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FetchError {
    /// The Gate did not let the request start.
    #[error(transparent)]
    Refused(#[from] Answer),
    /// The request failed, or a redirect could not be followed.
    #[error("{0}")]
    Failed(String),
}

impl FetchError {
    pub(crate) fn too_many_redirects() -> Self {
        Self::Failed(format!("it redirects more than {} times", crate::transport::MOST_REDIRECTS))
    }
}

/// An error with its causes, of which the last most often says the most.
pub(crate) fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let mut parts: Vec<String> = std::iter::successors(Some(error), |error| error.source())
        .map(ToString::to_string)
        .collect();
    parts.dedup();
    parts.split_off(parts.len().saturating_sub(2)).join(": ")
}
