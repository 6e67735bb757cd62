//! The answer for one URL.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use doorsign::syntax::Text;
use doorsign::{Agent, Cause, Dialect, OwnedDecision, Policy, Rule, Verdict};

use crate::response::status_line;
use crate::{Download, Failure, FailureKind, InvalidUrl, RobotsFile, StoreError, Target, time};

/// One robot's policy at one site, and where it came from.
#[derive(Debug)]
pub struct Site {
    /// The robot's part of the file.
    pub policy: Policy,
    /// `None` for a policy that was not fetched.
    pub file: Option<Arc<RobotsFile>>,
    /// The name of the group that the robot gets in a fetched file.
    group: Option<Cow<'static, str>>,
}

impl AsRef<Policy> for Site {
    #[inline]
    fn as_ref(&self) -> &Policy {
        &self.policy
    }
}

static NO_SITE: LazyLock<Arc<Site>> =
    LazyLock::new(|| Site::local(Policy::parse("", Agent::unnamed())));

impl Site {
    /// A policy from a local file.
    pub fn local(policy: Policy) -> Arc<Self> {
        Arc::new(Self { policy, file: None, group: None })
    }

    /// What a fetched file asks of `agent`.
    pub fn fetched(file: Arc<RobotsFile>, agent: &Agent, dialect: Dialect) -> Arc<Self> {
        let policy = Policy::parse_as(file.body().unwrap_or_default(), agent, dialect);
        let name = |name: &str| if name == "*" { "*".into() } else { name.to_owned().into() };
        Arc::new(Self { group: policy.group_name(agent).map(name), policy, file: Some(file) })
    }

    /// Whether two fetches were both really answered, with the same rules. A login page says nothing.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let is_plain = |site: &Self| {
            site.file.as_ref().is_some_and(|file| {
                file.failure().is_none()
                    && file.status_in_place_of_file().is_none()
                    && !file.body().is_some_and(|body| Text::new(body).is_html())
            })
        };
        let is_one_fetch =
            self.file.as_ref().map(Arc::as_ptr) == other.file.as_ref().map(Arc::as_ptr);
        !is_one_fetch && self.policy == other.policy && is_plain(self) && is_plain(other)
    }

    /// What stands for any site while the store is down.
    pub fn withheld(
        error: StoreError,
        agent: &Agent,
        dialect: Dialect,
        now: SystemTime,
    ) -> Arc<Self> {
        Self::fetched(Download::refused(Failure::from(error), now), agent, dialect)
    }

    /// The answer for a fetch from this site at `time`, pace aside.
    pub fn judge(self: Arc<Self>, target: &Target, time: SystemTime) -> Answer {
        let url = target.spelling_for(&self.policy);
        self.judge_as_written(url.as_bytes(), time)
    }

    /// The answer for a URL or a path. Where the file was fetched, a URL is prepared as for a fetch.
    pub fn judge_text(self: Arc<Self>, url: &[u8], time: SystemTime) -> Answer {
        if self.file.is_none() {
            return self.judge_as_written(url, time);
        }
        // Any origin will do for a path, since the rules do not see it.
        let origin: &[u8] = if url.starts_with(b"/") { b"http://a" } else { b"" };
        Target::parse([origin, url].concat())
            .map_or_else(Answer::from, |target| self.judge(&target, time))
    }

    /// The same for a URL or a path that meets the rules just as it is written: one that is known to
    /// be prepared, or a question about a local file, where the dialect says how it is read.
    #[inline]
    pub fn judge_as_written(self: Arc<Self>, url: &[u8], time: SystemTime) -> Answer {
        let by_rules = OwnedDecision::new(self, url, time);
        let file = by_rules.holder().file.as_ref().filter(|_| by_rules.cause() == Cause::NoGroup);
        let overridden = file.and_then(|file| {
            let wait = |cause| Override::Later(cause, time + StoreError::RETRY);
            match file.failure_kind() {
                Some(FailureKind::Store) => Some(wait(Cause::StoreUnavailable)),
                Some(FailureKind::Local | FailureKind::Proxy) => Some(wait(Cause::LocalFault)),
                _ if file.is_unreachable() => {
                    Some(Override::Later(Cause::RobotsUnreachable, file.fresh_until))
                }
                _ => file.body().is_none().then_some(Override::NoFile),
            }
        });
        Answer { by_rules, overridden }
    }
}

/// What takes the place of the rules' own decision.
#[derive(Clone, Copy)]
enum Override {
    NoFile,
    Invalid(InvalidUrl),
    /// Ask again at this time.
    Later(Cause, SystemTime),
}

/// May this URL be fetched, and why. As an error, it is the reason for a refusal.
#[derive(Clone)]
pub struct Answer {
    by_rules: OwnedDecision<Arc<Site>>,
    overridden: Option<Override>,
}

impl From<InvalidUrl> for Answer {
    fn from(fault: InvalidUrl) -> Self {
        let by_rules = OwnedDecision::new(NO_SITE.clone(), b"/", SystemTime::UNIX_EPOCH);
        Self { by_rules, overridden: Some(Override::Invalid(fault)) }
    }
}

impl Answer {
    pub(crate) fn delayed(self, cause: Cause, until: SystemTime) -> Self {
        Self { overridden: Some(Override::Later(cause, until)), ..self }
    }

    pub(crate) fn any_time_of_day(self) -> Self {
        Self { by_rules: self.by_rules.any_time_of_day(), ..self }
    }

    /// The answer.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        self.cause().verdict()
    }

    /// Whether the verdict is [`Verdict::Allow`].
    #[inline]
    pub fn allowed(&self) -> bool {
        self.verdict() == Verdict::Allow
    }

    /// Why, as a stable code.
    #[inline]
    pub fn cause(&self) -> Cause {
        match self.overridden {
            None => self.by_rules.cause(),
            Some(Override::NoFile) => Cause::NoRobotsTxt,
            Some(Override::Invalid(InvalidUrl::TooLong)) => Cause::UrlTooLong,
            Some(Override::Invalid(_)) => Cause::InvalidUrl,
            Some(Override::Later(cause, _)) => cause,
        }
    }

    /// The line of robots.txt that decided, if one did.
    pub fn rule(&self) -> Option<Rule<'_>> {
        self.by_rules.decision().rule().filter(|_| self.overridden.is_none())
    }

    /// That line's number, from 1.
    pub fn line(&self) -> Option<u32> {
        self.rule().map(|rule| rule.line())
    }

    /// The site's own least time between requests, whatever the verdict.
    pub fn interval(&self) -> Option<Duration> {
        self.by_rules.decision().interval()
    }

    /// For [`Verdict::Wait`], when to ask again. For [`Verdict::Unreachable`], when robots.txt will
    /// be tried again.
    pub fn opens_at(&self) -> Option<SystemTime> {
        match self.overridden {
            None => self.by_rules.decision().opens_at(),
            Some(Override::Later(_, until)) => Some(until).filter(|_| !self.is_private()),
            Some(_) => None,
        }
    }

    fn is_private(&self) -> bool {
        self.robots_file().is_some_and(|file| {
            file.is_unreachable() && file.failure_kind() == Some(FailureKind::PrivateAddress)
        })
    }

    /// The name of the robot's group in a robots.txt that was fetched: `*` or a robot's.
    pub fn group(&self) -> Option<&str> {
        self.by_rules.holder().group.as_deref()
    }

    /// Everything that the site asks of this robot, such as its use signals.
    pub fn policy(&self) -> &Policy {
        &self.by_rules.holder().policy
    }

    /// The robots.txt behind the answer, unless the URL was invalid.
    pub fn robots_file(&self) -> Option<&RobotsFile> {
        self.by_rules.holder().file.as_deref()
    }

    /// Why, as a sentence or two for people.
    pub fn reason(&self) -> String {
        let failure = self.robots_file().and_then(RobotsFile::failure);
        let status = self.robots_file().and_then(RobotsFile::status).filter(|_| failure.is_none());
        let reason = match (self.overridden, failure) {
            (None, _) => self.by_rules.decision().reason(),
            (Some(Override::Invalid(fault)), _) => return fault.to_string(),
            (_, Some(failure)) if self.is_private() => {
                return format!("robots.txt may not be fetched ({failure}), so nothing may be.");
            }
            (Some(Override::Later(Cause::RobotsUnreachable, retry)), Some(failure)) => {
                let retry = time::timestamp(retry);
                return format!(
                    "robots.txt cannot be fetched ({failure}), so nothing may be. It will be tried again from {retry:.0}."
                );
            }
            (Some(Override::Later(Cause::StoreUnavailable, _)), Some(failure)) => {
                return format!("The shared store is unavailable ({failure}).");
            }
            (Some(Override::Later(Cause::LocalFault, _)), Some(failure)) => {
                return format!("This machine cannot ask for robots.txt at present ({failure}).");
            }
            _ => match (self.cause(), status, self.interval()) {
                (Cause::NoRobotsTxt, Some(300..400), _) => {
                    "robots.txt redirects too often, which counts as absent.".to_owned()
                }
                (Cause::NoRobotsTxt, Some(status), _) => {
                    format!("The site has no robots.txt ({}).", status_line(status))
                }
                (Cause::TooSoon, _, Some(interval)) => {
                    format!("The site asks for {} s between requests.", interval.as_secs_f64())
                }
                (cause, ..) => cause.describe().into_owned(),
            },
        };
        match failure {
            Some(failure) => format!("{reason} This is from the last good copy ({failure})."),
            None => reason,
        }
    }
}

/// What to tell a caller who is refused: the reason, whose word that is, and whether and when to
/// come back. The arguments are those of an [`Answer`].
pub fn refusal(
    cause: Cause,
    reason: &str,
    group: Option<&str>,
    opens_at: Option<SystemTime>,
) -> String {
    let is_by_file =
        matches!(cause, Cause::DisallowRule | Cause::OutsideVisitTime | Cause::TooSoon);
    let whose = match group.filter(|_| is_by_file) {
        Some("*") => " That rule in the site's robots.txt is for all robots (*).".to_owned(),
        Some(name) => format!(" That rule in the site's robots.txt is for {name}."),
        None => String::new(),
    };
    let when = match (cause.verdict(), opens_at) {
        (Verdict::Wait, Some(opens)) => format!(
            " Come back at {:.0}.",
            time::timestamp(opens + Duration::from_nanos(999_999_999))
        ),
        (Verdict::Allow, _) | (_, Some(_)) => String::new(),
        (_, None) => " Trying again will not help.".to_owned(),
    };
    format!("{reason}{whose}{when}")
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = refusal(self.cause(), &self.reason(), self.group(), self.opens_at());
        write!(f, "{}: {text}", self.verdict())
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Answer {}

#[cfg(feature = "serde")]
impl serde::Serialize for Answer {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        let mut fields = serializer.serialize_struct("Answer", 8)?;
        fields.serialize_field("verdict", &self.verdict())?;
        fields.serialize_field("cause", &self.cause())?;
        fields.serialize_field("reason", &self.reason())?;
        fields.serialize_field("line", &self.line())?;
        fields.serialize_field("rule", &self.rule().map(|rule| rule.to_string()))?;
        fields.serialize_field("group", &self.group())?;
        fields.serialize_field("interval", &self.interval().map(|span| span.as_secs_f64()))?;
        fields.serialize_field("opens_at", &self.opens_at().map(time::rfc3339))?;
        fields.end()
    }
}
