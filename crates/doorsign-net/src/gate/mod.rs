//! The Gate: may I fetch this now? It drives the decisions of `doorsign-gate`.

mod builder;
mod copies;
mod deadline;
mod fetch;
mod files;
mod hosts;
mod permit;
mod site_rules;
mod transfer;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use doorsign::{Agent, Dialect, Policy};
use doorsign_gate::{Manners, Site, Target};
use http::{HeaderMap, HeaderValue};
use tokio::sync::Semaphore;

pub use builder::GateBuilder;
use copies::{Asker, Copies};
pub use deadline::Fetched;
pub use permit::Permit;
pub use site_rules::SiteRules;
pub use transfer::Transfer;

use crate::clock::Clock;
use crate::http::Addresses;
use crate::queue::Queues;
use crate::signing::Signer;
use crate::store::Ledger;
use crate::{
    Answer, Error, Failure, Request, Response, RobotsFile, SiteTerms, StoreError, Transport, error,
};

/// Answers "may I fetch this now?" for any number of sites. Clones share everything.
///
/// Rules belong to the origin (scheme, host and port), whose robots.txt is fetched once and kept
/// for up to a day. Pace belongs to the host name, whatever the port or agent.
#[derive(Clone)]
pub struct Gate {
    shared: Arc<Shared>,
    asker: Arc<Asker>,
    transport: Arc<dyn Transport>,
    public_only: bool,
}

/// Something that a Gate did, for [`GateBuilder::observe`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// One request for a robots.txt or a tdmrep.json, which may be one hop of several, and its result.
    Exchanged(&'a Request, Result<&'a Response, &'a Failure>),
    /// The fetch of this origin's robots.txt ended.
    Fetched(&'a str, &'a RobotsFile),
    /// This host asked for a slower pace, with a Retry-After of this length or none.
    BackOff(&'a str, Option<Duration>),
}

type Observer = Box<dyn Fn(Event<'_>) + Send + Sync>;

struct Shared {
    user_agent: HeaderValue,
    manners: Manners,
    timeout: Duration,
    signer: Option<Signer>,
    clock: Clock,
    observer: Option<Observer>,
    addresses: Arc<Addresses>,
    /// Bounds the Gate's own open sockets.
    in_flight: Semaphore,
    ledger: Arc<Ledger>,
    copies: Copies,
    /// By key, those who want a file.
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
        Self { asker: Asker::new(agent.into(), dialect), ..self.clone() }
    }

    /// This Gate with another way to make its own requests. The two share everything else.
    pub fn with_transport(&self, transport: impl Transport + 'static) -> Self {
        Self { transport: Arc::new(transport), ..self.clone() }
    }

    /// This Gate, refusing every private address. The two share everything else.
    pub fn public_only(&self) -> Self {
        Self { public_only: true, ..self.clone() }
    }

    /// The Web Bot Auth headers for a request that is sent now, so call it once you have the permit.
    /// There are none without a [key](GateBuilder::signing_key), or for plain HTTP.
    pub fn signature_headers(&self, url: &url::Url) -> HeaderMap {
        let signer = self.shared.signer.as_ref();
        signer.and_then(|signer| signer.headers(url, self.now())).unwrap_or_default()
    }

    /// A signature of the caller's own stays.
    pub(crate) fn sign(&self, url: &url::Url, headers: &mut HeaderMap) {
        if !headers.contains_key("signature") {
            headers.extend(self.signature_headers(url));
        }
    }

    /// The robot that this Gate answers for.
    pub fn agent(&self) -> &Agent {
        &self.asker.agent
    }

    /// The time of day, by the Gate's [`Clock`].
    pub fn now(&self) -> SystemTime {
        self.shared.clock.now()
    }

    pub(crate) fn manners(&self) -> &Manners {
        &self.shared.manners
    }

    pub(crate) fn user_agent(&self) -> &HeaderValue {
        &self.shared.user_agent
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.shared.timeout
    }

    /// What tells public addresses from private ones.
    pub fn addresses(&self) -> &Arc<Addresses> {
        &self.shared.addresses
    }

    fn tell(&self, event: Event<'_>) {
        self.shared.observer.iter().for_each(|observe| observe(event));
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
        match self.site_of_plain(url, now).filter(|_| !self.shared.copies.is_look_due(now)) {
            Some(site) => site.judge_as_written(url.as_bytes(), time),
            // Boxed, so that the common path above does not carry this future's size.
            None => Box::pin(self.prepare_and_check(url, time)).await,
        }
    }

    /// The site of a URL that needs no preparing, if it is at hand.
    #[inline]
    fn site_of_plain(&self, url: &str, now: SystemTime) -> Option<Arc<Site>> {
        let origin = Target::origin_if_plain(url.as_bytes())
            .filter(|_| self.manners().overrides.is_empty())?;
        self.shared.copies.fresh_site(&self.asker, origin, now)
    }

    async fn prepare_and_check(&self, url: &str, time: SystemTime) -> Answer {
        match Target::parse(url) {
            Ok(target) => self.manners().judge(self.site(&target).await, &target, time),
            Err(fault) => fault.into(),
        }
    }

    /// [`check`](Self::check) for a URL with [credentials](Target::signed_in_by).
    pub async fn check_target(&self, target: &Target) -> Answer {
        let site = self.site(target).await;
        self.manners().judge(site, target, self.now())
    }

    /// Whether the Gate has at hand what it needs to [`check`](Self::check) `url`.
    pub fn knows(&self, url: &str) -> bool {
        let now = self.now();
        self.site_of_plain(url, now).is_some()
            || Target::parse(url).ok().is_none_or(|target| {
                self.manners().own_rules(&target).is_some()
                    || self
                        .shared
                        .copies
                        .fresh_site(&self.asker, target.site_key().as_bytes(), now)
                        .is_some()
            })
    }

    /// What the robots.txt of `url`'s origin asks of this robot.
    ///
    /// # Errors
    /// The answer, if the URL is invalid or the file cannot be had. An empty policy would allow
    /// everything.
    pub async fn policy(&self, url: &str) -> Result<Policy, Answer> {
        let answer = self.check_target(&Target::parse(url)?).await;
        if answer.robots_file().is_some_and(RobotsFile::is_unreachable) {
            Err(answer)
        } else {
            Ok(answer.policy().clone())
        }
    }

    /// What is known of the robots.txt of `url`'s origin, fetched if no fresh copy is at hand.
    ///
    /// # Errors
    /// If `url` is not an `http` or `https` URL.
    pub async fn robots_file(&self, url: &str) -> Result<Arc<RobotsFile>, Error> {
        Ok(self.file(&error::target(url)?).await)
    }

    /// The same for a URL with [credentials](Target::signed_in_by).
    pub async fn robots_file_of(&self, target: &Target) -> Arc<RobotsFile> {
        self.file(target).await
    }

    /// What the site of `url` says of its pages in robots.txt and tdmrep.json, for a
    /// [`PageAnswer`](crate::PageAnswer). Each is fetched once and kept, the latter in the host's turn.
    ///
    /// ```no_run
    /// # async fn example(gate: doorsign_net::Gate) -> Result<(), Box<dyn std::error::Error>> {
    /// let response = gate.fetch("https://example.com/", doorsign_page::MAX_PAGE_BYTES).await?;
    /// let (url, now) = (response.url.as_str(), std::time::SystemTime::now());
    /// let terms = gate.terms(url).await?;
    /// let page = doorsign_net::PageAnswer::new(response.page(), Some(url), &terms, gate.agent(), now)?;
    /// println!("may train: {}", page.permissions.train.allowed);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If `url` is not an `http` or `https` URL.
    pub async fn terms(&self, url: &str) -> Result<SiteTerms, Error> {
        Ok(self.terms_of(&error::target(url)?, true).await)
    }

    /// The same from robots.txt alone, for a crawler that does not ask whether it may train.
    ///
    /// # Errors
    /// If `url` is not an `http` or `https` URL.
    pub async fn terms_without_tdmrep(&self, url: &str) -> Result<SiteTerms, Error> {
        Ok(self.terms_of(&error::target(url)?, false).await)
    }

    /// Whether the store can be read and written at present.
    ///
    /// # Errors
    /// Why not.
    pub async fn probe_store(&self) -> Result<(), StoreError> {
        self.shared.ledger.with_turns("", |turns| turns.pace.assume_start(turns.now)).await
    }
}

impl std::fmt::Debug for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gate").field("agent", &self.agent().name()).finish_non_exhaustive()
    }
}
