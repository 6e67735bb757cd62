//! The Gate as a layer of a reqwest client.

mod body;
mod habits;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use doorsign_gate::{Redirects, Rewrite, Target};
use http::{Extensions, HeaderName, HeaderValue, Method, header};
use reqwest::{Request, Response};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Middleware, Next};
use url::Url;

use crate::http::{Addresses, ProxySource, exchange, tolerant};
use crate::{Failure, FetchError, Gate, Transport};
use habits::Habits;

impl Gate {
    /// Builds a reqwest client whose every request, and every redirect hop, waits for its permit and
    /// is reported. It sends the Gate's User-Agent unless it or a request has its own. robots.txt is
    /// fetched with the same client, and so through its proxy and with its TLS settings.
    ///
    /// It takes the builder because a finished client follows redirects where no layer can see them.
    /// A refused request fails with a [`FetchError`] inside `reqwest_middleware::Error::Middleware`.
    ///
    /// # Errors
    /// If reqwest cannot build the client.
    pub fn wrap(&self, builder: reqwest::ClientBuilder) -> reqwest::Result<ClientWithMiddleware> {
        self.wrap_with(builder, |layers| layers)
    }

    /// The same, with layers of your own outside the Gate, so that each of their retries takes a turn.
    ///
    /// # Errors
    /// If reqwest cannot build the client.
    pub fn wrap_with(
        &self,
        mut builder: reqwest::ClientBuilder,
        add_layers: impl FnOnce(ClientBuilder) -> ClientBuilder,
    ) -> reqwest::Result<ClientWithMiddleware> {
        let habits = Habits::of(&builder);
        if !habits.has_user_agent {
            builder = builder.user_agent(self.user_agent().clone());
        }
        let (client, proxies) = ProxySource::build(tolerant(builder))?;
        let wire = Wire {
            client: client.clone(),
            timeout: self.timeout(),
            addresses: self.addresses().clone(),
            proxies,
        };
        let polite = Polite { gate: self.clone(), wire: Arc::new(wire), habits };
        Ok(add_layers(ClientBuilder::new(client)).with(polite).build())
    }
}

/// The caller's client, without the Gate.
struct Wire {
    client: reqwest::Client,
    timeout: Duration,
    addresses: Arc<Addresses>,
    proxies: ProxySource,
}

/// Makes the Gate's own requests for one page.
struct CallersClient {
    wire: Arc<Wire>,
    /// The client's default credentials, and the one origin that may see them.
    secrets: Vec<HeaderName>,
    home: url::Origin,
}

#[async_trait]
impl Transport for CallersClient {
    async fn send(&self, mut request: crate::Request) -> Result<crate::Response, Failure> {
        if request.public_only && self.leads_to_private(&request.url).await {
            return Err(Failure::private_address());
        }
        // That client may decode gzip itself, and would drop all but the first member.
        request.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        if request.url.origin() != self.home {
            habits::blank(&mut request.headers, &self.secrets);
        }
        let Wire { client, timeout, addresses, proxies } = &*self.wire;
        exchange(client, request, *timeout, addresses, proxies).await
    }

    async fn leads_to_private(&self, url: &Url) -> bool {
        let Wire { addresses, proxies, .. } = &*self.wire;
        match proxies.proxy_for(url, addresses) {
            Some(_) => addresses.is_plainly_private(url),
            None => addresses.leads_to_private(url).await,
        }
    }
}

struct Polite {
    gate: Gate,
    wire: Arc<Wire>,
    habits: Habits,
}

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
        let Self { wire, habits, .. } = self;
        let gate = self.gate.with_transport(CallersClient {
            wire: wire.clone(),
            secrets: habits.secrets.clone(),
            home: request.url().origin(),
        });
        let mut redirects = habits.most_redirects.map(Redirects::at_most);
        loop {
            let target = Target::new(request.url().clone()).map_err(refuse)?;
            let target = target.signed_in_by(request.headers(), habits.signer.as_deref());
            let from_public = redirects.as_ref().is_some_and(Redirects::is_from_public);
            gate.guard(&target, from_public).await.map_err(refuse)?;
            let permit = gate.acquire_target(&target).await.map_err(refuse)?;
            let spare = request.try_clone();
            gate.sign(target.url(), request.headers_mut());
            let response = next.clone().run(request, extensions).await?;
            let (status, headers) = (response.status().as_u16(), response.headers());
            if let Some(transfer) = permit.report_head(status, headers).await {
                return Ok(body::watched(response, transfer));
            }

            let is_proxied = wire.proxies.proxy_for(target.url(), &wire.addresses).is_some();
            let peer = response.remote_addr().map(|peer| peer.ip()).filter(|_| !is_proxied);
            let is_public = wire.addresses.is_from_public(target.url(), peer);
            let onward = redirects
                .as_mut()
                .and_then(|chain| chain.follow(&target, status, headers, is_public));
            // A streamed body cannot be sent again, so its redirect is left to the caller.
            let (Some(onward), Some(spare)) = (onward, spare) else { return Ok(response) };
            request = self.redirected(spare, status, &target, &onward.map_err(refuse)?);
        }
    }
}

impl Polite {
    /// The request that follows a redirect, changed as reqwest changes it.
    fn redirected(&self, mut request: Request, status: u16, from: &Target, to: &Target) -> Request {
        let Rewrite { becomes_get, mut dropped } =
            Rewrite::new(request.method().as_str(), status, from, to);
        if becomes_get {
            (*request.method_mut(), *request.body_mut()) = (Method::GET, None);
        }
        let headers = request.headers_mut();
        for name in &dropped {
            headers.remove(name);
        }
        dropped.retain(|name| self.habits.secrets.contains(name));
        habits::blank(headers, &dropped);
        let is_downgrade = (from.url().scheme(), to.url().scheme()) == ("https", "http");
        if let Ok(referer) = from.as_str().parse()
            && self.habits.sends_referer
            && !is_downgrade
        {
            headers.insert(header::REFERER, referer);
        }
        *request.url_mut() = to.url().clone();
        request
    }
}
