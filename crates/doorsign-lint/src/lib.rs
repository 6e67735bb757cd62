//! For site owners: find a robots.txt's mistakes, fix them, see what a change does, test it
//! against expectations, and edit it.
//!
//! ```
//! use doorsign_lint::{Differ, Fixes, Linter};
//!
//! let file = "User-agent: *\nDisllow: /cart\n";
//! assert_eq!(Linter::new().lint(file)[0].code, "misspelt-key");
//!
//! let fixed = Linter::new().fix(file, Fixes::Certain)?;
//! assert_eq!(fixed, b"User-agent: *\nDisallow: /cart\n");
//!
//! // Google had not understood the line, so for Googlebot the fix changes something.
//! let change = &Differ::new().agents(["Googlebot"]).diff(file, fixed).changes[0];
//! assert_eq!((change.path.as_deref(), change.new.as_deref()), (Some("/cart"), Some("disallow")));
//! # Ok::<(), doorsign_lint::Error>(())
//! ```
//!
//! This crate does no I/O and reads no clock. With the `serde` feature, which is on by default, its
//! results can be serialized.

mod context;
mod diff;
mod document;
mod edit;
mod encoding;
mod expectations;
mod finding;
mod fix;
mod linter;
mod locate;
mod phrase;
mod report;
mod rules;
mod silenced;
mod spot;
mod url_table;

pub use diff::{Change, ChangeKind, ChangeValue, Diff, Differ};
pub use edit::{Edited, Editor};
pub use encoding::{EditableText, FileEncoding, editable_text};
pub use expectations::{Expectation, Expectations, TableError, TestResult};
pub use finding::{Edit, Finding, Fixes, Severity};
pub use linter::Linter;
pub use phrase::{Phrase, Template};
pub use rules::{Rule, crawler_meant_by, is_list_of_names};
pub use url_table::UrlTable;

/// Why a file could not be changed, or a setting was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is larger than [`doorsign::MAX_ROBOTS_BYTES`].
    #[error("the file is larger than {} MiB, the limit for a robots.txt", doorsign::MAX_ROBOTS_BYTES >> 20)]
    TooLarge,
    /// The file is a web page, to which no line should be added.
    #[error("the file is an HTML page, not a robots.txt")]
    Html,
    /// Editing every group of so large a file would take too long.
    #[error("the file has too many groups to edit them all at once")]
    TooManyGroups,
    /// No rule has this code.
    #[error("no lint rule has the code {0:?}")]
    UnknownCode(String),
    /// A value cannot be written into a robots.txt.
    #[error("{value:?} {problem}")]
    #[non_exhaustive]
    Value {
        /// The value as given.
        value: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The name is a company's, a product's or a word such as "all", and would block nobody.
    #[error(
        "no robot calls itself {value:?}, so that would block nobody; which do you mean: {choices}"
    )]
    #[non_exhaustive]
    NoRobot {
        /// The name as given.
        value: String,
        /// The names that may be meant.
        choices: String,
    },
    /// The change would make the file larger than [`doorsign::MAX_ROBOTS_BYTES`].
    #[error("the change would make the file larger than {} MiB, the limit for a robots.txt", doorsign::MAX_ROBOTS_BYTES >> 20)]
    WouldBeTooLarge,
}
