//! One page within a deadline, for a tool that a person is waiting on.

use std::time::Duration;

use doorsign::Cause;
use doorsign_gate::{FOREVER, Redirects, Target, without_password};
use doorsign_page::MAX_PAGE_BYTES;
use tokio::time::{Instant, timeout_at};

use super::{Gate, Permit};
use crate::{Answer, Failure, FailureKind, FetchError, Request, Response, SiteTerms};

/// What [`Gate::fetch_within`] gave.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fetched {
    /// The last URL that it came to, with no password. After a refusal, that is the one to ask for later.
    pub url: String,
    /// The whole response, whatever its status, and what its site says of it. Or why there is none.
    pub result: Result<(Response, SiteTerms), FetchError>,
}

impl Gate {
    /// Fetches one page politely, hop by hop, and ends within `limit`. A turn that would come too
    /// late is refused at once, and nothing is tried twice. For a URL that a stranger or a model
    /// chose, call it on [`public_only`](Self::public_only).
    ///
    /// tdmrep.json takes a turn of its own, so it is only fetched `with_tdmrep`. While it is unread,
    /// the terms do not allow training.
    pub async fn fetch_within(&self, url: &str, limit: Duration, with_tdmrep: bool) -> Fetched {
        let deadline = Instant::now() + limit.min(FOREVER);
        let mut target = match Target::parse(url) {
            Ok(target) => target,
            Err(fault) => {
                return Fetched {
                    url: without_password(url).into_owned(),
                    result: Err(fault.into()),
                };
            }
        };
        let late = || {
            let message = format!("it did not load within {} s", limit.as_secs_f64());
            Err(Failure::new(FailureKind::Timeout, message).into())
        };
        let page = timeout_at(deadline, self.follow_by(&mut target, deadline)).await;
        let result = match page.unwrap_or_else(|_| late()) {
            Ok((response, terms)) => {
                Ok((response, self.add_tdmrep_by(terms, &target, deadline, with_tdmrep).await))
            }
            Err(error) => Err(error),
        };
        Fetched { url: target.to_string(), result }
    }

    async fn follow_by(
        &self,
        target: &mut Target,
        deadline: Instant,
    ) -> Result<(Response, SiteTerms), FetchError> {
        let mut redirects = Redirects::default();
        loop {
            let from_public = redirects.is_from_public();
            self.guard(target, from_public).await.map_err(|_| Failure::private_address())?;
            let mut request = Request::new(target, MAX_PAGE_BYTES);
            redirects.cookies().add_to(target.url(), &mut request.headers);
            request.public_only = from_public;
            let response =
                self.send_with(self.acquire_by(target, deadline).await?, request).await?;
            let Response { status, ref headers, from_public, .. } = response;
            match (redirects.follow(target, status, headers, from_public), response.failure()) {
                (Some(onward), _) => *target = onward?,
                (None, Some(failure)) => return Err(failure.into()),
                (None, None) => return Ok((response, self.terms_of(target, false).await)),
            }
        }
    }

    async fn acquire_by(&self, target: &Target, deadline: Instant) -> Result<Permit, Answer> {
        let hold = deadline - Instant::now();
        let answer = match self.try_acquire_target(target, hold).await {
            Ok(permit) => return Ok(permit),
            Err(answer) => answer,
        };
        let is_too_late = |opens| opens >= self.now() + (deadline - Instant::now());
        if answer.cause() != Cause::HostBusy && answer.opens_at().is_none_or(is_too_late) {
            return Err(answer);
        }
        self.acquire_for(target, hold).await
    }

    async fn add_tdmrep_by(
        &self,
        terms: SiteTerms,
        target: &Target,
        deadline: Instant,
        is_wanted: bool,
    ) -> SiteTerms {
        let unread = |terms, why: &str| SiteTerms { tdmrep: Some(Err(why.to_owned())), ..terms };
        match self.tdmrep_at_hand(target) {
            Some(file) => terms.with_fetched_tdmrep(&file),
            None if is_wanted => timeout_at(deadline, self.terms_of(target, true))
                .await
                .unwrap_or_else(|_| unread(terms, "the deadline came first")),
            None => unread(terms, "it was not asked for"),
        }
    }
}
