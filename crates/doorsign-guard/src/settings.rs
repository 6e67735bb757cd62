//! What an owner has chosen: who is bound, and which requests always pass.

use std::net::IpAddr;

use doorsign::{MAX_URL_BYTES, Pattern, Policy};

use crate::client::{LONGEST_HEADER, NameSet, Place};
use crate::{Error, Networks, clipped, path};

/// A crawler must be able to read the file, and a site to renew its certificate.
const ALWAYS_OPEN: [&str; 3] = ["/robots.txt$", "/robots.txt?", "/.well-known/"];

/// What matters of a request.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// Such as `GET`. Empty if it is not known.
    pub method: &'a str,
    /// The path and query, as sent.
    pub target: &'a str,
    /// The User-Agent header.
    pub user_agent: &'a str,
    /// The client's address.
    pub address: Option<IpAddr>,
}

impl Request<'_> {
    /// Whether it asks for a page, as a crawler does.
    pub fn only_reads(&self) -> bool {
        matches!(self.method, "" | "GET" | "HEAD")
    }
}

/// The owner's choices.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Whether the file binds every client that is no person.
    pub strict: bool,
    /// Whether to slow the search crawlers that do not read Crawl-delay too.
    pub pace_all: bool,
    paths: Vec<Pattern>,
    addresses: Networks,
    agents: NameSet,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            strict: false,
            pace_all: false,
            paths: ALWAYS_OPEN.map(Pattern::new).into(),
            addresses: Networks::default(),
            agents: NameSet::new(Place::Anywhere),
        }
    }
}

impl Settings {
    /// Settings under which requests always pass if they are for one of `paths`, which are written as
    /// in robots.txt, or come from one of `addresses`, or have one of `agents` in their User-Agent.
    ///
    /// # Errors
    /// If a path or a name could match no request.
    pub fn exempting(
        paths: &[String],
        addresses: Networks,
        agents: &[String],
    ) -> Result<Self, Error> {
        let is_pattern = |path: &str| {
            path.starts_with(['/', '*'])
                && !path.contains(|next: char| next.is_control() || next == '#')
                && ![",/", ", /", " /"].iter().any(|list| path.contains(list))
        };
        if let Some(path) = paths.iter().find(|path| !is_pattern(path)) {
            return Err(Error::new(format_args!(
                "{path:?} is no path to exempt; write one pattern as in robots.txt, such as /api/"
            )));
        }
        let mut names = NameSet::new(Place::Anywhere);
        for agent in agents.iter().map(|agent| agent.trim()) {
            if !(1..=200).contains(&agent.len())
                || agent.contains(|next: char| next.is_control() || matches!(next, ',' | '*'))
            {
                return Err(Error::new(format_args!(
                    "{agent:?} is no robot to exempt; write one name, such as MyMonitor"
                )));
            }
            names.insert(agent);
        }
        let paths = ALWAYS_OPEN
            .into_iter()
            .chain(paths.iter().map(|path| &**path))
            .map(Pattern::new)
            .collect();
        Ok(Self { paths, addresses, agents: names, ..Self::default() })
    }

    /// A policy that disallows the paths that always pass.
    pub fn exempt_paths(&self) -> Policy {
        path::policy_of(self.paths.iter().map(Pattern::as_str))
    }

    /// The addresses that always pass.
    pub fn exempt_addresses(&self) -> &Networks {
        &self.addresses
    }

    /// The names that always pass.
    pub fn exempt_agents(&self) -> &NameSet {
        &self.agents
    }

    /// Whether the request passes whatever the file says.
    pub fn exempts(&self, request: &Request<'_>) -> bool {
        // A path is exempt only as resolved, so that none can climb out of an exempt folder.
        let target = path::resolved(request.target);
        let header = || clipped(request.user_agent, LONGEST_HEADER).to_ascii_lowercase();
        (Pattern::first_match(&self.paths, clipped(&target, MAX_URL_BYTES / 4)).is_some()
            && !path::has_dots(&target))
            || request.address.is_some_and(|address| self.addresses.contains(address))
            || (self.agents.iter().next().is_some() && self.agents.find(&header()).is_some())
    }
}
