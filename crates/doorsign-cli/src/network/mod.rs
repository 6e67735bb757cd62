//! What the commands that fetch have in common.

#[cfg_attr(not(feature = "fetch"), path = "offline.rs")]
mod online;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use doorsign::{Agent, Dialect, Policy};
use doorsign_gate::{Response, RobotsFile, Site, SiteTerms, Target};
#[cfg(feature = "fetch")]
pub use online::block_on;
#[cfg(not(feature = "fetch"))]
pub use online::cannot_fetch;

use crate::source::Source;
use crate::{terminal, time};

/// How doorsign introduces itself when it acts for no robot of the user's.
pub const OWN_USER_AGENT: &str = concat!("doorsign/", env!("CARGO_PKG_VERSION"));

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Fetching")]
pub struct Fetching {
    /// Give up on a request after this many seconds
    #[arg(long, value_name = "S", default_value = "30", value_parser = time::seconds)]
    timeout: Duration,
    /// Share each robots.txt and each host's rate limit with other processes and later runs, through
    /// sqlite:PATH, or a Valkey or Redis such as redis://localhost:6379 [default: this process's memory]
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// Sign each request with this Ed25519 key (Web Bot Auth); see `doorsign key`
    #[arg(long, value_name = "FILE", requires = "signature_agent", allow_hyphen_values = true)]
    signing_key: Option<PathBuf>,
    /// The site that serves your public key, as an https URL
    #[arg(long, value_name = "URL", requires = "signing_key")]
    signature_agent: Option<String>,
}

#[derive(Default, clap::Args)]
pub struct Headers {
    /// A request header for the start hosts only; repeat it for several
    #[arg(long = "header", short = 'H', value_name = "K: V")]
    pub lines: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Fetching")]
pub struct Pacing {
    /// Leave at least this many seconds between requests to a host; a site can ask for more
    /// [default: what the site asks, else 1]
    #[arg(long, value_name = "S", value_parser = time::seconds)]
    delay: Option<Duration>,
    /// Wait at most this many seconds, and report a longer wait
    #[arg(long, value_name = "S", default_value = "300", value_parser = time::seconds)]
    max_wait: Duration,
    #[command(flatten)]
    pub fetching: Fetching,
}

impl Fetching {
    /// For reading a site's file as it is now, whatever copy a store holds.
    #[cfg(feature = "serve")]
    pub fn without_store(&self) -> Self {
        Self { store: None, ..self.clone() }
    }

    /// A robots.txt from wherever it is.
    pub fn read_robots(&self, source: &Source, agent: Option<&str>) -> Result<RobotsText> {
        let Source::Url(url) = source else {
            return Ok(RobotsText::Local(source.read(doorsign::MAX_ROBOTS_BYTES, "robots.txt")?));
        };
        let url = robots_url(url)?;
        let file = self.fetch_robots(&url, agent)?;
        RobotsText::fetched(url, file)
    }
}

/// A URL that does not end in `.txt` stands for its site.
pub fn robots_url(url: &Target) -> Result<Target> {
    let is_file = url.url().path().to_ascii_lowercase().ends_with(".txt");
    Ok(if is_file { url.clone() } else { url.join("/robots.txt")? })
}

/// A robots.txt that was read, or that a site was asked for.
pub enum RobotsText {
    Local(Vec<u8>),
    Fetched(Target, Arc<RobotsFile>),
}

impl RobotsText {
    pub fn fetched(url: Target, file: Arc<RobotsFile>) -> Result<Self> {
        anyhow::ensure!(
            !file.is_withheld(),
            "cannot fetch {url}: {}",
            file.failure().unwrap_or_default()
        );
        let is_missing = file.body().is_none() && !file.is_unreachable();
        anyhow::ensure!(
            !is_missing || url.url().path() == "/robots.txt",
            "there is no file at {url}"
        );
        Ok(Self::Fetched(url, file))
    }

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
            _ => {
                self.hiding().into_iter().for_each(terminal::warning);
                Ok(self.bytes())
            }
        }
    }

    /// The text, for holding robots to it. A firewall's 403 in its place must not let them all pass.
    pub fn served_bytes(&self) -> Result<&[u8]> {
        self.hiding().map_or_else(|| self.reachable_bytes(), |fault| Err(anyhow::anyhow!(fault)))
    }

    fn hiding(&self) -> Option<String> {
        let Self::Fetched(url, file) = self else { return None };
        hiding(url, file)
    }

    pub fn site(&self, agent: &Agent, dialect: Dialect) -> Arc<Site> {
        match self {
            Self::Local(bytes) => Site::local(Policy::parse_as(bytes, agent, dialect)),
            Self::Fetched(_, file) => Site::fetched(file.clone(), agent, dialect),
        }
    }
}

/// A warning, if `file` ended in a status that hides whether there is one at `url`.
pub fn hiding(url: &Target, file: &RobotsFile) -> Option<String> {
    let status = file.status_in_place_of_file()?;
    Some(format!(
        "{url} ends in HTTP {status}, which robots take as permission to fetch everything"
    ))
}

/// A page that was fetched, and what its site says of it.
pub struct LivePage {
    pub response: Response,
    pub terms: SiteTerms,
}
