//! Sitemaps: XML, indexes, text, RSS and Atom, plain or gzip.
//!
//! This crate reads one sitemap from any `Read`. `doorsign-net` fetches them and follows indexes.

mod flaw;
mod input;
mod location;
mod reader;
mod xml;

pub use flaw::{Flaw, SitemapProblem};
pub use input::is_xml_or_gzip;
pub use reader::SitemapReader;

/// The most of a sitemap that is read, after unpacking: 50 MiB.
pub const MAX_SITEMAP_BYTES: usize = 50 * 1024 * 1024;

/// A URL that a sitemap lists.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SitemapEntry {
    /// An absolute `http` or `https` URL. If the sitemap's own URL is not known, it may be a path.
    pub url: String,
    /// When it last changed, as the sitemap wrote it. A feed's date is given in RFC 3339.
    pub lastmod: Option<String>,
}

/// What reading sitemaps yields.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum SitemapItem {
    /// A page.
    Page(SitemapEntry),
    /// Another sitemap, which an index names.
    Sitemap(SitemapEntry),
    /// Something was damaged, and was mended or skipped. The other entries are good.
    Warning(SitemapProblem),
    /// A sitemap could not be fetched, is no sitemap, or is past the limit.
    Failure(SitemapProblem),
}
