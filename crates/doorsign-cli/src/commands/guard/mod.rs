//! `doorsign guard`: the service that a web server asks about each request.

mod memory;
mod poll;
mod site;

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use doorsign_server::{Guard, GuardSettings};

use self::site::Site;
use super::serve::{listen, parse_address, stop_signal};
use crate::exemptions::Exemptions;
use crate::network::{Fetching, block_on};
use crate::source::SiteSource;
use crate::status::Status;
use crate::verification::Verification;
use crate::{terminal, time};

#[derive(Clone, Copy, clap::ValueEnum)]
enum WebServer {
    #[value(hide = true)]
    Nginx,
    Caddy,
    Traefik,
}

/// Enforce a robots.txt for Caddy or Traefik
#[derive(clap::Args)]
#[command(mut_arg("store", |store| store.env("DOORSIGN_STORE").hide_env_values(true)))]
pub struct Args {
    /// The robots.txt: a file, or a site or URL to fetch. With HOST= it is for that host alone;
    /// repeat it for several
    #[arg(long, value_name = "[HOST=]SOURCE", required_unless_present = "print")]
    robots: Vec<SiteSource>,
    /// Refuse with 403 and 429. Without this, the guard only logs what it would refuse
    #[arg(long)]
    enforce: bool,
    /// Hold tools to the whole file too, such as curl, monitors and webhooks
    #[arg(long)]
    strict: bool,
    /// Append robots' requests to this file, and open it again on SIGHUP [default: stdout]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Where to listen. Only the web server should be able to reach it
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:9310", value_parser = parse_address)]
    listen: SocketAddr,
    /// Print that server's configuration, and do nothing else
    #[arg(long, value_name = "SERVER", value_enum, ignore_case = true)]
    print: Option<WebServer>,
    /// Hold a new rule against robots only after this many seconds; they may take 86400 to notice it
    #[arg(long, value_name = "S", default_value = "0", value_parser = time::seconds)]
    grace: Duration,
    /// How many requests a robot may make at once before its rate limit applies
    #[arg(long, value_name = "N", default_value_t = doorsign_guard::USUAL_BURST, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    burst: u32,
    /// Also slow the search crawlers that say they ignore Crawl-delay. They then crawl less
    #[arg(long)]
    pace_all: bool,
    #[command(flatten)]
    exemptions: Exemptions,
    #[command(flatten)]
    verification: Verification,
    #[command(flatten)]
    fetching: Fetching,
}

fn configuration(server: WebServer, mut guard: SocketAddr) -> Result<String> {
    let template = match server {
        WebServer::Nginx => bail!(
            "nginx can ask a guard only with auth_request, which can open pages that need a \
             password. Remove any such snippet, and use: doorsign export nginx"
        ),
        WebServer::Caddy => include_str!("Caddyfile"),
        WebServer::Traefik => include_str!("traefik.yml"),
    };
    if guard.ip().is_unspecified() {
        guard.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let spare_port = guard.port().checked_add(1).unwrap_or(u16::MAX - 1);
    Ok(template.replace("GUARD", &guard.to_string()).replace("SPARE_PORT", &spare_port.to_string()))
}

pub fn run(args: &Args) -> Result<Status> {
    if let Some(server) = args.print {
        std::io::stdout().write_all(configuration(server, args.listen)?.as_bytes())?;
        return Ok(Status::Yes);
    }
    SiteSource::ensure_distinct(&args.robots)?;
    if !args.enforce {
        terminal::note("only watching: nobody is refused until you add --enforce");
    }
    doorsign_server::log_to_stderr(false);
    let guard = new_guard(args)?;
    block_on(async {
        let stop = stop_signal()?;
        reopen_on_hangup(args.log.clone(), guard.clone())?;
        let sites =
            args.robots.iter().map(|site| Site::new(site.clone(), args.grace, guard.clone()));
        poll::start(sites.collect(), &args.fetching).await?;
        let listener = listen(args.listen).with_context(|| {
            format!("cannot listen on {}; choose another with --listen", args.listen)
        })?;
        guard.serve(listener, stop).await;
        Ok(Status::Yes)
    })
}

fn open_log(path: &Path) -> Result<Box<dyn Write + Send>> {
    let file = std::fs::File::options().append(true).create(true).open(path);
    Ok(Box::new(file.with_context(|| format!("cannot write {}", path.display()))?))
}

/// logrotate moves the log away, and then sends SIGHUP.
#[cfg(unix)]
fn reopen_on_hangup(log: Option<PathBuf>, guard: Arc<Guard>) -> Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut hangups = signal(SignalKind::hangup())?;
    tokio::spawn(async move {
        while hangups.recv().await.is_some() {
            let Some(path) = &log else { continue };
            match tokio::task::block_in_place(|| open_log(path)) {
                Ok(file) => guard.set_log(file),
                Err(error) => {
                    let (path, problem) = (path.display().to_string(), format!("{error:#}"));
                    guard.report_fault("log", &path, &problem, "the log stays in its old file");
                }
            }
        }
    });
    Ok(())
}

#[cfg(not(unix))]
fn reopen_on_hangup(_: Option<PathBuf>, _: Arc<Guard>) -> Result<()> {
    Ok(())
}

fn new_guard(args: &Args) -> Result<Arc<Guard>> {
    let proofs = args.verification.proofs()?;
    let store = args.fetching.store().map(|url| block_on(async { doorsign_net::store::open(url) }));
    let settings = GuardSettings {
        enforce: args.enforce,
        settings: args.exemptions.settings(args.strict, args.pace_all)?,
        log: args.log.as_deref().map_or_else(|| Ok(Box::new(std::io::stdout()) as _), open_log)?,
        burst: args.burst,
        store: store.transpose()?,
        look_up: None,
    };
    #[cfg(feature = "verify")]
    if let Some((lists, dns)) =
        args.verification.lists(&args.fetching)?.zip(args.verification.dns()?)
    {
        let look_up: doorsign_server::LookUp = Box::new(move |claim| {
            let dns = dns.clone();
            Box::pin(async move { dns.confirm(&claim).await })
        });
        let guard = Guard::new(GuardSettings { look_up: Some(look_up), ..settings });
        guard.set_proofs(proofs.clone());
        let served = guard.clone();
        // The guard starts without the lists, and looks each hour whether they are still fresh.
        std::thread::spawn(move || {
            loop {
                let mut proofs = proofs.clone();
                for problem in block_on(lists.load_into(&mut proofs)) {
                    served.report_fault(
                        "list",
                        "--verify",
                        &problem.to_string(),
                        "the list rules nobody out",
                    );
                }
                served.set_proofs(proofs);
                std::thread::sleep(Duration::from_secs(3600));
            }
        });
        return Ok(guard);
    }
    let guard = Guard::new(settings);
    guard.set_proofs(proofs);
    Ok(guard)
}
