//! What sites' robots.txt files said, and when: in memory, or in an index.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use doorsign_archive::{Archive, Record, SIGNED_IN};

use crate::index::Index;
use crate::{Error, Skipped};

/// Captured robots.txt files, from folders and WARC files, or from an index of them.
#[derive(Debug, Clone, Default)]
pub struct Captures {
    pub(crate) memory: Archive,
    /// It answers for the origins that are not in memory.
    pub(crate) index: Option<Arc<Index>>,
    /// What was read, so that no output overwrites it.
    pub(crate) paths: Vec<PathBuf>,
}

/// Whether a file starts as an index does, whatever its name.
pub fn is_index(path: &Path) -> bool {
    doorsign_io::starts_with(path, b"SQLite format 3\0")
}

impl Captures {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads WARC files, `HOST.txt` files, and folders of either. Or opens one index, which is not
    /// loaded.
    ///
    /// # Errors
    /// If a path cannot be read, or is none of these. A damaged record is only counted.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        match paths.iter().find(|path| is_index(path)) {
            Some(index) if paths.len() > 1 => Err(Error::new(
                "an index stands alone; doorsign index merges it with other captures",
            )
            .at(index)),
            Some(index) => {
                Ok(Self { index: Some(Index::open(index)?.into()), paths, ..Self::new() })
            }
            None => Ok(Self { memory: Archive::read_with_terms(&paths)?, paths, index: None }),
        }
    }

    /// Adds an undated file for `host`, or `host:port`, over both http and https. Gives false if
    /// that is no host.
    pub fn add_file(&mut self, host: &str, robots_txt: &[u8]) -> bool {
        let records = Record::of_file(host, robots_txt);
        records.iter().for_each(|record| self.add(record));
        !records.is_empty()
    }

    /// Adds one answer.
    pub fn add(&mut self, record: &Record) {
        self.memory.insert(record);
    }

    /// The records that could not be read.
    pub fn damaged(&self) -> &Skipped {
        self.index.as_ref().map_or(&self.memory.damage.records, |index| &index.about().damaged)
    }

    /// The WARC files with no answer in them.
    pub fn empty_files(&self) -> &[PathBuf] {
        &self.memory.damage.empty
    }

    /// Whether there is no capture of any robots.txt.
    pub fn is_empty(&self) -> bool {
        self.memory.histories().next().is_none()
            && self.index.as_ref().is_none_or(|index| index.about().origins == 0)
    }

    /// The origins whose latest capture says something, even that it was unreachable. Those of an
    /// index are loaded for this, as far as it is undamaged.
    pub fn origins(&self) -> impl Iterator<Item = &str> {
        let indexed = self.index.iter().flat_map(|index| index.origins()).map(String::as_str);
        self.in_memory().chain(indexed).filter(|site| !site.starts_with(SIGNED_IN))
    }

    fn in_memory(&self) -> impl Iterator<Item = &str> {
        self.memory
            .histories()
            .filter(|(_, history)| history.latest().is_some())
            .map(|(site, _)| site)
    }

    /// Names these captures, and is the same for an index of them.
    pub(crate) fn fingerprint(&self) -> String {
        let indexed = self.index.as_ref().map_or(0, |index| index.about().fingerprint);
        format!("{:016x}", self.memory.fingerprint.wrapping_add(indexed))
    }
}
