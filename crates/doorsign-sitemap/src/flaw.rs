//! What can be wrong with a sitemap, told once for each kind.

use std::collections::BTreeMap;
use std::fmt;

use doorsign::excerpt;

/// The kind of fault that a warning tells of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Flaw {
    /// Entries that are no URL were skipped.
    NoUrl,
    /// Entries that are no absolute URL, but have one meaning, were mended.
    Mended,
    /// Entries are on another host than the sitemap.
    OtherHost,
    /// It is not well-formed, or ends too early.
    Damaged,
    /// It has no content.
    Empty,
}

/// What is wrong with a sitemap. It displays as a message that names the sitemap, if that is known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SitemapProblem {
    /// What is wrong, as a clause.
    pub message: String,
    /// Its kind, if the sitemap could be read.
    pub flaw: Option<Flaw>,
    /// The sitemap's URL or name. A reader leaves it to whoever opened the sitemap.
    pub sitemap: Option<String>,
    /// Whether that URL was a guess, since robots.txt names no sitemap.
    pub is_guess: bool,
    /// Whether the sitemap could not be fetched, and a later try may go better.
    pub may_pass: bool,
}

impl SitemapProblem {
    /// A problem of no particular kind.
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), ..Self::default() }
    }

    /// Names the sitemap.
    #[must_use]
    pub fn at(self, sitemap: impl ToString) -> Self {
        Self { sitemap: Some(sitemap.to_string()), ..self }
    }
}

impl fmt::Display for SitemapProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_guess {
            f.write_str("robots.txt names no sitemap, and ")?;
        }
        if let Some(sitemap) = &self.sitemap {
            write!(f, "{sitemap}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// For each kind, how many entries have it and the first of them.
#[derive(Default)]
pub(crate) struct Tally(BTreeMap<Flaw, (usize, String)>);

impl Tally {
    pub fn note(&mut self, flaw: Flaw, example: &str) {
        let shown = || match example {
            "" => "an empty entry".to_owned(),
            _ => excerpt(example.as_bytes()),
        };
        self.0.entry(flaw).or_insert_with(|| (0, shown())).0 += 1;
    }

    pub fn first(&self, flaw: Flaw) -> Option<&str> {
        self.0.get(&flaw).map(|(_, first)| first.as_str())
    }

    pub fn warnings(&self) -> impl Iterator<Item = (Flaw, String)> {
        self.0.iter().map(|(&flaw, (count, first))| {
            let warning = match (flaw, count) {
                (Flaw::NoUrl, 1) => format!("skipped {first}, which is no absolute URL"),
                (Flaw::NoUrl, _) => {
                    format!("skipped {count} entries that are no absolute URL, the first {first}")
                }
                (Flaw::Mended, 1) => format!("{first} is no proper absolute URL, as search engines require"),
                (Flaw::Mended, _) => format!(
                    "{count} entries are no proper absolute URL, as search engines require, the first {first}"
                ),
                (_, 1) => format!("an entry is on another host, {first}"),
                _ => format!("{count} entries are on another host, the first on {first}"),
            };
            (flaw, warning)
        })
    }
}
