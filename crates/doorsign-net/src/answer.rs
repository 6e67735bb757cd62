//! The Gate's answer for one URL.

use std::fmt;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use doorsign::internal::Detached;
use doorsign::{Agent, Cause, Decision, Dialect, Policy, Rule, Verdict};

use crate::RobotsFile;
use crate::transport::status_line;

/// One robot's policy at one site, and where it came from.
#[derive(Debug)]
pub struct Site {
    /// The robot's part of the file.
    pub policy: Policy,
    /// `None` for a policy that was not fetched.
    pub(crate) file: Option<Arc<RobotsFile>>,
}

static NO_SITE: LazyLock<Arc<Site>> =
    LazyLock::new(|| Site::local(Policy::parse("", Agent::unnamed())));

impl Site {
    /// A policy from a local file.
    pub fn local(policy: Policy) -> Arc<Self> {
        Arc::new(Self { policy, file: None })
    }

    /// What a fetched file asks of `agent`.
    pub fn fetched(file: Arc<RobotsFile>, agent: &Agent, dialect: Dialect) -> Arc<Self> {
        let policy = Policy::parse_as(file.body().unwrap_or_default(), agent, dialect);
        Arc::new(Self { policy, file: Some(file) })
    }

    /// The answer for a URL of this site at `time`, pace aside.
    pub fn answer(self: Arc<Self>, url: &[u8], time: SystemTime) -> Answer {
        let mut decision = Detached::new(self.policy.check_at(url, time));
        let mut wait = None;
        if let Some(file) = self.file.as_ref().filter(|_| decision.cause == Cause::NoGroup) {
            if file.store_is_down {
                wait = Some((Cause::StoreUnavailable, time + crate::store::RETRY));
            } else if file.is_unreachable() {
                decision.cause = Cause::RobotsUnreachable;
            } else if file.body().is_none() {
                decision.cause = Cause::NoRobotsTxt;
            }
        }
        Answer { site: self, decision, wait }
    }
}

/// May this URL be fetched, and why. As an error, it is the reason for a refusal.
#[derive(Clone)]
pub struct Answer {
    site: Arc<Site>,
    decision: Detached,
    /// Where the host's pace holds back a URL that the file allows: why, and until when.
    wait: Option<(Cause, SystemTime)>,
}

impl Answer {
    /// The answer for text that names no site.
    pub(crate) fn invalid(text: &str) -> Self {
        let cause = if text.len() > doorsign::MAX_URL_BYTES {
            Cause::UrlTooLong
        } else {
            Cause::InvalidUrl
        };
        NO_SITE.clone().answer(b"/", SystemTime::UNIX_EPOCH).with_cause(cause)
    }

    pub(crate) fn delayed(self, cause: Cause, until: SystemTime) -> Self {
        Self { wait: Some((cause, until)), ..self }
    }

    pub(crate) fn with_cause(mut self, cause: Cause) -> Self {
        self.decision.cause = cause;
        self
    }

    fn decision(&self) -> Decision<'_> {
        self.decision.attach(&self.site.policy)
    }

    /// The answer.
    pub fn verdict(&self) -> Verdict {
        self.cause().verdict()
    }

    /// Whether the verdict is [`Verdict::Allow`].
    pub fn allowed(&self) -> bool {
        self.verdict() == Verdict::Allow
    }

    /// Why, as a stable code.
    pub fn cause(&self) -> Cause {
        self.wait.map_or(self.decision.cause, |(cause, _)| cause)
    }

    /// The line of robots.txt that decided, if one did.
    pub fn rule(&self) -> Option<Rule<'_>> {
        self.decision().rule().filter(|_| self.wait.is_none())
    }

    /// That line's number, from 1.
    pub fn line(&self) -> Option<u32> {
        self.rule().map(|rule| rule.line())
    }

    /// The site's own least time between requests, whatever the verdict.
    pub fn interval(&self) -> Option<Duration> {
        self.decision().interval()
    }

    /// For [`Verdict::Wait`], when to ask again.
    pub fn opens_at(&self) -> Option<SystemTime> {
        self.wait.map(|(_, until)| until).or_else(|| self.decision().opens_at())
    }

    /// Everything that the site asks of this robot, such as its use signals.
    pub fn policy(&self) -> &Policy {
        &self.site.policy
    }

    /// The robots.txt behind the answer, unless the URL was invalid.
    pub fn robots_file(&self) -> Option<&RobotsFile> {
        self.site.file.as_deref()
    }

    /// Why, as a sentence or two for people.
    pub fn reason(&self) -> String {
        let file = self.robots_file();
        let reason = match (
            self.cause(),
            file.filter(|file| file.failure.is_none()).and_then(RobotsFile::status),
            self.interval(),
        ) {
            (Cause::RobotsUnreachable, ..) => {
                let failure = file.and_then(RobotsFile::failure).unwrap_or_default();
                return format!("robots.txt cannot be fetched ({failure}), so nothing may be.");
            }
            (Cause::StoreUnavailable, ..) => {
                let failure = file.and_then(RobotsFile::failure).unwrap_or_default();
                return format!("The shared store is unavailable ({failure}).");
            }
            (Cause::NoRobotsTxt, Some(300..400), _) => {
                "robots.txt redirects too often, which counts as absent.".to_owned()
            }
            (Cause::NoRobotsTxt, Some(status), _) => {
                format!("The site has no robots.txt ({}).", status_line(status))
            }
            (Cause::TooSoon, _, Some(interval)) => {
                format!("The site asks for {} s between requests.", interval.as_secs_f64())
            }
            (Cause::InvalidUrl, ..) if Arc::ptr_eq(&self.site, &NO_SITE) => {
                "This is not an http or https URL.".to_owned()
            }
            (cause, ..) if self.wait.is_some() => cause.describe().into_owned(),
            _ => self.decision().reason(),
        };
        match file.and_then(RobotsFile::failure) {
            Some(failure) => format!("{reason} This is from the last good copy ({failure})."),
            None => reason,
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.verdict(), self.reason())
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Answer {}
