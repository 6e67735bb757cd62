//! Where a Gate keeps what all its users must agree on.

mod memory;
mod valkey;

use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use quick_cache::sync::Cache;
use tokio::sync::oneshot;

pub(crate) use memory::MemoryStore;
pub(crate) use valkey::ValkeyStore;

use crate::RobotsFile;
use crate::pace::{Ask, Feedback, Slot, Which};

/// How soon a store that failed is tried again.
pub(crate) const RETRY: Duration = Duration::from_millis(500);

/// Why the store cannot be used at present. It never holds a password.
#[derive(Debug, Clone)]
pub(crate) struct Unavailable(pub String);

/// The sole right to fetch one origin's robots.txt. Dropping it gives that up.
#[derive(Default)]
pub(crate) struct Claim {
    _held: Option<oneshot::Sender<()>>,
}

/// Each origin's robots.txt, and each host's pace.
#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// The last that was saved, fresh or not.
    async fn load(&self, origin: &str) -> Result<Option<Arc<RobotsFile>>, Unavailable>;

    /// `None` while another process is fetching the file.
    async fn claim(&self, _origin: &str) -> Result<Option<Claim>, Unavailable> {
        Ok(Some(Claim::default()))
    }

    /// If this fails, the file is merely fetched again.
    async fn save(&self, origin: &str, file: Arc<RobotsFile>);

    /// Tests and takes the host's next slot in one atomic step, on the store's own clock.
    async fn take_slot(&self, host: &str, ask: Ask) -> Result<Slot, Unavailable>;

    /// Ends a permit and takes in the host's answer, if any, in one atomic step.
    async fn end(&self, host: &str, permit: Which, feedback: Option<Feedback>);

    /// Ends a permit. It must not block, since dropping a permit calls it.
    fn release(&self, host: &str, permit: u64);

    async fn ping(&self) -> Result<(), Unavailable> {
        Ok(())
    }

    /// How long it has been unavailable.
    fn outage(&self) -> Duration {
        Duration::ZERO
    }

    /// Whether it has restarted or been emptied since this was last asked.
    fn has_restarted(&self) -> bool {
        false
    }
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
