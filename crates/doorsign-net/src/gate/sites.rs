//! From an origin to its compiled policy: the cache, the store, and at last the network.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::SystemTime;

use doorsign::{Agent, Dialect};
use url::Url;

use super::download::{Download, robots_url};
use super::{Gate, host_of};
use crate::RobotsFile;
use crate::answer::Site;
use crate::store::Weighed;
use crate::transport::{origin_of, written_origin};

/// A robot and its dialect, hashed once.
#[derive(PartialEq, Eq)]
pub(super) struct Asker {
    hash: u64,
    pub agent: Agent,
    dialect: Dialect,
}

impl Asker {
    pub fn new(agent: Agent, dialect: Dialect) -> Arc<Self> {
        Arc::new(Self { hash: stable_hash((agent.name(), dialect)), agent, dialect })
    }
}

pub(super) fn stable_hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

#[derive(PartialEq, Eq)]
pub(super) struct SiteKey(Arc<Asker>, String);

struct BorrowedKey<'a>(&'a Arc<Asker>, &'a str);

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
        self.1 == key.1 && (Arc::ptr_eq(self.0, &key.0) || *self.0 == key.0)
    }
}

impl Weighed<SiteKey> for Site {
    /// The file counts here as well as in the store, since either may outlive the other.
    fn bytes(&self, key: &SiteKey) -> usize {
        let file = self.file.as_deref().map_or(0, RobotsFile::memory_bytes);
        key.1.len() + key.0.agent.name().len() + self.policy.memory_bytes() + file
    }
}

impl Gate {
    fn fresh_site(&self, origin: &str, now: SystemTime) -> Option<Arc<Site>> {
        let site = self.shared.sites.get(&BorrowedKey(&self.asker, origin))?;
        site.file.as_ref().is_some_and(|file| now < file.fresh_until).then_some(site)
    }

    /// The site of a URL that needs no parsing.
    pub(super) fn cached_site(&self, url: &str, now: SystemTime) -> Option<Arc<Site>> {
        self.fresh_site(written_origin(url).filter(|_| self.shared.own_paces.is_empty())?, now)
    }

    pub(super) async fn site(&self, url: &Url) -> Arc<Site> {
        let origin = origin_of(url);
        if let Some(site) = self.fresh_site(&origin, self.now()) {
            return site;
        }
        let site = Site::fetched(self.file(url).await, &self.asker.agent, self.asker.dialect);
        self.shared.sites.insert(SiteKey(self.asker.clone(), origin), site.clone());
        site
    }

    /// The origin's file. Of concurrent askers the first fetches, and the rest find its result.
    pub(crate) async fn file(&self, url: &Url) -> Arc<RobotsFile> {
        if let Some(file) = self.shared.own_rules.get(host_of(url)) {
            return file.clone();
        }
        let origin = origin_of(url);
        let place = self.shared.fetch_queues.join(&origin);
        let _front = place.queue.front.lock().await;
        match self.shared.store.load(&origin).await {
            Some(file) if self.now() < file.fresh_until => file,
            previous => {
                let file = Arc::new(Download::new(self, robots_url(url), previous).run().await);
                self.shared.store.save(&origin, file.clone()).await;
                file
            }
        }
    }
}
