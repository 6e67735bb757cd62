//! A crawl's frontier on disk: a line of JSON for each URL that is found or done with. Lines are
//! only appended, so a kill costs at most the last of them.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use doorsign_gate::Target;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::frontier::Lead;
use crate::Error;

const FORMAT: &str = "doorsign-crawl";
const VERSION: u32 = 1;

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum JournalEntry {
    Found {
        url: String,
        depth: usize,
        from: Option<String>,
        from_public: bool,
        is_start: bool,
        nofollow: bool,
    },
    Done(String),
    /// The sitemaps of this origin were read to their end.
    Sitemaps(String),
}

impl JournalEntry {
    pub fn found(lead: &Lead, nofollow: bool) -> Self {
        let Lead { depth, from_public, is_start, .. } = *lead;
        Self::Found {
            url: lead.target.to_string(),
            depth,
            from: lead.from.as_deref().map(str::to_owned),
            from_public,
            is_start,
            nofollow,
        }
    }
}

/// What earlier runs left.
#[derive(Default)]
pub(super) struct Earlier {
    /// By URL: its lead and whether that is nofollow, or `None` if it is done with.
    pub urls: IndexMap<String, Option<(Lead, bool)>>,
    /// The start URLs, and where they redirected.
    pub starts: Vec<Target>,
    pub sitemaps: Vec<String>,
}

impl Earlier {
    fn replay(&mut self, entry: JournalEntry) -> Option<()> {
        match entry {
            JournalEntry::Found { url, depth, from, from_public, is_start, nofollow } => {
                let target = Target::new(url.parse().ok()?).ok()?;
                self.starts.extend(is_start.then(|| target.clone()));
                self.urls.insert(
                    url,
                    Some((
                        Lead {
                            depth,
                            from: from.map(Into::into),
                            from_public,
                            is_start,
                            ..Lead::new(target)
                        },
                        nofollow,
                    )),
                );
            }
            JournalEntry::Done(url) => drop(self.urls.insert(url, None)),
            JournalEntry::Sitemaps(origin) => self.sitemaps.push(origin),
        }
        Some(())
    }
}

pub(super) struct Journal {
    path: PathBuf,
    /// The first failure takes the writer's place, so that nothing follows a broken line.
    writer: io::Result<BufWriter<File>>,
}

impl Journal {
    pub fn open(path: &Path) -> Result<(Self, Earlier), Error> {
        let open = || {
            let file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
            file.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => io::Error::other("another crawl is using it"),
                TryLockError::Error(error) => error,
            })?;
            let (earlier, whole) = read(&file)?;
            file.set_len(whole)?;
            if whole == 0 {
                (&file)
                    .write_all(&line(&Header { format: FORMAT.to_owned(), version: VERSION }))?;
            }
            Ok((Self { path: path.to_owned(), writer: Ok(BufWriter::new(file)) }, earlier))
        };
        open().map_err(|error: io::Error| Error::File(path.to_owned(), error.to_string()))
    }

    pub fn write(&mut self, entry: &JournalEntry) {
        if let Ok(Err(error)) = self.writer.as_mut().map(|writer| writer.write_all(&line(entry))) {
            self.writer = Err(error);
        }
    }

    /// Fails if any line could not be written.
    pub fn flush(&mut self) -> Result<(), Error> {
        let flushed = self.writer.as_mut().map_err(|error| error.to_string());
        flushed
            .and_then(|writer| writer.flush().map_err(|error| error.to_string()))
            .map_err(|why| Error::File(self.path.clone(), why))
    }
}

fn line(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("numbers and text can be written");
    line.push(b'\n');
    line
}

/// Also gives the length up to the end of the last whole line.
fn read(file: &File) -> io::Result<(Earlier, u64)> {
    let (mut reader, mut line, mut earlier) =
        (BufReader::new(file), Vec::new(), Earlier::default());
    let mut whole = io::Read::take(&mut reader, 1024).read_until(b'\n', &mut line)? as u64;
    match serde_json::from_slice::<Header>(&line).ok().filter(|header| header.format == FORMAT) {
        _ if whole == 0 => {}
        Some(Header { version: ..=VERSION, .. }) => {}
        Some(Header { version, .. }) => {
            return Err(io::Error::other(format!(
                "it is of version {version}, and this release reads version {VERSION}; upgrade doorsign"
            )));
        }
        None => return Err(io::Error::other("it is not the state of a doorsign crawl")),
    }
    for number in 2.. {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            break;
        }
        let replayed = serde_json::from_slice(&line).ok().and_then(|entry| earlier.replay(entry));
        replayed.ok_or_else(|| io::Error::other(format!("line {number} is damaged")))?;
        whole += line.len() as u64;
    }
    Ok((earlier, whole))
}
