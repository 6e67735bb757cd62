//! The file of what single hosts have permitted.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use doorsign_net::GateBuilder;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    hosts: BTreeMap<String, Permitted>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Permitted {
    /// Seconds between requests.
    pace: Option<f64>,
    concurrency: Option<std::num::NonZeroUsize>,
    rules: Option<String>,
}

pub fn apply(path: &Path, mut gate: GateBuilder) -> Result<GateBuilder> {
    let (bytes, mut text) = (
        crate::source::Source::File(path.into()).read(doorsign::MAX_ROBOTS_BYTES, "list")?,
        String::new(),
    );
    doorsign_io::as_text(&bytes[..]).read_to_string(&mut text)?;
    let file: File = toml::from_str(&text).map_err(|error: toml::de::Error| {
        let line = 1 + error
            .span()
            .map_or(0, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
        anyhow::anyhow!(
            "line {line}: {}; a host's table starts like [hosts.\"example.com\"]",
            error.message()
        )
    })?;
    for (host, permitted) in file.hosts {
        if let Some(seconds) = permitted.pace {
            gate = gate.override_pace(
                &host,
                Duration::try_from_secs_f64(seconds)
                    .with_context(|| format!("the rate limit of {host}"))?,
            );
        }
        gate = permitted
            .concurrency
            .into_iter()
            .fold(gate, |gate, permits| gate.override_concurrency(&host, permits.get()));
        gate =
            permitted.rules.into_iter().fold(gate, |gate, rules| gate.override_rules(&host, rules));
    }
    Ok(gate)
}
