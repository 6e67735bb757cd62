//! An answer and its reason.

use std::borrow::Cow;
use std::fmt;
use std::time::{Duration, SystemTime};

use crate::matcher::Entry;
use crate::named::named_enum;
use crate::selection::Basis;
use crate::syntax::Key;
use crate::{MAX_URL_BYTES, Policy, Window};

named_enum! {
    /// May the robot fetch the URL?
    Verdict as "verdict" {
        /// Yes.
        Allow = "allow",
        /// No.
        Disallow = "disallow",
        /// Not now.
        Wait = "wait",
        /// No: the site's robots.txt cannot be fetched at present.
        Unreachable = "unreachable",
        /// The text is neither a URL nor a path, or is too long.
        Invalid = "invalid",
    }
}

named_enum! {
    /// Why a verdict is what it is.
    Cause as "cause" {
        /// An Allow rule decided.
        AllowRule = "allow-rule",
        /// A Disallow rule decided.
        DisallowRule = "disallow-rule",
        /// A group applies, but none of its rules matches.
        NoMatchingRule = "no-matching-rule",
        /// The file names neither the robot nor `*`.
        NoGroup = "no-group",
        /// The file does not name the robot, whose operator exempts it from `*`.
        ExemptFromStar = "exempt-from-star",
        /// `/robots.txt` itself is always allowed.
        RobotsTxt = "robots-txt",
        /// The path is allowed, but not at this time of day.
        OutsideVisitTime = "outside-visit-time",
        /// The text is neither an absolute URL nor a path.
        InvalidUrl = "invalid-url",
        /// The URL is longer than [`MAX_URL_BYTES`].
        UrlTooLong = "url-too-long",
        /// The site has no robots.txt, so everything is allowed.
        NoRobotsTxt = "no-robots-txt",
        /// The site's robots.txt cannot be fetched, and no recent copy is at hand.
        RobotsUnreachable = "robots-unreachable",
        /// The host's interval has not passed since the last request started.
        TooSoon = "too-soon",
        /// The host answered 429 or 503, and is being given time.
        BackOff = "back-off",
        /// All of the host's permits are taken.
        HostBusy = "host-busy",
        /// The store that a fleet shares cannot be reached, so nobody knows whose turn it is.
        StoreUnavailable = "store-unavailable",
        /// This machine cannot ask for robots.txt at present, as when it is out of file descriptors.
        LocalFault = "local-fault",
    }
}

impl Cause {
    /// The verdict that this cause leads to.
    #[inline]
    pub fn verdict(self) -> Verdict {
        match self {
            Self::AllowRule
            | Self::NoMatchingRule
            | Self::NoGroup
            | Self::ExemptFromStar
            | Self::RobotsTxt
            | Self::NoRobotsTxt => Verdict::Allow,
            Self::DisallowRule => Verdict::Disallow,
            Self::OutsideVisitTime
            | Self::TooSoon
            | Self::BackOff
            | Self::HostBusy
            | Self::StoreUnavailable
            | Self::LocalFault => Verdict::Wait,
            Self::RobotsUnreachable => Verdict::Unreachable,
            Self::InvalidUrl | Self::UrlTooLong => Verdict::Invalid,
        }
    }

    /// The cause as a sentence. [`Decision::reason`] adds the line and the rule.
    pub fn describe(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::AllowRule => "A rule allows it.",
            Self::DisallowRule => "A rule disallows it.",
            Self::NoMatchingRule => "No rule matches.",
            Self::NoGroup => "The file has no group for this robot, and none for *.",
            Self::ExemptFromStar => {
                "The file does not name this robot, and its operator exempts it from the * group."
            }
            Self::RobotsTxt => "/robots.txt itself is always allowed.",
            Self::OutsideVisitTime => "The site asks robots to come at another time.",
            Self::NoRobotsTxt => "The site has no robots.txt, so everything is allowed.",
            Self::RobotsUnreachable => "robots.txt cannot be fetched, so nothing may be.",
            Self::TooSoon => "The host's interval has not passed since the last request.",
            Self::BackOff => "The host asked robots to slow down.",
            Self::HostBusy => "Other requests to the host are still under way.",
            Self::StoreUnavailable => "The shared store is unavailable.",
            Self::LocalFault => "This machine cannot ask for robots.txt at present.",
            Self::InvalidUrl => "This is neither a URL nor a path that starts with /.",
            Self::UrlTooLong => {
                return format!("The URL is longer than {} KiB.", MAX_URL_BYTES / 1024).into();
            }
        })
    }
}

/// A line of robots.txt that decided something. It displays as that line: `Disallow: /cart`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rule<'a> {
    line: u32,
    key: Key,
    value: Value<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Value<'a> {
    Written(&'a [u8]),
    Window(Window),
}

impl<'a> Rule<'a> {
    pub(crate) fn new(line: u32, key: Key, value: &'a [u8]) -> Self {
        Self { line, key, value: Value::Written(value) }
    }

    /// Its line in the file, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// Its value as the file wrote it, after any repair.
    pub fn value(&self) -> Cow<'a, str> {
        match self.value {
            Value::Written(value) => String::from_utf8_lossy(value),
            Value::Window(window) => window.to_string().into(),
        }
    }
}

impl fmt::Display for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.key.name(), self.value())
    }
}

/// A policy's answer for one URL, with what decided it.
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    pub(crate) policy: &'a Policy,
    pub(crate) cause: Cause,
    pub(crate) entry: Option<Entry>,
    pub(crate) time: Option<SystemTime>,
}

impl<'a> Decision<'a> {
    /// The answer.
    pub fn verdict(&self) -> Verdict {
        self.cause.verdict()
    }

    /// Whether the verdict is [`Verdict::Allow`].
    #[inline]
    pub fn allowed(&self) -> bool {
        self.verdict() == Verdict::Allow
    }

    /// Why, as a stable code.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The rule that decided, if one did. For [`Verdict::Wait`], the window that opens next.
    pub fn rule(&self) -> Option<Rule<'a>> {
        if let Some((_, window, line)) = self.opening() {
            return Some(Rule { line, key: Key::VisitTime, value: Value::Window(window) });
        }
        Some(self.policy.matcher.rule(self.entry?))
    }

    /// The line of that rule, from 1.
    pub fn line(&self) -> Option<u32> {
        self.rule().map(|rule| rule.line)
    }

    /// The site's least time between requests, whatever the verdict. Only
    /// [`Policy::check_at`] knows it.
    pub fn interval(&self) -> Option<Duration> {
        self.policy.schedule().interval_at(self.time?)
    }

    /// For [`Verdict::Wait`], when the site opens.
    pub fn opens_at(&self) -> Option<SystemTime> {
        self.opening().map(|(opens, ..)| opens)
    }

    fn opening(&self) -> Option<(SystemTime, Window, u32)> {
        self.policy
            .schedule()
            .next_opening(self.time.filter(|_| self.cause == Cause::OutsideVisitTime)?)
    }

    /// Why, as a sentence for people. Programs should use [`cause`](Self::cause).
    pub fn reason(&self) -> String {
        match (self.cause, self.rule()) {
            (Cause::AllowRule, Some(rule)) => format!("Line {} allows it ({rule}).", rule.line),
            (Cause::DisallowRule, Some(rule)) => {
                format!("Line {} disallows it ({rule}).", rule.line)
            }
            (Cause::OutsideVisitTime, Some(rule)) => {
                format!("Line {} asks for another time of day ({rule}, in UTC).", rule.line)
            }
            (Cause::NoMatchingRule, _) => {
                let group = match self.policy.basis {
                    Basis::OwnName => "this robot's group",
                    Basis::Fallback(_) => "the group that this robot falls back to",
                    _ => "the * group",
                };
                format!("No rule matches in {group} (line {}).", self.policy.group_line)
            }
            (cause, _) => cause.describe().into_owned(),
        }
    }
}

impl fmt::Debug for Decision<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.verdict(), self.reason())
    }
}
