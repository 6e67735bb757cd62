//! Where input comes from: a file, stdin or a site.

use std::collections::HashSet;
use std::convert::Infallible;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use doorsign_gate::{Target, without_password};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Stdin,
    File(PathBuf),
    Url(Target),
}

impl FromStr for Source {
    type Err = Infallible;

    /// `example.com` is a site, unless a file or folder has that name.
    fn from_str(text: &str) -> Result<Self, Infallible> {
        let host = text.split('/').next().unwrap_or(text);
        Ok(match if Path::new(host).exists() { Target::parse(text) } else { Target::typed(text) } {
            _ if text == "-" => Self::Stdin,
            Ok(url) => Self::Url(url),
            Err(_) => Self::File(text.into()),
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("stdin"),
            // A malformed URL is taken for a file's name.
            Self::File(path) => without_password(&path.to_string_lossy()).fmt(f),
            Self::Url(url) => url.fmt(f),
        }
    }
}

impl Source {
    /// A file or stdin.
    pub fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Stdin => Box::new(io::stdin()),
            Self::File(path) if path.is_dir() => bail!("cannot read {self}: it is a folder"),
            Self::File(path) => {
                Box::new(File::open(path).with_context(|| format!("cannot read {self}"))?)
            }
            Self::Url(url) => bail!("{url} is not a file; save it as one first"),
        })
    }

    /// The whole of a file or stdin, unless it is longer than `limit`, which is a `kind`'s.
    pub fn read(&self, limit: usize, kind: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?
            .take(limit as u64 + 1)
            .read_to_end(&mut bytes)
            .with_context(|| format!("cannot read {self}"))?;
        ensure!(
            bytes.len() <= limit,
            "{self} is larger than {} MiB, the limit for a {kind}",
            limit >> 20
        );
        Ok(bytes)
    }
}

/// `[HOST=]SOURCE`
#[derive(Clone)]
pub struct SiteSource {
    pub host: Option<String>,
    pub source: Source,
}

impl SiteSource {
    pub fn ensure_distinct(sites: &[Self]) -> Result<()> {
        let mut hosts = HashSet::new();
        ensure!(
            sites.iter().all(|site| hosts.insert(&site.host)),
            "two files are for the same host; write --robots HOST=SOURCE for each site"
        );
        Ok(())
    }
}

impl FromStr for SiteSource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pair = text
            .split_once('=')
            .filter(|(host, _)| !host.contains('/') && !Path::new(text).exists());
        let Ok(source) = pair.map_or(text, |(_, source)| source).parse();
        Ok(Self { host: pair.map(|(host, _)| host_parser(host)).transpose()?, source })
    }
}

/// A host, however it is typed: as a URL, or in its own script.
pub fn host_parser(text: &str) -> Result<String, &'static str> {
    let url = Target::parse(text).or_else(|_| Target::parse(format!("http://{text}")));
    url.map(|url| url.host().to_owned()).map_err(|_| "write a host, such as example.com")
}
