//! Leaving no half-written output behind when a long job is told to stop.

/// From now on, SIGINT and SIGTERM remove the drafts before they end the process. A build that
/// cannot fetch has nothing that listens for signals.
pub fn discard_drafts_on_signal() {
    #[cfg(all(unix, feature = "fetch"))]
    {
        use tokio::signal::unix::{SignalKind, signal};
        crate::network::block_on(async {
            for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
                let Ok(mut signal) = signal(kind) else { continue };
                tokio::spawn(async move {
                    signal.recv().await;
                    doorsign_io::abandon_drafts(128 + kind.as_raw_value())
                });
            }
        });
    }
}
