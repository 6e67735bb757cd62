//! What a Gate keeps in front of its store.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use doorsign::{Agent, Dialect};
use doorsign_gate::Site;

use crate::RobotsFile;
use crate::store::{ByteCache, Weighed, byte_cache};

/// How often a Gate in use asks a shared store whether anything was forgotten.
const LOOK_EVERY: Duration = Duration::from_millis(200);

/// A robot and its dialect, hashed once.
#[derive(PartialEq, Eq)]
pub(super) struct Asker {
    hash: u64,
    pub agent: Agent,
    pub dialect: Dialect,
}

impl Asker {
    pub fn new(agent: Agent, dialect: Dialect) -> Arc<Self> {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((agent.name(), dialect));
        Arc::new(Self { hash, agent, dialect })
    }
}

#[derive(PartialEq, Eq)]
struct SiteKey(Arc<Asker>, Box<[u8]>);

struct BorrowedKey<'a>(&'a Arc<Asker>, &'a [u8]);

impl Hash for BorrowedKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0.hash, self.1).hash(state);
    }
}

impl Hash for SiteKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        BorrowedKey(&self.0, &self.1).hash(state);
    }
}

impl quick_cache::Equivalent<SiteKey> for BorrowedKey<'_> {
    fn equivalent(&self, key: &SiteKey) -> bool {
        *self.1 == *key.1 && (Arc::ptr_eq(self.0, &key.0) || *self.0 == key.0)
    }
}

impl Weighed<SiteKey> for Site {
    /// The file counts here as well as in the store, since either may outlive the other.
    fn bytes(&self, key: &SiteKey) -> usize {
        let file = self.file.as_deref().map_or(0, RobotsFile::memory_bytes);
        key.1.len() + key.0.agent.name().len() + self.policy.memory_bytes() + file
    }
}

pub(super) struct Copies {
    /// Compiled policies, by robot and site.
    sites: ByteCache<SiteKey, Site>,
    /// Each tdmrep.json, and each file that was fetched with a password and so is in no store.
    pub files: ByteCache<String, RobotsFile>,
    /// When the store's epoch was last asked for, in units of [`LOOK_EVERY`], if it can change.
    looked: Option<AtomicU64>,
    epoch: Mutex<Option<u64>>,
}

fn tick(now: SystemTime) -> u64 {
    (now.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() / LOOK_EVERY.as_millis()) as u64
}

impl Copies {
    pub fn new(budget: usize, is_store_shared: bool) -> Self {
        Self {
            sites: byte_cache(budget - budget / 8),
            files: byte_cache(budget / 8),
            looked: is_store_shared.then(AtomicU64::default),
            epoch: Mutex::default(),
        }
    }

    #[inline]
    pub fn fresh_site(&self, asker: &Arc<Asker>, key: &[u8], now: SystemTime) -> Option<Arc<Site>> {
        let site = self.sites.get(&BorrowedKey(asker, key))?;
        site.file.as_ref().is_some_and(|file| now < file.fresh_until()).then_some(site)
    }

    pub fn compile(&self, asker: &Arc<Asker>, key: &str, file: Arc<RobotsFile>) -> Arc<Site> {
        let site = Site::fetched(file, &asker.agent, asker.dialect);
        self.keep(asker, key, site.clone());
        site
    }

    pub fn keep(&self, asker: &Arc<Asker>, key: &str, site: Arc<Site>) {
        self.sites.insert(SiteKey(asker.clone(), key.as_bytes().into()), site);
    }

    pub fn clear(&self) {
        self.sites.clear();
        self.files.clear();
    }

    #[inline]
    pub fn is_look_due(&self, now: SystemTime) -> bool {
        self.looked.as_ref().is_some_and(|looked| looked.load(Relaxed) != tick(now))
    }

    /// Gives true to one of those who find a look due.
    pub fn claim_look(&self, now: SystemTime) -> bool {
        self.looked.as_ref().is_some_and(|looked| looked.swap(tick(now), Relaxed) != tick(now))
    }

    /// Drops everything if the store's epoch has changed, so that a fleet goes by one copy again.
    pub fn keep_to(&self, epoch: u64) {
        let known = self.epoch.lock().unwrap_or_else(PoisonError::into_inner).replace(epoch);
        if known.is_some_and(|known| known != epoch) {
            self.clear();
        }
    }
}
