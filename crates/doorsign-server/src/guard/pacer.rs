//! Each robot's pace on each site.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use doorsign_gate::{Pace, Slot, Store, StoreError, Turns};
use doorsign_guard::Paces;
use tokio::time::{Instant, timeout};

/// Less than the printed configurations wait for the guard.
const STORE_TIME: Duration = Duration::from_millis(250);

pub struct Pacer {
    store: Option<Arc<dyn Store>>,
    /// Without a store. The Gate's own would keep a pace for each name that a client makes up.
    paces: Mutex<Paces>,
    started: Instant,
    burst: u32,
}

impl Pacer {
    pub fn new(store: Option<Arc<dyn Store>>, burst: u32) -> Self {
        Self { store, paces: Mutex::default(), started: Instant::now(), burst }
    }

    /// Takes a turn, or gives how long it is until the next.
    pub async fn admit(
        &self,
        key: &str,
        interval: Duration,
    ) -> Result<Option<Duration>, StoreError> {
        let Some(store) = &self.store else {
            let mut paces = self.paces.lock().unwrap_or_else(PoisonError::into_inner);
            return Ok(paces.admit(key, interval, self.burst, self.started.elapsed()));
        };
        let mut slot = Slot::Granted;
        let mut change = |pace: &mut Pace, now| {
            slot = Turns { pace, now }.admit(interval, self.burst);
            slot == Slot::Granted
        };
        timeout(STORE_TIME, store.update(key, &mut change)).await.map_err(StoreError::new)??;
        Ok(if let Slot::Wait(_, wait) = slot { Some(wait) } else { None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_secs(10);

    #[tokio::test(start_paused = true)]
    async fn a_hasty_robot_gets_its_burst_and_then_its_pace() {
        let (pacer, mut passed) = (Pacer::new(None, 3), Vec::new());
        for second in 0..40 {
            match pacer.admit("a", INTERVAL).await.unwrap() {
                None => passed.push(second),
                Some(wait) => assert_eq!((second + wait.as_secs()) % 10, 9),
            }
            tokio::time::advance(Duration::from_secs(1)).await;
        }
        assert_eq!(passed, [0, 1, 2, 9, 19, 29, 39]);
    }

    #[tokio::test(start_paused = true)]
    async fn jitter_is_forgiven_without_a_burst() {
        let pacer = Pacer::new(None, 1);
        for gap in [9_200, 10_800].repeat(20) {
            assert_eq!(pacer.admit("a", INTERVAL).await, Ok(None));
            tokio::time::advance(Duration::from_millis(gap)).await;
        }
    }
}
