//! `doorsign host`: what a store holds of a host.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use doorsign_json::Host;
use doorsign_net::Gate;

use crate::network::{OWN_USER_AGENT, block_on};
use crate::output::{self, Format, Stdout};
use crate::status::Status;
use crate::terminal::{HEADING, Styled, count, safe};

/// Show or clear a host's rate limit and cached files in a store
#[derive(clap::Args)]
pub struct Args {
    /// The host, such as example.com. It covers every port
    name: String,
    /// The store: sqlite:PATH, or a Valkey or Redis such as redis://localhost:6379
    #[arg(long, value_name = "URL", env = "DOORSIGN_STORE", hide_env_values = true)]
    store: String,
    /// Forget what is shown. Running crawlers notice
    #[arg(long)]
    clear: bool,
    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

pub fn run(args: &Args) -> Result<Status> {
    // A mistyped path would otherwise make a new store, in which all is well.
    if let Some(path) = args.store.strip_prefix("sqlite:") {
        ensure!(
            std::path::Path::new(path.strip_prefix("//").unwrap_or(path)).exists(),
            "there is no store at {path}"
        );
    }
    let gate = Gate::builder(OWN_USER_AGENT).store(&args.store).build()?;
    let known = if args.clear {
        block_on(gate.forget_host(&args.name))
    } else {
        block_on(gate.host(&args.name))
    };
    let (host, mut out) = (Host::new(&known?, args.clear), output::stdout());
    match args.format {
        Format::Json => output::write_json(&mut out, &host)?,
        Format::Text => write_text(&mut out, &host)?,
    }
    out.flush()?;
    Ok(Status::Yes)
}

fn write_text(out: &mut Stdout, host: &Host) -> io::Result<()> {
    writeln!(out, "{}", Styled(HEADING, &host.host))?;
    let last = host.last_start.zip(host.interval);
    let lines = [
        (
            "next request",
            Some(if host.wait > 0.0 { format!("in {} s", host.wait) } else { "now".to_owned() }),
        ),
        (
            "last request",
            last.map(|(ago, interval)| format!("{ago} s ago, with an interval of {interval} s")),
        ),
        (
            "Retry-After",
            (host.retry_after > 0.0).then(|| format!("{} s are left", host.retry_after)),
        ),
        (
            "back-off",
            (host.doublings > 0).then(|| {
                format!("the interval is doubled {}", count(host.doublings as usize, "time"))
            }),
        ),
        ("permits held", (host.permits > 0).then(|| host.permits.to_string())),
        ("files", host.files.is_empty().then(|| "none is cached".to_owned())),
    ];
    for (name, value) in lines {
        value.map_or(Ok(()), |value| writeln!(out, "  {name:13} {value}"))?;
    }
    for file in &host.files {
        let state = file.bytes.map_or(file.state.to_owned(), |bytes| count(bytes, "byte"));
        let failure = file.failure.as_ref().map_or_else(String::new, |failure| {
            format!(" (the last try failed: {})", safe(failure))
        });
        writeln!(out, "  {}: {state}{failure}, until {}", safe(&file.url), file.fresh_until)?;
    }
    if host.cleared { writeln!(out, "All of this is now forgotten.") } else { Ok(()) }
}
