//! Each robot's pace on each site, in bounded memory.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use doorsign_gate::{Pace, Slot, Turns};

use crate::Robot;

/// How many requests a robot may make at once, unless the owner says otherwise.
pub const USUAL_BURST: u32 = 3;
/// A pace is forgotten only after so many other names have come since its last request.
const GENERATION: usize = 14_000;

/// The paces that were used last.
#[derive(Debug, Default)]
pub struct Paces {
    /// Clients' texts are kept only as their hashes, so their length costs nothing.
    hasher: RandomState,
    young: HashMap<u64, Pace>,
    old: HashMap<u64, Pace>,
}

impl Paces {
    /// Until an address is proven, its requests cannot use up the real robot's turns.
    pub fn key(host: &str, robot: &Robot, is_verified: bool) -> String {
        let standing = if is_verified { "verified" } else { "unverified" };
        format!("guard/{host}/{}/{standing}", robot.name.to_ascii_lowercase())
    }

    /// Takes a turn, or gives how long it is until the next. `now` counts from any fixed moment.
    pub fn admit(
        &mut self,
        key: &str,
        interval: Duration,
        burst: u32,
        now: Duration,
    ) -> Option<Duration> {
        if self.young.len() >= GENERATION {
            self.old = std::mem::take(&mut self.young);
        }
        let key = self.hasher.hash_one(key);
        let pace =
            self.young.entry(key).or_insert_with(|| self.old.remove(&key).unwrap_or_default());
        match (Turns { pace, now }).admit(interval, burst) {
            Slot::Granted => None,
            Slot::Wait(_, wait) => Some(wait),
        }
    }
}

#[test]
fn made_up_names_neither_fill_memory_nor_free_a_busy_robot() {
    let (mut paces, interval) = (Paces::default(), Duration::from_secs(10));
    for name in 0..7 * GENERATION {
        if name % 1000 == 0 {
            assert_eq!(paces.admit("real", interval, 1, Duration::ZERO).is_some(), name > 0);
        }
        paces.admit(&name.to_string(), interval, 1, Duration::ZERO);
    }
    assert!(paces.young.len() + paces.old.len() <= 2 * GENERATION);
}
