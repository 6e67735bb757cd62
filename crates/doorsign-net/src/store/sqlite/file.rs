//! A store's file: whether it is ours, and this process's one connection to it.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::StoreError;

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"door");
const VERSION: i32 = 1;
/// Our own transactions take a millisecond, so a file that is locked for longer is unavailable.
const LONGEST_LOCK: Duration = Duration::from_secs(1);
const SWEEP_EVERY: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Shared {
    connection: Option<Connection>,
    /// The stores of this process that use it.
    users: usize,
    swept: Option<Instant>,
    /// The last failure, which is repeated for a moment so that callers do not queue for a lock.
    failure: Option<(Instant, StoreError)>,
}

/// One connection for each file, since closing any descriptor of a file drops the process's locks
/// on it.
static FILES: Mutex<BTreeMap<PathBuf, Shared>> = Mutex::new(BTreeMap::new());

fn files() -> MutexGuard<'static, BTreeMap<PathBuf, Shared>> {
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Closes every store's file until the result is dropped. SQLite's locks do not survive a fork, so
/// a process must do this around one.
pub fn close_files() -> Box<dyn std::any::Any> {
    let mut files = files();
    files.values_mut().for_each(|shared| shared.connection = None);
    Box::new(files)
}

/// Folds every store's `-wal` file into the store, and closes it for good. Call it last in a process
/// that may exit without dropping its Gates: any later use of a store's file blocks for ever.
pub fn close_files_at_exit() {
    let mut files = files();
    for connection in files.values_mut().filter_map(|shared| shared.connection.take()) {
        // Closing does this only for the last user, and two that close at once may both leave it.
        let _ = connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
    }
    // The lock stays taken, so that no task that still runs opens a file again.
    std::mem::forget(files);
}

pub(super) fn micros(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros().try_into().unwrap_or(i64::MAX)
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("it is not a doorsign store")]
    Foreign,
    #[error(
        "it is a store of version {0}, and this release reads version {VERSION}; upgrade doorsign"
    )]
    Newer(i32),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
}

impl Fault {
    /// A lock or a full disk passes, so the Gate is made, and waits.
    fn may_pass(&self) -> bool {
        use ErrorCode::{DatabaseBusy, DatabaseLocked, DiskFull, SystemIoFailure};
        let Self::Sqlite(error) = self else { return false };
        matches!(
            error.sqlite_error_code(),
            Some(DatabaseBusy | DatabaseLocked | DiskFull | SystemIoFailure)
        )
    }
}

pub(super) struct StoreFile(PathBuf);

impl StoreFile {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        let file = Self(
            path.canonicalize()
                .unwrap_or_else(|_| folder.join(path.file_name().unwrap_or_default())),
        );
        let connected = {
            let mut files = files();
            let shared = files.entry(file.0.clone()).or_default();
            shared.users += 1;
            shared.run(&file.0, |_, _| Ok(()))
        };
        connected.err().filter(|fault| !fault.may_pass()).map_or(Ok(file), Err)
    }

    /// Runs `work`, which is given the time. It blocks.
    pub fn run<T>(
        &self,
        work: impl FnOnce(&mut Connection, i64) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        let mut files = files();
        let shared = files.entry(self.0.clone()).or_default();
        if let Some((_, error)) =
            shared.failure.as_ref().filter(|(time, _)| time.elapsed() < StoreError::RETRY)
        {
            return Err(error.clone());
        }
        let error = |fault| StoreError::new(format_args!("{}: {fault}", self.0.display()));
        shared
            .run(&self.0, work)
            .map_err(error)
            .inspect_err(|error| shared.failure = Some((Instant::now(), error.clone())))
    }
}

impl Drop for StoreFile {
    fn drop(&mut self) {
        let mut files = files();
        match files.get_mut(&self.0) {
            Some(shared) if shared.users > 1 => shared.users -= 1,
            _ => drop(files.remove(&self.0)),
        }
    }
}

impl Shared {
    fn run<T>(
        &mut self,
        path: &Path,
        work: impl FnOnce(&mut Connection, i64) -> rusqlite::Result<T>,
    ) -> Result<T, Fault> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            none => none.insert(connect(path)?),
        };
        if self.swept.is_none_or(|swept| swept.elapsed() > SWEEP_EVERY) {
            self.swept = Some(Instant::now());
            // A store that is locked or full can still be read.
            let _ = ["files", "paces", "leases"].iter().try_for_each(|table| {
                connection
                    .execute(
                        &format!("DELETE FROM {table} WHERE expires < ?"),
                        [micros(SystemTime::now())],
                    )
                    .map(drop)
            });
        }
        Ok(work(connection, micros(SystemTime::now()))?)
    }
}

fn check(application_id: i32, version: i32) -> Result<(), Fault> {
    match (application_id, version) {
        (APPLICATION_ID, ..=VERSION) => Ok(()),
        (APPLICATION_ID, _) => Err(Fault::Newer(version)),
        _ => Err(Fault::Foreign),
    }
}

/// Goes by the file's first bytes, since merely to open another program's database can change it.
fn check_header(path: &Path) -> Result<(), Fault> {
    let mut header = Vec::new();
    match std::fs::File::open(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        file => file?.take(72).read_to_end(&mut header)?,
    };
    let number = |at: usize| {
        header.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| i32::from_be_bytes(*bytes))
    };
    if header.is_empty() { Ok(()) } else { check(number(68), number(60)) }
}

fn connect(path: &Path) -> Result<Connection, Fault> {
    check_header(path)?;
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LONGEST_LOCK)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let number = |connection: &Connection, name| {
        connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0))
    };
    if number(&connection, "user_version")? == 0 {
        let creation = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have been first.
        if number(&creation, "user_version")? == 0 {
            creation.execute_batch(include_str!("schema.sql"))?;
            creation.pragma_update(None, "application_id", APPLICATION_ID)?;
            creation.pragma_update(None, "user_version", VERSION)?;
        }
        creation.commit()?;
    }
    check(number(&connection, "application_id")?, number(&connection, "user_version")?)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    // A killed process then loses nothing, and a power cut only the last moments.
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?;
    Ok(connection)
}
