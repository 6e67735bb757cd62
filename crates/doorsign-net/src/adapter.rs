//! The Gate as a layer of a reqwest client.

use async_trait::async_trait;
use http::{Extensions, Method, header};
use reqwest::{Request, Response};
use reqwest_middleware::{ClientWithMiddleware, Middleware, Next};

use crate::transport::{self, MOST_REDIRECTS};
use crate::{Answer, FetchError, Gate};

impl Gate {
    /// Builds a reqwest client whose every request, and every redirect hop, waits for its permit and
    /// is reported. It sends the Gate's User-Agent unless a request has its own.
    ///
    /// It takes the builder because a finished client follows redirects where no layer can see them.
    /// A redirect to another origin drops the request's credentials, but the builder's default headers
    /// go with every request, so keep credentials out of those.
    ///
    /// A refused request fails with a [`FetchError`] inside `reqwest_middleware::Error::Middleware`.
    ///
    /// # Errors
    /// If reqwest cannot build the client.
    pub fn wrap(&self, builder: reqwest::ClientBuilder) -> reqwest::Result<ClientWithMiddleware> {
        let client = builder
            .user_agent(self.user_agent().clone())
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        Ok(reqwest_middleware::ClientBuilder::new(client).with(Polite(self.clone())).build())
    }
}

struct Polite(Gate);

#[async_trait]
impl Middleware for Polite {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let (Self(gate), refuse) = (self, reqwest_middleware::Error::middleware::<FetchError>);
        let mut from_public = false;
        for _ in 0..=MOST_REDIRECTS {
            let url = transport::parse_url(request.url().as_str())
                .map_err(|_| refuse(Answer::invalid(request.url().as_str()).into()))?;
            gate.guard(&url, from_public).await.map_err(refuse)?;
            let permit = gate.acquire_parsed(&url).await.map_err(|answer| refuse(answer.into()))?;
            let spare = request.try_clone();
            let response = next.clone().run(request, extensions).await?;
            let (status, headers) = (response.status().as_u16(), response.headers());
            permit
                .report(
                    status,
                    headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()),
                )
                .await;

            // A streamed body cannot be sent again, so its redirect is left to the caller.
            let (Some(target), Some(spare)) = (transport::redirect(&url, status, headers), spare)
            else {
                return Ok(response);
            };
            from_public |= gate.is_from_public(&url, response.remote_addr().map(|peer| peer.ip()));
            request = redirected(
                spare,
                status,
                target.map_err(|reason| refuse(FetchError::Failed(reason)))?,
            );
        }
        Err(refuse(FetchError::too_many_redirects()))
    }
}

/// The request that follows a redirect, changed as browsers change it.
fn redirected(mut request: Request, status: u16, target: url::Url) -> Request {
    let mut dropped = Vec::new();
    if (status == 303 && request.method() != Method::HEAD)
        || (matches!(status, 301 | 302) && request.method() == Method::POST)
    {
        *request.method_mut() = Method::GET;
        *request.body_mut() = None;
        dropped.extend([header::CONTENT_TYPE, header::CONTENT_LENGTH, header::CONTENT_ENCODING]);
    }
    if request.url().origin() != target.origin() {
        dropped.extend([
            header::AUTHORIZATION,
            header::PROXY_AUTHORIZATION,
            header::COOKIE,
            header::HOST,
        ]);
    }
    for name in dropped {
        request.headers_mut().remove(name);
    }
    *request.url_mut() = target;
    request
}
