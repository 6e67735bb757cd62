//! Requests that the Gate makes itself, for sitemaps and crawls.

use std::net::IpAddr;

use http::{HeaderMap, HeaderValue, header};
use url::Url;

use super::Gate;
use crate::http_client::PRIVATE_ADDRESS;
use crate::pace::is_overloaded;
use crate::transport::{MOST_REDIRECTS, Request, parse_url};
use crate::{Answer, FetchError, Response};

/// How often a URL is asked for while it answers 429 or 503.
const MOST_TRIES: u32 = 4;

impl Gate {
    pub(crate) fn user_agent(&self) -> &HeaderValue {
        &self.shared.user_agent
    }

    pub(super) fn request(&self, url: Url, limit: usize, public_only: bool) -> Request {
        let headers = HeaderMap::from_iter([(header::USER_AGENT, self.user_agent().clone())]);
        Request { url, headers, limit, public_only: public_only || self.shared.public_only }
    }

    pub(crate) fn is_from_public(&self, url: &Url, peer: Option<IpAddr>) -> bool {
        self.shared.transport.is_from_public(url, peer)
    }

    /// Refuses a private address that a public site pointed to, before even its robots.txt is fetched.
    pub(crate) async fn guard(&self, url: &Url, from_public: bool) -> Result<(), FetchError> {
        if (from_public || self.shared.public_only)
            && self.shared.transport.leads_to_private(url).await
        {
            return Err(FetchError::Failed(format!("{url}: {PRIVATE_ADDRESS}")));
        }
        Ok(())
    }

    /// One URL, in its turn, tried again after a 429 or 503. A redirect is not followed.
    pub(crate) async fn get(
        &self,
        url: &Url,
        limit: usize,
        from_public: bool,
    ) -> Result<(Response, Answer), FetchError> {
        self.guard(url, from_public).await?;
        let mut tries = 0;
        loop {
            tries += 1;
            let permit = self.acquire_parsed(url).await?;
            let answer = permit.answer().clone();
            let response = self
                .shared
                .transport
                .send(self.request(url.clone(), limit, from_public))
                .await
                .map_err(FetchError::Failed)?;
            permit.report(response.status, response.header(header::RETRY_AFTER)).await;
            if !is_overloaded(response.status) || tries == MOST_TRIES {
                return Ok((response, answer));
            }
        }
    }

    /// Fetches `url` politely, following redirects, and reads at most `limit` bytes of its body.
    /// Gives the last response, if it is whole and a success, and the answer that allowed it.
    #[doc(hidden)]
    pub async fn fetch_page(
        &self,
        url: &str,
        limit: usize,
    ) -> Result<(Response, Answer), FetchError> {
        let url = parse_url(url).map_err(|_| Answer::invalid(url))?;
        let (response, answer) = self.get_following(url, limit, false).await?;
        match response.flaw().or_else(|| (!response.is_success()).then(|| response.status_line())) {
            Some(flaw) => Err(FetchError::Failed(flaw)),
            None => Ok((response, answer)),
        }
    }

    pub(crate) async fn get_following(
        &self,
        mut url: Url,
        limit: usize,
        mut from_public: bool,
    ) -> Result<(Response, Answer), FetchError> {
        for _ in 0..=MOST_REDIRECTS {
            let (response, answer) = self.get(&url, limit, from_public).await?;
            let Some(target) = response.redirect() else { return Ok((response, answer)) };
            (url, from_public) =
                (target.map_err(FetchError::Failed)?, from_public || response.from_public);
        }
        Err(FetchError::too_many_redirects())
    }
}
