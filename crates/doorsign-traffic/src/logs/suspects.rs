//! Finds addresses that pose as browsers. A browser loads a page's styles and pictures, and says
//! which page sent it. A robot takes page after page with neither.

use std::net::IpAddr;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use std::hash::BuildHasher;

use super::tally::drop_quieter_half;
use super::target::is_robots_txt;
use super::{Suspect, Volume};
use crate::format::Entry;

const MOST_ADDRESSES: usize = 100_000;
const MOST_SUSPECTS: usize = 1000;
/// About how many different pages make a suspect, and how many after asking for robots.txt.
const LEAST_PAGES: u32 = 20;
const LEAST_PAGES_AFTER_ROBOTS: u32 = 4;
/// Fixed, so that the same log always gives the same suspects.
const PAGE_HASH: FixedState = FixedState::with_seed(1);

#[derive(Default)]
struct Habits {
    volume: Volume,
    like_a_browser: u64,
    /// A bit for each page's hash. Polling one feed sets only one.
    pages: u64,
    read_robots: bool,
}

#[derive(Default)]
pub(super) struct Suspects(HashMap<IpAddr, Habits>);

impl Suspects {
    pub fn add(&mut self, address: IpAddr, entry: &Entry<'_>) {
        if self.0.len() >= MOST_ADDRESSES {
            drop_quieter_half(&mut self.0, |habits| habits.volume.requests);
        }
        let habits = self.0.entry(address).or_default();
        habits.volume += Volume::of(entry.bytes);
        if is_robots_txt(&entry.target) {
            habits.read_robots = true;
        } else if !entry.referrer.is_empty() || is_part_of_a_page(&entry.target) {
            habits.like_a_browser += 1;
        } else {
            habits.pages |= 1 << (PAGE_HASH.hash_one(&entry.target) % 64);
        }
    }

    pub fn finish(self) -> Vec<Suspect> {
        let suspects = self.0.into_iter().filter_map(|(address, habits)| {
            let Habits { volume, like_a_browser, pages, read_robots } = habits;
            let least = if read_robots { LEAST_PAGES_AFTER_ROBOTS } else { LEAST_PAGES };
            (pages.count_ones() >= least && like_a_browser * 20 <= volume.requests)
                .then_some(Suspect { address, volume, read_robots })
        });
        let mut suspects: Vec<_> = suspects.collect();
        suspects.sort_by_key(|suspect| (std::cmp::Reverse(suspect.volume), suspect.address));
        suspects.truncate(MOST_SUSPECTS);
        suspects
    }
}

pub(super) fn is_part_of_a_page(target: &str) -> bool {
    const ENDINGS: [&str; 12] =
        ["avif", "css", "gif", "ico", "jpeg", "jpg", "js", "png", "svg", "webp", "woff", "woff2"];
    let path =
        &target.as_bytes()[..memchr::memchr(b'?', target.as_bytes()).unwrap_or(target.len())];
    let own = path.rsplit(|&byte| byte == b'.').next().filter(|own| own.len() < path.len());
    own.is_some_and(|own| ENDINGS.iter().any(|ending| own.eq_ignore_ascii_case(ending.as_bytes())))
}
