//! What the commands that fetch have in common.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Result;
use doorsign::{Agent, Crawler, Dialect, Policy};
use doorsign_net::internal::Site;
use doorsign_net::{Gate, GateBuilder, RobotsFile};
use tokio::runtime::Runtime;
use url::Url;

use crate::source::Source;
use crate::time;

/// How doorsign introduces itself when it acts for no robot of the user's.
pub const OWN_USER_AGENT: &str = concat!("doorsign/", env!("CARGO_PKG_VERSION"));

/// Runs `future` to its end. The runtime is never shut down, so a stuck DNS look-up cannot hold up
/// the exit.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Runtime::new().expect("threads can be started"));
    RUNTIME.block_on(future)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Fetching")]
pub struct Fetching {
    /// Give up on a request after this many seconds
    #[arg(long, value_name = "S", default_value = "30", value_parser = time::seconds)]
    timeout: Duration,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Fetching")]
pub struct Pacing {
    /// Leave at least this many seconds between requests to a host; a site can ask for more
    /// [default: what the site asks, else 1]
    #[arg(long, value_name = "S", value_parser = time::seconds)]
    delay: Option<Duration>,
    /// Report a wait of more than this many seconds instead of sitting it out
    #[arg(long, value_name = "S", default_value = "300", value_parser = time::seconds)]
    max_wait: Duration,
    #[command(flatten)]
    pub fetching: Fetching,
}

impl Pacing {
    /// For fetching as the robot that the user runs.
    pub fn builder(&self, user_agent: &str) -> GateBuilder {
        let builder = self.fetching.builder(user_agent).max_wait(self.max_wait);
        self.delay.into_iter().fold(builder, GateBuilder::delay)
    }
}

impl Fetching {
    pub fn builder(&self, user_agent: &str) -> GateBuilder {
        Gate::builder(user_agent).timeout(self.timeout)
    }

    /// For asking on behalf of `agent`. To ask about a known crawler is not to pose as it: sites
    /// turn impostors away, and the answer would then be about that.
    pub fn builder_for(&self, agent: Option<&str>) -> GateBuilder {
        let is_own =
            |name: &&str| !matches!(name.trim(), "" | "*") && Crawler::find(name.trim()).is_none();
        self.builder(agent.filter(is_own).unwrap_or(OWN_USER_AGENT))
    }

    /// A robots.txt from wherever it is. A URL that does not end in `.txt` stands for its site.
    pub fn read_robots(&self, source: &Source, agent: Option<&str>) -> Result<RobotsText> {
        let Source::Url(url) = source else {
            return Ok(RobotsText::Local(source.read(doorsign::MAX_ROBOTS_BYTES, "robots.txt")?));
        };
        let url = if url.path().to_ascii_lowercase().ends_with(".txt") {
            url.clone()
        } else {
            url.join("/robots.txt")?
        };
        let file = block_on(self.builder_for(agent).build()?.fetch_as_robots_txt(url.as_str()))?;
        let is_missing = file.body().is_none() && !file.is_unreachable();
        anyhow::ensure!(!is_missing || url.path() == "/robots.txt", "there is no file at {url}");
        Ok(RobotsText::Fetched(url, Arc::new(file)))
    }
}

/// A robots.txt that was read, or that a site was asked for.
pub enum RobotsText {
    Local(Vec<u8>),
    Fetched(Url, Arc<RobotsFile>),
}

impl RobotsText {
    /// The text, which is empty if the site has none or is unreachable.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Local(bytes) => bytes,
            Self::Fetched(_, file) => file.body().unwrap_or_default(),
        }
    }

    /// The text, for commands that can do nothing with an unreachable site.
    pub fn reachable_bytes(&self) -> Result<&[u8]> {
        match self {
            Self::Fetched(url, file) if file.is_unreachable() => {
                anyhow::bail!("cannot fetch {url}: {}", file.failure().unwrap_or_default())
            }
            _ => Ok(self.bytes()),
        }
    }

    pub fn site(&self, agent: &Agent, dialect: Dialect) -> Arc<Site> {
        match self {
            Self::Local(bytes) => Site::local(Policy::parse_as(bytes, agent, dialect)),
            Self::Fetched(_, file) => Site::fetched(file.clone(), agent, dialect),
        }
    }
}
