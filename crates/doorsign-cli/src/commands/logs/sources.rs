//! Which logs to read, each once.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::source::Source;
use crate::terminal;

pub(super) fn find(given: &[Source]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for source in given {
        match source {
            Source::File(folder) if folder.is_dir() => sources.extend(logs_below(folder)?),
            _ => sources.push(source.clone()),
        }
    }
    ensure!(!sources.is_empty(), "there is no log in {}", given[0]);
    let mut seen = HashSet::new();
    sources.retain(|source| {
        file_of(source)
            .and_then(|path| path.canonicalize().ok())
            .is_none_or(|path| seen.insert(path))
    });
    let copies = copies(sources.iter().filter_map(file_of));
    sources.retain(|source| file_of(source).is_none_or(|path| !copies.contains(path)));
    Ok(sources)
}

/// A pipe can be read only once, so it is never looked into.
fn file_of(source: &Source) -> Option<&Path> {
    let Source::File(path) = source else { return None };
    path.is_file().then_some(path)
}

/// Servers keep their error logs in the same folder, and those hold no requests.
fn logs_below(folder: &Path) -> Result<impl Iterator<Item = Source>> {
    let is_access_log = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        path.is_file() && !["error.log", "error_log"].iter().any(|part| name.contains(part))
    };
    Ok(doorsign_io::files_below(folder, b".")?.into_iter().filter(is_access_log).map(Source::File))
}

/// Of a plain and a packed log where one's text begins with all of the other's, the shorter.
fn copies<'a>(paths: impl Iterator<Item = &'a Path>) -> HashSet<PathBuf> {
    let is_packed = |path: &&Path| {
        path.extension()
            .is_some_and(|end| ["gz", "zst", "bz2", "xz"].iter().any(|packed| end == *packed))
    };
    let first_line = |path| {
        let mut line = Vec::new();
        doorsign_io::open_text(path).ok()?.take(4096).read_until(b'\n', &mut line).ok()?;
        Some(line).filter(|line| !line.is_empty())
    };
    let (packed, plain): (Vec<_>, Vec<_>) = paths.partition(is_packed);
    let mut by_line = HashMap::<_, Vec<_>>::new();
    for path in plain {
        by_line.entry(first_line(path)).or_default().push(path);
    }
    let mut copies = HashSet::new();
    for path in packed {
        let alike = first_line(path).and_then(|line| by_line.get(&Some(line)));
        let mut alike = alike.into_iter().flatten();
        if let Some([copy, whole]) = alike.find_map(|other| shorter_first([path, other]).ok()?) {
            terminal::note(format_args!(
                "passed over {}, a copy of {}",
                copy.display(),
                whole.display()
            ));
            copies.insert(copy.to_owned());
        }
    }
    copies
}

/// `None` if they differ before one ends.
fn shorter_first([left, right]: [&Path; 2]) -> io::Result<Option<[&Path; 2]>> {
    let (mut first, mut second) = (doorsign_io::open_text(left)?, doorsign_io::open_text(right)?);
    loop {
        let (these, those) = (first.fill_buf()?, second.fill_buf()?);
        let length = these.len().min(those.len());
        if length == 0 {
            return Ok(Some(if these.is_empty() { [left, right] } else { [right, left] }));
        }
        if these[..length] != those[..length] {
            return Ok(None);
        }
        first.consume(length);
        second.consume(length);
    }
}
