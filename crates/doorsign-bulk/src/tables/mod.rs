//! Filtering tables: text, CSV, TSV, JSON Lines and Parquet, a file or a folder.

#[cfg(feature = "parquet")]
pub mod arrow;
mod columns;
mod journal;
#[cfg(feature = "parquet")]
mod parquet;
mod run;
mod shards;
mod text;

use std::path::Path;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::filter::{Hosts, Judged, Question};
use crate::{Error, Filter, RowVerdict, Summary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Format {
    Lines,
    Csv,
    Tsv,
    JsonLines,
    Parquet,
}

impl Format {
    /// The format that a name's extension says, behind any `.gz` or `.zst`.
    fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let name = [".gz", ".zst", ".zstd"]
            .iter()
            .find_map(|packed| name.strip_suffix(packed))
            .unwrap_or(&name);
        Some(match name.rsplit_once('.')?.1 {
            "txt" | "text" | "list" | "urls" => Self::Lines,
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "jsonl" | "ndjson" | "json" => Self::JsonLines,
            "parquet" | "pq" => Self::Parquet,
            _ => return None,
        })
    }

    fn of_input(path: &Path) -> Result<Self, Error> {
        if is_packed_otherwise(path) {
            return Err(Error::new("only gzip and zstd are unpacked; unpack this table first"));
        }
        if doorsign_archive::is_warc(path) {
            return Err(Error::new(
                "this is a WARC or WET file, and no table; give its URLs as a table, and captures with --robots",
            ));
        }
        let format =
            if is_parquet(path) { Self::Parquet } else { Self::of(path).unwrap_or(Self::Lines) };
        if format == Self::Parquet && !cfg!(feature = "parquet") {
            return Err(Error::new(
                "this build cannot read Parquet: it lacks the Cargo feature \"parquet\"",
            ));
        }
        Ok(format)
    }

    /// The format in which rows of this one go into a file called `output`.
    fn written_as(self, output: &Path) -> Result<Self, Error> {
        let written = Self::of(output).unwrap_or(self);
        let is_delimited = |format| matches!(format, Self::Csv | Self::Tsv);
        let is_possible = written == self
            || (is_delimited(self) && is_delimited(written))
            || (self == Self::Lines && written != Self::Parquet);
        is_possible.then_some(written).ok_or_else(|| {
            Error::new("rows keep their format, so the output needs the same extension")
        })
    }
}

/// Such as `rows.jsonl.xz`: a table all the same, which must not be passed over as if it were none.
fn is_packed_otherwise(path: &Path) -> bool {
    const ENDINGS: [&str; 9] = ["7z", "br", "bz2", "deflate", "lz4", "lzma", "snappy", "xz", "zip"];
    path.extension().is_some_and(|end| ENDINGS.iter().any(|known| end.eq_ignore_ascii_case(known)))
        && Format::of(&path.with_extension("")).is_some()
        && !is_parquet(path)
}

fn is_parquet(path: &Path) -> bool {
    doorsign_io::starts_with(path, b"PAR1")
}

/// What to do with a table's rows.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job {
    /// The column with the URL. The default is `url`. A nested one is written `metadata.url`.
    pub column: String,
    /// A column with each row's own time, by which its capture is chosen.
    pub time_column: Option<String>,
    /// Whether rows whose origin has no capture are kept. The default is no.
    pub keep_unknown: bool,
    /// The same for rows whose robots.txt could not be fetched.
    pub keep_unreachable: bool,
    /// When annotating, write only the rows that would be dropped.
    pub only_rejected: bool,
    /// Keep every row, and add its verdict and the grounds.
    pub annotate: bool,
    /// When annotating, also add the cause, the capture's status and its text's digest.
    pub evidence: bool,
    /// What the added columns' names start with. The default is `robots_`.
    pub prefix: String,
    /// Let each shard of an output folder appear when it is done, go on past a bad one, and do only
    /// what an earlier run with the same settings left undone.
    pub resume: bool,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            column: "url".to_owned(),
            time_column: None,
            keep_unknown: false,
            keep_unreachable: false,
            only_rejected: false,
            annotate: false,
            evidence: false,
            prefix: "robots_".to_owned(),
            resume: false,
        }
    }
}

/// Is told how many more rows have been done.
type Progress<'a> = &'a (dyn Fn(u64) + Sync);

impl Job {
    /// Whether a row with this verdict is written.
    pub fn keeps(&self, verdict: RowVerdict) -> bool {
        let stays = match verdict {
            RowVerdict::Unknown => self.keep_unknown,
            RowVerdict::Unreachable => self.keep_unreachable,
            _ => verdict == RowVerdict::Allow,
        };
        if self.annotate { !(self.only_rejected && stays) } else { stays }
    }

    /// All that decides what is written.
    pub fn settings(&self, filter: &Filter) -> Value {
        let own = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "column": self.column,
            "time_column": self.time_column,
            "unknown": if self.keep_unknown { "keep" } else { "drop" },
            "unreachable": if self.keep_unreachable { "keep" } else { "drop" },
            "only_rejected": self.only_rejected,
            "annotate": self.annotate,
            "evidence": self.evidence,
            "prefix": self.prefixed(""),
        });
        let parts = [own, filter.settings()];
        Value::Object(parts.iter().filter_map(Value::as_object).flat_map(Clone::clone).collect())
    }

    /// Filters a file into a file, or a folder or several inputs into a new folder, on every core.
    /// The output appears whole or not at all, unless [`resume`](Self::resume) is set. `-` is stdin
    /// or stdout. `progress` is told how many more rows have been done.
    ///
    /// # Errors
    /// If an input cannot be read or lacks a column, or the output cannot be written or is an input
    /// or a capture.
    pub fn run(
        &self,
        filter: &Filter,
        inputs: &[impl AsRef<Path>],
        output: &Path,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Summary, Error> {
        let inputs: Vec<&Path> = inputs.iter().map(AsRef::as_ref).collect();
        run::Run { job: self, filter, progress: &progress, output }.all(&inputs)
    }
}

/// A job at work on one table.
#[derive(Clone, Copy)]
struct Pass<'a> {
    job: &'a Job,
    filter: &'a Filter,
    hosts: &'a Mutex<Hosts>,
    progress: Progress<'a>,
}

impl Pass<'_> {
    /// Judges and counts a batch whose first row has the number `first`.
    fn judge<'q>(
        &self,
        rows: (usize, impl Fn(usize) -> Question<'q> + Sync),
        first: u64,
        summary: &mut Summary,
    ) -> Result<Vec<Judged>, Error> {
        let judged = self.filter.judge_rows(rows, self.job.annotate, self.hosts)?;
        summary.add(&judged, first, self.filter, |verdict| self.job.keeps(verdict));
        Ok(judged)
    }
}

/// The files that a job would read for these inputs.
///
/// # Errors
/// If a folder cannot be read or has no table.
pub fn tables_of(job: &Job, inputs: &[&Path]) -> Result<Vec<std::path::PathBuf>, Error> {
    Ok(shards::find(job, inputs)?.0.into_iter().map(|shard| shard.path).collect())
}

/// Calls `visit` with each row's value in `column`, for a table in any format or a folder of them.
pub fn read_column(path: &Path, column: &str, visit: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
    let job = Job { column: column.to_owned(), ..Job::default() };
    let tables =
        if path.is_dir() { shards::tables_below(&job, path)?.0 } else { vec![path.to_owned()] };
    tables.iter().try_for_each(|path| {
        let read = Format::of_input(path).and_then(|format| match format {
            #[cfg(feature = "parquet")]
            Format::Parquet => parquet::guarded(|| parquet::read_column(&job, path, visit)),
            _ => text::read_column(&job, path, format, visit),
        });
        read.map_err(|error| error.at(path))
    })
}
