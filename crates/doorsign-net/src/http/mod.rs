//! What makes the Gate's own HTTP exchanges.

mod addresses;
mod client;
mod failure;
mod proxy;
mod sockets;

use async_trait::async_trait;
use doorsign_gate::{is_plainly_private, is_public};
use url::Url;

pub use addresses::Addresses;
pub(crate) use client::{HttpClient, exchange, tolerant};
pub(crate) use proxy::ProxySource;
pub(crate) use sockets::most_in_flight;

use crate::{Failure, Request, Response};

/// Makes the Gate's own requests: for robots.txt, tdmrep.json, sitemaps and a crawl's pages.
#[async_trait]
pub trait Transport: Send + Sync {
    /// The response, or why there is none. It must not follow a redirect, and must keep to
    /// [`Request::public_only`]. The body may still be in the coding that its headers name.
    async fn send(&self, request: Request) -> Result<Response, Failure>;

    /// Whether `url` names a host that is not public. By default DNS is not asked.
    async fn leads_to_private(&self, url: &Url) -> bool {
        is_plainly_private(url, is_public)
    }
}
