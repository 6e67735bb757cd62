//! The Gate: it fetches and caches robots.txt and paces requests, so that a crawler is polite by
//! default. Also sitemap walks and a crawler, both built on it.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let gate = doorsign_net::Gate::new("ExampleBot/1.0 (+https://example.org/bot)")?;
//! let client = gate.wrap(reqwest::Client::builder())?;
//! let page = client.get("https://example.com/").send().await?;
//! # Ok(()) }
//! ```
//!
//! With another HTTP client, call [`Gate::acquire`] before each request, redirects included, and
//! [`Permit::report`] after it.

mod adapter;
mod clock;
mod crawl;
mod error;
mod gate;
mod http;
mod queue;
mod signing;
mod sitemaps;
pub mod store;

pub use crate::http::{Addresses, Transport};
/// For implementing [`Store`] and [`Transport`].
pub use async_trait::async_trait;
pub use clock::Clock;
pub use crawl::{Crawl, CrawlEvent, Outcome, Visit};
pub use doorsign_gate::{
    Answer, Ending, Failure, FailureKind, Host, HostState, Pace, PaceChange, PageAnswer, Request,
    Response, RobotsFile, SiteTerms, Store, StoreError, Target,
};
pub use doorsign_sitemap::{SitemapEntry, SitemapItem, SitemapProblem};
pub use error::{Error, FetchError};
pub use gate::{Event, Fetched, Gate, GateBuilder, Permit, SiteRules, Transfer};
pub use signing::{KeyDirectory, SigningKey};
pub use sitemaps::Sitemaps;
/// The versions that [`Gate::wrap`] takes and returns.
pub use {reqwest, reqwest_middleware};
