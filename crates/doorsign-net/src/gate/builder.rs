//! A Gate's settings.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use doorsign::{Agent, Dialect};
use http::HeaderValue;
use url::Url;

use super::sites::Asker;
use super::{Gate, Observer, Shared, host_of};
use crate::clock::Clock;
use crate::http_client::HttpClient;
use crate::pace::FOREVER;
use crate::queue::Queues;
use crate::store::{MemoryStore, Store, ValkeyStore, byte_cache};
use crate::transport::{Transport, parse_url};
use crate::{Error, RobotsFile, address};

/// The settings of a [`Gate`].
///
/// ```
/// use std::time::Duration;
///
/// let gate = doorsign_net::Gate::builder("ExampleBot/1.0 (+https://example.org/bot)")
///     .delay(Duration::from_millis(500))
///     .override_pace("partner.example", Duration::from_millis(50))
///     .build()?;
/// assert_eq!(gate.agent().name(), "ExampleBot");
/// # Ok::<(), doorsign_net::Error>(())
/// ```
#[must_use]
pub struct GateBuilder {
    user_agent: String,
    agent: Agent,
    dialect: Dialect,
    delay: Option<Duration>,
    max_wait: Duration,
    timeout: Duration,
    concurrency: usize,
    hold: Duration,
    cache_bytes: usize,
    store: Option<String>,
    public_only: bool,
    roots: Vec<Vec<u8>>,
    own_rules: Vec<(String, Vec<u8>)>,
    own_paces: Vec<(String, Duration)>,
    internals: Internals,
}

/// What tests and the other doorsign crates replace.
#[derive(Default)]
pub struct Internals {
    /// The time of day.
    pub clock: Clock,
    /// What makes the HTTP exchanges, in place of the network.
    pub transport: Option<Arc<dyn Transport>>,
    /// Which addresses count as public.
    pub is_public: Option<fn(IpAddr) -> bool>,
    /// Hears of each exchange made for a robots.txt.
    pub observer: Option<Observer>,
}

impl GateBuilder {
    pub(super) fn new(user_agent: &str) -> Self {
        Self {
            user_agent: user_agent.trim().to_owned(),
            agent: Agent::new(user_agent),
            dialect: Dialect::Standard,
            delay: None,
            max_wait: Duration::from_secs(300),
            timeout: Duration::from_secs(30),
            concurrency: 1,
            hold: Duration::from_secs(300),
            cache_bytes: 256 << 20,
            store: None,
            public_only: false,
            roots: Vec::new(),
            own_rules: Vec::new(),
            own_paces: Vec::new(),
            internals: Internals::default(),
        }
    }

    /// The robot whose rules are obeyed, if not the one that the User-Agent names.
    pub fn agent(self, agent: impl Into<Agent>) -> Self {
        Self { agent: agent.into(), ..self }
    }

    /// Whose reading of robots.txt to follow. The default is the standard one.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// The least time between the starts of two requests to one host. A site can ask for more. If
    /// neither says anything, it is one second.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay: Some(delay.min(FOREVER)), ..self }
    }

    /// The longest that [`Gate::acquire`] waits for a host, five minutes by default. A longer wait
    /// is reported instead, and never shortened. Time in line behind other callers does not count.
    pub fn max_wait(self, max_wait: Duration) -> Self {
        Self { max_wait, ..self }
    }

    /// The longest that one of the Gate's own requests may take, body included. The default is 30 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(FOREVER), ..self }
    }

    /// How many permits one host may have at once. The default, and the least, is 1.
    pub fn concurrency(self, permits: usize) -> Self {
        Self { concurrency: permits.max(1), ..self }
    }

    /// How long a permit lasts if it is neither reported nor dropped. The default is five minutes.
    pub fn hold(self, hold: Duration) -> Self {
        Self { hold: hold.min(FOREVER), ..self }
    }

    /// The memory for cached files and compiled policies together. The default is 256 MiB.
    pub fn cache_bytes(self, cache_bytes: usize) -> Self {
        Self { cache_bytes, ..self }
    }

    /// Shares each robots.txt and each host's pace with all who use this Valkey or Redis server, such
    /// as `redis://localhost:6379`, or `rediss://` for TLS. While it is down, the answer is to wait.
    pub fn store(self, url: &str) -> Self {
        Self { store: Some(url.trim().to_owned()), ..self }
    }

    /// Refuses every private, loopback and link-local address. Without this, they are refused only
    /// where a public site points to them.
    pub fn public_only(self, public_only: bool) -> Self {
        Self { public_only, ..self }
    }

    /// Trusts these PEM certificates as well as the system's.
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.roots.push(pem.into());
        self
    }

    /// For a host that gave permission: obeys this text in place of its robots.txt, which is not
    /// fetched. Empty text allows everything.
    pub fn override_rules(mut self, host: &str, robots_txt: impl Into<Vec<u8>>) -> Self {
        self.own_rules.push((host.to_owned(), robots_txt.into()));
        self
    }

    /// For a host that gave permission: uses this interval in place of its schedule and of
    /// [`delay`](Self::delay). 429, 503 and Retry-After still slow the Gate down.
    pub fn override_pace(mut self, host: &str, interval: Duration) -> Self {
        self.own_paces.push((host.to_owned(), interval.min(FOREVER)));
        self
    }

    #[doc(hidden)]
    pub fn internals(self, internals: Internals) -> Self {
        Self { internals, ..self }
    }

    /// Makes the Gate.
    ///
    /// # Errors
    /// If the User-Agent, the store, an overridden host or a certificate is malformed.
    pub fn build(self) -> Result<Gate, Error> {
        let header = HeaderValue::from_bytes(self.user_agent.as_bytes())
            .ok()
            .filter(|header| !header.is_empty());
        let user_agent = header.ok_or(Error::UserAgent(self.user_agent))?;
        let Internals { clock, transport, is_public, observer } = self.internals;
        let transport = match transport {
            Some(transport) => transport,
            None => {
                let bundles =
                    self.roots.iter().map(|pem| reqwest::Certificate::from_pem_bundle(pem));
                let roots = bundles
                    .collect::<Result<Vec<_>, _>>()
                    .map_err(|error| Error::Client(error.to_string()))?;
                let client = HttpClient::new(
                    self.timeout,
                    roots.concat(),
                    is_public.unwrap_or(address::is_public),
                );
                Arc::new(client.map_err(Error::Client)?)
            }
        };
        let own_rules = self.own_rules.iter().map(|(host, text)| {
            let url = host_url(host)?;
            Ok((host_of(&url).to_owned(), Arc::new(RobotsFile::given(url, text, clock.now()))))
        });
        let own_paces = self
            .own_paces
            .iter()
            .map(|(host, interval)| Ok((host_of(&host_url(host)?).to_owned(), *interval)));
        let store: Box<dyn Store> = match &self.store {
            Some(url) => Box::new(ValkeyStore::new(url).ok_or(Error::Store)?),
            None => Box::new(MemoryStore::new(self.cache_bytes / 2)),
        };
        let shared = Shared {
            user_agent,
            delay: self.delay,
            max_wait: self.max_wait,
            concurrency: self.concurrency,
            hold: self.hold,
            public_only: self.public_only,
            own_rules: own_rules.collect::<Result<_, Error>>()?,
            own_paces: own_paces.collect::<Result<_, Error>>()?,
            clock,
            observer,
            transport,
            store,
            sites: byte_cache(self.cache_bytes / 2),
            fetch_queues: Queues::default(),
            host_queues: Queues::default(),
        };
        Ok(Gate { shared: Arc::new(shared), asker: Asker::new(self.agent, self.dialect) })
    }
}

fn host_url(host: &str) -> Result<Url, Error> {
    let url =
        url::Host::parse(host).ok().and_then(|host| parse_url(&format!("http://{host}/")).ok());
    url.ok_or_else(|| Error::Host(host.to_owned()))
}
