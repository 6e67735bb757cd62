//! Which of a robot's requests came too soon. Lines come a little out of order, so that is judged
//! at the end.

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;
use std::net::IpAddr;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::DAY;
use crate::format::Entry;

const ADDRESS_BITS: u32 = 22;
const SECOND_BITS: u32 = 17;

/// A request that came too soon.
pub(super) struct Haste {
    pub time: i64,
    /// It broke the file in another way too.
    pub is_counted: bool,
    /// Only if that address was too fast by itself: another may be an impostor's.
    pub address: Option<IpAddr>,
}

pub(super) struct Pace {
    /// For each day, a number for each request. From the top: the hash of its site, its second of
    /// the day, whether it is counted, and its address's number or 0.
    days: BTreeMap<i64, Vec<u64>>,
    numbers: HashMap<IpAddr, u64>,
    most_addresses: usize,
}

impl Pace {
    pub fn new(most_addresses: usize) -> Self {
        Self { days: BTreeMap::new(), numbers: HashMap::default(), most_addresses }
    }

    pub fn add(&mut self, entry: &Entry<'_>, address: Option<IpAddr>, is_counted: bool) {
        // Each site has its own pace, and two logs that name no host may be of two sites.
        let site = match &*entry.host {
            "" => entry.log as u64,
            host => FixedState::with_seed(1).hash_one(doorsign_guard::host_name(host)),
        };
        let next = self.numbers.len() as u64 + 1;
        let number = match address {
            Some(address) if self.numbers.len() < self.most_addresses => {
                *self.numbers.entry(address).or_insert(next)
            }
            _ => address.and_then(|address| self.numbers.get(&address).copied()).unwrap_or(0),
        };
        let second = entry.time.rem_euclid(DAY);
        let start = (site << SECOND_BITS | second as u64) << 1 | u64::from(is_counted);
        self.days.entry(entry.time - second).or_default().push(start << ADDRESS_BITS | number);
    }

    /// `interval_at` gives the seconds that are asked between requests at a time.
    pub fn judge(self, mut interval_at: impl FnMut(i64) -> f64, mut found: impl FnMut(Haste)) {
        let addresses: HashMap<u64, IpAddr> =
            self.numbers.into_iter().map(|(address, number)| (number, address)).collect();
        // For each site, the requests of the last two seconds, and the one before.
        let mut sites = HashMap::<u64, VecDeque<(i64, f64, u64)>>::default();
        for (midnight, mut starts) in self.days {
            starts.sort_unstable();
            for start in starts {
                let (number, rest) = (start % (1 << ADDRESS_BITS), start >> ADDRESS_BITS);
                let time = midnight + ((rest >> 1) % (1 << SECOND_BITS)) as i64;
                let recent = sites.entry(rest >> (SECOND_BITS + 1)).or_default();
                let interval = match recent.back() {
                    Some(&(last, interval, _)) if last == time => interval,
                    _ => interval_at(time),
                };
                // Stamps are whole seconds, so requests may be up to a second further apart than they
                // seem. Below one second, only several requests together can prove a breach.
                let gaps = (1.0 / interval).ceil().max(1.0);
                let earlier = recent.len().checked_sub(gaps as usize).map(|place| recent[place]);
                if let Some((then, asked, sender)) = earlier
                    && (time - then + 1) as f64 <= gaps * interval.min(asked)
                {
                    let address = addresses.get(&number).copied().filter(|_| sender == number);
                    found(Haste { time, is_counted: rest % 2 == 1, address });
                }
                while recent.front().is_some_and(|&(then, ..)| then < time - 2) {
                    recent.pop_front();
                }
                recent.push_back((time, interval, number));
            }
        }
    }
}
