//! Where a Gate keeps what all its users must agree on.

mod memory;

use std::hash::Hash;
use std::sync::Arc;

use async_trait::async_trait;
use quick_cache::sync::Cache;

pub(crate) use memory::MemoryStore;

use crate::RobotsFile;
use crate::pace::{Ask, Feedback, Slot, Which};

/// Each origin's robots.txt, and each host's pace.
#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// The last that was saved, fresh or not.
    async fn load(&self, origin: &str) -> Option<Arc<RobotsFile>>;

    async fn save(&self, origin: &str, file: Arc<RobotsFile>);

    /// Tests and takes the host's next slot in one atomic step, on the store's own clock.
    async fn take_slot(&self, host: &str, ask: Ask) -> Slot;

    /// Ends a permit and takes in the host's answer, in one atomic step.
    async fn report(&self, host: &str, permit: Which, feedback: Feedback);

    /// Ends a permit. It must not block, since dropping a permit calls it.
    fn release(&self, host: &str, permit: u64);
}

/// A value that knows how much memory it and its key hold.
pub(crate) trait Weighed<K> {
    fn bytes(&self, key: &K) -> usize;
}

#[derive(Clone)]
pub(crate) struct ByBytes;

impl<K, V: Weighed<K>> quick_cache::Weighter<K, Arc<V>> for ByBytes {
    fn weight(&self, key: &K, value: &Arc<V>) -> u64 {
        /// The cache's own tables at their emptiest, and the allocator's headers.
        const OVERHEAD: usize = 384;
        (OVERHEAD + value.bytes(key)) as u64
    }
}

pub(crate) type ByteCache<K, V> = Cache<K, Arc<V>, ByBytes>;

pub(crate) fn byte_cache<K: Eq + Hash, V: Weighed<K>>(budget: usize) -> ByteCache<K, V> {
    // An entry must fit in one shard, so no shard is made smaller than the largest.
    let shards = (budget / (4 * doorsign::MAX_ROBOTS_BYTES)).clamp(1, 16);
    let options = quick_cache::OptionsBuilder::new()
        .shards(1 << shards.ilog2())
        .estimated_items_capacity((budget / 4096).max(1))
        .weight_capacity(budget as u64)
        .build()
        .expect("both capacities are set");
    Cache::with_options(options, ByBytes, Default::default(), Default::default())
}
