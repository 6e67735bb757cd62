//! A site's robots.txt, as the audited robot reads it.

use doorsign::{Agent, Dialect, Policy, Robots};
use doorsign_gate::{RobotsFile, Target};
use indexmap::IndexMap;

use super::conflict::{Conflict, ROBOTS_STATUS, ROBOTS_TYPE};

/// The rule that keeps a robot from a URL.
pub(super) struct Blocker {
    pub line: u32,
    pub cause: String,
    /// "line 2 of robots.txt (Disallow: /a) keeps Googlebot from it"
    pub clause: String,
}

/// One robot's policy on each origin that was entered.
pub(super) struct Rules {
    pub agent: Agent,
    policies: IndexMap<String, Policy>,
}

impl Rules {
    pub fn new(agent: Agent) -> Self {
        Self { agent, policies: IndexMap::new() }
    }

    /// Google fetches images under another name, which a file may treat otherwise.
    pub fn for_images(agent: &Agent) -> Self {
        Self::new(if agent.name() == "Googlebot" {
            Agent::new("Googlebot-Image")
        } else {
            agent.clone()
        })
    }

    pub fn learn(&mut self, url: &Target, file: &[u8]) {
        self.policies
            .insert(url.origin().to_owned(), Policy::parse_as(file, &self.agent, Dialect::Auto));
    }

    pub fn blocker(&self, url: &str) -> Option<Blocker> {
        let target = Target::parse(url).ok()?;
        let decision = self.policies.get(target.origin())?.check(target.as_str());
        let rule = decision.rule().filter(|_| !decision.allowed())?;
        let cause = format!("line {} of robots.txt ({rule})", rule.line());
        Some(Blocker {
            clause: format!("{cause} keeps {} from it", self.agent.name()),
            cause,
            line: rule.line(),
        })
    }
}

/// What is wrong with the way that the robots.txt at `url` is served.
pub(super) fn fault_of(file: &RobotsFile, url: &str) -> Option<Conflict> {
    let served_as = file.content_type().unwrap_or("no type");
    let (kind, cause, message) = match (file.failure(), file.status_in_place_of_file(), file.body())
    {
        _ if file.is_withheld() => return None,
        (Some(failure), ..) => (
            ROBOTS_STATUS,
            failure.to_owned(),
            format!("It cannot be fetched ({failure}), so robots may fetch nothing."),
        ),
        (_, Some(status), _) => {
            let status = format!("HTTP {status}");
            let message = format!(
                "It ends in {status}, which robots take as permission to fetch everything."
            );
            (ROBOTS_STATUS, status, message)
        }
        (.., Some(body)) if Robots::parse(body).is_html() => return Some(html_in_place(url)),
        (.., Some([_, ..])) if !served_as.to_ascii_lowercase().starts_with("text/plain") => (
            ROBOTS_TYPE,
            served_as.to_owned(),
            format!("It is served as {served_as}, not as text/plain."),
        ),
        _ => return None,
    };
    Some(kind.at(url, &cause, message))
}

pub(super) fn html_in_place(url: &str) -> Conflict {
    ROBOTS_TYPE.at(
        url,
        "an HTML page",
        "It is an HTML page, in which robots find no rules.".to_owned(),
    )
}
