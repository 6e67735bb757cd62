//! What a guard answers and logs, as a service or inside an application.

use std::borrow::Cow;
use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use doorsign::RobotKind;
use percent_encoding::{CONTROLS, percent_encode};
use serde::Serialize;

use crate::{Request, Robot, Treatment, clipped};

/// Of each text in the log, so that a few long requests cannot crowd out the other lines.
const LOGGED_BYTES: usize = 16 << 10;

/// What a request gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It passes.
    Allow,
    /// This line disallows it.
    Disallow(Option<u32>),
    /// It may come back after this long.
    Wait(Duration),
    /// It is not from the robot that it names.
    Impostor,
}

/// Its fields have names that `doorsign logs` knows. In version 1, `version`, `kind` and `method`
/// may be missing.
#[derive(Serialize)]
struct Line<'a> {
    version: u8,
    time: String,
    verdict: &'static str,
    robot: &'a str,
    kind: &'static str,
    host: &'a str,
    method: &'a str,
    request_uri: &'a str,
    /// What the robot gets when the guard enforces.
    status: u16,
    line: Option<u32>,
    client_ip: Option<IpAddr>,
    user_agent: &'a str,
}

/// A header's bytes as ASCII, with the others escaped as in a URL.
pub fn escaped(bytes: &[u8]) -> Cow<'_, str> {
    percent_encode(bytes, CONTROLS).into()
}

impl Verdict {
    /// `wait` is how long it is until the robot's next turn, if it is paced and early.
    pub fn of(treatment: Treatment, wait: Option<Duration>) -> Self {
        match treatment {
            Treatment::Pass | Treatment::Pace(_) => wait.map_or(Self::Allow, Self::Wait),
            Treatment::Impostor => Self::Impostor,
            Treatment::Disallow(line) => Self::Disallow(line),
            Treatment::Closed(wait) => Self::Wait(wait),
        }
    }

    /// Its name in headers, logs and metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Disallow(_) => "disallow",
            Self::Wait(_) => "wait",
            Self::Impostor => "impostor",
        }
    }

    /// The status when the guard enforces.
    pub fn status(self) -> u16 {
        match self {
            Self::Allow => 200,
            Self::Disallow(_) | Self::Impostor => 403,
            Self::Wait(_) => 429,
        }
    }

    fn line(self) -> Option<u32> {
        if let Self::Disallow(line) = self { line } else { None }
    }

    /// The answer's headers, with names in lower case.
    pub fn headers(self, is_enforced: bool) -> Vec<(&'static str, Cow<'static, str>)> {
        let mut headers = vec![("doorsign-verdict", self.name().into())];
        headers.extend(self.line().map(|line| ("doorsign-line", line.to_string().into())));
        if self != Self::Allow {
            // A CDN would show a robot's refusal to people.
            headers.push(("cache-control", "no-store".into()));
        }
        if let (Self::Wait(wait), true) = (self, is_enforced) {
            let seconds = wait.as_nanos().div_ceil(1_000_000_000).max(1);
            headers.push(("retry-after", seconds.to_string().into()));
        }
        headers
    }

    /// The log's JSON for a robot's request, with no line break.
    pub fn log_line(
        self,
        robot: &Robot,
        host: &str,
        request: &Request<'_>,
        now: SystemTime,
    ) -> String {
        // Webhooks and scripts put keys in their queries. A crawler's are what rules are written for.
        let target = match request.target.find(['?', ';']) {
            Some(mark) if robot.kind == RobotKind::Tool && self == Self::Allow => {
                &request.target[..=mark]
            }
            _ => request.target,
        };
        let line = Line {
            version: 1,
            time: doorsign_gate::time::rfc3339(now),
            verdict: self.name(),
            robot: &robot.name,
            kind: robot.kind.as_str(),
            host,
            method: clipped(request.method, 20),
            request_uri: clipped(target, LOGGED_BYTES),
            status: self.status(),
            line: self.line(),
            client_ip: request.address,
            user_agent: &escaped(clipped(request.user_agent, LOGGED_BYTES).as_bytes()),
        };
        serde_json::to_string(&line).expect("a line has only text and numbers")
    }
}
