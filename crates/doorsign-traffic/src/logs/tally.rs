//! Counts by key, in bounded memory.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;

use super::Volume;

/// Past its capacity it forgets its quieter half, so the counts of rare keys may be too low.
pub(super) struct Tally<K> {
    volumes: HashMap<K, Volume>,
    capacity: usize,
}

impl<K: Hash + Ord> Tally<K> {
    pub fn new(capacity: usize) -> Self {
        Self { volumes: HashMap::default(), capacity }
    }

    /// Gives the key's requests so far.
    #[inline]
    pub fn add<Q>(&mut self, key: &Q, bytes: u64) -> u64
    where
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
        K: Borrow<Q>,
    {
        if let Some(volume) = self.volumes.get_mut(key) {
            *volume += Volume::of(bytes);
            return volume.requests;
        }
        if self.volumes.len() >= self.capacity {
            drop_quieter_half(&mut self.volumes, |volume| volume.requests);
        }
        self.volumes.insert(key.to_owned(), Volume::of(bytes));
        1
    }

    pub fn busiest_first(self) -> Vec<(K, Volume)> {
        let mut all: Vec<_> = self.volumes.into_iter().collect();
        all.sort_unstable_by(|left, right| right.1.cmp(&left.1).then_with(|| left.0.cmp(&right.0)));
        all
    }
}

pub(super) fn drop_quieter_half<K, V>(map: &mut HashMap<K, V>, requests: impl Fn(&V) -> u64) {
    let mut counts: Vec<u64> = map.values().map(&requests).collect();
    let median = *counts.select_nth_unstable(map.len() / 2).1;
    map.retain(|_, value| requests(value) > median);
}
