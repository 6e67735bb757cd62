//! From an origin to its compiled policy: the cache, the store, and at last the network.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use doorsign::{Agent, Dialect};
use url::Url;

use super::download::{Download, robots_url};
use super::{Gate, host_of};
use crate::RobotsFile;
use crate::answer::Site;
use crate::http_client::PRIVATE_ADDRESS;
use crate::store::{Unavailable, Weighed};
use crate::transport::{origin_of, parse_url, written_origin};

/// How often to look whether another process has finished fetching a robots.txt.
const FETCH_POLL: Duration = Duration::from_millis(50);

/// How things stand with one origin's robots.txt.
pub enum Lookup {
    /// The Gate can answer.
    Known(Arc<RobotsFile>),
    /// Another process is fetching it. Look again after this long.
    Elsewhere(Duration),
    /// It is for the caller to fetch.
    Due(Box<Download>),
}

/// A robot and its dialect, hashed once.
#[derive(PartialEq, Eq)]
pub(super) struct Asker {
    hash: u64,
    pub agent: Agent,
    dialect: Dialect,
}

impl Asker {
    pub fn new(agent: Agent, dialect: Dialect) -> Arc<Self> {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((agent.name(), dialect));
        Arc::new(Self { hash, agent, dialect })
    }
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
        self.compile(origin, self.file(url).await)
    }

    pub(super) fn compile(&self, origin: String, file: Arc<RobotsFile>) -> Arc<Site> {
        let site = Site::fetched(file, &self.asker.agent, self.asker.dialect);
        self.shared.sites.insert(SiteKey(self.asker.clone(), origin), site.clone());
        site
    }

    /// What stands for any site while the store is down.
    pub(super) fn withheld_site(&self, failure: Unavailable) -> Arc<Site> {
        let file = Arc::new(RobotsFile::withheld(failure, self.now()));
        Site::fetched(file, &self.asker.agent, self.asker.dialect)
    }

    /// The origin's file. Of concurrent askers the first fetches, and the rest find its result.
    pub(crate) async fn file(&self, url: &Url) -> Arc<RobotsFile> {
        if let Some(file) = self.shared.own_rules.get(host_of(url)) {
            return file.clone();
        }
        let origin = origin_of(url);
        let place = self.shared.fetch_queues.join(&origin);
        let _front = place.queue.front.lock().await;
        loop {
            match self.look_up(url).await {
                Lookup::Known(file) => return file,
                Lookup::Elsewhere(pause) if self.shared.transport.can_send() => {
                    tokio::time::sleep(pause).await;
                }
                Lookup::Due(download) if self.shared.transport.can_send() => {
                    return download.run_and_save().await;
                }
                // It expired a moment ago, and the client that fetches will see to it.
                _ => {
                    let stale = self.shared.store.load(&origin).await.ok().flatten();
                    let lost = Unavailable("it has lost the file".to_owned());
                    return stale.unwrap_or_else(|| RobotsFile::withheld(lost, self.now()).into());
                }
            }
        }
    }

    async fn look_up(&self, url: &Url) -> Lookup {
        self.try_look_up(url).await.unwrap_or_else(|failure| {
            Lookup::Known(Arc::new(RobotsFile::withheld(failure, self.now())))
        })
    }

    async fn try_look_up(&self, url: &Url) -> Result<Lookup, Unavailable> {
        let (store, origin) = (&self.shared.store, origin_of(url));
        let is_fresh = |file: &Arc<RobotsFile>| self.now() < file.fresh_until;
        let stored = store.load(&origin).await?.filter(is_fresh);
        // Others who share the store may fetch private sites. Neither learns from the other.
        if self.shared.public_only
            && !stored.as_ref().is_some_and(|file| file.is_from_public())
            && self.shared.transport.leads_to_private(url).await
        {
            let refusal = RobotsFile::failed(PRIVATE_ADDRESS.to_owned(), self.now());
            return Ok(Lookup::Known(Arc::new(refusal)));
        }
        if let Some(file) = stored {
            return Ok(Lookup::Known(file));
        }
        let Some(claim) = store.claim(&origin).await? else {
            return Ok(Lookup::Elsewhere(FETCH_POLL));
        };
        // The claim may have been free only because its holder has just saved the file.
        Ok(match store.load(&origin).await? {
            Some(file) if is_fresh(&file) => Lookup::Known(file),
            stale => Lookup::Due(Box::new(Download::new(self, robots_url(url), stale, claim))),
        })
    }

    /// Whether the Gate can answer for `url` with neither the store nor the network.
    #[doc(hidden)]
    pub fn knows(&self, url: &str) -> bool {
        self.cached_site(url, self.now()).is_some()
            || parse_url(url).ok().is_none_or(|url| {
                self.shared.own_rules.contains_key(host_of(&url))
                    || self.fresh_site(&origin_of(&url), self.now()).is_some()
            })
    }

    /// For a client that fetches each robots.txt itself: what it must do before the Gate can answer.
    #[doc(hidden)]
    pub async fn pending_download(&self, url: &str) -> Option<Lookup> {
        Some(self.look_up(&parse_url(url).ok().filter(|_| !self.knows(url))?).await)
    }
}
