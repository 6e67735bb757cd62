//! Telling a fault of our own proxy from one of the site behind it.

use std::time::Duration;

use tokio::net::TcpStream;
use url::Url;

use super::failure::{causes, describe, explain};
use crate::{Failure, FailureKind};

/// The most that is spent on finding out whether a proxy accepts connections.
const LONGEST_PROBE: Duration = Duration::from_secs(5);

/// What a proxy that works says of a site that does not, in hyper-util's words. Its types for these
/// errors are private.
const ABOUT_THE_SITE: [&str; 7] = [
    "tunnel error: unsuccessful",
    "SOCKS error: connection refused",
    "SOCKS error: general server failure",
    "SOCKS error: host unreachable",
    "SOCKS error: network unreachable",
    "SOCKS error: server failed to execute command",
    "SOCKS error: ttl expired",
];

/// The proxy that a request goes through.
#[derive(Clone)]
pub(crate) struct Proxy {
    url: Url,
    /// It is not used for some hosts, and we cannot tell which.
    has_exceptions: bool,
}

impl Proxy {
    pub fn new(url: &str) -> Option<Self> {
        Some(Self { url: url.parse().ok()?, has_exceptions: false })
    }

    /// Whether it makes the request for `url` itself, with no tunnel.
    pub fn relays(&self, url: &Url) -> bool {
        url.scheme() == "http" && self.url.scheme().starts_with("http")
    }

    async fn accepts_connections(&self, timeout: Duration) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        let address = format!("{host}:{}", self.url.port_or_known_default().unwrap_or(1080));
        let connecting = TcpStream::connect(address);
        matches!(tokio::time::timeout(timeout.min(LONGEST_PROBE), connecting).await, Ok(Ok(_)))
    }
}

/// Where a caller's client has its proxies from.
pub(crate) enum ProxySource {
    Environment,
    Builder { http: Option<Proxy>, https: Option<Proxy> },
}

impl ProxySource {
    /// Builds the client. reqwest shows its proxies only through `Debug`, and one that a closure
    /// chooses not at all.
    pub fn build(builder: reqwest::ClientBuilder) -> reqwest::Result<(reqwest::Client, Self)> {
        const LIST: &str = "proxies: [";
        let has_its_own = format!("{builder:?}").contains(LIST);
        let client = builder.build()?;
        let shown = format!("{client:?}");
        let find = |scheme: &str| {
            let (_, rest) = shown.split_once(&format!(" {scheme}: Intercept {{ uri: "))?;
            let proxy = Proxy::new(rest.split(' ').next()?)?;
            Some(Proxy { has_exceptions: shown.contains("NoProxy"), ..proxy })
        };
        let source = if !has_its_own && shown.contains(LIST) {
            Self::Environment
        } else {
            Self::Builder { http: find("http"), https: find("https") }
        };
        Ok((client, source))
    }

    pub fn proxy_for(&self, url: &Url, addresses: &super::Addresses) -> Option<Proxy> {
        match self {
            Self::Environment => addresses.proxy_for(url),
            Self::Builder { https, .. } if url.scheme() == "https" => https.clone(),
            Self::Builder { http, .. } => http.clone(),
        }
    }
}

pub(super) fn proxy_failure(why: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Proxy, format!("our proxy cannot be used: {why}"))
}

/// Why a request for `url` failed, be that the proxy's fault or the site's.
pub(super) async fn blame(
    error: reqwest::Error,
    url: &Url,
    proxy: Option<&Proxy>,
    timeout: Duration,
) -> Failure {
    let error = error.without_url();
    let handshake = causes(&error)
        .map(ToString::to_string)
        .find(|text| text.starts_with("tunnel error: ") || text.starts_with("SOCKS error: "));
    let is_proxys_fault = match &handshake {
        Some(text) => !ABOUT_THE_SITE.contains(&text.as_str()),
        None => {
            error.is_connect()
                && proxy.is_some_and(|proxy| proxy.relays(url) && !proxy.has_exceptions)
        }
    };
    if is_proxys_fault {
        return proxy_failure(describe(&error));
    }
    let failure = explain(error, timeout);
    // A time-out or a broken connection does not say whose it was.
    match proxy.filter(|_| handshake.is_none() && !failure.is_ours()) {
        Some(proxy) if !proxy.accepts_connections(timeout).await => proxy_failure(failure),
        _ => failure,
    }
}
