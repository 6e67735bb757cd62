//! The flags with which `guard`, `export` and `logs` let requests pass.

use anyhow::Result;
use doorsign_guard::{Networks, Settings};

use crate::verification::networks_in;

#[derive(clap::Args)]
#[command(next_help_heading = "Exemptions")]
pub struct Exemptions {
    /// Requests for these paths always pass. Write it as in robots.txt, such as /api/ or /*.xml$
    #[arg(long, value_name = "PATTERN")]
    exempt_path: Vec<String>,
    /// Requests from this address or network, or those in this file, always pass
    #[arg(long, value_name = "CIDR")]
    exempt_address: Vec<String>,
    /// Requests with this name in their User-Agent always pass
    #[arg(long, value_name = "NAME")]
    exempt_agent: Vec<String>,
}

impl Exemptions {
    pub fn settings(&self, strict: bool, pace_all: bool) -> Result<Settings> {
        let mut addresses = Networks::default();
        for argument in &self.exempt_address {
            addresses.add(&networks_in(argument)?);
        }
        let mut settings = Settings::exempting(&self.exempt_path, addresses, &self.exempt_agent)?;
        settings.strict = strict;
        settings.pace_all = pace_all;
        Ok(settings)
    }

    /// The same flags, for a command that is suggested to the user.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let flags = [
            ("--exempt-path", &self.exempt_path),
            ("--exempt-address", &self.exempt_address),
            ("--exempt-agent", &self.exempt_agent),
        ];
        flags
            .into_iter()
            .flat_map(|(flag, values)| values.iter().flat_map(move |value| [flag, value]))
    }
}
