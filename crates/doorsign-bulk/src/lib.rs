//! In bulk: filter a dataset by what sites allowed.
//!
//! ```
//! use doorsign_bulk::{Captures, Filter, RowVerdict};
//!
//! let mut captures = Captures::new();
//! captures.add_file("example.com", b"User-agent: GPTBot\nDisallow: /\n");
//! let filter = Filter::new(captures, ["GPTBot", "CCBot"]);
//! assert_eq!(filter.judge(b"https://EXAMPLE.com:443/a", None).verdict, RowVerdict::Disallow);
//! assert_eq!(filter.judge(b"https://example.org/a", None).verdict, RowVerdict::Unknown);
//! ```

mod captures;
mod filter;
mod index;
mod summary;
mod tables;
mod time;

use std::path::{Path, PathBuf};

pub use captures::{Captures, is_index};
pub use doorsign_io::Skipped;
use doorsign_io::lock;
pub use filter::{Filter, Judgement, RowVerdict, When};
#[cfg(feature = "index")]
pub use index::{IndexSummary, build_index};
pub use summary::Summary;
#[cfg(feature = "parquet")]
pub use tables::arrow;
pub use tables::{Job, read_column, tables_of};

/// Why a bulk job could not be done.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", .path.as_ref().map_or_else(String::new, |path| format!("{}: ", path.display())))]
#[non_exhaustive]
pub struct Error {
    /// The file that it is about, if any.
    pub path: Option<PathBuf>,
    /// What is wrong.
    pub problem: String,
    is_closed_pipe: bool,
}

impl Error {
    pub(crate) fn new(problem: impl ToString) -> Self {
        Self { path: None, problem: problem.to_string(), is_closed_pipe: false }
    }

    /// Whether the output was a pipe whose reader had seen enough.
    pub fn is_closed_pipe(&self) -> bool {
        self.is_closed_pipe
    }

    pub(crate) fn at(mut self, path: &Path) -> Self {
        self.path.get_or_insert_with(|| path.to_owned());
        self
    }
}

impl From<doorsign_io::Error> for Error {
    fn from(doorsign_io::Error { path, problem }: doorsign_io::Error) -> Self {
        Self { path, ..Self::new(problem) }
    }
}

macro_rules! error_from {
    ($($source:ty),+) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::new(error)
            }
        }
    )+};
}

error_from!(std::io::Error, csv::Error);
#[cfg(feature = "index")]
error_from!(rusqlite::Error);
#[cfg(feature = "parquet")]
error_from!(arrow_schema::ArrowError, parquet::errors::ParquetError);
