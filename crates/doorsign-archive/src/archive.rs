//! Captures that are held in memory.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use doorsign_io::Error;

use crate::reading::{Damage, Position, Sink, capture_files, read_into};
use crate::{
    Capture, Digest, History, Observation, Record, name_of_history, origin_of_robots, resolve,
    timeline,
};

/// Captures that are held in memory. Of pages, only those are held that a robots.txt leads to.
#[derive(Debug, Clone, Default)]
pub struct Archive {
    /// By key, sorted.
    entries: BTreeMap<Box<str>, Vec<Observation>>,
    /// Many sites serve the same text, which is held once.
    pub texts: Vec<Arc<[u8]>>,
    numbers: AHashMap<Digest, u32>,
    /// By the hash of a key, since an archive of whole sites has very many.
    positions: Vec<(u64, Position)>,
    /// Names these captures, in whatever order they were read.
    pub fingerprint: u64,
    /// What could not be read.
    pub damage: Damage,
    keeps_terms: bool,
}

impl Archive {
    /// Reads WARC files, `HOST.txt` files, and folders of either.
    ///
    /// # Errors
    /// If a path cannot be read, or is none of these. A damaged record is only counted.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        Self::default().filled(paths)
    }

    /// The same, with what pages and tdmrep.json files say of a use.
    ///
    /// # Errors
    /// The same.
    pub fn read_with_terms(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        Self { keeps_terms: true, ..Self::default() }.filled(paths)
    }

    fn filled(mut self, paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        self.damage = read_into(&mut self, &capture_files(paths)?)?;
        Ok(self)
    }

    /// Adds one answer.
    pub fn insert(&mut self, record: &Record) {
        let Ok(entry) = Observation::of(record, |digest, text| {
            Ok::<_, Infallible>(*self.numbers.entry(*digest).or_insert_with(|| {
                self.texts.push(text.clone());
                self.texts.len() as u32 - 1
            }))
        });
        if let Some(digest) = &record.digest {
            self.put(digest, Observation { time: None, ..entry.clone() });
        }
        self.put(&record.url, entry);
    }

    fn put(&mut self, key: &str, entry: Observation) {
        let entries = self.entries.entry(key.into()).or_insert_with(|| Vec::with_capacity(1));
        match entries.binary_search_by(|known| known.gist().cmp(&entry.gist())) {
            Ok(place) => entries[place].id = entry.id.min(entries[place].id),
            Err(place) => {
                self.fingerprint = self.fingerprint.wrapping_add(entry.fingerprint(key));
                entries.insert(place, entry);
            }
        }
    }

    pub(crate) fn entries_of(&self, key: &str) -> &[Observation] {
        self.entries.get(key).map_or(&[], Vec::as_slice)
    }

    /// The history of the robots.txt with this [key](Record::key). It is empty if there is none.
    pub fn history(&self, key: &str) -> History<'_> {
        let Ok(captures) =
            resolve(self.entries_of(key), |key| Ok::<_, Infallible>(self.entries_of(key)));
        History { captures, texts: &self.texts }
    }

    /// Each [name](name_of_history) and its [timeline].
    pub fn timelines(&self) -> impl Iterator<Item = (&str, Box<[Capture]>)> {
        self.entries.iter().filter_map(|(key, entries)| {
            let name = name_of_history(key)?;
            let Ok(captures) = timeline(entries, |key| Ok::<_, Infallible>(self.entries_of(key)));
            Some((name, captures))
        })
    }

    /// Each origin, named as in [`Record::key`], and its history.
    pub fn histories(&self) -> impl Iterator<Item = (&str, History<'_>)> {
        self.entries.keys().filter_map(|key| Some((origin_of_robots(key)?, self.history(key))))
    }
}

fn hash(key: &str) -> u64 {
    ahash::RandomState::with_seeds(1, 2, 3, 4).hash_one(key)
}

impl Sink for Archive {
    fn keeps_terms(&self) -> bool {
        self.keeps_terms
    }

    fn add(&mut self, record: &Record) -> Result<(), Error> {
        self.insert(record);
        Ok(())
    }

    fn add_position(&mut self, key: &str, place: Position) -> Result<(), Error> {
        self.positions.push((hash(key), place));
        Ok(())
    }

    fn wanted_positions(&mut self) -> Result<Vec<(String, Position)>, Error> {
        let positions = std::mem::take(&mut self.positions);
        let robots = self.entries.iter().filter(|(key, _)| name_of_history(key).is_some());
        let mut open: Vec<&str> =
            robots.flat_map(|(_, all)| all).filter_map(Observation::target).collect();
        let mut reached = AHashSet::new();
        while let Some(key) = open.pop() {
            if reached.insert(key) {
                open.extend(self.entries_of(key).iter().filter_map(Observation::target));
            }
        }
        let keys: AHashMap<u64, &str> = reached.into_iter().map(|key| (hash(key), key)).collect();
        let wanted = |(hash, place)| Some(((*keys.get(&hash)?).to_owned(), place));
        Ok(positions.into_iter().filter_map(wanted).collect())
    }
}
