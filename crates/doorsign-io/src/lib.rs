//! The plumbing that doorsign's crates share, once each. This crate's Rust API is not stable.

#[cfg(feature = "files")]
mod draft;
#[cfg(feature = "files")]
mod files;
mod lines;
mod table;
#[cfg(feature = "files")]
mod unpack;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(feature = "files")]
pub use draft::{Draft, abandon_drafts, check_writable, write_whole};
#[cfg(feature = "files")]
pub use files::{files_below, files_within, lock_file, resolved, starts_with};
pub use lines::{LONGEST_LINE, LineEnd, Lines};
pub use table::TableLayout;
#[cfg(feature = "files")]
pub use unpack::{STANDARD, Text, as_text, open_text, unpack};

/// What is wrong with a file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", .path.as_ref().map_or_else(String::new, |path| format!("{}: ", path.display())))]
pub struct Error {
    /// The file, if it is about one.
    pub path: Option<PathBuf>,
    /// What is wrong.
    pub problem: String,
}

impl Error {
    /// An error about no file yet.
    pub fn new(problem: impl ToString) -> Self {
        Self { path: None, problem: problem.to_string() }
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn at(mut self, path: &Path) -> Self {
        self.path.get_or_insert_with(|| path.to_owned());
        self
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}

/// Damaged or invalid input that was counted and passed over.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Skipped {
    /// How many.
    pub count: u64,
    /// Where the first one is.
    pub first: Option<String>,
}

impl Skipped {
    /// Counts one.
    pub fn add(&mut self, place: impl FnOnce() -> String) {
        self.count += 1;
        self.first.get_or_insert_with(place);
    }

    /// Counts those of a later part of the input.
    pub fn merge(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.take().or(later.first);
    }
}

/// Locks a mutex, whether or not an earlier holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
