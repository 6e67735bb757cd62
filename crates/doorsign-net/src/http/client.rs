//! The [`Transport`] that uses the network.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use http::{HeaderValue, header};
use reqwest::{Client, ClientBuilder, redirect};
use rustls::ClientConfig;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use url::{Position, Url};

use super::failure::describe;
use super::proxy::{blame, proxy_failure};
use super::sockets::{IDLE_TIME, KeptOpen};
use super::{Addresses, ProxySource, Transport};
use crate::{Ending, Error, Failure, FailureKind, Request, Response};

/// Browsers limit the size of a response's head, as hyper does, but not the number of its lines.
const MOST_HEADERS: usize = 2048;

pub(crate) struct HttpClient {
    timeout: Duration,
    tls: ClientConfig,
    addresses: Arc<Addresses>,
    kept_open: KeptOpen,
    /// By whether it connects only to public addresses, and whether it keeps connections.
    clients: [[OnceLock<Result<Client, Failure>>; 2]; 2],
}

impl HttpClient {
    pub fn new(
        timeout: Duration,
        roots: &[Vec<u8>],
        addresses: Arc<Addresses>,
        concurrency: usize,
    ) -> Result<Self, Error> {
        if addresses.own_proxy().is_none() {
            Addresses::check_proxy_settings()?;
        }
        Ok(Self {
            timeout,
            tls: tls(roots).map_err(|error| Error::Client(describe(&*error)))?,
            addresses,
            kept_open: KeptOpen::new(concurrency, timeout),
            clients: Default::default(),
        })
    }

    fn client(&self, request: &Request) -> Result<&Client, Failure> {
        if request.public_only && self.addresses.is_plainly_private(&request.url) {
            return Err(Failure::private_address());
        }
        let is_guarded = request.public_only && !self.addresses.is_proxied(&request.url);
        let is_kept = self.kept_open.admits(&request.url[..Position::BeforePath]);
        let client =
            self.clients[usize::from(is_guarded)][usize::from(is_kept)].get_or_init(|| {
                // The Gate decodes bodies itself: reqwest drops all but the first member of a gzip.
                let builder = tolerant(Client::builder())
                    .tls_backend_preconfigured(self.tls.clone())
                    .pool_idle_timeout(IDLE_TIME)
                    .pool_max_idle_per_host(if is_kept { self.kept_open.per_origin } else { 0 })
                    .no_gzip()
                    .no_brotli()
                    .no_zstd()
                    .no_deflate();
                let builder = if is_guarded {
                    builder.no_proxy().dns_resolver(self.addresses.public_resolver())
                } else {
                    self.addresses.own_proxy().into_iter().fold(builder, ClientBuilder::proxy)
                };
                builder.build().map_err(|error| Failure::new(FailureKind::Local, describe(&error)))
            });
        client.as_ref().map_err(Clone::clone)
    }
}

/// Made once, since it reads the system's certificates from disk.
fn tls(roots: &[Vec<u8>]) -> Result<ClientConfig, Box<dyn std::error::Error>> {
    let provider = rustls::crypto::CryptoProvider::get_default().cloned();
    let provider =
        provider.unwrap_or_else(|| Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let roots = roots
        .iter()
        .flat_map(|pem| CertificateDer::pem_slice_iter(pem))
        .collect::<Result<Vec<_>, _>>()?;
    let verifier =
        rustls_platform_verifier::Verifier::new_with_extra_roots(roots, provider.clone())?;
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// Accepts the heads that browsers accept, and leaves redirects to the Gate.
pub(crate) fn tolerant(builder: ClientBuilder) -> ClientBuilder {
    builder
        .redirect(redirect::Policy::none())
        .http1_allow_obsolete_multiline_headers_in_responses(true)
        .http1_allow_spaces_after_header_name_in_responses(true)
        .http1_ignore_invalid_headers_in_responses(true)
        .http1_max_headers(MOST_HEADERS)
}

/// One exchange. The time-out covers the body too, so a trickling one ends.
pub(crate) async fn exchange(
    client: &Client,
    request: Request,
    timeout: Duration,
    addresses: &Addresses,
    proxies: &ProxySource,
) -> Result<Response, Failure> {
    let proxy = proxies.proxy_for(&request.url, addresses);
    let proxy = proxy.as_ref();
    let sending = client.get(request.url.clone()).headers(request.headers).timeout(timeout).send();
    let mut incoming = match sending.await {
        Ok(incoming) => incoming,
        Err(error) => return Err(blame(error, &request.url, proxy, timeout).await),
    };
    if incoming.status() == 407 && proxy.is_some_and(|proxy| proxy.relays(&request.url)) {
        return Err(proxy_failure(format_args!("HTTP {}", incoming.status())));
    }
    let (status, peer) = (incoming.status().as_u16(), incoming.remote_addr().map(|peer| peer.ip()));
    let mut response = Response::new(request.url, status, incoming.headers().clone(), Vec::new());
    response.from_public = addresses.is_from_public(&response.url, peer);
    response.ending = loop {
        match incoming.chunk().await {
            Ok(Some(chunk)) => response.body.extend_from_slice(&chunk),
            Ok(None) => break Ending::Whole,
            Err(error) => match blame(error, &response.url, proxy, timeout).await {
                // What arrived must not be archived as all that the site sent.
                failure if failure.kind() == FailureKind::Proxy => return Err(failure),
                failure => break Ending::Broken(failure),
            },
        }
        if response.body.len() > request.limit {
            break Ending::PastLimit;
        }
    };
    Ok(response)
}

#[async_trait]
impl Transport for HttpClient {
    async fn send(&self, mut request: Request) -> Result<Response, Failure> {
        request.headers.entry(header::ACCEPT_ENCODING).or_insert(HeaderValue::from_static("gzip"));
        let client = self.client(&request)?;
        exchange(client, request, self.timeout, &self.addresses, &ProxySource::Environment).await
    }

    async fn leads_to_private(&self, url: &Url) -> bool {
        self.addresses.leads_to_private(url).await
    }
}
