//! A site's visitors: reading access logs, verifying robots, and writing rules for web
//! servers. The commands that use it are stable; this crate's Rust API is not.
//!
//! ```
//! use doorsign::Robots;
//! use doorsign_guard::Rules;
//! use doorsign_traffic::Logs;
//!
//! let mut logs = Logs::new(Rules::new(Robots::parse("User-agent: *\nDisallow: /cart\n")));
//! let line = r#"192.0.2.1 - - [01/May/2026:10:00:00 +0000] "GET /cart HTTP/1.1" 200 5 "-" "MyBot/1.0""#;
//! logs.read(line.as_bytes(), "access.log");
//! assert_eq!(logs.finish().robots[0].disallowed, 1);
//! ```

mod export;
mod format;
mod logs;
#[cfg(feature = "verify")]
mod verify;

use std::io::Read;

use doorsign_guard::{Error, Networks};
pub use export::{Export, ExportOptions, Server, nginx_server_part};
pub use format::LogFormat;
pub use logs::{
    Breach, BrowserReport, Day, FileReport, LogReport, Logs, RobotReport, SiteFile, Suspect, Volume,
};
#[cfg(feature = "verify")]
pub use verify::{Dns, Lists};

/// A list of addresses as it was saved or served, packed or not.
///
/// # Errors
/// As for [`Networks::parse`].
pub fn read_networks(list: &[u8]) -> Result<Networks, Error> {
    let mut bytes = Vec::new();
    doorsign_io::unpack(list)
        .and_then(|text| text.take(64 << 20).read_to_end(&mut bytes))
        .map_err(Error::new)?;
    Networks::parse(&String::from_utf8_lossy(&bytes))
}
