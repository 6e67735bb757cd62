//! The Gate: may I fetch this now?

mod builder;
mod download;
mod fetch;
mod permit;
mod sites;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use doorsign::{Agent, Cause, Dialect};
use http::HeaderValue;
use url::Url;

pub use builder::{GateBuilder, Internals};
pub use download::Download;
pub use permit::Permit;
pub use sites::Lookup;
use sites::{Asker, SiteKey};

use crate::answer::Site;
use crate::clock::Clock;
use crate::queue::Queues;
use crate::store::{ByteCache, Store};
use crate::transport::{Transport, parse_url};
use crate::{Answer, Error, Response, RobotsFile};

/// Answers "may I fetch this now?" for any number of sites. Clones share everything.
///
/// Rules belong to the origin (scheme, host and port), whose robots.txt is fetched once and kept
/// for up to a day. Pace belongs to the host name, whatever the port or agent.
#[derive(Clone)]
pub struct Gate {
    shared: Arc<Shared>,
    asker: Arc<Asker>,
}

/// Hears of each exchange made for a robots.txt.
type Observer = Box<dyn Fn(&Url, Result<&Response, &str>) + Send + Sync>;

struct Shared {
    user_agent: HeaderValue,
    delay: Option<Duration>,
    max_wait: Duration,
    concurrency: usize,
    hold: Duration,
    public_only: bool,
    own_rules: HashMap<String, Arc<RobotsFile>>,
    own_paces: HashMap<String, Duration>,
    clock: Clock,
    observer: Option<Observer>,
    transport: Arc<dyn Transport>,
    store: Box<dyn Store>,
    /// Compiled policies, in front of the store.
    sites: ByteCache<SiteKey, Site>,
    /// By origin, those who want its robots.txt.
    fetch_queues: Queues,
    /// By host, those who want a permit.
    host_queues: Queues,
}

impl Gate {
    /// A Gate with the default settings for the robot with this User-Agent header.
    ///
    /// # Errors
    /// If the text cannot be sent as a header.
    pub fn new(user_agent: &str) -> Result<Self, Error> {
        Self::builder(user_agent).build()
    }

    /// The same, with settings.
    pub fn builder(user_agent: &str) -> GateBuilder {
        GateBuilder::new(user_agent)
    }

    /// This Gate for another robot. The two share each fetched file and each host's pace.
    pub fn for_agent(&self, agent: impl Into<Agent>, dialect: Dialect) -> Self {
        Self { shared: self.shared.clone(), asker: Asker::new(agent.into(), dialect) }
    }

    /// The robot that this Gate answers for.
    pub fn agent(&self) -> &Agent {
        &self.asker.agent
    }

    pub(crate) fn now(&self) -> SystemTime {
        self.shared.clock.now()
    }

    pub(crate) fn max_wait(&self) -> Duration {
        self.shared.max_wait
    }

    /// Whether the site's robots.txt allows `url` at this time of day. It fetches that file if no
    /// fresh copy is at hand, but takes no permit and never waits for the host's pace.
    pub async fn check(&self, url: &str) -> Answer {
        let now = self.now();
        self.check_for(url, now, now).await
    }

    /// The same for another time of day, by the robots.txt of today.
    pub async fn check_at(&self, url: &str, time: SystemTime) -> Answer {
        self.check_for(url, self.now(), time).await
    }

    #[inline]
    async fn check_for(&self, url: &str, now: SystemTime, time: SystemTime) -> Answer {
        match self.cached_site(url, now) {
            Some(site) => site.answer(url.as_bytes(), time),
            // Boxed, so that the common path above does not carry this future's size.
            None => Box::pin(self.check_uncached(url, time)).await,
        }
    }

    async fn check_uncached(&self, url: &str, time: SystemTime) -> Answer {
        match parse_url(url) {
            Ok(url) => self.answer(self.site(&url).await, &url, time),
            Err(_) => Answer::invalid(url),
        }
    }

    async fn check_parsed(&self, url: &Url) -> Answer {
        let site = self.site(url).await;
        self.answer(site, url, self.now())
    }

    fn answer(&self, site: Arc<Site>, url: &Url, time: SystemTime) -> Answer {
        let answer = site.answer(url.as_str().as_bytes(), time);
        if answer.cause() == Cause::OutsideVisitTime
            && self.shared.own_paces.contains_key(host_of(url))
        {
            let by_rules = answer.policy().check(url.as_str()).cause();
            return answer.with_cause(by_rules);
        }
        answer
    }

    /// What is known of the robots.txt of `url`'s origin, fetched if no fresh copy is at hand.
    ///
    /// # Errors
    /// If `url` is not an `http` or `https` URL.
    pub async fn robots_file(&self, url: &str) -> Result<Arc<RobotsFile>, Error> {
        Ok(self.file(&parse_url(url)?).await)
    }

    /// Why the shared store cannot be used at present, if it cannot.
    #[doc(hidden)]
    pub async fn store_failure(&self) -> Option<String> {
        self.shared.store.ping().await.err().map(|failure| failure.0)
    }
}

/// The name to which pace belongs.
fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

impl std::fmt::Debug for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gate").field("agent", &self.agent().name()).finish_non_exhaustive()
    }
}
