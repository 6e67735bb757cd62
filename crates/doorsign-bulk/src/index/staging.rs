//! Records on their way into an index, in a temporary database that sorts them in bounded memory.

use std::path::Path;
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::format::checksum;
use crate::Error;
use doorsign_archive::Record;
use doorsign_archive::name_of_history;
use doorsign_archive::{Answer, Capture, Digest, Observation, timeline};
use doorsign_archive::{Position, Sink};

const TABLES: &str = "
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -131072;
    CREATE TABLE entries (key TEXT, time INTEGER, status INTEGER, kind INTEGER, target TEXT, digest BLOB, number INTEGER, id BLOB);
    CREATE TABLE places (key TEXT, file INTEGER, offset INTEGER);
    CREATE TABLE numbers (digest BLOB PRIMARY KEY, number INTEGER) WITHOUT ROWID;
    BEGIN";
const SORT: &str =
    "CREATE INDEX sorted ON entries (key, time, status, kind, target, digest, number, id)";
const WANTED_PLACES: &str = "
    WITH RECURSIVE reached (key) AS (
        SELECT target FROM entries WHERE target NOT NULL AND (key GLOB '*/robots.txt' OR key GLOB 'terms:*')
        UNION SELECT target FROM reached JOIN entries USING (key) WHERE target NOT NULL)
    SELECT * FROM places WHERE key IN reached";
/// How many texts, digests or entries are remembered, to spare the database.
const REMEMBERED: usize = 400_000;

pub(super) struct Staging<'a> {
    /// The index, into which texts go at once.
    pub index: Connection,
    output: &'a Path,
    staged: Connection,
    pub texts: u32,
    recent_texts: AHashMap<Digest, u32>,
    recent_digests: AHashSet<(String, Answer)>,
}

impl<'a> Staging<'a> {
    pub fn new(index: Connection, output: &'a Path) -> Result<Self, Error> {
        // With no name, SQLite makes a file that goes when the process does.
        let staged = Connection::open("")?;
        staged.execute_batch(TABLES)?;
        let (recent_texts, recent_digests) = Default::default();
        Ok(Self { index, output, staged, texts: 0, recent_texts, recent_digests })
    }

    fn number(&mut self, digest: &Digest, text: &[u8]) -> rusqlite::Result<u32> {
        if let Some(&number) = self.recent_texts.get(digest) {
            return Ok(number);
        }
        let mut find = self.staged.prepare_cached("SELECT number FROM numbers WHERE digest = ?")?;
        let known = find.query_row([digest], |row| row.get(0)).optional()?;
        let number = known.unwrap_or(self.texts);
        if known.is_none() {
            self.texts += 1;
            self.staged
                .prepare_cached("INSERT INTO numbers VALUES (?, ?)")?
                .execute(params![digest, number])?;
            let row = params![number, text, checksum(&[&number.to_le_bytes(), text])];
            self.index.prepare_cached("INSERT INTO texts VALUES (?, ?, ?)")?.execute(row)?;
        }
        if self.recent_texts.len() >= REMEMBERED {
            self.recent_texts.clear();
        }
        self.recent_texts.insert(*digest, number);
        Ok(number)
    }

    fn stage(&mut self, record: &Record) -> rusqlite::Result<()> {
        let entry = Observation::of(record, |digest, text| self.number(digest, text))?;
        if self.recent_digests.len() >= REMEMBERED {
            self.recent_digests.clear();
        }
        if let Some(digest) = &record.digest
            && self.recent_digests.insert((digest.clone(), entry.answer.clone()))
        {
            self.put(digest, &Observation { time: None, ..entry.clone() })?;
        }
        self.put(&record.url, &entry)
    }

    fn put(&self, key: &str, entry: &Observation) -> rusqlite::Result<()> {
        let (kind, text) = match &entry.answer {
            Answer::Unreachable => (0, None),
            Answer::Unchanged => (1, None),
            Answer::Absent => (2, None),
            Answer::Redirect { sets_cookie, .. } => (3 + u8::from(*sets_cookie), None),
            Answer::Rules(digest, number) => (5, Some((digest, number))),
        };
        let (digest, number) = text.unzip();
        let row =
            params![key, entry.time, entry.status, kind, entry.target(), digest, number, entry.id];
        self.staged
            .prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(row)
            .map(drop)
    }

    /// Calls `visit` for each origin, in the order of its robots.txt's URL. Gives the fingerprint.
    pub fn histories(
        &self,
        mut visit: impl FnMut(&str, &[Capture]) -> Result<(), Error>,
    ) -> Result<u64, Error> {
        let mut find = self.staged.prepare("SELECT * FROM entries WHERE key = ?")?;
        let (mut targets, mut held) = (AHashMap::<String, Rc<[Observation]>>::new(), 0);
        let mut entries_of = |key: &str| {
            if let Some(entries) = targets.get(key) {
                return Ok(entries.clone());
            }
            let entries: Rc<[Observation]> =
                settled(find.query_map([key], entry)?.collect::<Result<_, _>>()?).into();
            if held >= REMEMBERED {
                (targets, held) = Default::default();
            }
            held += entries.len().clamp(1, REMEMBERED / 100);
            targets.insert(key.to_owned(), entries.clone());
            Ok::<_, Error>(entries)
        };
        let mut fingerprint = 0u64;
        let mut finish = |key: &str, entries: Vec<Observation>| {
            let entries = settled(entries);
            let prints = entries.iter().map(|entry| entry.fingerprint(key));
            fingerprint = prints.fold(fingerprint, u64::wrapping_add);
            name_of_history(key)
                .map_or(Ok(()), |origin| visit(origin, &timeline(&entries, &mut entries_of)?))
        };
        let mut all = self.staged.prepare("SELECT * FROM entries ORDER BY key")?;
        let (mut rows, mut key, mut entries) = (all.query([])?, String::new(), Vec::new());
        while let Some(row) = rows.next()? {
            let next: String = row.get(0)?;
            if next != key {
                finish(&std::mem::replace(&mut key, next), std::mem::take(&mut entries))?;
            }
            entries.push(entry(row)?);
        }
        finish(&key, entries).map(|()| fingerprint)
    }

    fn blame_output<T>(&self, result: rusqlite::Result<T>) -> Result<T, doorsign_io::Error> {
        result.map_err(|error| doorsign_io::Error::new(error).at(self.output))
    }
}

fn settled(mut entries: Vec<Observation>) -> Vec<Observation> {
    entries.sort_unstable();
    entries.dedup_by(|later, first| later.gist() == first.gist());
    entries
}

fn entry(row: &Row<'_>) -> rusqlite::Result<Observation> {
    let answer = match row.get::<_, u8>(3)? {
        0 => Answer::Unreachable,
        1 => Answer::Unchanged,
        2 => Answer::Absent,
        kind @ (3 | 4) => Answer::Redirect { sets_cookie: kind == 4, target: row.get(4)? },
        _ => Answer::Rules(row.get(5)?, row.get(6)?),
    };
    Ok(Observation { time: row.get(1)?, answer, status: row.get(2)?, repeats: 0, id: row.get(7)? })
}

impl Sink for Staging<'_> {
    fn keeps_terms(&self) -> bool {
        true
    }

    fn add(&mut self, record: &Record) -> Result<(), doorsign_io::Error> {
        let staged = self.stage(record);
        self.blame_output(staged)
    }

    fn add_position(&mut self, key: &str, place: Position) -> Result<(), doorsign_io::Error> {
        let insert = self.staged.prepare_cached("INSERT INTO places VALUES (?, ?, ?)");
        let row = params![key, place.file as i64, place.offset as i64];
        self.blame_output(insert.and_then(|mut insert| insert.execute(row)).map(drop))
    }

    fn wanted_positions(&mut self) -> Result<Vec<(String, Position)>, doorsign_io::Error> {
        let place = |row: &Row<'_>| {
            let (file, offset): (i64, i64) = (row.get(1)?, row.get(2)?);
            Ok((row.get(0)?, Position { file: file as usize, offset: offset as u64 }))
        };
        let sorted = self.staged.execute_batch(SORT);
        self.blame_output(
            sorted
                .and_then(|()| self.staged.prepare(WANTED_PLACES)?.query_map([], place)?.collect()),
        )
    }
}
