//! Reading WARC files, and going on after a damaged record.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use doorsign_io::Error;
use rayon::prelude::*;

use super::packing::{Packing, Pieces, Source};
use super::repeats::Repeats;
use super::stored::{Content, NoRecord, RECORD_END, RecordHead, Stored, skip_line_ends};
use crate::{Damage, Record};

/// Calls `visit` for each answer in a WARC file, pages included.
///
/// # Errors
/// If the file cannot be read, or is no WARC.
pub fn read_warc(path: &Path, visit: &mut dyn FnMut(Record)) -> Result<Damage, Error> {
    let read = Reader::open(path)?.read_all(&mut |_| Ok(true), &mut |records| {
        let terms: Vec<Record> = records.iter().flat_map(Record::terms).collect();
        records.into_iter().chain(terms).for_each(&mut *visit);
        Ok(())
    });
    read.map(|read| read.damage)
}

type Choose<'a> = &'a mut dyn FnMut(&RecordHead) -> Result<bool, Error>;
type Visit<'a> = &'a mut dyn FnMut(Vec<Record>) -> Result<(), Error>;

/// What reading to the end of a file found.
#[derive(Default)]
pub(crate) struct Reading {
    pub damage: Damage,
    /// The names of its lists of repeated answers.
    pub lists: Vec<String>,
    /// Where the last whole piece ends, and its packing.
    pub whole: Option<(u64, Packing)>,
    /// What the last record lacks of the line ends that close it.
    pub unclosed: &'static [u8],
    /// What is wrong with the piece after it, if there is one.
    pub tail: Option<io::Error>,
}

pub(crate) struct Reader {
    pieces: Pieces,
    batch: Batch,
    /// Whether it starts within the file, where what comes before a first whole piece is no damage.
    is_within: bool,
    line_ends: usize,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(Box::new(File::open(path).map_err(|error| Error::new(error).at(path))?), path)
    }

    pub fn new(source: Box<dyn Source>, path: &Path) -> Result<Self, Error> {
        let pieces = Pieces::new(source).map_err(|error| Error::new(error).at(path))?;
        Ok(Self {
            pieces,
            batch: Batch { path: path.to_owned(), ..Batch::default() },
            is_within: false,
            line_ends: 0,
        })
    }

    /// Leaves out the pieces that start before `offset`.
    pub fn skip_to(mut self, offset: u64) -> Result<Self, Error> {
        if offset > 0 {
            self.is_within = true;
            self.pieces.seek(offset).map_err(|error| Error::new(error).at(&self.batch.path))?;
        }
        Ok(self)
    }

    /// Gives `visit` the answers that pass `choose`.
    pub fn read_all(mut self, choose: Choose<'_>, visit: Visit<'_>) -> Result<Reading, Error> {
        let mut read = || {
            let (mut reading, mut is_foreign) = (Reading::default(), false);
            let mut start = self.pieces.file.stream_position()?;
            while let Some(packing) = self.pieces.packing()? {
                let damage = self.read_piece(start, choose, visit)?;
                if let Some(error) = damage {
                    self.batch.flush(visit)?;
                    is_foreign |=
                        start == 0 && error.get_ref().is_some_and(|inner| inner.is::<NoRecord>());
                    if !self.is_within || reading.whole.is_some() {
                        self.batch.note_damage(start, &error);
                        reading.tail.get_or_insert(error);
                    }
                    self.pieces.seek(start + 1)?;
                    start = self.pieces.file.stream_position()?;
                } else {
                    start = self.pieces.file.stream_position()?;
                    (reading.whole, reading.tail) = (Some((start, packing)), None);
                    reading.unclosed = RECORD_END.get(self.line_ends..).unwrap_or_default();
                }
            }
            if is_foreign && reading.whole.is_none() {
                return Err(Error::new("this is no WARC file (plain, gzip or zstd), and no index"));
            }
            // A record that is still being written has lost nothing.
            let is_unfinished = reading
                .tail
                .as_ref()
                .is_some_and(|error| error.kind() == io::ErrorKind::UnexpectedEof);
            let damage = self.batch.finish(is_unfinished, visit)?;
            Ok(Reading { damage, lists: self.batch.repeats.lists(), ..reading })
        };
        read().map_err(|error: Error| error.at(&self.batch.path))
    }

    /// Reads the pieces at these offsets again. Only damage that is new is counted.
    pub fn read_at(
        mut self,
        offsets: &[u64],
        choose: Choose<'_>,
        visit: Visit<'_>,
    ) -> Result<Damage, Error> {
        for &offset in offsets {
            let file = &mut self.pieces.file;
            let moved = file
                .stream_position()
                .and_then(|here| file.seek_relative(offset as i64 - here as i64));
            moved.map_err(|error| Error::new(error).at(&self.batch.path))?;
            self.read_piece(offset, choose, visit)?;
        }
        self.batch.finish(false, visit)
    }

    /// Gives the piece's damage, if it has any. An error is one of the caller's.
    fn read_piece(
        &mut self,
        start: u64,
        choose: Choose<'_>,
        visit: Visit<'_>,
    ) -> Result<Option<io::Error>, Error> {
        let (mut outcome, mut records) = (Ok(()), 0);
        let damage = self.pieces.read(&mut |input| {
            skip_line_ends(input)?;
            if input.fill_buf()?.is_empty() {
                return Ok(false);
            }
            let mut is_wanted = |head: &RecordHead| {
                choose(head).unwrap_or_else(|error| {
                    outcome = Err(error);
                    false
                })
            };
            records += 1;
            if let Some(stored) = Stored::read(input, start, &mut is_wanted, &mut self.line_ends)? {
                outcome = self.batch.push(stored, visit);
            }
            Ok(outcome.is_ok())
        });
        // Only the piece's own checksum covers a record's date and URL.
        if damage.is_err() && records == 1 {
            self.batch.stored.pop_if(|stored| stored.head.offset == start);
        }
        outcome.map(|()| damage.err())
    }
}

/// Records are gathered, so that every core can check and decode them.
#[derive(Default)]
struct Batch {
    path: PathBuf,
    stored: Vec<Stored>,
    bytes: usize,
    repeats: Repeats,
    damage: Damage,
    /// That of the last good record, and whether one has been lost since.
    time: Option<i64>,
    is_in_gap: bool,
}

impl Batch {
    fn push(&mut self, stored: Stored, visit: Visit<'_>) -> Result<(), Error> {
        if self.bytes >= 1 << 20 {
            self.flush(visit)?;
        }
        // A compressed block may grow a thousandfold, so their number is bounded too.
        self.bytes += stored.block.len().max(8192);
        self.stored.push(stored);
        Ok(())
    }

    fn flush(&mut self, visit: Visit<'_>) -> Result<(), Error> {
        let (stored, mut records) = (std::mem::take(&mut self.stored), Vec::new());
        self.bytes = 0;
        let read: Vec<_> = stored.par_iter().with_min_len(16).map(Stored::content).collect();
        for (stored, content) in stored.iter().zip(read) {
            let time = match content {
                Ok(Some(Content::Answer(record))) => {
                    self.repeats.end_at(&record.url, &mut records);
                    records.push_mut(record).time
                }
                Ok(Some(Content::Repeat(time, block))) => {
                    self.repeats.read(time, &block, &mut records);
                    Some(time)
                }
                Ok(None) => None,
                Err(error) => {
                    self.note_damage(stored.head.offset, &error);
                    None
                }
            };
            if let Some(time) = time {
                self.end_gap(time);
                self.time = Some(time);
            }
        }
        visit(records)
    }

    fn end_gap(&mut self, time: i64) {
        if std::mem::take(&mut self.is_in_gap) {
            let before = self.time.unwrap_or(i64::MIN);
            self.damage.gaps.push(before.min(time)..=before.max(time));
        }
    }

    fn finish(&mut self, is_unfinished: bool, visit: Visit<'_>) -> Result<Damage, Error> {
        self.flush(visit)?;
        let mut records = Vec::new();
        self.repeats.end(&mut records);
        if !is_unfinished {
            self.end_gap(i64::MAX);
        }
        visit(records).map(|()| std::mem::take(&mut self.damage))
    }

    fn note_damage(&mut self, offset: u64, error: &io::Error) {
        self.is_in_gap = true;
        self.damage.records.add(|| format!("{}, byte {offset}: {error}", self.path.display()));
    }
}
