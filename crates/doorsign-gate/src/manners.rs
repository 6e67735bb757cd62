//! A crawler's own settings, and what follows from them for each request.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use doorsign::{Cause, Verdict};

use crate::{Answer, Ask, FOREVER, Feedback, RobotsFile, Site, Target};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(1);

/// What one host has permitted beyond its robots.txt.
#[derive(Debug, Clone, Default)]
pub struct HostOverride {
    rules: Option<Arc<RobotsFile>>,
    /// In place of its schedule and of the crawler's own delay.
    pub interval: Option<Duration>,
    /// In place of the crawler's own concurrency.
    pub concurrency: Option<usize>,
}

impl HostOverride {
    /// Obeys `text` in place of the robots.txt of `host`.
    pub fn set_rules(&mut self, host: &Target, text: &[u8], now: SystemTime) {
        self.rules = Some(Arc::new(RobotsFile::given(host.url().clone(), text, now)));
    }
}

/// How a crawler behaves, whatever it fetches with.
#[derive(Debug, Clone)]
pub struct Manners {
    /// Its own least interval.
    pub delay: Option<Duration>,
    /// The longest that it waits for a host.
    pub max_wait: Duration,
    /// The longest Retry-After that it heeds.
    pub max_retry_after: Duration,
    /// How many permits one host may have at once.
    pub concurrency: usize,
    /// How long a permit lasts unless it ends earlier.
    pub hold: Duration,
    /// By [`Target::host`].
    pub overrides: HashMap<String, HostOverride>,
}

impl Default for Manners {
    fn default() -> Self {
        Self {
            delay: None,
            max_wait: Duration::from_secs(300),
            max_retry_after: Self::MAX_RETRY_AFTER,
            concurrency: 1,
            hold: Duration::from_secs(300),
            overrides: HashMap::new(),
        }
    }
}

impl Manners {
    /// By default, so that no single answer can shut a host for good.
    pub const MAX_RETRY_AFTER: Duration = Duration::from_secs(24 * 3600);

    fn of_host<T>(&self, target: &Target, get: impl Fn(&HostOverride) -> Option<T>) -> Option<T> {
        self.overrides.get(target.host()).and_then(get)
    }

    /// The file that takes the place of the site's own, if any.
    pub fn own_rules(&self, target: &Target) -> Option<Arc<RobotsFile>> {
        self.of_host(target, |host| host.rules.clone())
    }

    /// The site's answer. A host whose pace is overridden has no Visit-time either.
    pub fn judge(&self, site: Arc<Site>, target: &Target, time: SystemTime) -> Answer {
        let answer = site.judge(target, time);
        if self.of_host(target, |host| host.interval).is_some() {
            answer.any_time_of_day()
        } else {
            answer
        }
    }

    /// The request for a permit that lasts for `hold`, for a URL that `answer` allows.
    pub fn ask(&self, target: &Target, answer: &Answer, hold: Duration) -> Ask {
        let own = self.of_host(target, |host| host.interval);
        Ask {
            interval: own.or(answer.interval().max(self.delay)).unwrap_or(DEFAULT_INTERVAL),
            concurrency: self.concurrency_at(target),
            hold: hold.min(FOREVER),
            url_hash: target.fingerprint(),
            max_retry_after: self.max_retry_after,
        }
    }

    /// How many permits the URL's host may have at once.
    pub fn concurrency_at(&self, target: &Target) -> usize {
        self.of_host(target, |host| host.concurrency).unwrap_or(self.concurrency)
    }

    /// `answer`, held back by the host's pace until then.
    pub fn delayed(answer: Answer, cause: Cause, until: SystemTime) -> Answer {
        answer.delayed(cause, until)
    }

    /// `feedback`, with its Retry-After under the ceiling.
    pub fn clamp(&self, mut feedback: Feedback) -> Feedback {
        feedback.retry_after = feedback.retry_after.map(|wait| wait.min(self.max_retry_after));
        feedback
    }

    /// A stored file under the ceiling, if it was stored under a higher one or none.
    pub fn capped(&self, file: &RobotsFile, now: SystemTime) -> Option<RobotsFile> {
        file.capped(self.max_retry_after, now)
    }

    /// How long to wait before asking again. `None` if waiting is of no use, or would be too long.
    /// `waited` is for how long the caller has met this obstacle. One who `is_patient`, as a crawl
    /// is, also waits for a robots.txt whose fault is of a kind that passes.
    pub fn bearable_wait(
        &self,
        answer: &Answer,
        now: SystemTime,
        waited: Duration,
        is_patient: bool,
    ) -> Option<Duration> {
        let wait = answer.opens_at()?.duration_since(now).unwrap_or_default();
        let may_recover = is_patient && answer.robots_file().is_some_and(RobotsFile::may_recover);
        Patience { max_wait: self.max_wait, waited, may_recover }
            .bears(answer.cause(), wait)
            .then_some(wait)
    }
}

/// How things stand with a caller who is told to wait.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// The longest that it waits.
    pub max_wait: Duration,
    /// For how long it has met this obstacle.
    pub waited: Duration,
    /// Whether an unreachable robots.txt is worth waiting for.
    pub may_recover: bool,
}

impl Patience {
    /// Whether it sits out this wait.
    pub fn bears(self, cause: Cause, wait: Duration) -> bool {
        match cause {
            // That is the callers' own doing, and permits most often end early.
            Cause::HostBusy => true,
            Cause::StoreUnavailable | Cause::LocalFault => self.waited.max(wait) <= self.max_wait,
            Cause::RobotsUnreachable => self.may_recover && self.waited + wait <= self.max_wait,
            _ => cause.verdict() == Verdict::Wait && wait <= self.max_wait,
        }
    }
}
