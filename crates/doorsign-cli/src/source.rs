//! Where input comes from: a file, or stdin.

use std::convert::Infallible;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Stdin,
    File(PathBuf),
}

impl FromStr for Source {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(if text == "-" { Self::Stdin } else { Self::File(text.into()) })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("stdin"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

impl Source {
    /// The whole content, unless it is longer than `limit`, which is a `kind`'s.
    pub fn read(&self, limit: usize, kind: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut read =
            |reader: &mut dyn Read| reader.take(limit as u64 + 1).read_to_end(&mut bytes);
        match self {
            Self::Stdin => read(&mut io::stdin()),
            Self::File(path) => File::open(path).and_then(|mut file| read(&mut file)),
        }
        .with_context(|| format!("cannot read {self}"))?;
        ensure!(
            bytes.len() <= limit,
            "{self} is larger than {} MiB, the limit for a {kind}",
            limit >> 20
        );
        Ok(bytes)
    }

    pub fn read_robots(&self) -> Result<Vec<u8>> {
        self.read(doorsign::MAX_ROBOTS_BYTES, "robots.txt")
    }
}
