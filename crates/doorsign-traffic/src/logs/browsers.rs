//! What browsers' headers took from disallowed paths. People may go there, and so does a swarm.

use std::hash::BuildHasher;
use std::net::IpAddr;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::suspects::is_part_of_a_page;
use super::tally::Tally;
use super::{Breach, BrowserReport, Volume};
use crate::format::Entry;

const MOST_ADDRESSES: usize = 1_000_000;
/// Fewer addresses are suspects, each of which a firewall can name.
const LEAST_SWARM: u64 = 50;

pub(super) struct Browsers {
    volume: Volume,
    parts_of_pages: u64,
    referred: u64,
    /// Hashes, to spare memory.
    addresses: HashSet<u32>,
    rules: Tally<(u32, String)>,
}

impl Browsers {
    pub fn new() -> Self {
        let (volume, parts_of_pages, referred, addresses) = Default::default();
        Self { volume, parts_of_pages, referred, addresses, rules: Tally::new(1000) }
    }

    pub fn add(&mut self, rule: &(u32, String), address: Option<IpAddr>, entry: &Entry<'_>) {
        self.volume += Volume::of(entry.bytes);
        self.parts_of_pages += u64::from(is_part_of_a_page(&entry.target));
        self.referred += u64::from(!entry.referrer.is_empty());
        self.rules.add(rule, entry.bytes);
        if let Some(address) = address.filter(|_| self.addresses.len() < MOST_ADDRESSES) {
            self.addresses.insert(FixedState::with_seed(1).hash_one(address) as u32);
        }
    }

    /// `all` is everyone's requests.
    pub fn finish(self, all: u64) -> BrowserReport {
        let (requests, addresses) = (self.volume.requests, self.addresses.len() as u64);
        let is_unlike_people = self.parts_of_pages * 10 <= requests
            && (self.referred * 2 <= requests || requests <= 3 * addresses);
        BrowserReport {
            volume: self.volume,
            addresses,
            is_swarm: addresses >= LEAST_SWARM && requests * 5 >= all && is_unlike_people,
            breaches: self.rules.busiest_first().into_iter().map(Breach::from).collect(),
        }
    }
}
