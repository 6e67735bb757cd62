//! Requests that the Gate makes itself.

use std::time::Duration;

use doorsign_gate::{Cookies, Feedback, Redirects, Target};
use http::header;
use tokio::time::{Instant, sleep};

use super::{Gate, Permit};
use crate::{Answer, Failure, FailureKind, FetchError, Request, Response};

/// How often a URL is asked for while it answers 429 or 503.
const MOST_TRIES: u32 = 4;
/// And while it answers 500, 502 or 504, which may as well last.
const MOST_TRIES_OF_BROKEN: u32 = 2;
/// A want of descriptors most often passes as other requests end.
const SHORTAGE_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_SHORTAGE: Duration = Duration::from_secs(3);

impl Gate {
    /// One exchange with its body decoded, and when it really started.
    pub(super) async fn send(&self, mut request: Request) -> (Result<Response, Failure>, Instant) {
        request.headers.entry(header::USER_AGENT).or_insert_with(|| self.user_agent().clone());
        request.public_only |= self.public_only;
        let _socket = self.shared.in_flight.acquire().await;
        let first_try = Instant::now();
        loop {
            let started = Instant::now();
            // Only this copy is signed, so that no observer or archive sees a signature.
            let mut signed = request.clone();
            self.sign(&request.url, &mut signed.headers);
            match self.transport.send(signed).await {
                Err(failure)
                    if failure.kind() == FailureKind::Local
                        && first_try.elapsed() < LONGEST_SHORTAGE =>
                {
                    sleep(SHORTAGE_PAUSE).await
                }
                mut result => {
                    result.iter_mut().for_each(|response| response.decode(request.limit));
                    return (result, started);
                }
            }
        }
    }

    /// The same under a permit, which it ends.
    pub(super) async fn send_with(
        &self,
        permit: Permit,
        request: Request,
    ) -> Result<Response, Failure> {
        let (result, started) = self.send(request).await;
        match &result {
            Ok(response) => {
                let permit = permit.started_ago(started.elapsed());
                permit.report_headers(response.status, &response.headers).await;
            }
            Err(_) => permit.release().await,
        }
        result
    }

    /// Refuses a private address that a public site pointed to, before even its robots.txt is fetched.
    pub(crate) async fn guard(&self, target: &Target, from_public: bool) -> Result<(), Failure> {
        if (from_public || self.public_only) && self.transport.leads_to_private(target.url()).await
        {
            let refusal = Failure::private_address();
            return Err(Failure::new(refusal.kind(), format!("{target}: {refusal}")));
        }
        Ok(())
    }

    /// One URL, in its turn, tried again after an answer that may pass. A redirect is not followed.
    pub(crate) async fn get(
        &self,
        target: &Target,
        cookies: &Cookies,
        limit: usize,
        from_public: bool,
    ) -> Result<(Response, Answer), FetchError> {
        self.guard(target, from_public).await?;
        let mut request = Request::new(target, limit);
        cookies.add_to(target.url(), &mut request.headers);
        request.public_only = from_public;
        let mut tries = 0;
        loop {
            tries += 1;
            // Should this process die, others need not wait for longer than the request could take.
            let permit =
                self.acquire_for(target, self.manners().hold.min(2 * self.timeout())).await?;
            let answer = permit.answer().clone();
            let response = self.send_with(permit, request.clone()).await?;
            let most = match response.status {
                500 | 502 | 504 => MOST_TRIES_OF_BROKEN,
                status if Feedback::of(status, &response.headers, self.now()).is_overloaded() => {
                    MOST_TRIES
                }
                _ => 1,
            };
            if tries >= most {
                return Ok((response, answer));
            }
        }
    }

    pub(crate) async fn get_following(
        &self,
        first: &Target,
        limit: usize,
        from_public: bool,
    ) -> Result<Response, FetchError> {
        let (mut target, mut redirects) = (first.clone(), Redirects::default());
        loop {
            let from_public = from_public || redirects.is_from_public();
            let (response, _) = self.get(&target, redirects.cookies(), limit, from_public).await?;
            match redirects.follow(
                &target,
                response.status,
                &response.headers,
                response.from_public,
            ) {
                Some(onward) => target = onward?,
                None => return Ok(response),
            }
        }
    }

    /// Fetches `url` politely, but follows no redirect and takes any status for a response.
    ///
    /// # Errors
    /// If the request is refused or fails.
    pub async fn fetch_hop(&self, url: &str, limit: usize) -> Result<Response, FetchError> {
        self.fetch_hop_of(&Target::parse(url)?, limit).await
    }

    /// The same for a URL with [credentials](Target::signed_in_by).
    ///
    /// # Errors
    /// The same.
    pub async fn fetch_hop_of(
        &self,
        target: &Target,
        limit: usize,
    ) -> Result<Response, FetchError> {
        Ok(self.get(target, &Cookies::default(), limit, false).await?.0)
    }

    /// Fetches `url` politely, hop by hop, and reads at most `limit` bytes of its body.
    ///
    /// # Errors
    /// If a hop is refused or fails, or the last response is not whole and a success.
    pub async fn fetch(&self, url: &str, limit: usize) -> Result<Response, FetchError> {
        let response = self.get_following(&Target::parse(url)?, limit, false).await?;
        let bad_status = || {
            (!response.is_success())
                .then(|| Failure::new(FailureKind::Status, response.status_line()))
        };
        response.failure().or_else(bad_status).map_or(Ok(response), |failure| Err(failure.into()))
    }
}
