//! Does a robots.txt do what its owner expects?

mod read;

use std::collections::HashMap;
use std::time::SystemTime;

use doorsign::layers::LayerCache;
use doorsign::{Cause, Robots, Verdict, complete_url};
pub use read::TableError;

/// An owner's table of agent, URL and expected verdict.
///
/// ```
/// let table = doorsign_lint::Expectations::read("agent,url,verdict\nGPTBot,/news,disallow\n")?;
/// let robots = doorsign::Robots::parse("User-agent: GPTBot\nDisallow: /\n");
/// assert!(table.judge(&robots, None).all(|result| result.passed));
/// # Ok::<(), doorsign_lint::TableError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Expectations(Vec<Expectation>);

/// One row of the table.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Expectation {
    /// Its line in the table's file, from 1.
    pub line: usize,
    /// A robot's name or User-Agent header, or `*`.
    pub agent: String,
    /// A URL or a path, as written.
    pub url: String,
    /// What the owner expects: allow, disallow or wait.
    pub verdict: Verdict,
}

/// What a robots.txt makes of one [`Expectation`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct TestResult<'a> {
    /// The row.
    pub expectation: &'a Expectation,
    /// Whether the verdict is the expected one.
    pub passed: bool,
    /// What the file says.
    pub verdict: Verdict,
    /// Why, as a stable code.
    pub cause: Cause,
    /// The line of robots.txt that decided, if one did.
    pub line: Option<u32>,
    /// Why, as a sentence for people.
    pub reason: String,
}

impl Expectations {
    /// Reads a table whose cells are separated by tabs, commas, semicolons, bars or spaces. A header
    /// may name the columns, and rows that start with `#` are comments.
    ///
    /// # Errors
    /// If there is no such table, it has no rows, or a row cannot be read.
    pub fn read(file: impl AsRef<[u8]>) -> Result<Self, TableError> {
        read::rows(file.as_ref()).map(Self)
    }

    /// The rows, in order. There is at least one.
    pub fn rows(&self) -> &[Expectation] {
        &self.0
    }

    /// Whether a row expects [`Verdict::Wait`], and so cannot pass without a time.
    pub fn needs_time(&self) -> bool {
        self.0.iter().any(|row| row.verdict == Verdict::Wait)
    }

    /// A result for each row, in order. Without a time, the path rules alone decide.
    pub fn judge<'a>(
        &'a self,
        robots: &Robots,
        time: Option<SystemTime>,
    ) -> impl Iterator<Item = TestResult<'a>> {
        let (mut cache, mut policies) = (LayerCache::default(), HashMap::new());
        self.0.iter().map(move |row| {
            if cache.memory_bytes() > LayerCache::BUDGET {
                (cache, policies) = Default::default();
            }
            let policy = policies
                .entry(&row.agent)
                .or_insert_with(|| cache.layers(robots, &(&row.agent).into()));
            let url = complete_url(row.url.as_bytes());
            let decision =
                time.map_or_else(|| policy.check(&url), |time| policy.check_at(&url, time));
            TestResult {
                expectation: row,
                passed: decision.verdict() == row.verdict,
                verdict: decision.verdict(),
                cause: decision.cause(),
                line: decision.line(),
                reason: decision.reason(),
            }
        })
    }
}
