//! The store that a fleet shares, in Valkey or Redis.
//!
//! The rules of pacing stay in [`Pace`]. The store lends its clock, and an atomic compare-and-set.

mod format;
mod link;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use doorsign::Cause;
use redis::Script;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{Instant, sleep, timeout};

use super::{Claim, RETRY, Store, Unavailable};
use crate::RobotsFile;
use crate::pace::{Ask, Feedback, Pace, Slot, Which};
use crate::queue::Queues;
use crate::robots_file::LONGEST_OUTAGE;
use format::{TimedPace, key, millis};
use link::Link;

/// How long a claim outlives a process that died while fetching.
const LEASE: Duration = Duration::from_secs(3);
/// The end of another process's permit wakes nobody here.
const BUSY_POLL: Duration = Duration::from_millis(50);
/// Reports that could not be made are kept for this long, and this many at most.
const LONGEST_BACKLOG: Duration = Duration::from_secs(600);
const LARGEST_BACKLOG: usize = 10_000;

static PACE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("pace.lua")));
static LOAD: LazyLock<Script> =
    LazyLock::new(|| Script::new("return redis.call('HMGET', KEYS[1], 'about', 'body')"));
static SAVE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "redis.call('HSET', KEYS[1], 'about', ARGV[1], 'body', ARGV[2])
         redis.call('PEXPIRE', KEYS[1], ARGV[3])",
    )
});
/// Takes or renews a lease for its owner. A length of 0 ends it.
static HOLD: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
         redis.call('SET', KEYS[1], ARGV[1])
         return redis.call('PEXPIRE', KEYS[1], ARGV[2])",
    )
});

#[derive(Clone)]
pub(crate) struct ValkeyStore(Arc<Inner>);

struct Inner {
    link: Link,
    /// This process's own changes to one host take turns, so that they need not be retried.
    turns: Queues,
    /// When the store, as it now is, was first used. 0 until that has been read.
    since: AtomicU64,
    restarted: AtomicBool,
    backlog: Arc<Semaphore>,
    /// Where a permit that is dropped outside any runtime is ended.
    runtime: std::sync::OnceLock<Handle>,
}

/// What `pace.lua` gives. Times are microseconds on the store's clock.
struct Reading {
    replaced: bool,
    now: u64,
    since: u64,
    written: u64,
    state: Vec<u8>,
}

impl Reading {
    /// The pace, with its clock brought up to now.
    fn pace(&self) -> TimedPace {
        let read = TimedPace::read(&self.state).map(|timed| (timed, self.written));
        let (TimedPace { clock, mut pace }, written) = read.unwrap_or_default();
        let at = |time: u64| clock + Duration::from_micros(time.saturating_sub(written));
        // The store may have lost a start from just before it came up.
        if written < self.since {
            pace.assume_start(at(self.since.min(self.now)));
        }
        TimedPace { clock: at(self.now), pace }
    }
}

impl ValkeyStore {
    /// It connects when first used. `None` if the URL is malformed.
    pub fn new(url: &str) -> Option<Self> {
        Some(Self(Arc::new(Inner {
            link: Link::new(url)?,
            turns: Queues::default(),
            since: AtomicU64::new(0),
            restarted: AtomicBool::new(false),
            backlog: Arc::new(Semaphore::new(LARGEST_BACKLOG)),
            runtime: std::sync::OnceLock::new(),
        })))
    }

    async fn exchange(
        &self,
        host: &str,
        change: Option<(&Reading, &TimedPace)>,
    ) -> Result<Reading, Unavailable> {
        let prepare = |run_id: &str| {
            let mut script = PACE.key(key("since", run_id));
            script.key(key("pace", host));
            if let Some((read, new)) = change {
                let lifetime = new.pace.idle_from().saturating_sub(new.clock).max(RETRY);
                script.arg(read.since).arg(&read.state).arg(new.write()).arg(millis(lifetime));
            }
            script
        };
        let (replaced, now, since, written, state) = self.0.link.run(prepare).await?;
        if ![0, since].contains(&self.0.since.swap(since, Relaxed)) {
            self.0.restarted.store(true, Relaxed);
        }
        Ok(Reading { replaced, now, since, written, state })
    }

    /// Applies `change` to the host's pace as one atomic step. It gives its result, and whether
    /// the pace is to be written. It is called again if another process came between.
    async fn with_pace<T>(
        &self,
        host: &str,
        mut change: impl FnMut(&mut Pace, Duration) -> (T, bool),
    ) -> Result<T, Unavailable> {
        self.0.runtime.get_or_init(Handle::current);
        let place = self.0.turns.join(host);
        let _front = place.queue.front.lock().await;
        let mut reading = self.exchange(host, None).await?;
        loop {
            let mut timed = reading.pace();
            let (result, is_changed) = change(&mut timed.pace, timed.clock);
            if is_changed {
                reading = self.exchange(host, Some((&reading, &timed))).await?;
            }
            if !is_changed || reading.replaced {
                return Ok(result);
            }
        }
    }

    async fn try_end(&self, host: &str, permit: Which, feedback: Option<Feedback>) -> bool {
        let end = |pace: &mut Pace, now| {
            pace.end(permit);
            feedback.into_iter().for_each(|feedback| pace.hear(now, feedback));
            ((), true)
        };
        self.with_pace(host, end).await.is_ok()
    }

    fn end_in_background(&self, host: &str, permit: Which, feedback: Option<Feedback>) {
        let runtime = Handle::try_current().ok().or_else(|| self.0.runtime.get().cloned());
        let room = self.0.backlog.clone().try_acquire_owned().ok();
        let Some((runtime, room)) = runtime.zip(room) else { return };
        let (store, host, began) = (self.clone(), host.to_owned(), Instant::now());
        runtime.spawn(async move {
            while !store.try_end(&host, permit, feedback).await && began.elapsed() < LONGEST_BACKLOG
            {
                sleep(RETRY).await;
            }
            drop(room);
        });
    }

    async fn hold(&self, origin: &str, owner: u64, lease: Duration) -> Result<bool, Unavailable> {
        let mut script = HOLD.key(key("fetch", origin));
        script.arg(owner).arg(millis(lease));
        self.0.link.run(|_| script).await
    }
}

/// One that no other process will choose.
fn unique_number() -> u64 {
    uuid::Uuid::new_v4().as_u64_pair().1
}

/// Ends a permit that may have been granted to an asker who never heard so.
struct InDoubt<'a> {
    store: &'a ValkeyStore,
    host: &'a str,
    permit: Option<u64>,
}

impl Drop for InDoubt<'_> {
    fn drop(&mut self) {
        self.permit.into_iter().for_each(|permit| self.store.release(self.host, permit));
    }
}

#[async_trait]
impl Store for ValkeyStore {
    async fn load(&self, origin: &str) -> Result<Option<Arc<RobotsFile>>, Unavailable> {
        let (about, body): (Option<Vec<u8>>, Option<Vec<u8>>) =
            self.0.link.run(|_| LOAD.key(key("robots", origin))).await?;
        Ok(about.zip(body).and_then(|(about, body)| format::read_file(&about, body)).map(Arc::new))
    }

    async fn claim(&self, origin: &str) -> Result<Option<Claim>, Unavailable> {
        let owner = unique_number();
        if !self.hold(origin, owner, LEASE).await? {
            return Ok(None);
        }
        let (held, mut dropped) = oneshot::channel();
        let (store, origin) = (self.clone(), origin.to_owned());
        // Should these fail, the lease runs out by itself.
        tokio::spawn(async move {
            while timeout(LEASE / 3, &mut dropped).await.is_err() {
                let _ = store.hold(&origin, owner, LEASE).await;
            }
            let _ = store.hold(&origin, owner, Duration::ZERO).await;
        });
        Ok(Some(Claim { _held: Some(held) }))
    }

    async fn save(&self, origin: &str, file: Arc<RobotsFile>) {
        // A good copy may have to stand in. Of a failure, the count is wanted at the next try.
        let fresh_for = file.fresh_until.duration_since(SystemTime::now()).unwrap_or_default();
        let then = if file.is_unreachable() { Duration::from_secs(3600) } else { LONGEST_OUTAGE };
        let mut script = SAVE.key(key("robots", origin));
        script.arg(format::write_about(&file)).arg(file.body().unwrap_or_default());
        script.arg(millis(fresh_for + then));
        let _ = self.0.link.run::<()>(|_| script).await;
    }

    async fn take_slot(&self, host: &str, ask: Ask) -> Result<Slot, Unavailable> {
        let number = unique_number();
        let mut doubt = InDoubt { store: self, host, permit: None };
        let take = |pace: &mut Pace, now| {
            let slot = pace.take(now, ask, number);
            doubt.permit = (slot == Slot::Granted(number)).then_some(number);
            (slot, doubt.permit.is_some())
        };
        let slot = self.with_pace(host, take).await?;
        doubt.permit = None;
        Ok(match slot {
            Slot::Wait(Cause::HostBusy, wait) => Slot::Wait(Cause::HostBusy, wait.min(BUSY_POLL)),
            slot => slot,
        })
    }

    async fn end(&self, host: &str, permit: Which, feedback: Option<Feedback>) {
        if !self.try_end(host, permit, feedback).await {
            self.end_in_background(host, permit, feedback);
        }
    }

    fn release(&self, host: &str, permit: u64) {
        self.end_in_background(host, Which::Number(permit), None);
    }

    async fn ping(&self) -> Result<(), Unavailable> {
        self.exchange("", None).await.map(drop)
    }

    fn outage(&self) -> Duration {
        self.0.link.outage()
    }

    fn has_restarted(&self) -> bool {
        self.0.restarted.swap(false, Relaxed)
    }
}
