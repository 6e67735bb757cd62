//! The [`Transport`] that uses the network.

use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use http::header;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Certificate, Client, ClientBuilder, redirect};
use url::Url;

use crate::address::is_plainly_private;
use crate::error::describe;
use crate::transport::{Ending, Request, Response, Transport};

pub(crate) const PRIVATE_ADDRESS: &str = "the address is a private one, which is refused";

pub(crate) struct HttpClient {
    timeout: Duration,
    roots: Vec<Certificate>,
    is_public: fn(IpAddr) -> bool,
    proxies: Matcher,
    open: Client,
    /// Connects only to public addresses. Filtering in the resolver leaves no gap between the
    /// check and the connection. It is made when first needed, which for most crawls is never.
    guarded: OnceLock<Result<Client, String>>,
}

impl HttpClient {
    pub fn new(
        timeout: Duration,
        roots: Vec<Certificate>,
        is_public: fn(IpAddr) -> bool,
    ) -> Result<Self, String> {
        let open = builder(timeout, &roots).build().map_err(|error| describe(&error))?;
        Ok(Self {
            timeout,
            roots,
            is_public,
            proxies: Matcher::from_system(),
            open,
            guarded: OnceLock::new(),
        })
    }

    /// A proxy resolves names itself, so then only the URL's text can be judged.
    fn is_proxied(&self, url: &Url) -> bool {
        url.as_str().parse().is_ok_and(|uri| self.proxies.intercept(&uri).is_some())
    }

    fn client(&self, request: &Request) -> Result<&Client, String> {
        if request.public_only && is_plainly_private(&request.url, self.is_public) {
            return Err(PRIVATE_ADDRESS.to_owned());
        }
        if !request.public_only || self.is_proxied(&request.url) {
            return Ok(&self.open);
        }
        let guarded = self.guarded.get_or_init(|| {
            let builder = builder(self.timeout, &self.roots)
                .no_proxy()
                .dns_resolver(PublicOnly(self.is_public));
            builder.build().map_err(|error| describe(&error))
        });
        guarded.as_ref().map_err(Clone::clone)
    }

    fn explain(&self, error: reqwest::Error) -> String {
        if error.is_timeout() {
            return format!("it timed out after {} s", self.timeout.as_secs_f64());
        }
        match describe(&error.without_url()) {
            // What rustls says of an answer in plain text.
            reason if reason.contains("InvalidContentType") => {
                "the server does not speak https; try http://".to_owned()
            }
            reason => reason,
        }
    }
}

fn builder(timeout: Duration, roots: &[Certificate]) -> ClientBuilder {
    // The time-out covers the body too, so a trickling one ends.
    Client::builder()
        .timeout(timeout)
        .redirect(redirect::Policy::none())
        .pool_idle_timeout(Duration::from_secs(15))
        .tls_certs_merge(roots.iter().cloned())
}

#[async_trait]
impl Transport for HttpClient {
    async fn send(&self, request: Request) -> Result<Response, String> {
        let sending =
            self.client(&request)?.get(request.url.clone()).headers(request.headers).send();
        let mut incoming = sending.await.map_err(|error| self.explain(error))?;
        let from_public =
            self.is_from_public(&request.url, incoming.remote_addr().map(|peer| peer.ip()));
        let mut response = Response::new(
            request.url,
            incoming.status().as_u16(),
            incoming.headers().clone(),
            Vec::new(),
        );
        response.from_public = from_public;
        response.ending = loop {
            match incoming.chunk().await {
                Ok(Some(chunk)) => response.body.extend_from_slice(&chunk),
                Ok(None) => break Ending::Whole,
                Err(error) => break Ending::CutOff(self.explain(error)),
            }
            if response.body.len() > request.limit {
                response.body.truncate(request.limit + 1);
                break Ending::PastLimit;
            }
        };
        // reqwest removes the header when it decodes. Servers also put charsets in it by mistake.
        let is_packing = |coding: &&str| {
            ["br", "zstd", "deflate", "compress"]
                .iter()
                .any(|known| coding.eq_ignore_ascii_case(known))
        };
        if let Some(coding) = response.header(header::CONTENT_ENCODING).filter(is_packing) {
            response.ending = Ending::CutOff(format!("its encoding, {coding}, was not asked for"));
            response.body.clear();
        }
        Ok(response)
    }

    fn is_from_public(&self, url: &Url, peer: Option<IpAddr>) -> bool {
        match peer {
            Some(peer) if !self.is_proxied(url) => (self.is_public)(peer),
            _ => !is_plainly_private(url, self.is_public),
        }
    }

    async fn leads_to_private(&self, url: &Url) -> bool {
        match url.domain() {
            _ if is_plainly_private(url, self.is_public) => true,
            Some(name) if !self.is_proxied(url) => {
                let addresses = tokio::net::lookup_host((name, 0)).await;
                addresses.is_ok_and(|mut addresses| {
                    addresses.any(|address| !(self.is_public)(address.ip()))
                })
            }
            _ => false,
        }
    }
}

struct PublicOnly(fn(IpAddr) -> bool);

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        let is_public = self.0;
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<_> = found.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() {
                Err(PRIVATE_ADDRESS.into())
            } else {
                Ok(Box::new(public.into_iter()) as Addrs)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_resolver_drops_private_addresses() {
        let resolve = |rule| PublicOnly(rule).resolve("localhost".parse().unwrap());
        assert_eq!(
            resolve(crate::address::is_public).await.err().unwrap().to_string(),
            PRIVATE_ADDRESS
        );
        assert!(resolve(|_| true).await.unwrap().all(|address| address.ip().is_loopback()));
    }
}
