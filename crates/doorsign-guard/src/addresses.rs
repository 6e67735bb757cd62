//! Addresses and hosts as servers write them, and whose word on a client's address counts.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use ipnet::IpNet;

use crate::Error;

/// An address, with or without a port, quotes or brackets.
pub fn address(text: &str) -> Option<IpAddr> {
    let parsed = text.parse().ok().or_else(|| {
        let text = text.trim_matches([' ', '"', '\'', ',', '(', ')', '+']);
        let bare = text.trim_matches(['[', ']']);
        // IIS adds a zone, and HAProxy puts a port after IPv6 without brackets.
        (bare.split('%').next()?.parse().ok())
            .or_else(|| text.parse().ok().map(|socket: SocketAddr| socket.ip()))
            .or_else(|| bare.rsplit_once(':')?.0.parse().ok())
    });
    parsed.map(|address: IpAddr| address.to_canonical())
}

/// A `Host` header in lower case, without its port or final dot.
pub fn host_name(text: &str) -> Cow<'_, str> {
    let name = match text.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => text,
    };
    let name = crate::clipped(name.trim_end_matches('.'), 255);
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}

/// A set of addresses.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Networks(Vec<IpNet>);

impl Networks {
    /// Reads the JSON that Google, Bing and OpenAI publish, or any list of addresses and networks.
    ///
    /// # Errors
    /// If it holds no address, or is damaged: with a part of a list, real robots would be impostors.
    pub fn parse(list: &str) -> Result<Self, Error> {
        let text = list.replace("\\/", "/").replace("&quot;", "\"");
        if text.trim_start().starts_with(['{', '[']) {
            serde_json::from_str::<serde::de::IgnoredAny>(&text)
                .map_err(|error| Error::new(format_args!("the list is damaged: {error}")))?;
        }
        let words = text.split(['\r', '\n']).flat_map(|line| {
            line.split('#').next().unwrap_or(line).split([' ', '\t', '"', ',', ';'])
        });
        let networks: Vec<IpNet> = words
            .filter_map(|word| {
                word.parse().ok().or_else(|| word.parse::<IpAddr>().ok().map(IpNet::from))
            })
            .collect();
        if networks.is_empty() {
            return Err(Error::new("the list holds no address or network"));
        }
        Ok(Self(IpNet::aggregate(&networks)))
    }

    /// Its networks, which do not overlap.
    pub fn iter(&self) -> impl Iterator<Item = IpNet> {
        self.0.iter().copied()
    }

    /// Adds another set's addresses.
    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
        self.0 = IpNet::aggregate(&self.0);
    }

    /// Whether the address is one of them.
    pub fn contains(&self, address: IpAddr) -> bool {
        // Aggregated networks are sorted and do not overlap.
        let after = self.0.partition_point(|network| network.addr() <= address);
        after > 0 && self.0[after - 1].contains(&address)
    }
}

/// Private, shared, loopback and link-local networks.
const PRIVATE: &str = "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 127.0.0.0/8 \
    169.254.0.0/16 0.0.0.0/8 ::1/128 fc00::/7 fe80::/10";
/// Google's load balancers, which add the client's address and then their own public one.
/// <https://cloud.google.com/load-balancing/docs/https>
const GOOGLE_BALANCERS: &str = "35.191.0.0/16 130.211.0.0/22";

/// The proxies whose `X-Forwarded-For` is believed. By default: private networks, Cloudflare,
/// Fastly and Google's load balancers.
#[derive(Debug, Clone)]
pub struct Proxies {
    all: Networks,
    named: Networks,
    google: Networks,
}

/// Who sent a request, by the word of the proxies that are believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sender {
    /// The nearest sender that is no proxy, or else the furthest proxy.
    pub address: IpAddr,
    /// Whether it is a proxy.
    pub is_proxy: bool,
    /// Whether a CDN or a proxy that the owner named says so.
    pub is_vouched_for: bool,
}

impl Default for Proxies {
    fn default() -> Self {
        let bundled = |list| Networks::parse(list).expect("the bundled list is well formed");
        let (named, google) =
            (bundled(include_str!("../data/proxies.txt")), bundled(GOOGLE_BALANCERS));
        let mut all = bundled(PRIVATE);
        all.add(&named);
        all.add(&google);
        Self { all, named, google }
    }
}

impl Proxies {
    /// Trusts these too.
    pub fn trust(&mut self, networks: &Networks) {
        self.all.add(networks);
        self.named.add(networks);
    }

    /// All of them.
    pub fn all(&self) -> &Networks {
        &self.all
    }

    /// The CDNs, and the proxies that the owner named. These are known to pass on the client's address.
    pub fn named(&self) -> &Networks {
        &self.named
    }

    /// Each proxy adds its own peer to the end of `forwarded`, so what stands before the client's
    /// address is the client's word.
    pub fn sender(&self, peer: &str, forwarded: &str) -> Option<Sender> {
        if let Ok(usual) = peer.parse::<Ipv4Addr>()
            && !self.all.contains(usual.into())
        {
            return Some(Sender { address: usual.into(), is_proxy: false, is_vouched_for: false });
        }
        let hops = peer.rsplit(',').chain(forwarded.rsplit(','));
        let mut hops =
            hops.filter(|hop| !matches!(*hop, "" | "-" | "unix:")).map_while(address).peekable();
        let (mut sender, mut follows_google) = (None, false);
        let mut is_vouched_for = false;
        while let Some(address) = hops.next() {
            let is_proxy = self.all.contains(address) || (follows_google && hops.peek().is_some());
            sender = Some(Sender { address, is_proxy, is_vouched_for });
            if !is_proxy {
                break;
            }
            is_vouched_for = self.named.contains(address);
            follows_google = self.google.contains(address);
        }
        sender
    }
}
