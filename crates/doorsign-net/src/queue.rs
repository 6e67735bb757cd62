//! First come, first served, separately for each key.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

/// A queue exists only while someone stands in it.
#[derive(Default)]
pub(crate) struct Queues(Mutex<HashMap<String, (Arc<Queue>, usize)>>);

#[derive(Default)]
pub(crate) struct Queue {
    /// tokio's mutex is fair, and a cancelled waiter simply leaves it.
    pub front: tokio::sync::Mutex<()>,
    /// Tells the one in front to look again.
    pub changed: Notify,
}

/// Membership of a queue.
pub(crate) struct Membership<'a> {
    queues: &'a Queues,
    key: &'a str,
    pub queue: Arc<Queue>,
}

impl Queues {
    fn map(&self) -> MutexGuard<'_, HashMap<String, (Arc<Queue>, usize)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn join<'a>(&'a self, key: &'a str) -> Membership<'a> {
        let mut map = self.map();
        let (queue, members) = map.entry(key.to_owned()).or_default();
        *members += 1;
        Membership { queues: self, key, queue: queue.clone() }
    }

    pub fn wake(&self, key: &str) {
        if let Some((queue, _)) = self.map().get(key) {
            queue.changed.notify_one();
        }
    }
}

impl Drop for Membership<'_> {
    fn drop(&mut self) {
        let mut map = self.queues.map();
        match map.get_mut(self.key) {
            Some((_, members)) if *members > 1 => *members -= 1,
            _ => drop(map.remove(self.key)),
        }
    }
}
