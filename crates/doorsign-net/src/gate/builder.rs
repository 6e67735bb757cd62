//! A Gate's settings.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use doorsign::{Agent, Dialect};
use doorsign_gate::{FOREVER, HostOverride, Manners, Target};
use http::HeaderValue;
use tokio::sync::Semaphore;

use super::copies::{Asker, Copies};
use super::{Event, Gate, Observer, Shared};
use crate::clock::Clock;
use crate::http::{Addresses, HttpClient, most_in_flight};
use crate::queue::Queues;
use crate::signing::{Signer, SigningKey};
use crate::store::{self, Ledger, MemoryStore};
use crate::{Error, Store, Transport};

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
    manners: Manners,
    timeout: Duration,
    cache_bytes: usize,
    store: Option<Result<Arc<dyn Store>, Error>>,
    transport: Option<Arc<dyn Transport>>,
    observer: Option<Observer>,
    public_only: bool,
    proxy: Option<String>,
    roots: Vec<Vec<u8>>,
    signing_key: Option<Result<SigningKey, Error>>,
    signature_agent: Option<String>,
    overrides: Vec<(String, Permitted)>,
    clock: Clock,
    is_public: fn(IpAddr) -> bool,
}

/// What a host has permitted.
enum Permitted {
    Rules(Vec<u8>),
    Pace(Duration),
    Concurrency(usize),
}

impl GateBuilder {
    pub(super) fn new(user_agent: &str) -> Self {
        Self {
            user_agent: user_agent.trim().to_owned(),
            agent: Agent::new(user_agent),
            dialect: Dialect::Standard,
            manners: Manners::default(),
            timeout: Duration::from_secs(30),
            cache_bytes: 256 << 20,
            store: None,
            transport: None,
            observer: None,
            public_only: false,
            proxy: None,
            roots: Vec::new(),
            signing_key: None,
            signature_agent: None,
            overrides: Vec::new(),
            clock: Clock::default(),
            is_public: doorsign_gate::is_public,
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
        Self { manners: Manners { delay: Some(delay.min(FOREVER)), ..self.manners }, ..self }
    }

    /// The longest that [`Gate::acquire`] waits for a host, five minutes by default. A longer wait
    /// is reported instead, and never shortened. Time in line behind other callers does not count.
    pub fn max_wait(self, max_wait: Duration) -> Self {
        Self { manners: Manners { max_wait: max_wait.min(FOREVER), ..self.manners }, ..self }
    }

    /// The longest Retry-After that is heeded, 24 hours by default, so that no single answer can shut
    /// a host for good. A longer one counts as this, also if it is in the store already.
    pub fn max_retry_after(self, ceiling: Duration) -> Self {
        Self { manners: Manners { max_retry_after: ceiling.min(FOREVER), ..self.manners }, ..self }
    }

    /// The longest that one of the Gate's own requests may take, body included. The default is 30 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(FOREVER), ..self }
    }

    /// How many permits one host may have at once. The default, and the least, is 1.
    pub fn concurrency(self, permits: usize) -> Self {
        Self { manners: Manners { concurrency: permits.max(1), ..self.manners }, ..self }
    }

    /// How long a permit lasts if it is neither reported nor dropped. The default is five minutes.
    pub fn hold(self, hold: Duration) -> Self {
        Self { manners: Manners { hold: hold.min(FOREVER), ..self.manners }, ..self }
    }

    /// The memory for cached files and compiled policies together. The default is 256 MiB.
    pub fn cache_bytes(self, cache_bytes: usize) -> Self {
        Self { cache_bytes, ..self }
    }

    /// Shares each robots.txt and each host's pace with all who use this Valkey or Redis server, such
    /// as `redis://localhost:6379`, or `rediss://` for TLS. `sqlite:PATH` is a file that a
    /// machine's processes share, and that outlasts them. While it is down, the answer is to wait.
    pub fn store(self, url: &str) -> Self {
        Self { store: Some(store::open(url.trim())), ..self }
    }

    /// The same with a store of your own.
    pub fn custom_store(self, store: Arc<dyn Store>) -> Self {
        Self { store: Some(Ok(store)), ..self }
    }

    /// Makes the Gate's own requests with this, in place of its HTTP client.
    pub fn transport(self, transport: impl Transport + 'static) -> Self {
        Self { transport: Some(Arc::new(transport)), ..self }
    }

    /// Tells `observer` what the Gate does, for logs and metrics. It must return quickly.
    pub fn observe(self, observer: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Refuses every private, loopback and link-local address. Without this, they are refused only
    /// where a public site points to them.
    pub fn public_only(self, public_only: bool) -> Self {
        Self { public_only, ..self }
    }

    /// Sends the Gate's own requests through this HTTP or SOCKS proxy, and not the environment's.
    pub fn proxy(self, url: &str) -> Self {
        Self { proxy: Some(url.to_owned()), ..self }
    }

    /// Trusts these PEM certificates as well as the system's.
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.roots.push(pem.into());
        self
    }

    /// Signs each request with this Ed25519 key (Web Bot Auth). Give the key in PKCS#8 PEM or JWK, or
    /// the path of its file. It needs [`signature_agent`](Self::signature_agent) too.
    pub fn signing_key(self, key: impl AsRef<std::ffi::OsStr>) -> Self {
        Self { signing_key: Some(SigningKey::load(key)), ..self }
    }

    /// The site that serves the robot's [`KeyDirectory`](crate::KeyDirectory), such as
    /// `https://bot.example`. `sig1=https://bot.example` sends the header's dictionary form.
    pub fn signature_agent(self, url: &str) -> Self {
        Self { signature_agent: Some(url.to_owned()), ..self }
    }

    /// For a host that gave permission: obeys this text in place of its robots.txt, which is not
    /// fetched. Empty text allows everything.
    pub fn override_rules(mut self, host: &str, robots_txt: impl Into<Vec<u8>>) -> Self {
        self.overrides.push((host.to_owned(), Permitted::Rules(robots_txt.into())));
        self
    }

    /// For a host that gave permission: uses this interval in place of its schedule and of
    /// [`delay`](Self::delay). 429, 503 and Retry-After still slow the Gate down.
    pub fn override_pace(mut self, host: &str, interval: Duration) -> Self {
        self.overrides.push((host.to_owned(), Permitted::Pace(interval.min(FOREVER))));
        self
    }

    /// For a host that gave permission: uses this in place of [`concurrency`](Self::concurrency).
    pub fn override_concurrency(mut self, host: &str, permits: usize) -> Self {
        self.overrides.push((host.to_owned(), Permitted::Concurrency(permits.max(1))));
        self
    }

    /// Where the time of day is read, for tests. The default is the system's clock.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Which addresses count as public. The default is [`doorsign_gate::is_public`].
    pub fn public_addresses(self, is_public: fn(IpAddr) -> bool) -> Self {
        Self { is_public, ..self }
    }

    /// Makes the Gate.
    ///
    /// # Errors
    /// If the User-Agent, the store, an overridden host, a certificate, a proxy variable or
    /// a setting for signing is malformed.
    pub fn build(self) -> Result<Gate, Error> {
        let header = HeaderValue::from_bytes(self.user_agent.as_bytes())
            .ok()
            .filter(|header| !header.is_empty());
        let user_agent = header.ok_or(Error::UserAgent(self.user_agent))?;
        let mut manners = self.manners;
        for (name, permitted) in self.overrides {
            let host = host_named(&name)?;
            let own: &mut HostOverride =
                manners.overrides.entry(host.host().to_owned()).or_default();
            match permitted {
                Permitted::Rules(text) => own.set_rules(&host, &text, self.clock.now()),
                Permitted::Pace(interval) => own.interval = Some(interval),
                Permitted::Concurrency(permits) => own.concurrency = Some(permits),
            }
        }
        let addresses = Arc::new(
            self.proxy
                .iter()
                .map(String::as_str)
                .try_fold(Addresses::new(self.is_public), Addresses::behind)?,
        );
        let transport = match self.transport {
            Some(transport) => transport,
            None => {
                let overridden = manners.overrides.values().filter_map(|host| host.concurrency);
                let concurrency = overridden.fold(manners.concurrency, usize::max);
                Arc::new(HttpClient::new(
                    self.timeout,
                    &self.roots,
                    addresses.clone(),
                    concurrency,
                )?)
            }
        };
        let store = self
            .store
            .transpose()?
            .unwrap_or_else(|| Arc::new(MemoryStore::new(self.cache_bytes / 2)));
        let shared = Shared {
            user_agent,
            manners,
            timeout: self.timeout,
            signer: Signer::new(self.signing_key.transpose()?, self.signature_agent.as_deref())?,
            clock: self.clock,
            observer: self.observer,
            addresses,
            in_flight: Semaphore::new(most_in_flight()),
            copies: Copies::new(self.cache_bytes / 2, store.is_shared()),
            ledger: Ledger::new(store),
            fetch_queues: Queues::default(),
            host_queues: Queues::default(),
        };
        Ok(Gate {
            shared: Arc::new(shared),
            asker: Asker::new(self.agent, self.dialect),
            transport,
            public_only: self.public_only,
        })
    }
}

/// The root of a host that is given by its name alone.
pub(super) fn host_named(name: &str) -> Result<Target, Error> {
    let host =
        url::Host::parse(name).ok().and_then(|host| Target::parse(format!("http://{host}/")).ok());
    host.ok_or_else(|| Error::Host(doorsign_gate::without_password(name).into_owned()))
}
