//! Looking things up in an index. Whatever is read is checked, the absence of an origin included.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use rusqlite::{Connection, OpenFlags, Params, Row};

use super::IndexSummary;
use super::format::{APPLICATION_ID, VERSION, checksum, decode_about, decode_history};
use crate::{Error, lock};
use doorsign_archive::{Capture, State, TERMS};

/// Each has a descriptor, and a cache of a few megabytes for the upper pages.
const MOST_CONNECTIONS: usize = 32;

#[derive(Debug)]
pub(crate) struct Index {
    path: PathBuf,
    /// All are opened at the start, so that a job keeps its index when the file is replaced.
    connections: Vec<Mutex<Connection>>,
    about: IndexSummary,
    origins: OnceLock<Vec<String>>,
}

fn damaged(detail: impl Display) -> Error {
    Error::new(format!("this index is damaged ({detail}); build it again"))
}

fn or_damaged<T>(read: rusqlite::Result<Option<T>>) -> Result<T, Error> {
    read.map_err(damaged)?.ok_or_else(|| damaged("a row fails its checksum"))
}

impl Index {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || {
            let whole = path.canonicalize()?;
            let uri = doorsign_gate::Url::from_file_path(&whole);
            // An index never changes in place, so no lock is taken, and a forked child can read on.
            let uri =
                format!("{}?immutable=1", uri.map_err(|()| Error::new("it cannot be opened"))?);
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
                | OpenFlags::SQLITE_OPEN_URI
                | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connect = || Connection::open_with_flags(&uri, flags).map_err(Error::new);
            let about = read_about(&connect()?, whole.metadata()?.len())?;
            let connections = (0..rayon::current_num_threads().min(MOST_CONNECTIONS)).map(|_| {
                let connection = connect()?;
                // One transaction for good spares each look-up the start of its own.
                connection
                    .execute_batch("PRAGMA cell_size_check = ON; PRAGMA cache_size = -4096; BEGIN")
                    .map_err(damaged)?;
                Ok(Mutex::new(connection))
            });
            let connections = connections.collect::<Result<_, Error>>()?;
            Ok(Self { path: path.to_owned(), connections, about, origins: OnceLock::new() })
        };
        open().map_err(|error: Error| error.at(path))
    }

    pub fn about(&self) -> &IndexSummary {
        &self.about
    }

    /// `read` gives `None` for a row that fails its checks.
    fn row<T>(
        &self,
        query: &str,
        key: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<Option<T>>,
    ) -> Result<T, Error> {
        let own = rayon::current_thread_index().unwrap_or(0) % self.connections.len();
        let connection = lock(&self.connections[own]);
        let row = connection.prepare_cached(query).and_then(|mut query| query.query_row(key, read));
        or_damaged(row).map_err(|error| error.at(&self.path))
    }

    pub fn history(&self, origin: &[u8]) -> Result<Option<Box<[Capture]>>, Error> {
        let Ok(key) = str::from_utf8(origin).map(|origin| format!("{origin}/")) else {
            return Ok(None);
        };
        let origin = key.as_bytes();
        let query = "SELECT * FROM sites WHERE origin <= ? ORDER BY origin DESC LIMIT 1";
        self.row(query, [&key], |row| {
            Ok(site(row)?.and_then(|[found, next, history]| match found.cmp(origin) {
                std::cmp::Ordering::Equal => decode_history(history).map(Some),
                std::cmp::Ordering::Less if next.is_empty() || origin < next => Some(None),
                _ => None,
            }))
        })
    }

    pub fn text(&self, number: u32) -> Result<Vec<u8>, Error> {
        self.row("SELECT * FROM texts WHERE number = ?", [number], |row| {
            let body: Vec<u8> = row.get(1)?;
            Ok((checksum(&[&number.to_le_bytes(), &body]) == row.get::<_, u32>(2)?).then_some(body))
        })
    }

    /// Calls `visit` with each name and its history. It follows the rows' chain, and so misses none.
    pub fn each_history(
        &self,
        mut visit: impl FnMut(&str, &[Capture]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut name = String::new();
        loop {
            let (next, history) =
                self.row("SELECT * FROM sites WHERE origin = ?", [&name], |row| {
                    Ok(site(row)?.and_then(|[_, next, history]| {
                        Some((str::from_utf8(next).ok()?.to_owned(), decode_history(history)?))
                    }))
                })?;
            name.strip_suffix('/').map_or(Ok(()), |name| visit(name, &history))?;
            if next.is_empty() {
                return Ok(());
            }
            name = next;
        }
    }

    /// Those whose latest capture says something.
    pub fn origins(&self) -> &[String] {
        let known = |row: &Row<'_>| {
            Ok(site(row)?.and_then(|[origin, _, history]| {
                let is_known = decode_history(history)?.last()?.state != State::Unknown
                    && !origin.starts_with(TERMS.as_bytes());
                is_known.then(|| String::from_utf8_lossy(origin).trim_end_matches('/').to_owned())
            }))
        };
        self.origins.get_or_init(|| {
            let connection = lock(&self.connections[0]);
            let all = connection.prepare("SELECT * FROM sites").and_then(|mut query| {
                Ok(query.query_map([], known)?.map_while(Result::ok).flatten().collect())
            });
            all.unwrap_or_default()
        })
    }
}

/// The origin, the next one and the history, if they pass their checksum.
fn site<'a>(row: &'a Row<'_>) -> rusqlite::Result<Option<[&'a [u8]; 3]>> {
    let bytes = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_bytes()?);
    let columns = [bytes(0)?, bytes(1)?, bytes(2)?];
    Ok((checksum(&columns) == row.get::<_, u32>(3)?).then_some(columns))
}

fn read_about(connection: &Connection, length: u64) -> Result<IndexSummary, Error> {
    let pragma = |name| {
        connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0)).map_err(damaged)
    };
    if pragma("application_id")? != i64::from(APPLICATION_ID) {
        return Err(Error::new("this SQLite file is no index; `doorsign index` makes one"));
    }
    let version = pragma("user_version")?;
    if !(1..=i64::from(VERSION)).contains(&version) {
        return Err(Error::new(format!(
            "this index has format {version}, and this doorsign reads up to format {VERSION}; use a newer doorsign, or build it again"
        )));
    }
    if pragma("page_count")? * pragma("page_size")? != length as i64 {
        return Err(damaged("it is not as long as it says"));
    }
    or_damaged(connection.query_row("SELECT * FROM about", [], |row| {
        let (text, stated): (String, u32) = (row.get(0)?, row.get(1)?);
        Ok(decode_about(&text).filter(|_| checksum(&[text.as_bytes()]) == stated))
    }))
}
