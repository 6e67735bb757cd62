//! `doorsign serve`: the Gate over HTTP, and the tester page.

mod overrides;

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use doorsign_server::{Access, Service};
use tokio::net::TcpSocket;

use crate::network::{Fetching, OWN_USER_AGENT, block_on};
use crate::status::Status;
use crate::time;

/// Run the HTTP API, and the robots.txt tester for a browser
#[derive(clap::Args)]
#[command(mut_arg("store", |store| store.env("DOORSIGN_STORE").hide_env_values(true)))]
pub struct Args {
    /// Where to listen. Beyond loopback, it needs --token or --no-auth
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:9309", value_parser = parse_address)]
    listen: SocketAddr,
    /// A TOML file with the rate limit, concurrency or rules that single hosts have permitted
    #[arg(long, value_name = "FILE")]
    overrides: Option<std::path::PathBuf>,
    /// Fetch from private, loopback and link-local addresses too
    #[arg(long)]
    allow_private: bool,
    /// Require this bearer token
    #[arg(long, env = "DOORSIGN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Listen beyond loopback with no token, for a network that you trust
    #[arg(long)]
    no_auth: bool,
    /// A name under which clients reach this server; repeat it for several. Addresses and localhost
    /// always work, and with a token any name does
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Log each request
    #[arg(long)]
    access_log: bool,
    /// Leave at least this many seconds between requests to a host; a site can ask for more
    /// [default: what the site asks, else 1]
    #[arg(long, value_name = "S", value_parser = time::seconds, help_heading = "Fetching")]
    delay: Option<Duration>,
    /// How many permits with a hold one host may have at once
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Fetching")]
    concurrency: std::num::NonZeroUsize,
    /// The User-Agent header of the server's own requests
    #[arg(long, value_name = "TEXT", default_value = OWN_USER_AGENT, help_heading = "Fetching")]
    user_agent: String,
    #[command(flatten)]
    fetching: Fetching,
}

pub(super) fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.trim_start_matches(':').parse();
    let found = port.map(|port| SocketAddr::from(([127, 0, 0, 1], port))).ok();
    let found = found.or_else(|| text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("write an address and a port, such as 127.0.0.1:9309")
}

pub fn run(args: &Args) -> Result<Status> {
    // An environment variable that is set but empty most often stands for none.
    let token = args.token.as_deref().map(str::trim).filter(|token| !token.is_empty());
    ensure!(
        token.is_none_or(|token| token.bytes().all(|byte| byte.is_ascii_graphic())),
        "a token may hold only ASCII letters, digits and punctuation"
    );
    ensure!(
        args.listen.ip().to_canonical().is_loopback() || token.is_some() || args.no_auth,
        "other machines could use {}; set DOORSIGN_TOKEN or --token, or add --no-auth",
        args.listen
    );
    let mut gate = args
        .fetching
        .builder(&args.user_agent)
        .public_only(!args.allow_private)
        .concurrency(args.concurrency.get())
        .max_wait(Duration::from_secs(20));
    gate = args.delay.into_iter().fold(gate, |gate, delay| gate.delay(delay));
    if let Some(path) = &args.overrides {
        gate = overrides::apply(path, gate).with_context(|| path.display().to_string())?;
    }
    let service = Service::new(
        gate,
        Access { token: token.map(str::to_owned), hosts: args.allow_host.clone() },
    )?;
    block_on(async {
        let stop = stop_signal()?;
        let listener = listen(args.listen).with_context(|| {
            format!("cannot listen on {}; choose another with --listen", args.listen)
        })?;
        doorsign_server::log_to_stderr(args.access_log);
        println!("The tester is at http://{}/", listener.local_addr()?);
        doorsign_server::serve(listener, service, stop).await;
        Ok(Status::Yes)
    })
}

/// With room for a whole fleet that connects at once.
pub(super) fn listen(address: SocketAddr) -> std::io::Result<tokio::net::TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(4096)
}

/// Ends at Ctrl-C or SIGTERM.
#[cfg(unix)]
pub(super) fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub(super) fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
