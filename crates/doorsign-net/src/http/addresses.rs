//! Where a request really goes: to a proxy, to a public address or to a private one.

use std::net::IpAddr;

use doorsign_gate::is_plainly_private;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Url;

use super::proxy::Proxy;
use crate::{Error, Failure};

/// Tells public addresses from private ones, behind a proxy or not.
pub struct Addresses {
    is_public: fn(IpAddr) -> bool,
    proxies: Matcher,
    /// The one that takes the place of the environment's.
    own_proxy: Option<reqwest::Proxy>,
}

impl Addresses {
    /// With this rule for which are public.
    pub fn new(is_public: fn(IpAddr) -> bool) -> Self {
        Self { is_public, proxies: Matcher::from_system(), own_proxy: None }
    }

    /// The same, where every request goes through this proxy.
    pub(crate) fn behind(self, proxy: &str) -> Result<Self, Error> {
        // The text may hold a password.
        let malformed = || {
            Error::Client(
                "the proxy is not a URL like http://host:3128 or socks5h://host:1080".into(),
            )
        };
        let own =
            reqwest::Proxy::all(proxy).ok().filter(|_| is_proxy(proxy)).ok_or_else(malformed)?;
        Ok(Self { proxies: Matcher::builder().all(proxy).build(), own_proxy: Some(own), ..self })
    }

    pub(super) fn own_proxy(&self) -> Option<reqwest::Proxy> {
        self.own_proxy.clone()
    }

    /// reqwest passes over a setting that it cannot read, and would then connect directly.
    pub(crate) fn check_proxy_settings() -> Result<(), Error> {
        for upper in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"] {
            let names = [upper.to_owned(), upper.to_ascii_lowercase()];
            let mut set = names.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
            let Some((name, value)) = set.next() else { continue };
            let fault = match (value.to_str(), set.next()) {
                (Some(""), Some((hidden, value))) if !value.is_empty() => {
                    format!("{name} is empty, which turns {hidden} off; unset one of them")
                }
                (Some(value), _) if value.is_empty() || is_proxy(value) => continue,
                // The value may hold a password.
                _ => format!(
                    "{name} is not a proxy's URL, like http://host:3128 or socks5h://host:1080"
                ),
            };
            return Err(Error::Client(fault));
        }
        Ok(())
    }

    /// A proxy resolves names itself, so then only the URL's text can be judged.
    pub(crate) fn is_proxied(&self, url: &Url) -> bool {
        self.proxy_for(url).is_some()
    }

    pub(super) fn proxy_for(&self, url: &Url) -> Option<Proxy> {
        Proxy::new(&self.proxies.intercept(&url.as_str().parse().ok()?)?.uri().to_string())
    }

    /// Whether the URL's text alone shows that its host is not public.
    pub fn is_plainly_private(&self, url: &Url) -> bool {
        is_plainly_private(url, self.is_public)
    }

    /// Whether a response to `url` that came from `peer` came from a public address.
    pub fn is_from_public(&self, url: &Url, peer: Option<IpAddr>) -> bool {
        match peer {
            Some(peer) if !self.is_proxied(url) => (self.is_public)(peer),
            _ => !self.is_plainly_private(url),
        }
    }

    /// Whether any address of the host is not public.
    pub async fn leads_to_private(&self, url: &Url) -> bool {
        match url.domain() {
            _ if self.is_plainly_private(url) => true,
            Some(name) if !self.is_proxied(url) => {
                let addresses = tokio::net::lookup_host((name, 0)).await;
                addresses.is_ok_and(|mut addresses| {
                    addresses.any(|address| !(self.is_public)(address.ip()))
                })
            }
            _ => false,
        }
    }

    /// Gives only public addresses. Filtering there leaves no gap between the check and the
    /// connection.
    pub(crate) fn public_resolver(&self) -> impl Resolve + use<> {
        PublicOnly(self.is_public)
    }
}

fn is_proxy(setting: &str) -> bool {
    let anywhere = http::Uri::from_static("http://example.com/");
    let found = Matcher::builder().all(setting).build().intercept(&anywhere);
    // `Uri` takes `host:80x` for a host with no port.
    found.is_some_and(|proxy| Url::parse(&proxy.uri().to_string()).is_ok_and(|url| url.has_host()))
}

struct PublicOnly(fn(IpAddr) -> bool);

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        let is_public = self.0;
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<_> = found.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() {
                Err(Failure::private_address().into())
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
        let refusal = resolve(doorsign_gate::is_public).await.err().unwrap();
        assert_eq!(refusal.downcast_ref(), Some(&Failure::private_address()));
        assert!(resolve(|_| true).await.unwrap().all(|address| address.ip().is_loopback()));
    }
}
