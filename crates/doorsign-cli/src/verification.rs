//! The flags with which `logs`, `export` and `guard` tell robots from impostors.

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use doorsign_guard::{Networks, Proofs};
use doorsign_traffic::read_networks;

use crate::network::Fetching;
use crate::source::Source;

#[derive(clap::Args)]
#[command(next_help_heading = "Impostors")]
pub struct Verification {
    /// Tell impostors apart by their operators' published addresses, and by reverse DNS
    #[arg(long)]
    pub verify: bool,
    /// A robot's or an operator's addresses from a file, such as Google=googlebot.json
    #[arg(long, value_name = "[NAME=]FILE")]
    ranges: Vec<String>,
    /// A proxy whose X-Forwarded-For is believed: an address, a network, or a file of them. Private
    /// networks, Cloudflare and Fastly always are
    #[arg(long, value_name = "NETWORK|FILE")]
    trust_proxy: Vec<String>,
    /// For --verify, a table of robots' lists and domains to use instead of the built-in one
    #[arg(long, value_name = "FILE", requires = "verify")]
    fleets: Option<PathBuf>,
    /// For --verify, the name server to ask [default: the system's]
    #[arg(long, value_name = "ADDRESS[:PORT]", requires = "verify", value_parser = name_server)]
    dns: Option<SocketAddr>,
}

fn name_server(text: &str) -> Result<SocketAddr, &'static str> {
    let bare = text.parse::<IpAddr>().map(|address| SocketAddr::new(address, 53));
    bare.or_else(|_| text.parse()).map_err(|_| "write an address, such as 127.0.0.53")
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Source::File(path.into()).read(doorsign::MAX_ROBOTS_BYTES, "list")
}

/// Addresses and networks, or a file of them.
pub fn networks_in(argument: &str) -> Result<Networks> {
    Networks::parse(argument).or_else(|_| {
        let list = read(argument.as_ref())
            .with_context(|| format!("{argument} is no address or network"))?;
        read_networks(&list).context(argument.to_owned())
    })
}

impl Verification {
    /// What the flags say without the network.
    pub fn proofs(&self) -> Result<Proofs> {
        #[cfg(not(feature = "verify"))]
        if self.verify || self.fleets.is_some() || self.dns.is_some() {
            return Err(crate::left_out::refusal("verify robots", "verify"));
        }
        let mut proofs = Proofs::default();
        for argument in &self.ranges {
            let (owner, path) = argument
                .split_once('=')
                .map_or((None, &**argument), |(owner, path)| (Some(owner), path));
            let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
            let networks = read_networks(&read(path.as_ref())?);
            networks.and_then(|list| proofs.give(owner, &stem, list)).context(path.to_owned())?;
        }
        for argument in &self.trust_proxy {
            proofs.proxies.trust(&networks_in(argument)?);
        }
        Ok(proofs)
    }

    /// The same, with the lists that `--verify` fetches.
    pub fn fetch_proofs(&self, fetching: &Fetching) -> Result<Proofs> {
        let proofs = self.proofs()?;
        #[cfg(feature = "verify")]
        if let Some(lists) = self.lists(fetching)? {
            let mut proofs = proofs;
            if let problems @ [first, ..] =
                &crate::network::block_on(lists.load_into(&mut proofs))[..]
            {
                let lists = crate::terminal::count(problems.len(), "address list");
                crate::terminal::warning(format_args!(
                    "{lists} could not be fetched, and so rule nobody out: {first}"
                ));
            }
            return Ok(proofs);
        }
        let _ = fetching;
        Ok(proofs)
    }

    /// The name server of `--verify`, if that was given.
    #[cfg(feature = "verify")]
    pub fn dns(&self) -> Result<Option<doorsign_traffic::Dns>> {
        let dns = self.verify.then(|| doorsign_traffic::Dns::new(self.dns));
        dns.transpose().context("cannot use DNS; name a server with --dns")
    }

    /// The lists of `--verify`, if it was given.
    #[cfg(feature = "verify")]
    pub fn lists(&self, fetching: &Fetching) -> Result<Option<doorsign_traffic::Lists>> {
        use doorsign_guard::Fleet;

        if !self.verify {
            return Ok(None);
        }
        let fleets = match &self.fleets {
            None => Fleet::known().to_vec(),
            Some(path) => Fleet::parse(&String::from_utf8_lossy(&read(path)?))
                .with_context(|| path.display().to_string())?,
        };
        let caches = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
        let caches =
            caches.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let cache = caches.map(|folder| folder.join("doorsign/ranges"));
        Ok(Some(doorsign_traffic::Lists {
            fleets,
            gate: fetching.builder_for(None).build()?,
            cache,
        }))
    }

    /// The same flags, for a command that is suggested to the user.
    pub fn words(&self) -> Vec<&str> {
        let ranges = self.ranges.iter().flat_map(|list| ["--ranges", list]);
        let proxies = self.trust_proxy.iter().flat_map(|proxy| ["--trust-proxy", proxy]);
        self.verify.then_some("--verify").into_iter().chain(ranges).chain(proxies).collect()
    }
}
