//! What all routes share.

use std::sync::Arc;

use doorsign_net::{Error, Gate, GateBuilder, SiteRules};
use tokio::sync::Semaphore;

use crate::access::Access;
use crate::body::Uploads;
use crate::lanes::Lanes;
use crate::limits;
use crate::metrics::Metrics;
use crate::problem::Problem;
use crate::rows::Rows;

/// What all routes share.
pub struct Service {
    pub(crate) gate: Gate,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) access: Access,
    pub(crate) lanes: Lanes,
    pub(crate) uploads: Arc<Uploads>,
    answers: Arc<Semaphore>,
    fetches: Arc<Semaphore>,
}

impl Service {
    /// Makes the Gate, or says why it cannot be made.
    pub fn new(gate: GateBuilder, access: Access) -> Result<Self, Error> {
        let metrics = Arc::new(Metrics::new());
        let observer = metrics.clone();
        let gate = gate.observe(move |event| observer.observe(event)).build()?;
        metrics.store_up.set(1);
        Ok(Self {
            gate,
            metrics,
            access,
            lanes: Lanes::new(),
            uploads: Uploads::new(),
            answers: Arc::new(Semaphore::new(limits::ANSWERS_BYTES)),
            fetches: Arc::new(Semaphore::new(limits::FETCHES)),
        })
    }

    pub(crate) fn rows(&self) -> Rows {
        Rows::new(self.answers.clone())
    }

    /// The rules of `url`'s site. The fetch goes on if the client leaves, or else impatient clients
    /// would make it start again and again.
    pub(crate) async fn prepare(&self, gate: &Gate, url: &str) -> Result<SiteRules, Problem> {
        if gate.knows(url) {
            self.metrics.cache_hits.inc();
            return Ok(SiteRules::of(gate, url).await);
        }
        let (gate, url, turn) =
            (gate.clone(), url.to_owned(), self.fetches.clone().acquire_owned().await);
        Ok(tokio::spawn(async move { (SiteRules::of(&gate, &url).await, turn).0 }).await?)
    }
}
