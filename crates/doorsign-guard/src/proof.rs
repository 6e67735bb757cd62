//! Whether a request really came from the robot that it names.

use std::net::IpAddr;
use std::sync::Arc;

use doorsign::{Agent, Crawler};

use crate::{Error, Fleet, Networks, Proxies};

/// What an address shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    /// It is the robot's, it is not, or nothing tells.
    Known(Option<bool>),
    /// Reverse DNS will tell.
    AskDns(Claim),
}

/// That an address has a name under one of these domains.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Claim {
    /// The address.
    pub address: IpAddr,
    /// The domains. A name under one that starts with `?` proves nothing either way.
    pub domains: Arc<[String]>,
}

/// A list that the owner gave.
#[derive(Debug, Clone)]
struct Given {
    owner: String,
    /// Of an operator with several lists, the one that this is.
    fleet: Option<&'static Fleet>,
    networks: Networks,
}

impl Given {
    /// Whether an address in the list proves the robot real.
    fn vouches_for(&self, agent: &Agent) -> bool {
        let is_owner = |name: &str| name.eq_ignore_ascii_case(&self.owner);
        let operator = agent.crawler().map(|crawler| crawler.operator);
        // Googlebot's list covers Googlebot-Image, but not Applebot, which falls back to it too.
        operator.is_some_and(is_owner)
            || is_owner(agent.name())
            || (agent.names().any(is_owner)
                && Crawler::find(&self.owner).map(|owner| owner.operator) == operator)
    }
}

/// A fleet, with as much of its lists as could be had.
#[derive(Debug, Clone)]
struct Published {
    fleet: Fleet,
    networks: Networks,
    is_whole: bool,
    domains: Arc<[String]>,
}

/// What is known of where robots come from.
#[derive(Debug, Clone, Default)]
pub struct Proofs {
    /// Whose word on a client's address counts.
    pub proxies: Proxies,
    given: Vec<Given>,
    published: Vec<Published>,
}

impl Proofs {
    /// Adds a list from a file whose name, without its extension, is `stem`. `owner` is a robot or
    /// an operator. An operator's list is that of its main crawler, unless `stem` is another's.
    ///
    /// # Errors
    /// If there is no owner, and `stem` does not tell.
    pub fn give(
        &mut self,
        owner: Option<&str>,
        stem: &str,
        networks: Networks,
    ) -> Result<(), Error> {
        let fleets = || Fleet::known().iter();
        let owner = owner
            .or_else(|| Some(Crawler::find(stem)?.token))
            .or_else(|| Some(&fleets().find(|fleet| fleet.publishes(stem))?.operator))
            .ok_or_else(|| {
                Error::new("say whose addresses these are, as in --ranges Google=FILE")
            })?;
        let owner = if owner.eq_ignore_ascii_case("bing") { "Microsoft" } else { owner };
        let mut own = fleets().filter(|fleet| fleet.operator.eq_ignore_ascii_case(owner));
        let fleet = own.clone().find(|fleet| fleet.publishes(stem)).or_else(|| own.next());
        self.given.push(Given { owner: owner.to_owned(), fleet, networks });
        Ok(())
    }

    /// Adds what a fleet's operator publishes. `is_whole` if each of its lists is up to date.
    pub fn publish(&mut self, fleet: Fleet, networks: Networks, is_whole: bool) {
        let domains = fleet.domains.as_slice().into();
        self.published.push(Published { fleet, networks, is_whole, domains });
    }

    /// What a request from `address` shows of its claim to be `agent`.
    pub fn check(&self, agent: &Agent, address: Option<IpAddr>) -> Proof {
        let Some(address) = address else { return Proof::Known(None) };
        if self.lists(agent).any(|list| list.contains(address)) {
            return Proof::Known(Some(true));
        }
        if self.proxies.all().contains(address) {
            return Proof::Known(None);
        }
        // Lists lag behind new machines, so DNS has the last word where there is any.
        match self.published_for(agent).filter(|known| !known.domains.is_empty()) {
            Some(known) => Proof::AskDns(Claim { address, domains: known.domains.clone() }),
            None => Proof::Known(self.is_complete(agent).then_some(false)),
        }
    }

    /// Whether the sender may be a CDN that nobody named, with the real robot behind it. Its
    /// address is then the first in `forwarded`.
    pub fn may_be_relayed(&self, agent: &Agent, sender: IpAddr, forwarded: &str) -> bool {
        let first = forwarded.split(',').next().and_then(crate::address);
        first != Some(sender) && self.check(agent, first) != Proof::Known(Some(false))
    }

    /// All of the robot's addresses, if the lists are known to hold them all.
    pub fn complete_list(&self, agent: &Agent) -> Option<Networks> {
        self.is_complete(agent).then(|| {
            let mut all = Networks::default();
            self.lists(agent).for_each(|list| all.add(list));
            all
        })
    }

    fn published_for(&self, agent: &Agent) -> Option<&Published> {
        self.published.iter().find(|known| known.fleet.has(agent.name()))
    }

    fn lists(&self, agent: &Agent) -> impl Iterator<Item = &Networks> {
        let given = self.given.iter().filter(move |list| list.vouches_for(agent));
        given
            .map(|list| &list.networks)
            .chain(self.published_for(agent).map(|known| &known.networks))
    }

    fn is_complete(&self, agent: &Agent) -> bool {
        let name = agent.name();
        // Claude-User also comes from people's own machines, whatever list the owner has.
        let is_open =
            |fleet: &Fleet| fleet.has(name) && !fleet.is_complete && !fleet.lists.is_empty();
        let is_for_it = |list: &Given| {
            list.vouches_for(agent) && list.fleet.is_none_or(|fleet| fleet.has(name))
        };
        self.published_for(agent).is_some_and(|known| known.is_whole && known.fleet.is_complete)
            || (self.given.iter().any(is_for_it) && !Fleet::known().iter().any(is_open))
    }
}
