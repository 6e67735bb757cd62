//! The time of day.

use std::time::SystemTime;

use tokio::time::Instant;

/// Where the Gate reads the time of day. Waits are always measured on tokio's monotonic clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clock(Option<(SystemTime, Instant)>);

impl Clock {
    /// A clock that shows `time` now and then runs with tokio's, which tests can pause.
    pub fn starting_at(time: SystemTime) -> Self {
        Self(Some((time, Instant::now())))
    }

    /// The time of day.
    pub fn now(&self) -> SystemTime {
        self.0.map_or_else(SystemTime::now, |(time, start)| time + start.elapsed())
    }
}
