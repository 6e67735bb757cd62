//! The guard inside an application. Python and JavaScript only hand it requests.

use std::borrow::Cow;
use std::time::{SystemTime, UNIX_EPOCH};

use doorsign::MAX_ROBOTS_BYTES;
use serde::{Deserialize, Serialize};

use crate::client::browser;
use crate::{
    Error, Networks, Paces, Request, Rules, Settings, Treatment, USUAL_BURST, Verdict, Versions,
    escaped, host_name,
};

/// The owner's choices, as `doorsign guard` has them.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MiddlewareOptions {
    enforce: bool,
    strict: bool,
    pace_all: bool,
    burst: Option<u32>,
    exempt_paths: Vec<String>,
    exempt_addresses: Vec<String>,
    exempt_agents: Vec<String>,
}

/// A request as it was sent.
#[derive(Debug, Clone, Copy)]
pub struct Sent<'a> {
    /// Such as `GET`.
    pub method: &'a str,
    /// The Host header.
    pub host: &'a [u8],
    /// The path and query.
    pub target: &'a [u8],
    /// The User-Agent header.
    pub user_agent: &'a [u8],
    /// The client's address, or nothing.
    pub address: &'a str,
}

type Headers = Vec<(&'static str, Cow<'static, str>)>;

/// What to do about a robot's request.
#[derive(Debug, Serialize)]
pub struct Outcome {
    /// The line to log.
    pub line: String,
    /// The status and headers to answer with, unless it passes.
    pub refusal: Option<(u16, Headers)>,
}

/// One site's guard.
pub struct Middleware {
    enforce: bool,
    burst: u32,
    settings: Settings,
    versions: Versions,
    rules: Option<Rules>,
    paces: Paces,
}

impl Middleware {
    /// A guard that lets every request pass until it is [offered](Self::offer) a file.
    ///
    /// # Errors
    /// If an option has a value that could not be meant.
    pub fn new(options: &MiddlewareOptions) -> Result<Self, Error> {
        let mut addresses = Networks::default();
        for text in &options.exempt_addresses {
            let refusal = |_| Error::new(format_args!("{text:?} is no address or network"));
            addresses.add(&Networks::parse(text).map_err(refusal)?);
        }
        let mut settings =
            Settings::exempting(&options.exempt_paths, addresses, &options.exempt_agents)?;
        settings.strict = options.strict;
        settings.pace_all = options.pace_all;
        let burst = options.burst.unwrap_or(USUAL_BURST);
        if !(1..=10_000).contains(&burst) {
            return Err(Error::new("burst must be from 1 to 10000"));
        }
        Ok(Self {
            enforce: options.enforce,
            burst,
            settings,
            versions: Versions::default(),
            rules: None,
            paces: Paces::default(),
        })
    }

    /// Takes in the file as it is now.
    ///
    /// # Errors
    /// If the last good one stays in force instead.
    pub fn offer(&mut self, text: &[u8], now: SystemTime) -> Result<(), Error> {
        if text.len() > MAX_ROBOTS_BYTES {
            let limit = MAX_ROBOTS_BYTES >> 20;
            return Err(Error::new(format_args!(
                "the robots.txt is larger than the limit of {limit} MiB"
            )));
        }
        let now = doorsign_gate::time::seconds(now);
        let change = self.versions.offer(text, now, now);
        if change
            .map_err(|why| Error::new(format_args!("cannot use the robots.txt: {why}")))?
            .is_some()
        {
            self.rules = self.versions.rules();
        }
        Ok(())
    }

    /// Whether this is a browser's header, whatever the file says. Nearly every request has one.
    pub fn is_browser(user_agent: &[u8]) -> bool {
        user_agent.len() <= crate::client::LONGEST_HEADER
            && str::from_utf8(user_agent).is_ok_and(browser::is_usual)
    }

    /// `None` for a person, and while there is no file.
    pub fn judge(&mut self, sent: &Sent<'_>, now: SystemTime) -> Option<Outcome> {
        let rules = self.rules.as_ref()?;
        let user_agent = String::from_utf8_lossy(sent.user_agent);
        let robot = rules.names().identify(&user_agent)?;
        let host = escaped(sent.host);
        let host = host_name(&host);
        let request = Request {
            method: sent.method,
            target: &escaped(sent.target),
            user_agent: &user_agent,
            address: crate::address(sent.address),
        };
        let treatment = rules.treat(&robot, &request, false, now, &self.settings);
        let wait = match treatment {
            Treatment::Pace(interval) => {
                let since = now.duration_since(UNIX_EPOCH).unwrap_or_default();
                self.paces.admit(&Paces::key(&host, &robot, false), interval, self.burst, since)
            }
            _ => None,
        };
        let verdict = Verdict::of(treatment, wait);
        let is_refused = self.enforce && verdict != Verdict::Allow;
        Some(Outcome {
            line: verdict.log_line(&robot, &host, &request, now),
            refusal: is_refused.then(|| (verdict.status(), verdict.headers(true))),
        })
    }
}
