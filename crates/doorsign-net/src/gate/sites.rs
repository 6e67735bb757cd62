//! From an origin to its compiled policy: the cache, the store, and at last the network.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::SystemTime;

use doorsign::{Agent, Dialect, MAX_ROBOTS_BYTES};
use url::Url;

use super::{Gate, host_of};
use crate::answer::Site;
use crate::robots_file::{Step, next_step};
use crate::store::Weighed;
use crate::transport::{origin_of, parse_url};
use crate::{Error, RobotsFile};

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

    /// The site of a URL that needs no parsing. Keys are normalised origins, so finding the URL's
    /// own spelling among them proves that it is normal.
    pub(super) fn cached_site(&self, url: &str, now: SystemTime) -> Option<Arc<Site>> {
        let origin_end =
            "https://".len() + memchr::memchr(b'/', url.as_bytes().get("https://".len()..)?)?;
        // A client rewrites these, and the rules must see what it would send.
        let is_rewritten = memchr::memchr3(b'\\', b'\'', b' ', url.as_bytes()).is_some();
        if is_rewritten || !self.shared.own_paces.is_empty() {
            return None;
        }
        self.fresh_site(&url[..origin_end], now)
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
                let url = Url::parse(&format!("{origin}/robots.txt"))
                    .expect("an origin and a path make a URL");
                let file = Arc::new(self.download(url, previous.as_deref()).await);
                self.shared.store.save(&origin, file.clone()).await;
                file
            }
        }
    }

    /// Fetches `url` as a robots.txt, wherever on its site it is, without using or filling the cache.
    #[doc(hidden)]
    pub async fn fetch_as_robots_txt(&self, url: &str) -> Result<RobotsFile, Error> {
        Ok(self.download(parse_url(url)?, None).await)
    }

    async fn download(&self, mut url: Url, previous: Option<&RobotsFile>) -> RobotsFile {
        let (mut redirects, mut public_only) = (Vec::new(), false);
        let (step, last) = loop {
            let mut request = self.request(url.clone(), MAX_ROBOTS_BYTES, public_only);
            request
                .headers
                .extend(previous.map(|previous| previous.validators(&url)).unwrap_or_default());
            let result = self.shared.transport.send(request).await;
            if let Some(observe) = &self.shared.observer {
                observe(&url, result.as_ref().map_err(String::as_str));
            }
            let mut response = match result {
                Ok(response) => response,
                Err(reason) if redirects.is_empty() => break (Step::Unreachable(reason), None),
                Err(reason) => {
                    break (
                        Step::Unreachable(format!("it redirects to {url}, and {reason}")),
                        None,
                    );
                }
            };
            match next_step(&mut response, redirects.len()) {
                Step::Follow(target) => {
                    redirects.push(target.to_string());
                    (url, public_only) = (target, public_only || response.from_public);
                }
                step => break (step, Some(response)),
            }
        };
        RobotsFile::after(previous, step, last, redirects, self.now())
    }
}
