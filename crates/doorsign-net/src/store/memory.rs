//! The store of a single process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use super::{ByteCache, Store, Unavailable, Weighed, byte_cache};
use crate::RobotsFile;
use crate::pace::{Ask, Feedback, Pace, Slot, Which};

pub(crate) struct MemoryStore {
    files: ByteCache<String, RobotsFile>,
    /// Not a cache: to evict a host that must still wait would be impolite.
    hosts: Mutex<Hosts>,
    started: Instant,
}

#[derive(Default)]
struct Hosts {
    paces: HashMap<String, Pace>,
    /// Idle hosts are swept out whenever the map has doubled.
    sweep_at: usize,
    permits_granted: u64,
}

impl Weighed<String> for RobotsFile {
    fn bytes(&self, origin: &String) -> usize {
        origin.len() + self.memory_bytes()
    }
}

impl MemoryStore {
    pub fn new(budget: usize) -> Self {
        Self { files: byte_cache(budget), hosts: Mutex::default(), started: Instant::now() }
    }

    /// Calls `change` with the host's pace, the time, and a number that no permit has had.
    fn with_pace<T>(&self, host: &str, change: impl FnOnce(&mut Pace, Duration, u64) -> T) -> T {
        let hosts = &mut *self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        let now = self.started.elapsed();
        if hosts.paces.len() >= hosts.sweep_at {
            hosts.paces.retain(|_, pace| now <= pace.idle_from());
            hosts.sweep_at = (2 * hosts.paces.len()).max(4096);
        }
        hosts.permits_granted += 1;
        change(hosts.paces.entry(host.to_owned()).or_default(), now, hosts.permits_granted)
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn load(&self, origin: &str) -> Result<Option<Arc<RobotsFile>>, Unavailable> {
        Ok(self.files.get(origin))
    }

    async fn save(&self, origin: &str, file: Arc<RobotsFile>) {
        self.files.insert(origin.to_owned(), file);
    }

    async fn take_slot(&self, host: &str, ask: Ask) -> Result<Slot, Unavailable> {
        Ok(self.with_pace(host, |pace, now, number| pace.take(now, ask, number)))
    }

    async fn end(&self, host: &str, permit: Which, feedback: Option<Feedback>) {
        self.with_pace(host, |pace, now, _| {
            pace.end(permit);
            feedback.into_iter().for_each(|feedback| pace.hear(now, feedback));
        });
    }

    fn release(&self, host: &str, permit: u64) {
        self.with_pace(host, |pace, _, _| pace.end(Which::Number(permit)));
    }
}
