//! The stores that come with the Gate, and what it does around any store.

mod cache;
mod ledger;
mod memory;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(any(feature = "sqlite", feature = "valkey"))]
mod timed;
#[cfg(feature = "valkey")]
mod valkey;

use std::sync::Arc;

pub(crate) use cache::{ByteCache, Weighed, byte_cache};
pub(crate) use ledger::Ledger;
pub(crate) use memory::MemoryStore;
#[cfg(feature = "sqlite")]
pub use sqlite::{close_files, close_files_at_exit};

use crate::{Error, Store};

/// The store at a URL. A server is connected to when it is first used.
///
/// # Errors
/// If the URL is malformed, the build lacks that store, or its file cannot be used.
pub fn open(url: &str) -> Result<Arc<dyn Store>, Error> {
    match url.split_once(':').ok_or(Error::Store)? {
        ("sqlite", "") => Err(Error::Store),
        // `sqlite:///var/a.db` is a common way to write `sqlite:/var/a.db`.
        #[cfg(feature = "sqlite")]
        ("sqlite", path) => Ok(Arc::new(sqlite::SqliteStore::open(
            path.strip_prefix("//").unwrap_or(path).as_ref(),
        )?)),
        #[cfg(not(feature = "sqlite"))]
        ("sqlite", _) => Err(Error::MissingFeature("sqlite")),
        #[cfg(feature = "valkey")]
        _ => Ok(Arc::new(valkey::ValkeyStore::new(url).ok_or(Error::Store)?)),
        #[cfg(not(feature = "valkey"))]
        (scheme, _) => Err(if scheme.starts_with("redis") || scheme.starts_with("valkey") {
            Error::MissingFeature("valkey")
        } else {
            Error::Store
        }),
    }
}

/// Whether a file's key, which is an origin or a URL, belongs to `host`.
fn is_of_host(key: &str, host: &str) -> bool {
    doorsign_gate::Target::parse(key).is_ok_and(|target| target.host() == host)
}
