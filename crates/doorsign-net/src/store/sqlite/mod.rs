//! The store that a machine's processes share, in one SQLite file.

mod file;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use doorsign_gate::Target;
use file::{StoreFile, micros};
pub use file::{close_files, close_files_at_exit};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use super::timed::{TimedPace, millis};
use crate::queue::Queues;
use crate::{Error, PaceChange, RobotsFile, Store, StoreError};

pub(crate) struct SqliteStore {
    file: Arc<StoreFile>,
    /// This process's own changes to one host take turns, so that they keep their order.
    turns: Queues,
    /// There is one connection, so more threads would only wait for it.
    alone: tokio::sync::Mutex<()>,
}

fn after(now: i64, span: Duration) -> i64 {
    now + 1000 * millis(span).cast_signed()
}

impl SqliteStore {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = StoreFile::open(path)
            .map_err(|fault| Error::File(path.to_owned(), fault.to_string()))?;
        Ok(Self { file: Arc::new(file), turns: Queues::default(), alone: Default::default() })
    }

    /// Gives `work` the connection, `name` and the time, on a thread that may block.
    async fn run<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&mut Connection, &str, i64) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let (file, name, _alone) = (self.file.clone(), name.to_owned(), self.alone.lock().await);
        let running = tokio::task::spawn_blocking(move || {
            file.run(|connection, now| work(connection, &name, now))
        });
        running.await.map_err(StoreError::new)?
    }

    /// When the host's pace was written, how long ago that is, and its text.
    async fn read_pace(&self, host: &str) -> Result<(i64, Duration, Vec<u8>), StoreError> {
        self.run(host, |connection, host, now| {
            let mut query =
                connection.prepare_cached("SELECT written, state FROM paces WHERE host = ?")?;
            let found = query.query_row([host], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
            let (written, state): (i64, Vec<u8>) = found.unwrap_or((now, Vec::new()));
            // The clock was set back, which must not shut the host until it has caught up.
            if written > after(now, StoreError::RETRY) {
                connection.execute(
                    "UPDATE paces SET written = ? WHERE host = ? AND written = ?",
                    params![now, host, written],
                )?;
            }
            Ok((
                written,
                Duration::from_micros(now.saturating_sub(written).max(0).cast_unsigned()),
                state,
            ))
        })
        .await
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn load(&self, key: &str) -> Result<Option<Arc<RobotsFile>>, StoreError> {
        self.run(key, |connection, key, _| {
            let mut query =
                connection.prepare_cached("SELECT about, body FROM files WHERE key = ?")?;
            let found: Option<(Vec<u8>, Vec<u8>)> =
                query.query_row([key], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
            Ok(found.and_then(|(about, body)| RobotsFile::from_parts(&about, &body)).map(Arc::new))
        })
        .await
    }

    async fn save(&self, key: &str, file: Arc<RobotsFile>) -> Result<(), StoreError> {
        self.run(key, move |connection, key, _| {
            let (host, (about, body)) =
                (Target::parse(key).map(|url| url.host().to_owned()), file.to_parts());
            let row =
                params![key, host.unwrap_or_default(), micros(file.useful_until()), about, body];
            connection
                .prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?)")?
                .execute(row)
                .map(drop)
        })
        .await
    }

    async fn update(&self, host: &str, change: &mut PaceChange<'_>) -> Result<(), StoreError> {
        let place = self.turns.join(host);
        let _front = place.queue.front.lock().await;
        loop {
            let (written, age, state) = self.read_pace(host).await?;
            let mut timed = TimedPace::read(&state).unwrap_or_default();
            timed.clock += age;
            if !change(&mut timed.pace, timed.clock) {
                return Ok(());
            }
            let replace = move |connection: &mut Connection, host: &str, _| {
                let writing =
                    connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                // Not before the lock is had, or the wait for it would count towards the interval.
                let now = micros(std::time::SystemTime::now());
                let expires = after(now, timed.pace.idle_from().saturating_sub(timed.clock));
                let statement = "INSERT INTO paces VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
                    SET expires = ?2, written = ?3, state = ?4 WHERE written = ?5 AND state = ?6";
                let changed = writing.prepare_cached(statement)?.execute(params![
                    host,
                    expires,
                    now,
                    timed.write(),
                    written,
                    state
                ])?;
                writing.commit().map(|()| changed == 1)
            };
            if self.run(host, replace).await? {
                return Ok(());
            }
        }
    }

    async fn lease(&self, key: &str, owner: u64, length: Duration) -> Result<bool, StoreError> {
        self.run(key, move |connection, key, now| {
            let statement = "INSERT INTO leases VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE
                SET expires = ?2, owner = ?3 WHERE owner = ?3 OR expires NOT BETWEEN ?4 AND ?2 + 60000000";
            Ok(connection.prepare_cached(statement)?.execute(params![key, after(now, length), owner.cast_signed(), now])? == 1)
        })
        .await
    }

    async fn keys(&self, host: &str) -> Result<Vec<String>, StoreError> {
        self.run(host, |connection, host, _| {
            connection
                .prepare("SELECT key FROM files WHERE host = ?")?
                .query_map([host], |row| row.get(0))?
                .collect()
        })
        .await
    }

    async fn forget(&self, host: &str, _: &[String]) -> Result<(), StoreError> {
        self.run(host, |connection, host, _| {
            let writing = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            writing.execute("DELETE FROM files WHERE host = ?", [host])?;
            writing.execute("DELETE FROM paces WHERE host = ?", [host])?;
            writing.execute("UPDATE epoch SET forgotten = forgotten + 1", [])?;
            writing.commit()
        })
        .await
    }

    async fn epoch(&self) -> Result<u64, StoreError> {
        self.run("", |connection, _, _| {
            connection
                .prepare_cached("SELECT forgotten FROM epoch")?
                .query_row([], |row| row.get(0))
                .map(i64::cast_unsigned)
        })
        .await
    }
}
