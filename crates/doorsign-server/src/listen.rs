//! Accepts connections, and ends them gracefully.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use prometheus_client::metrics::counter::Counter;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutWriter;

use crate::limits;

/// How requests are read.
#[derive(Default)]
pub struct Reading {
    /// Whether to take as many headers as a web server may pass on.
    pub is_lenient: bool,
    /// The requests that could not be parsed.
    pub unparsed: Counter,
}

/// `axum::serve` has no time-out for headers, so idle clients would keep their sockets for good.
pub async fn run(
    listener: TcpListener,
    router: Router,
    reading: Reading,
    stop: impl Future<Output = ()>,
) {
    let (mut stop, connections, mut http) =
        (pin!(stop), GracefulShutdown::new(), http1::Builder::new());
    http.timer(TokioTimer::new()).header_read_timeout(limits::HEADER_TIME);
    if reading.is_lenient {
        http.max_headers(1000).max_buf_size(2 << 20);
    }
    if let Ok(address) = listener.local_addr() {
        tracing::info!(url = format!("http://{address}/"), "listening");
    }
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        match accepted {
            Ok((socket, _)) => {
                let _ = socket.set_nodelay(true);
                let mut socket = TimeoutWriter::new(socket);
                socket.set_timeout(Some(limits::STALL_TIME));
                let socket = Box::pin(socket);
                let service = TowerToHyperService::new(router.clone());
                let serving =
                    connections.watch(http.serve_connection(TokioIo::new(socket), service));
                let unparsed = reading.unparsed.clone();
                tokio::spawn(async move {
                    if let Some(error) = serving.await.err().filter(hyper::Error::is_parse)
                        && (unparsed.inc() + 1).is_power_of_two()
                    {
                        tracing::warn!(%error, "a request could not be parsed");
                    }
                });
            }
            // Most often the process is out of sockets, which passes.
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        }
    }
    drop(listener);
    tracing::info!("stopping");
    let finished =
        tokio::time::timeout(limits::SHUTDOWN_TIME, connections.shutdown()).await.is_ok();
    tracing::info!(finished, "stopped");
    crate::STDERR.finish().await;
}
