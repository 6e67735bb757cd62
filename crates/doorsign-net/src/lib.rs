//! The Gate: it fetches and caches robots.txt and paces requests, so that a crawler is polite by
//! default. Also sitemaps, a crawler and a WARC writer, all built on it.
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
mod address;
mod answer;
mod audit;
mod clock;
mod crawl;
mod error;
mod gate;
mod http_client;
mod pace;
mod queue;
mod robots_file;
mod sitemap;
mod store;
mod transport;
mod warc;

pub use answer::Answer;
pub use crawl::{Crawl, CrawlEvent, Outcome, Visit};
pub use error::{Error, FetchError};
pub use gate::{Gate, GateBuilder, Permit};
pub use robots_file::RobotsFile;
pub use sitemap::{MAX_SITEMAP_BYTES, SitemapEntry, SitemapItem, SitemapReader, Sitemaps};
pub use transport::Response;

/// What the other doorsign crates and the tests share with this one. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::address::is_public;
    pub use crate::answer::Site;
    pub use crate::audit::{Audit, Conflict};
    pub use crate::clock::Clock;
    pub use crate::gate::{Download, Internals, Lookup};
    pub use url::Url;

    pub use crate::robots_file::{LONGEST_OUTAGE, Step, next_step};
    pub use crate::transport::{
        Ending, MOST_REDIRECTS, Request, Transport, origin_of, parse_url, written_origin,
    };
    pub use crate::warc::WarcWriter;
}
