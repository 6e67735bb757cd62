//! Tests of reading logs, and of judging robots.

mod formats;
mod logs;

use doorsign_traffic::{LogReport, Logs};

fn report(mut logs: Logs, log: impl AsRef<[u8]>) -> LogReport {
    logs.read(log.as_ref(), "log");
    logs.finish()
}
