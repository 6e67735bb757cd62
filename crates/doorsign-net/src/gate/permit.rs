//! Taking turns: permits, and the reports that end them.

use std::time::Duration;

use doorsign::Cause;
use doorsign_gate::{Ask, Feedback, Manners, Site, Slot, Target, Which};
use http::HeaderMap;
use tokio::time::{Instant, sleep, timeout};

use super::{Event, Gate, Transfer};
use crate::Answer;

/// Permits most often end long before they expire, so one who cannot be woken asks again this soon.
const BUSY_POLL: Duration = Duration::from_millis(250);
/// What another process does wakes nobody here: it may end a permit, or clear a back-off.
const SHARED_BUSY_POLL: Duration = Duration::from_millis(50);
const SHARED_POLL: Duration = Duration::from_secs(1);

/// Permission to start one request now. It ends when it is reported, dropped or expires.
#[derive(Debug)]
#[must_use = "dropping a permit ends it"]
pub struct Permit {
    gate: Gate,
    host: String,
    /// `None` once it has been ended or given up.
    number: Option<u64>,
    answer: Answer,
    interval: Duration,
    started_ago: Option<Duration>,
    /// The response whose body is still coming.
    heard: Option<Feedback>,
}

impl Permit {
    /// Why the request is allowed.
    pub fn answer(&self) -> &Answer {
        &self.answer
    }

    /// The least time until the host's next request may start.
    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// Ends the permit with the response's status and its `Retry-After` header, if it has one.
    pub async fn report(self, status: u16, retry_after: Option<&str>) {
        let feedback = Feedback::new(status, retry_after, None, self.gate.now());
        self.end(Some(feedback)).await;
    }

    /// The same from all of its headers, so that a date in `Retry-After` is measured against the
    /// host's own clock.
    pub async fn report_headers(self, status: u16, headers: &HeaderMap) {
        let feedback = Feedback::of(status, headers, self.gate.now());
        self.end(Some(feedback)).await;
    }

    /// Takes a response's head. If a page follows, the host stays busy while that is downloaded.
    /// Otherwise this ends the permit as [`report_headers`](Self::report_headers) does.
    pub async fn report_head(mut self, status: u16, headers: &HeaderMap) -> Option<Transfer> {
        let feedback = Feedback::of(status, headers, self.gate.now());
        self.heard = Some(feedback);
        if feedback.lasts_through_body() {
            return Some(Transfer::new(self));
        }
        self.release().await;
        None
    }

    /// For a client that may have held the request back: says, just before the report, how long ago
    /// it was really sent. The next interval then counts from there.
    pub fn started_ago(mut self, ago: Duration) -> Self {
        self.started_ago = Some(ago);
        self
    }

    /// Ends the permit with no report. Unlike dropping it, this waits until a shared store knows.
    pub async fn release(self) {
        self.end(None).await;
    }

    async fn end(mut self, feedback: Option<Feedback>) {
        if let Some(number) = self.number {
            let feedback = feedback
                .or(self.heard)
                .map(|feedback| self.started_ago.into_iter().fold(feedback, Feedback::started_ago));
            self.gate.end_permit(&self.host, Which::Number(number), feedback).await;
            self.number = None;
        }
    }

    /// Lets the permit last until a report ends it or it expires. Gives its number, for
    /// [`Gate::report_permit`].
    pub fn detach(mut self) -> u64 {
        self.number.take().unwrap_or_default()
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(number) = self.number {
            self.gate.shared.ledger.end_soon(&self.host, Which::Number(number), self.heard);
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
        self.acquire_target(&Target::parse(url)?).await
    }

    /// [`acquire`](Self::acquire) for a URL with [credentials](Target::signed_in_by).
    ///
    /// # Errors
    /// The same.
    pub async fn acquire_target(&self, target: &Target) -> Result<Permit, Answer> {
        self.acquire_for(target, self.manners().hold).await
    }

    pub(super) async fn acquire_for(
        &self,
        target: &Target,
        hold: Duration,
    ) -> Result<Permit, Answer> {
        let mut ours_since = None;
        // What can be refused at once need not stand in line.
        let answer = self.check_target(target).await;
        if !answer.allowed() {
            self.pause_after(answer, &mut ours_since)?;
        }
        let place = self.shared.host_queues.join(target.host());
        let _front = place.queue.front.lock().await;
        loop {
            // The rules are asked anew each time, since they may have changed during the wait.
            let pause = match self.attempt(target, hold, |ask| ask).await {
                Ok(permit) => return Ok(permit),
                Err(answer) => self.pause_after(answer, &mut ours_since)?,
            };
            let _ = timeout(pause, place.queue.changed.notified()).await;
        }
    }

    /// A turn for a request that a caller's own permit may be waiting on. It keeps the host's
    /// interval, but neither stands in line nor waits for other permits to end.
    pub(super) async fn acquire_aside(&self, target: &Target) -> Result<Permit, Answer> {
        let (began, mut ours_since) = (Instant::now(), None);
        let beside_others = |mut ask: Ask| {
            ask.concurrency = usize::MAX;
            ask
        };
        loop {
            match self.attempt(target, self.timeout(), beside_others).await {
                Ok(permit) => return Ok(permit),
                Err(answer) if began.elapsed() > self.manners().max_wait + SHARED_POLL => {
                    return Err(answer);
                }
                Err(answer) => sleep(self.pause_after(answer, &mut ours_since)?).await,
            }
        }
    }

    /// How long to pause before asking again, or the answer if waiting is of no use or too long.
    /// `ours_since` is when this caller first met a fault of this machine's.
    fn pause_after(
        &self,
        answer: Answer,
        ours_since: &mut Option<Instant>,
    ) -> Result<Duration, Answer> {
        let outage = match answer.cause() {
            Cause::StoreUnavailable => self.shared.ledger.outage().unwrap_or_default(),
            Cause::LocalFault => ours_since.get_or_insert_with(Instant::now).elapsed(),
            _ => Duration::ZERO,
        };
        let longest =
            if self.shared.ledger.store.is_shared() { SHARED_POLL } else { Duration::MAX };
        let wait = self.manners().bearable_wait(&answer, self.now(), outage, false);
        wait.map(|wait| wait.min(longest)).ok_or(answer)
    }

    /// Takes a permit that lasts for `hold` at most, if the request may start at once. It does not
    /// stand in line.
    ///
    /// # Errors
    /// The answer. For [`Verdict::Wait`](doorsign::Verdict::Wait), [`Answer::opens_at`] says when to
    /// ask again.
    pub async fn try_acquire(&self, url: &str, hold: Duration) -> Result<Permit, Answer> {
        self.try_acquire_target(&Target::parse(url)?, hold).await
    }

    /// The same for a URL with [credentials](Target::signed_in_by).
    ///
    /// # Errors
    /// The same.
    pub async fn try_acquire_target(
        &self,
        target: &Target,
        hold: Duration,
    ) -> Result<Permit, Answer> {
        self.attempt(target, hold, |ask| ask).await.map_err(|answer| match answer.opens_at() {
            Some(expiry) if answer.cause() == Cause::HostBusy => {
                Manners::delayed(answer, Cause::HostBusy, expiry.min(self.now() + BUSY_POLL))
            }
            _ => answer,
        })
    }

    async fn attempt(
        &self,
        target: &Target,
        hold: Duration,
        adjust: fn(Ask) -> Ask,
    ) -> Result<Permit, Answer> {
        let answer = self.check_target(target).await;
        if !answer.allowed() {
            return Err(answer);
        }
        let (ledger, host) = (&self.shared.ledger, target.host());
        let ask = adjust(self.manners().ask(target, &answer, hold));
        let taken = ledger.take(host, ask).await;
        let now = self.now();
        match taken {
            Err(error) => {
                Err(Site::withheld(error, self.agent(), self.asker.dialect, now).judge(target, now))
            }
            Ok((Slot::Granted, number)) => Ok(Permit {
                gate: self.clone(),
                host: host.to_owned(),
                number: Some(number),
                answer,
                interval: ask.interval,
                started_ago: None,
                heard: None,
            }),
            Ok((Slot::Wait(Cause::HostBusy, wait), _)) if ledger.store.is_shared() => {
                Err(Manners::delayed(answer, Cause::HostBusy, now + wait.min(SHARED_BUSY_POLL)))
            }
            Ok((Slot::Wait(cause, wait), _)) => Err(Manners::delayed(answer, cause, now + wait)),
        }
    }

    /// Tells the Gate how a request for `url` went, and ends the oldest permit for that URL. 429 and
    /// 503 slow the host down, and `retry_after`, the header's value, is obeyed.
    pub async fn report(&self, url: &str, status: u16, retry_after: Option<&str>) {
        self.report_by_url(url, Feedback::new(status, retry_after, None, self.now())).await;
    }

    /// The same from all of the response's headers, as [`Permit::report_headers`].
    pub async fn report_headers(&self, url: &str, status: u16, headers: &HeaderMap) {
        self.report_by_url(url, Feedback::of(status, headers, self.now())).await;
    }

    /// The same for the permit with this number, which [`Permit::detach`] gave.
    pub async fn report_permit(&self, url: &Target, number: u64, status: u16, headers: &HeaderMap) {
        let feedback = Feedback::of(status, headers, self.now());
        self.end_permit(url.host(), Which::Number(number), Some(feedback)).await;
    }

    async fn report_by_url(&self, url: &str, feedback: Feedback) {
        if let Ok(target) = Target::parse(url) {
            self.end_permit(target.host(), (&target).into(), Some(feedback)).await;
        }
    }

    async fn end_permit(&self, host: &str, permit: Which, feedback: Option<Feedback>) {
        let feedback = feedback.map(|feedback| self.manners().clamp(feedback));
        if let Some(slowing) =
            feedback.filter(|feedback| feedback.is_overloaded() || feedback.retry_after().is_some())
        {
            self.tell(Event::BackOff(host, slowing.retry_after()));
        }
        self.shared.ledger.end(host, permit, feedback).await;
        self.shared.host_queues.wake(host);
    }
}
