//! Taking turns: permits, and the reports that end them.

use std::time::Duration;

use doorsign::{Cause, Verdict};
use sha1::{Digest, Sha1};
use url::Url;

use super::{Gate, host_of};
use crate::Answer;
use crate::pace::{Ask, FOREVER, Feedback, Slot, Which};
use crate::transport::parse_url;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(1);
/// Permits most often end long before they expire, so one who cannot be woken asks again this soon.
const BUSY_POLL: Duration = Duration::from_millis(250);

/// The same in every process and release, since a report may reach another than the one that granted.
fn url_hash(url: &Url) -> u64 {
    Sha1::digest(url.as_str())[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

/// Leave to start one request now. It ends when it is reported, dropped or expires.
#[derive(Debug)]
#[must_use = "dropping a permit ends it"]
pub struct Permit {
    gate: Gate,
    host: String,
    /// `None` once it has been ended or given up.
    number: Option<u64>,
    answer: Answer,
}

impl Permit {
    /// Why the request is allowed.
    pub fn answer(&self) -> &Answer {
        &self.answer
    }

    /// Ends the permit with the response's status and its `Retry-After` header, if it has one.
    pub async fn report(self, status: u16, retry_after: Option<&str>) {
        self.report_late_start(status, retry_after, None).await;
    }

    /// The same from a client that may have held the request back. The next interval then counts
    /// from when it was really sent.
    #[doc(hidden)]
    pub async fn report_late_start(
        self,
        status: u16,
        retry_after: Option<&str>,
        started_ago: Option<Duration>,
    ) {
        let feedback = Feedback::new(status, retry_after, self.gate.now());
        self.end(Some(Feedback { started_ago, ..feedback })).await;
    }

    /// Ends the permit with no report. Unlike dropping it, this waits until a shared store knows.
    pub async fn release(self) {
        self.end(None).await;
    }

    async fn end(mut self, feedback: Option<Feedback>) {
        if let Some(number) = self.number {
            self.gate.end_permit(&self.host, Which::Number(number), feedback).await;
            self.number = None;
        }
    }

    /// Lets the permit last until [`Gate::report`] ends it or it expires.
    pub fn detach(mut self) {
        self.number = None;
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(number) = self.number {
            self.gate.shared.store.release(&self.host, number);
            self.gate.shared.host_queues.wake(&self.host);
        }
    }
}

impl Gate {
    /// Waits until a request for `url` may start. Callers for one host are served in the order in
    /// which they came, and one that is cancelled holds up nobody.
    ///
    /// # Errors
    /// The answer, if the URL is disallowed, unreachable or invalid, or if the wait, or an outage of
    /// the shared store, is longer than [`max_wait`](crate::GateBuilder::max_wait).
    pub async fn acquire(&self, url: &str) -> Result<Permit, Answer> {
        self.acquire_parsed(&parse_url(url).map_err(|_| Answer::invalid(url))?).await
    }

    pub(crate) async fn acquire_parsed(&self, url: &Url) -> Result<Permit, Answer> {
        // What can be refused at once need not stand in line.
        let answer = self.check_parsed(url).await;
        if !answer.allowed() {
            self.bearable_wait(answer)?;
        }
        let place = self.shared.host_queues.join(host_of(url));
        let _front = place.queue.front.lock().await;
        loop {
            // The rules are asked anew each time, since they may have changed during the wait.
            let wait = match self.attempt(url, self.shared.hold).await {
                Ok(permit) => return Ok(permit),
                Err(answer) if self.shared.store.outage() > self.shared.max_wait => {
                    return Err(answer);
                }
                Err(answer) => self.bearable_wait(answer)?,
            };
            let _ = tokio::time::timeout(wait, place.queue.changed.notified()).await;
        }
    }

    /// How long to wait before asking again, or the answer if waiting is of no use or too long.
    #[doc(hidden)]
    pub fn bearable_wait(&self, answer: Answer) -> Result<Duration, Answer> {
        let opens = answer.opens_at().filter(|_| answer.verdict() == Verdict::Wait);
        let wait = opens.map(|opens| opens.duration_since(self.now()).unwrap_or_default());
        // A busy host is the callers' own doing, and its permits most often end early.
        wait.filter(|&wait| wait <= self.shared.max_wait || answer.cause() == Cause::HostBusy)
            .ok_or(answer)
    }

    /// Takes a permit that lasts for `hold` at most, if the request may start at once. It does not
    /// stand in line.
    ///
    /// # Errors
    /// The answer. For [`Verdict::Wait`], [`Answer::opens_at`] says when to ask again.
    pub async fn try_acquire(&self, url: &str, hold: Duration) -> Result<Permit, Answer> {
        let url = parse_url(url).map_err(|_| Answer::invalid(url))?;
        self.attempt(&url, hold.min(FOREVER)).await.map_err(|answer| match answer.opens_at() {
            Some(expiry) if answer.cause() == Cause::HostBusy => {
                answer.delayed(Cause::HostBusy, expiry.min(self.now() + BUSY_POLL))
            }
            _ => answer,
        })
    }

    async fn attempt(&self, url: &Url, hold: Duration) -> Result<Permit, Answer> {
        let answer = self.check_parsed(url).await;
        if !answer.allowed() {
            return Err(answer);
        }
        let host = host_of(url);
        let ask = Ask {
            interval: self.interval(url, &answer),
            concurrency: self.shared.concurrency,
            hold,
            url_hash: url_hash(url),
        };
        let slot = self.shared.store.take_slot(host, ask).await;
        if self.shared.store.has_restarted() {
            // So that the whole fleet goes by one copy again.
            self.shared.sites.clear();
        }
        match slot {
            Err(failure) => Err(self.withheld_site(failure).answer(b"/", self.now())),
            Ok(Slot::Granted(number)) => Ok(Permit {
                gate: self.clone(),
                host: host.to_owned(),
                number: Some(number),
                answer,
            }),
            Ok(Slot::Wait(cause, wait)) => Err(answer.delayed(cause, self.now() + wait)),
        }
    }

    /// The time between starts that binds this Gate at the URL's host.
    pub(crate) fn interval(&self, url: &Url, answer: &Answer) -> Duration {
        let own = self.shared.own_paces.get(host_of(url)).copied();
        own.or(answer.interval().max(self.shared.delay)).unwrap_or(DEFAULT_INTERVAL)
    }

    /// Tells the Gate how a request for `url` went, and ends the oldest permit for that URL. 429 and
    /// 503 slow the host down, and `retry_after`, the header's value, is obeyed.
    pub async fn report(&self, url: &str, status: u16, retry_after: Option<&str>) {
        if let Ok(url) = parse_url(url) {
            let feedback = Feedback::new(status, retry_after, self.now());
            self.end_permit(host_of(&url), Which::UrlHash(url_hash(&url)), Some(feedback)).await;
        }
    }

    async fn end_permit(&self, host: &str, permit: Which, feedback: Option<Feedback>) {
        self.shared.store.end(host, permit, feedback).await;
        self.shared.host_queues.wake(host);
    }
}
