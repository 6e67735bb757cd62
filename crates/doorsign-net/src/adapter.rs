//! The Gate as a layer of a reqwest client.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use doorsign_gate::{Cookies, MOST_REDIRECTS, Target, redirect};
use http::{Extensions, HeaderValue, Method, header};
use reqwest::{Request, Response};
use reqwest_middleware::{ClientWithMiddleware, Middleware, Next};

use crate::http::{Addresses, ProxySource, exchange, tolerant};
use crate::{Failure, FetchError, Gate, Transport};

impl Gate {
    /// Builds a reqwest client whose every request, and every redirect hop, waits for its permit and
    /// is reported. It sends the Gate's User-Agent unless a request has its own. robots.txt is fetched
    /// with the same client, and so through its proxy and with its TLS settings.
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
        let (client, proxies) =
            ProxySource::build(tolerant(builder).user_agent(self.user_agent().clone()))?;
        let transport = CallersClient {
            client: client.clone(),
            timeout: self.timeout(),
            addresses: self.addresses().clone(),
            proxies,
        };
        Ok(reqwest_middleware::ClientBuilder::new(client)
            .with(Polite(self.with_transport(transport)))
            .build())
    }
}

struct CallersClient {
    client: reqwest::Client,
    timeout: Duration,
    addresses: Arc<Addresses>,
    proxies: ProxySource,
}

#[async_trait]
impl Transport for CallersClient {
    async fn send(&self, mut request: crate::Request) -> Result<crate::Response, Failure> {
        if request.public_only && self.leads_to_private(&request.url).await {
            return Err(Failure::private_address());
        }
        // That client may decode gzip itself, and would drop all but the first member.
        request.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        exchange(&self.client, request, self.timeout, &self.addresses, &self.proxies).await
    }

    async fn leads_to_private(&self, url: &url::Url) -> bool {
        self.addresses.leads_to_private(url).await
    }
}

struct Polite(Gate);

fn refuse(error: impl Into<FetchError>) -> reqwest_middleware::Error {
    reqwest_middleware::Error::middleware(error.into())
}

#[async_trait]
impl Middleware for Polite {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let (Self(gate), mut from_public, mut cookies) = (self, false, Cookies::default());
        for _ in 0..=MOST_REDIRECTS {
            // reqwest has moved the URL's password into this header.
            let basic = request
                .headers()
                .get(header::AUTHORIZATION)
                .filter(|value| value.as_bytes().starts_with(b"Basic "));
            let target = Target::new(request.url().clone())
                .map_err(refuse)?
                .with_authorization(basic.cloned());
            gate.guard(&target, from_public).await.map_err(refuse)?;
            let permit = gate.acquire_target(&target).await.map_err(refuse)?;
            let spare = request.try_clone();
            cookies.add_to(target.url(), request.headers_mut());
            let response = next.clone().run(request, extensions).await?;
            let (status, headers) = (response.status().as_u16(), response.headers());
            permit.report_headers(status, headers).await;

            // A streamed body cannot be sent again, so its redirect is left to the caller.
            let (Some(onward), Some(spare)) = (redirect(&target, status, headers), spare) else {
                return Ok(response);
            };
            cookies.keep(target.url(), headers);
            from_public |= gate
                .addresses()
                .is_from_public(target.url(), response.remote_addr().map(|peer| peer.ip()));
            request = redirected(spare, status, onward.map_err(refuse)?.url().clone());
        }
        Err(refuse(Failure::too_many_redirects()))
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
