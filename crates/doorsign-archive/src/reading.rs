//! Reading folders and WARC files once, on every core, into memory or into an index.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use doorsign::MAX_ROBOTS_BYTES;
use doorsign_io::{Error, Skipped, files_below, lock};
use rayon::prelude::*;

use crate::warc::{Reader, RecordHead};
use crate::{Record, is_digest_key, origin_of_robots};

/// What could not be read.
#[derive(Debug, Clone, Default)]
pub struct Damage {
    /// The damaged records.
    pub records: Skipped,
    /// The times, in seconds since 1970, of the records on either side of each lost one.
    pub gaps: Vec<RangeInclusive<i64>>,
    /// The WARC files with no answer in them.
    pub empty: Vec<PathBuf>,
}

impl Damage {
    fn merge(mut self, later: Self) -> Self {
        self.records.merge(later.records);
        self.gaps.extend(later.gaps);
        self.empty.extend(later.empty);
        self
    }
}

/// Where a record starts, or the compressed piece that holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The file's place among those that are read.
    pub file: usize,
    /// The byte.
    pub offset: u64,
}

/// Where records are kept while they are read.
pub trait Sink: Send {
    /// Whether it also keeps [what pages say of a use](Record::terms), for which each is read.
    fn keeps_terms(&self) -> bool;
    /// Keeps an answer.
    fn add(&mut self, record: &Record) -> Result<(), Error>;
    /// Notes a body that is not worth reading unless a robots.txt leads to it.
    fn add_position(&mut self, key: &str, place: Position) -> Result<(), Error>;
    /// Those to which a redirect or a revisit does lead.
    fn wanted_positions(&mut self) -> Result<Vec<(String, Position)>, Error>;
}

/// The files that `paths` name, with the captures in or below each folder.
pub fn capture_files(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        if path.is_dir() {
            files.extend(files_below(path, b"._")?.into_iter().filter(|file| is_capture(file)));
        } else {
            files.push(path.to_owned());
        }
    }
    Ok(files)
}

/// Whether writing `output` would destroy one of the captures that `paths` name.
pub fn would_overwrite(paths: &[impl AsRef<Path>], output: &Path) -> bool {
    let Ok(target) = output.canonicalize() else { return false };
    let mut roots = paths.iter().filter_map(|path| path.as_ref().canonicalize().ok());
    roots.any(|root| root == target || (target.starts_with(root) && is_capture(&target)))
}

/// Reads WARC files and `HOST.txt` files.
pub fn read_into(sink: &mut dyn Sink, files: &[PathBuf]) -> Result<Damage, Error> {
    read_from(sink, files, &Reader::open).map(|(damage, _)| damage)
}

/// The same, with each WARC opened by `open`. Also names the lists of repeated answers in them.
pub(crate) fn read_from(
    sink: &mut dyn Sink,
    files: &[PathBuf],
    open: &(dyn Fn(&Path) -> Result<Reader, Error> + Sync),
) -> Result<(Damage, HashSet<String>), Error> {
    let sink = Mutex::new(sink);
    let read = files.par_iter().enumerate().map(|(file, path)| {
        match host_of(path).filter(|_| !starts_as_warc(path)) {
            Some(host) => Ok((read_text(&sink, host, path)?, Vec::new())),
            None => read_archive(&sink, (file, path), open(path)?),
        }
    });
    let (mut damage, lists): (Vec<Damage>, Vec<Vec<String>>) = read.collect::<Result<_, _>>()?;

    let mut positions = lock(&sink).wanted_positions()?;
    positions.sort_unstable();
    // Any one copy of a body will do for a revisit.
    positions.dedup_by(|later, first| later.0 == first.0 && is_digest_key(&first.0));
    let mut by_file: BTreeMap<usize, (Vec<u64>, HashSet<String>)> = BTreeMap::new();
    for (key, place) in positions {
        let (offsets, keys) = by_file.entry(place.file).or_default();
        offsets.push(place.offset);
        keys.insert(key);
    }
    let fetched = by_file.into_par_iter().map(|(file, (mut offsets, keys))| {
        offsets.sort_unstable();
        offsets.dedup();
        let mut is_wanted =
            |head: &RecordHead| Ok(is_put_off(head) && head.keys().any(|key| keys.contains(key)));
        open(&files[file])?.read_at(&offsets, &mut is_wanted, &mut |all| add(&sink, &all))
    });
    damage.extend(fetched.collect::<Result<Vec<_>, _>>()?);
    Ok((
        damage.into_iter().fold(Damage::default(), Damage::merge),
        lists.into_iter().flatten().collect(),
    ))
}

type Shared<'a> = Mutex<&'a mut dyn Sink>;

fn add(sink: &Shared<'_>, records: &[Record]) -> Result<(), Error> {
    let mut sink = lock(sink);
    records.iter().try_for_each(|record| sink.add(record))
}

/// An archive may hold whole sites, of whose pages only the positions are kept.
fn is_put_off(head: &RecordHead) -> bool {
    head.has_body && origin_of_robots(&head.key).is_none()
}

fn read_archive(
    sink: &Shared<'_>,
    (file, path): (usize, &Path),
    reader: Reader,
) -> Result<(Damage, Vec<String>), Error> {
    let (keeps_terms, mut is_empty) = (lock(sink).keeps_terms(), true);
    let mut is_wanted = |head: &RecordHead| {
        is_empty = false;
        if !is_put_off(head) {
            return Ok(true);
        }
        let place = Position { file, offset: head.offset };
        head.keys().try_for_each(|key| lock(sink).add_position(key, place)).map(|()| keeps_terms)
    };
    let mut read = reader.read_all(&mut is_wanted, &mut |mut records| {
        if keeps_terms {
            let terms: Vec<Record> = records.iter().flat_map(Record::terms).collect();
            records.retain(|record| {
                !matches!(record.status, Some(..300 | 600..))
                    || origin_of_robots(&record.url).is_some()
            });
            records.extend(terms);
        }
        add(sink, &records)
    })?;
    read.damage.empty.extend(is_empty.then(|| path.to_owned()));
    Ok((read.damage, read.lists))
}

fn read_text(sink: &Shared<'_>, host: &str, path: &Path) -> Result<Damage, Error> {
    let (mut text, mut damaged) = (Vec::with_capacity(8192), Damage::default());
    File::open(path)
        .and_then(|file| file.take(MAX_ROBOTS_BYTES as u64 + 1).read_to_end(&mut text))
        .map_err(|error| Error::new(error).at(path))?;
    let records = Record::of_file(host, &text);
    if records.is_empty() {
        damaged.records.add(|| format!("{}: its name is not a host's", path.display()));
    }
    add(sink, &records).map(|()| damaged)
}

fn host_of(path: &Path) -> Option<&str> {
    let (host, extension) = path.file_name()?.to_str()?.rsplit_once('.')?;
    extension.eq_ignore_ascii_case("txt").then_some(host)
}

fn is_capture(path: &Path) -> bool {
    host_of(path).is_some() || is_warc(path)
}

/// Whether a file is a WARC, by its content. One with a WARC's name counts even if it is damaged.
pub fn is_warc(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    [".warc", ".warc.gz", ".warc.zst", ".warc.zstd"].iter().any(|ending| name.ends_with(ending))
        || starts_as_warc(path)
}

fn starts_as_warc(path: &Path) -> bool {
    let mut start = [0; 5];
    let is_read = path.is_file()
        && doorsign_io::open_text(path).and_then(|mut text| text.read_exact(&mut start)).is_ok();
    // With a dictionary, it is zstd as only WARC files use it.
    is_read && (start == *b"WARC/" || start.starts_with(crate::warc::ZSTD_DICTIONARY))
}
