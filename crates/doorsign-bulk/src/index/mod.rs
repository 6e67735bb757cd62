//! The index: captures that were resolved once, in an SQLite file that is read in place.

#[cfg(feature = "index")]
mod build;
#[cfg(feature = "index")]
mod format;
#[cfg_attr(not(feature = "index"), path = "left_out.rs")]
mod read;
#[cfg(feature = "index")]
mod staging;

#[cfg(feature = "index")]
pub use build::build_index;
pub(crate) use read::Index;

use doorsign_archive::{Capture, TERMS};

use crate::Skipped;

/// What an index holds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexSummary {
    /// Origins with at least one capture.
    pub origins: u64,
    /// Captures of their robots.txt.
    pub captures: u64,
    /// Distinct texts.
    pub texts: u64,
    /// How many pages and tdmrep.json files it knows the use signals of. `None` in format 1,
    /// which kept none.
    pub terms: Option<u64>,
    /// The oldest and the newest dated capture of a robots.txt, in seconds since 1970.
    pub times: Option<[i64; 2]>,
    /// The WARC files with no answer in them. Only a build tells.
    pub empty: Vec<std::path::PathBuf>,
    /// The records that could not be read when it was built.
    pub damaged: Skipped,
    pub(crate) fingerprint: u64,
}

impl IndexSummary {
    /// Counts the history with this name.
    pub(crate) fn add(&mut self, name: &str, history: &[Capture]) {
        if name.starts_with(TERMS) {
            *self.terms.get_or_insert(0) += u64::from(!name.ends_with(" pages"));
            return;
        }
        self.origins += 1;
        self.captures += history.len() as u64;
        for time in history.iter().filter_map(|capture| capture.time) {
            self.times = Some(
                self.times.map_or([time; 2], |[first, last]| [first.min(time), last.max(time)]),
            );
        }
    }
}
