//! A permit that lasts while its response's body is downloaded.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::Permit;

/// A caller who reads nothing for this long is downloading nothing, and may be waiting for its own
/// next request.
const LONGEST_IDLE: Duration = Duration::from_secs(1);

/// After a download this long, other requests are most likely waiting for the host.
const LONG_DOWNLOAD: Duration = Duration::from_millis(100);
/// They would take its connection at once, before the client has seen that the server closes it.
const TIME_TO_CLOSE: Duration = Duration::from_millis(20);

/// Keeps a host busy until it is ended or dropped, or the body goes unread for a second.
#[derive(Debug)]
pub struct Transfer {
    permit: Arc<Mutex<Option<Permit>>>,
    is_reading: watch::Sender<bool>,
    began: Instant,
}

fn take(permit: &Mutex<Option<Permit>>) -> Option<Permit> {
    permit.lock().unwrap_or_else(PoisonError::into_inner).take()
}

impl Transfer {
    pub(super) fn new(permit: Permit) -> Self {
        let (permit, (is_reading, mut watcher)) =
            (Arc::new(Mutex::new(Some(permit))), watch::channel(false));
        let watched = Arc::downgrade(&permit);
        tokio::spawn(async move {
            loop {
                match timeout(LONGEST_IDLE, watcher.changed()).await {
                    Ok(Ok(())) => {}
                    Err(_) if *watcher.borrow() => {}
                    _ => break drop(watched.upgrade().as_deref().and_then(take)),
                }
            }
        });
        Self { permit, is_reading, began: Instant::now() }
    }

    /// Says that the caller starts or stops waiting for a part of the body.
    pub fn set_reading(&self, is_reading: bool) {
        self.is_reading.send_replace(is_reading);
    }

    /// Ends it. Unlike dropping it, this waits until a shared store knows.
    pub async fn end(self) {
        if let Some(permit) = take(&self.permit) {
            if self.began.elapsed() > LONG_DOWNLOAD {
                sleep(TIME_TO_CLOSE).await;
            }
            permit.release().await;
        }
    }
}
