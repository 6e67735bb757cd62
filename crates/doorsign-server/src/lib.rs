//! The service behind `doorsign serve`: the Gate over HTTP, and the tester page. Its routes are
//! stable; this crate's Rust API is not.

mod access;
mod api;
mod body;
mod guard;
mod lanes;
mod limits;
mod listen;
mod metrics;
mod problem;
mod router;
mod rows;
mod service;
mod spool;
mod tester;

use std::sync::{Arc, LazyLock};

use tokio::net::TcpListener;

pub use access::Access;
pub use guard::{Guard, GuardSettings, LookUp};
pub use service::Service;

use self::spool::Spool;

static STDERR: LazyLock<Spool> =
    LazyLock::new(|| Spool::start(Box::new(std::io::stderr()), Default::default()));

/// Sends the service's log to stderr, one JSON object on each line, and with `requests` one for
/// each request.
pub fn log_to_stderr(requests: bool) {
    use tracing::Level;
    use tracing_subscriber::prelude::*;

    // Only our own events: a library's might quote a URL with its password.
    let ours = tracing_subscriber::filter::Targets::new()
        .with_target("doorsign_server", if requests { Level::DEBUG } else { Level::INFO });
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false);
    let _ =
        tracing_subscriber::registry().with(lines.with_writer(|| &*STDERR)).with(ours).try_init();
}

/// Serves until `stop` ends, and then finishes the requests that are under way.
pub async fn serve(listener: TcpListener, service: Service, stop: impl Future<Output = ()>) {
    let service = Arc::new(service);
    let watch = tokio::spawn(api::watch_store(service.clone()));
    listen::run(listener, router::router(service), Default::default(), stop).await;
    watch.abort();
}
