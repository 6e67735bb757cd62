//! Forward-confirmed reverse DNS.

use std::net::SocketAddr;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::{Name, RData, RecordType};

use doorsign_guard::{Claim, Error};

/// Whoever owns an address can give it any number of names.
const MOST_NAMES: usize = 4;

/// A resolver.
#[derive(Clone)]
pub struct Dns(TokioResolver);

impl Dns {
    /// One that asks `server`, or else the system's name servers.
    ///
    /// # Errors
    /// If the system's settings cannot be read.
    pub fn new(server: Option<SocketAddr>) -> Result<Self, Error> {
        let mut builder = match server {
            None => TokioResolver::builder_tokio().map_err(Error::new)?,
            Some(server) => {
                let mut config = NameServerConfig::udp_and_tcp(server.ip());
                config.connections.iter_mut().for_each(|link| link.port = server.port());
                let config = ResolverConfig::from_name_servers(vec![config]);
                TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
            }
        };
        let options = builder.options_mut();
        (options.timeout, options.attempts) = (Duration::from_secs(2), 1);
        (options.use_hosts_file, options.cache_size) = (ResolveHosts::Never, 256);
        builder.build().map(Self).map_err(Error::new)
    }

    /// Whether the address has a name under one of the domains that leads back to it. `None` if a
    /// look-up failed, which proves nothing.
    pub async fn confirm(&self, claim: &Claim) -> Option<bool> {
        let pointers = self.records(claim.address.into(), RecordType::PTR).await?;
        let names = pointers.into_iter().filter_map(|record| match record {
            RData::PTR(pointer) => Some(pointer.0),
            _ => None,
        });
        let is_under = |name: &Name, rented: bool| {
            let domains = claim.domains.iter().filter(|domain| domain.starts_with('?') == rented);
            let mut zones =
                domains.filter_map(|domain| Name::from_ascii(domain.trim_start_matches('?')).ok());
            zones.any(|zone| zone.zone_of(name))
        };
        let kind = if claim.address.is_ipv4() { RecordType::A } else { RecordType::AAAA };
        let mut verdict = (!names.clone().any(|name| is_under(&name, true))).then_some(false);
        for name in names.filter(|name| is_under(name, false)).take(MOST_NAMES).collect::<Vec<_>>()
        {
            match self.records(name, kind).await {
                Some(found) if found.iter().any(|data| data.ip_addr() == Some(claim.address)) => {
                    return Some(true);
                }
                // Some of Baidu's real names lead nowhere.
                Some(found) if !found.is_empty() => {}
                _ => verdict = None,
            }
        }
        verdict
    }

    /// The same for each of many claims, a few dozen at a time.
    pub async fn confirm_all(&self, claims: &[Claim]) -> Vec<Option<bool>> {
        stream::iter(claims).map(|claim| self.confirm(claim)).buffered(64).collect().await
    }

    /// Empty if the server says that there are none, and `None` if it does not say.
    async fn records(&self, name: Name, kind: RecordType) -> Option<Vec<RData>> {
        match self.0.lookup(name, kind).await {
            Ok(found) => Some(found.answers().iter().map(|record| record.data.clone()).collect()),
            Err(error) => error.is_no_records_found().then(Vec::new),
        }
    }
}
