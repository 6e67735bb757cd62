//! What captured pages and tdmrep.json files say of a use, as records with keys of their own. So
//! they are kept, indexed and shuffled as a robots.txt is.

use data_encoding::HEXLOWER;
use doorsign_gate::{TDMREP_PATH, Target};

use crate::{Outcome, Record, SIGNED_IN, digest_of};

/// Starts each such key. An origin and a space follow, and none of them starts another.
pub const TERMS: &str = "terms:";

/// Its history is that of the origin's tdmrep.json.
pub fn key_of_tdmrep(origin: &str) -> String {
    format!("{TERMS}{origin} tdmrep")
}

/// It has a history if any page of the origin speaks of a use, which spares a look-up for each row.
pub fn key_of_pages(origin: &str) -> String {
    format!("{TERMS}{origin} pages")
}

/// Its texts are the page's excerpts.
pub fn key_of_page(url: &Target) -> String {
    let hash =
        digest_of(doorsign::Pattern::new(&url.as_str()[url.origin().len()..]).as_str().as_bytes());
    format!("{TERMS}{} {}", url.origin(), HEXLOWER.encode(&hash))
}

impl Record {
    /// The records that keep what this one says of a use.
    pub fn terms(&self) -> Vec<Self> {
        let is_tdmrep = self.url.ends_with(TDMREP_PATH);
        let url = (is_tdmrep || self.excerpt.is_some())
            .then(|| Target::parse(self.url.trim_start_matches(SIGNED_IN)));
        let Some(Ok(url)) = url else { return Vec::new() };
        let derived = |key, outcome| Self {
            id: self.id,
            status: self.status,
            ..Self::bare(key, self.time, outcome)
        };
        match (&self.outcome, &self.excerpt) {
            (_, Some(excerpt)) => vec![
                derived(key_of_page(&url), Outcome::Rules(excerpt.clone())),
                Self::bare(key_of_pages(url.origin()), None, Outcome::Absent),
            ],
            _ if url.url().path() != TDMREP_PATH => Vec::new(),
            // Many sites send every unknown path to their home page, or answer it with that.
            (Outcome::Redirect(to) | Outcome::RedirectWithCookie(to), _)
                if !to.ends_with(".json") && !crate::is_digest_key(to) =>
            {
                vec![derived(key_of_tdmrep(url.origin()), Outcome::Absent)]
            }
            (Outcome::Rules(text), _) if doorsign_gate::SiteTerms::read_tdmrep(text).is_none() => {
                vec![derived(key_of_tdmrep(url.origin()), Outcome::Absent)]
            }
            (outcome, _) => vec![derived(key_of_tdmrep(url.origin()), outcome.clone())],
        }
    }
}
