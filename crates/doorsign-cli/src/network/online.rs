//! Fetching, through the Gate.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use doorsign::{Agent, Crawler, Dialect};
use doorsign_gate::Target;
use doorsign_net::{
    Answer, FetchError, Gate, GateBuilder, RobotsFile, SitemapItem, SitemapProblem, Sitemaps,
};
use doorsign_page::MAX_PAGE_BYTES;
use futures_util::FutureExt;
use http::{HeaderMap, HeaderName, header};
use tokio::runtime::Runtime;

use super::{Fetching, Headers, LivePage, OWN_USER_AGENT, Pacing};
use crate::sitemaps::Start;
use crate::terminal;

/// Runs `future` to its end. The runtime is never shut down, so a stuck DNS look-up cannot hold up
/// the exit.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Runtime::new().expect("threads can be started"));
    RUNTIME.block_on(future)
}

/// The usual soft limit of 1,024 descriptors is for programs that use `select`.
fn allow_more_sockets() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.unwrap_or(u64::MAX).min(10_240);
        if limit.current.is_some_and(|current| current < wanted) {
            // The Gate keeps within whatever limit there is.
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
        }
    }
}

impl Headers {
    /// clap would print a refused value, and these may be secrets.
    pub fn parse(&self) -> Result<HeaderMap> {
        let parse = |text: &String| {
            let parsed = text.split_once(':').and_then(|(name, value)| {
                Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
            });
            let (name, value): (HeaderName, _) =
                parsed.context("write each --header as 'Name: value'")?;
            ensure!(
                name != header::USER_AGENT,
                "give the User-Agent with --agent, so that its rules are obeyed"
            );
            Ok((name, value))
        };
        self.lines.iter().map(parse).collect()
    }
}

impl Pacing {
    /// For fetching as the robot that the user runs.
    pub fn builder(&self, user_agent: &str) -> GateBuilder {
        let builder = self.fetching.builder(user_agent).max_wait(self.max_wait);
        self.delay.into_iter().fold(builder, GateBuilder::delay)
    }

    /// Gives `visit` each item of the sitemaps, and `None` before each wait for the network.
    pub fn walk_sitemaps(
        &self,
        start: Start,
        agent: &str,
        headers: &Headers,
        follow: bool,
        visit: &mut dyn FnMut(Option<SitemapItem>) -> Result<()>,
    ) -> Result<()> {
        let gate = self.builder(agent).build()?;
        block_on(async {
            let mut sitemaps = Sitemaps::new(&gate).headers(&headers.parse()?);
            match start {
                Start::Local(input, name) => sitemaps = Sitemaps::from_reader(&gate, input, &name),
                Start::Urls(urls) => {
                    for url in &urls {
                        if let Err(error) = sitemaps.add(url).await {
                            visit(Some(SitemapItem::Failure(SitemapProblem::new(error))))?;
                        }
                    }
                }
            }
            let mut sitemaps = sitemaps.follow_indexes(follow);
            loop {
                let mut next = std::pin::pin!(sitemaps.next());
                let item = match next.as_mut().now_or_never() {
                    Some(ready) => ready,
                    None => {
                        visit(None)?;
                        next.await
                    }
                };
                let Some(item) = item else { return Ok(()) };
                visit(Some(item))?;
            }
        })
    }
}

impl Fetching {
    pub fn builder(&self, user_agent: &str) -> GateBuilder {
        allow_more_sockets();
        let builder = Gate::builder(user_agent).timeout(self.timeout);
        let builder = self.store().into_iter().fold(builder, GateBuilder::store);
        match self.signing_key.as_ref().zip(self.signature_agent.as_ref()) {
            Some((key, agent)) => builder.signing_key(key).signature_agent(agent),
            None => builder,
        }
    }

    /// An environment variable that is set but empty most often stands for none.
    pub fn store(&self) -> Option<&str> {
        self.store.as_deref().filter(|url| !url.is_empty())
    }

    /// The robots.txt at `url`: a new copy, or with a store the one that its users go by.
    pub async fn robots_at(&self, gate: &Gate, url: &Target) -> Result<Arc<RobotsFile>> {
        Ok(
            if self.store().is_some()
                && url.as_str().strip_prefix(url.origin()) == Some("/robots.txt")
            {
                gate.robots_file(&url.with_password()).await?
            } else {
                Arc::new(gate.fetch_as_robots_txt(&url.with_password()).await?)
            },
        )
    }

    /// For asking on behalf of `agent`. To ask about a known crawler is not to pose as it: sites
    /// turn impostors away, and the answer would then be about that.
    pub fn builder_for(&self, agent: Option<&str>) -> GateBuilder {
        let is_own =
            |name: &&str| !matches!(name.trim(), "" | "*") && Crawler::find(name.trim()).is_none();
        self.builder(agent.filter(is_own).unwrap_or(OWN_USER_AGENT))
    }

    pub(super) fn fetch_robots(
        &self,
        url: &Target,
        agent: Option<&str>,
    ) -> Result<Arc<RobotsFile>> {
        let gate = self.builder_for(agent).build()?;
        block_on(self.robots_at(&gate, url))
    }

    /// The page, or the answer that forbids fetching it. With `own_site`, its host's rules do not.
    pub fn fetch_page(
        &self,
        url: &Target,
        agent: Option<&str>,
        dialect: Dialect,
        own_site: bool,
    ) -> Result<Result<LivePage, Answer>> {
        let builder = || {
            let builder =
                self.builder_for(agent).agent(agent.map_or_else(Agent::unnamed, Agent::new));
            builder.dialect(dialect).delay(Duration::ZERO).max_wait(Duration::from_secs(30))
        };
        let gate = builder().build()?;
        let fetcher =
            if own_site { builder().override_rules(url.host(), "").build()? } else { gate.clone() };
        block_on(async {
            let response = match fetcher.fetch(&url.with_password(), MAX_PAGE_BYTES).await {
                Ok(response) => response,
                Err(FetchError::Refused(answer)) => return Ok(Err(answer)),
                Err(error) => bail!("cannot fetch {url}: {error}"),
            };
            if response.url != *url.url() {
                terminal::note(format_args!(
                    "{url} redirects to {}, which this is about",
                    response.url
                ));
            }
            let last = url.join(response.url.as_str())?.with_password();
            let mut terms = fetcher.terms(&last).await?;
            if own_site {
                terms.site = Some(doorsign_gate::Site::fetched(
                    gate.robots_file(&last).await?,
                    gate.agent(),
                    dialect,
                ));
            }
            Ok(Ok(LivePage { response, terms }))
        })
    }
}
