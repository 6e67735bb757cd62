//! From a URL to its site's robots.txt and tdmrep.json: the Gate's copies, the store, and at last
//! the network.

use std::sync::Arc;
use std::time::Duration;

use doorsign_gate::{Download, Progress, Site, Target};
use tokio::time::{sleep, timeout};

use super::{Event, Gate};
use crate::{Error, Failure, FailureKind, RobotsFile, SiteTerms, StoreError, error};

/// How often to look whether another process has finished fetching a file.
const FETCH_POLL: Duration = Duration::from_millis(50);
/// The longest that an answer which is at hand waits to hear from a slow store.
const LONGEST_LOOK: Duration = Duration::from_millis(250);

fn tdmrep_key(target: &Target) -> String {
    let site = target.family_key().map_or_else(|| target.site_key(), Into::into);
    format!("{site}/.well-known/tdmrep.json")
}

impl Gate {
    pub(super) async fn site(&self, target: &Target) -> Arc<Site> {
        self.look_for_changes().await;
        let (copies, key) = (&self.shared.copies, target.site_key());
        let fresh = |key: &str| copies.fresh_site(&self.asker, key.as_bytes(), self.now());
        let family = target.family_key();
        if let Some(site) = fresh(&key).or_else(|| fresh(family.as_ref()?)) {
            return site;
        }
        let site = copies.compile(&self.asker, &key, self.file(target).await);
        // Cookies change, and must not cost a fetch each time. So once two values, or one and none,
        // were shown the same rules, those hold for all values.
        if let Some(family) = family {
            let last = format!("{family} last");
            let mut others = [fresh(&last), fresh(target.origin())].into_iter().flatten();
            let is_settled = others.any(|other| site.agrees_with(&other));
            copies.keep(&self.asker, if is_settled { &family } else { &last }, site.clone());
        }
        site
    }

    /// Notices when a shared store has restarted, or a host was forgotten there.
    async fn look_for_changes(&self) {
        if self.shared.copies.claim_look(self.now()) {
            let shared = self.shared.clone();
            let look = tokio::spawn(async move {
                if let Ok(epoch) = shared.ledger.noted(shared.ledger.store.epoch().await) {
                    shared.copies.keep_to(epoch);
                }
            });
            let _ = timeout(LONGEST_LOOK, look).await;
        }
    }

    /// The robots.txt of `target`'s origin.
    pub(crate) async fn file(&self, target: &Target) -> Arc<RobotsFile> {
        if let Some(file) = self.manners().own_rules(target) {
            return file;
        }
        let fetch = async |stale| {
            let file = self.download(Download::of_robots_txt(target, stale)).await;
            self.tell(Event::Fetched(target.origin(), &file));
            Ok(file)
        };
        self.kept_or_fetched(target, &target.site_key(), fetch).await
    }

    /// [`terms`](Self::terms) for a URL with [credentials](Target::signed_in_by).
    pub async fn terms_of(&self, target: &Target, with_tdmrep: bool) -> SiteTerms {
        let terms = SiteTerms { site: Some(self.site(target).await), tdmrep: None };
        if !with_tdmrep {
            return terms;
        }
        let key = tdmrep_key(target);
        let copies = &self.shared.copies.files;
        let file = match self.tdmrep_at_hand(target) {
            Some(file) => file,
            None => {
                let fetch =
                    async |stale| self.download_in_turn(Download::of_tdmrep(target, stale)).await;
                let file = self.kept_or_fetched(target, &key, fetch).await;
                // What was never asked for is asked for at the next chance.
                if file.failure().is_none() {
                    copies.insert(key, file.clone());
                }
                file
            }
        };
        terms.with_fetched_tdmrep(&file)
    }

    pub(super) fn tdmrep_at_hand(&self, target: &Target) -> Option<Arc<RobotsFile>> {
        let file = self.shared.copies.files.get(&tdmrep_key(target));
        file.filter(|file| self.now() < file.fresh_until())
    }

    /// Of concurrent askers the first fetches, and the rest find its result. `fetch` is given the
    /// stale copy, and fails if it did not get to ask.
    async fn kept_or_fetched<F>(
        &self,
        target: &Target,
        key: &str,
        fetch: impl FnOnce(Option<Arc<RobotsFile>>) -> F,
    ) -> Arc<RobotsFile>
    where
        F: Future<Output = Result<Arc<RobotsFile>, Failure>>,
    {
        let place = self.shared.fetch_queues.join(key);
        let _front = place.queue.front.lock().await;
        let is_fresh = |file: &Arc<RobotsFile>| self.now() < file.fresh_until();
        let found = async {
            let (stale, _lease) = loop {
                let kept = self.load(target, key).await?;
                // Others who share the store may fetch private sites. Neither learns from the other.
                if !kept.as_ref().is_some_and(|file| is_fresh(file) && file.is_from_public()) {
                    self.guard(target, false).await.map_err(|_| Failure::private_address())?;
                }
                if let Some(file) = kept.clone().filter(is_fresh) {
                    return Ok(file);
                }
                if target.credentials().is_some() {
                    break (kept, None);
                }
                if let Some(lease) = self.shared.ledger.lease(key).await? {
                    // It may have been free only because its holder has just saved the file.
                    match self.load(target, key).await? {
                        Some(file) if is_fresh(&file) => return Ok(file),
                        stale => break (stale, Some(lease)),
                    }
                }
                sleep(FETCH_POLL).await;
            };
            let file = fetch(stale).await?;
            self.save(target, key, &file).await;
            Ok(file)
        };
        found.await.unwrap_or_else(|failure: Failure| Download::refused(failure, self.now()))
    }

    /// What was fetched with a password stays in this process.
    async fn load(
        &self,
        target: &Target,
        key: &str,
    ) -> Result<Option<Arc<RobotsFile>>, StoreError> {
        if target.credentials().is_some() {
            return Ok(self.shared.copies.files.get(key));
        }
        let ledger = &self.shared.ledger;
        let Some(file) = ledger.noted(ledger.store.load(key).await)? else { return Ok(None) };
        let Some(capped) = self.manners().capped(&file, self.now()).map(Arc::new) else {
            return Ok(Some(file));
        };
        self.save(target, key, &capped).await;
        Ok(Some(capped))
    }

    /// If this fails, the file is merely fetched again by those who have no copy.
    async fn save(&self, target: &Target, key: &str, file: &Arc<RobotsFile>) {
        if file.is_withheld() {
            return;
        }
        if target.credentials().is_some() {
            self.shared.copies.files.insert(key.to_owned(), file.clone());
        } else {
            let _ =
                self.shared.ledger.noted(self.shared.ledger.store.save(key, file.clone()).await);
        }
    }

    /// A request for robots.txt takes no permit, so that a verdict never waits for a turn.
    async fn download(&self, download: Download) -> Arc<RobotsFile> {
        let mut download = download.with_manners(self.manners());
        loop {
            let request = download.request();
            let (result, _) = self.send(request.clone()).await;
            self.tell(Event::Exchanged(&request, result.as_ref()));
            if let Progress::Done(file) = download.advance(result, self.now()) {
                return file;
            }
        }
    }

    async fn download_in_turn(&self, download: Download) -> Result<Arc<RobotsFile>, Failure> {
        let mut download = download.with_manners(self.manners());
        loop {
            let request = download.request();
            self.guard(download.target(), request.public_only).await?;
            let permit = self.acquire_aside(download.target()).await.map_err(|answer| {
                Failure::new(
                    FailureKind::Other,
                    format!("it may not be fetched. {}", answer.reason().trim_end_matches('.')),
                )
            })?;
            let result = self.send_with(permit, request.clone()).await;
            self.tell(Event::Exchanged(&request, result.as_ref()));
            if let Progress::Done(file) = download.advance(result, self.now()) {
                return Ok(file);
            }
        }
    }

    /// Asks for a site's tdmrep.json, for an observer to record, one interval after its robots.txt
    /// came. It is left out if that forbids it, or if the wait is too long.
    pub async fn fetch_tdmrep_after(&self, site: &Target, robots_txt: Arc<RobotsFile>) {
        let download = Download::of_tdmrep(site, None);
        let rules = self.shared.copies.compile(&self.asker, &site.site_key(), robots_txt);
        let answer = self.manners().judge(rules, download.target(), self.now());
        let interval = self.manners().ask(site, &answer, Duration::ZERO).interval;
        if answer.allowed() && interval <= self.manners().max_wait {
            sleep(interval).await;
            let _ = self.download_in_turn(download).await;
        }
    }

    /// Fetches `url` as a robots.txt, wherever on its site it is, without using or filling the cache.
    ///
    /// # Errors
    /// If `url` is not an `http` or `https` URL.
    pub async fn fetch_as_robots_txt(&self, url: &str) -> Result<RobotsFile, Error> {
        Ok(Arc::unwrap_or_clone(self.download(Download::new(error::target(url)?, None)).await))
    }
}
