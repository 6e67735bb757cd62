//! `doorsign key`: the key with which a robot signs its requests.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use doorsign_gate::{DIRECTORY_PATH, DIRECTORY_TYPE, SignatureAgent};
use doorsign_net::{KeyDirectory, SigningKey};

use crate::status::Status;
use crate::{output, terminal};

/// How long the directory's own signature is valid. A static host cannot renew it.
const DIRECTORY_LIFE: Duration = Duration::from_secs(365 * 24 * 3600);

/// Make and publish a key for signing requests (Web Bot Auth)
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make an Ed25519 private key
    New {
        /// The file to make. Only you can read it
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
    },
    /// Print the public key directory, and on stderr the headers to serve it with
    Directory {
        /// The private keys' files. To change keys, publish the old and the new one for a while
        #[arg(required = true, value_name = "KEY")]
        keys: Vec<PathBuf>,
        /// The site that will serve it. With this, the headers include a signature
        #[arg(long, value_name = "URL")]
        signature_agent: Option<String>,
    },
}

pub fn run(args: &Args) -> Result<Status> {
    match &args.action {
        Action::New { output } => create(output)?,
        Action::Directory { keys, signature_agent } => {
            print_directory(keys, signature_agent.as_deref().map(str::parse).transpose()?)?;
        }
    }
    Ok(Status::Yes)
}

fn create(path: &Path) -> Result<()> {
    let name = path.display();
    ensure!(!path.exists(), "{name} exists, and a key is never replaced; choose another name");
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(path);
    file.and_then(|mut file| file.write_all(SigningKey::generate().as_bytes()))
        .with_context(|| format!("cannot write {name}"))?;
    terminal::note(format_args!(
        "made {name}; keep it secret, and publish what `doorsign key directory {name}` prints"
    ));
    Ok(())
}

fn print_directory(paths: &[PathBuf], agent: Option<SignatureAgent>) -> Result<()> {
    let keys = paths.iter().map(SigningKey::load).collect::<Result<Vec<_>, _>>()?;
    let directory = KeyDirectory(&keys);
    let now = SystemTime::now();
    let headers = match &agent {
        Some(agent) => {
            keys.iter().try_for_each(|key| agent.check_key(key.id()))?;
            directory.headers(agent, now, now + DIRECTORY_LIFE).to_vec()
        }
        None => vec![("Content-Type", DIRECTORY_TYPE.to_owned())],
    };
    // With no line break, since the digest is of these very bytes.
    let mut out = output::stdout();
    out.write_all(directory.body().as_bytes())?;
    out.flush()?;

    // In the syntax of a static host's `_headers` file.
    let mut errors = std::io::stderr().lock();
    writeln!(
        errors,
        "\n# Serve it unchanged at this path, with no redirect, and with these headers."
    )?;
    writeln!(errors, "{DIRECTORY_PATH}")?;
    headers.iter().try_for_each(|(name, value)| writeln!(errors, "  {name}: {value}"))?;
    let advice = match agent {
        Some(_) => "The signature is valid for a year. Run this again before then.",
        None => "Cloudflare also needs a signature. For that, add --signature-agent URL.",
    };
    Ok(writeln!(errors, "# {advice}")?)
}
