//! Tells robots from impostors without ever waiting for DNS.

use std::net::IpAddr;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use doorsign_guard::{Claim, Proof, Proofs, Robot};
use futures_util::future::BoxFuture;
use quick_cache::sync::Cache;
use tokio::sync::Semaphore;

const MOST_ADDRESSES: usize = 20_000;
const MOST_LOOKUPS: usize = 64;
/// How long one real robot's visit shows that a host's set-up passes clients' addresses on.
const SHOWN_FOR: Duration = Duration::from_secs(24 * 3600);

/// What a request's address shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Verified,
    Impostor,
    /// The address is not the robot's, but it may be that of a proxy that nobody named.
    Doubtful,
    Unknown,
}

/// Asks DNS about a claim. `None` if that failed.
pub type LookUp = Box<dyn Fn(Claim) -> BoxFuture<'static, Option<bool>> + Send + Sync>;

pub struct Verifier {
    proofs: RwLock<Proofs>,
    look_up: Option<LookUp>,
    /// Each answer, and when to ask again.
    answers: Arc<Cache<Claim, (Option<bool>, Instant)>>,
    lookups: Arc<Semaphore>,
    /// When each host last had a request from a real robot's address.
    shown: Cache<String, Instant>,
}

fn kept(answer: Option<bool>) -> (Option<bool>, Instant) {
    let seconds = answer.map_or(60, |is_real| if is_real { 24 * 3600 } else { 3600 });
    (answer, Instant::now() + Duration::from_secs(seconds))
}

impl Verifier {
    pub fn new(look_up: Option<LookUp>) -> Self {
        let (answers, lookups) =
            (Cache::new(MOST_ADDRESSES).into(), Semaphore::new(MOST_LOOKUPS).into());
        Self {
            proofs: RwLock::default(),
            look_up,
            answers,
            lookups,
            shown: Cache::new(MOST_ADDRESSES),
        }
    }

    pub fn set_proofs(&self, proofs: Proofs) {
        *self.proofs.write().unwrap_or_else(PoisonError::into_inner) = proofs;
    }

    /// The client's address, and whether it is the robot's, as far as is known now.
    pub fn check(&self, robot: &Robot, host: &str, forwarded: &str) -> (Option<IpAddr>, Standing) {
        let proofs = self.proofs.read().unwrap_or_else(PoisonError::into_inner);
        let Some(sender) = proofs.proxies.sender("", forwarded) else {
            return (None, Standing::Unknown);
        };
        let verified = match proofs.check(&robot.claim(), Some(sender.address)) {
            Proof::Known(verified) => verified,
            Proof::AskDns(claim) => self.last_answer(claim),
        };
        let is_shown = || self.shown.get(host).is_some_and(|time| time.elapsed() < SHOWN_FOR);
        let is_relayed = || proofs.may_be_relayed(&robot.claim(), sender.address, forwarded);
        let standing = match verified {
            Some(true) => {
                self.shown.insert(host.to_owned(), Instant::now());
                Standing::Verified
            }
            Some(false) if (sender.is_vouched_for || is_shown()) && !is_relayed() => {
                Standing::Impostor
            }
            Some(false) => Standing::Doubtful,
            None => Standing::Unknown,
        };
        (Some(sender.address), standing)
    }

    /// Starts a look-up for later requests if there is no fresh answer.
    fn last_answer(&self, claim: Claim) -> Option<bool> {
        let last = self.answers.get(&claim);
        let answer = last.and_then(|(answer, _)| answer);
        if last.is_none_or(|(_, until)| until < Instant::now())
            && let (Some(look_up), Ok(turn)) =
                (&self.look_up, self.lookups.clone().try_acquire_owned())
        {
            self.answers.insert(claim.clone(), (answer, kept(None).1));
            let (answers, asking) = (self.answers.clone(), look_up(claim.clone()));
            tokio::spawn(async move {
                answers.insert(claim, kept(asking.await));
                drop(turn);
            });
        }
        answer
    }
}
