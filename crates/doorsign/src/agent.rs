//! Who is asking, and which `User-agent` values name them.

use std::borrow::Cow;

use crate::bytes::{find_ignoring_case, is_space, starts_with_ignoring_case, trim};
use crate::{Crawler, TRAINING_TOKEN, header};

/// The robot that asks: its name, and the names that it falls back to before `*`.
///
/// Text that holds `/`, `(` or `;` is taken as a whole User-Agent header. Anything else is a name,
/// which a version or a contact address may follow: `MyBot 1.0`.
///
/// ```
/// use doorsign::Agent;
///
/// let header = Agent::new("Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)");
/// assert_eq!(header.names().collect::<Vec<_>>(), ["bingbot", "msnbot"]);
///
/// let own = Agent::new("ExampleBot-Images").with_fallbacks(["ExampleBot"]);
/// assert_eq!(own.names().collect::<Vec<_>>(), ["ExampleBot-Images", "ExampleBot"]);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Agent {
    name: Cow<'static, str>,
    own_fallbacks: Option<Vec<String>>,
    crawler: Option<&'static Crawler>,
}

impl Agent {
    /// The robot with this name or User-Agent header, with or without `User-agent:` before it. A
    /// known crawler brings its fall-back names.
    pub fn new(name_or_header: &str) -> Self {
        let text = match name_or_header.split_once(':') {
            Some((key, value)) if key.trim().eq_ignore_ascii_case("user-agent") => value.trim(),
            _ => name_or_header.trim(),
        };
        let (name, other_name) = if text.contains(['/', '(', ';']) {
            header::robot_names(text)
        } else {
            // `User-agent: My Bot 1.0` spells `My` and itself, but not `My Bot`.
            let name = header::without_version(text);
            (name, Some(text).filter(|_| name != text && name.contains(' ')))
        };
        let agent = Self::named(name);
        if agent.crawler.is_some() {
            return agent;
        }
        match (Crawler::with_suffix(name), other_name) {
            (Some(base), _) => agent.with_fallbacks(Self::named(base.token).names()),
            (None, Some(other_name)) => agent.with_fallbacks([other_name]),
            (None, None) => agent,
        }
    }

    /// The robot with exactly this name, which is not searched for a header or a version.
    pub fn named(name: &str) -> Self {
        let crawler = Crawler::find(name);
        let name = crawler.map_or_else(|| name.to_owned().into(), |known| known.token.into());
        Self { name, own_fallbacks: None, crawler }
    }

    /// A robot that no file names, so that only `*` applies. Its name is `*`.
    pub fn unnamed() -> Self {
        Self { name: "*".into(), own_fallbacks: None, crawler: None }
    }

    /// Replaces the names that are tried in turn when the file lacks the robot's own.
    #[must_use]
    pub fn with_fallbacks(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.own_fallbacks = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// The robot's own name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its own name, then each fall-back name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let known = self.crawler.filter(|_| self.own_fallbacks.is_none());
        std::iter::once(self.name())
            .chain(self.own_fallbacks.iter().flatten().map(String::as_str))
            .chain(known.into_iter().flat_map(|crawler| crawler.fallbacks.iter().copied()))
    }

    /// What is known about this robot, if it is a known crawler.
    pub fn crawler(&self) -> Option<&'static Crawler> {
        self.crawler
    }

    pub(crate) fn is_bound_by_star(&self) -> bool {
        self.crawler.map_or_else(
            || !self.name.eq_ignore_ascii_case(TRAINING_TOKEN),
            |crawler| crawler.bound_by_star,
        )
    }
}

impl From<&str> for Agent {
    fn from(name_or_header: &str) -> Self {
        Self::new(name_or_header)
    }
}

impl From<&String> for Agent {
    fn from(name_or_header: &String) -> Self {
        Self::new(name_or_header)
    }
}

impl From<String> for Agent {
    fn from(name_or_header: String) -> Self {
        Self::new(&name_or_header)
    }
}

impl From<&Agent> for Agent {
    fn from(agent: &Agent) -> Self {
        agent.clone()
    }
}

/// How a dialect decides whether a `User-agent` value names a robot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    /// The whole value, or the value without its version, or its first word.
    Token,
    /// The whole value, or the value without its version.
    Whole,
    /// The value's leading letters, `_` and `-`, as in Google's parser.
    Letters,
    /// Either of name and value holds the other.
    Substring,
}

impl Naming {
    /// The names that `value` spells, shortest first.
    pub fn spellings(self, value: &[u8]) -> [&[u8]; 3] {
        let until = |stop: fn(u8) -> bool| {
            &value[..value.iter().position(|&byte| stop(byte)).unwrap_or(value.len())]
        };
        match self {
            Self::Letters => {
                [until(|byte| !byte.is_ascii_alphabetic() && !matches!(byte, b'_' | b'-')); 3]
            }
            Self::Whole => {
                let unversioned = trim(until(|byte| byte == b'/'));
                [unversioned, unversioned, value]
            }
            Self::Token | Self::Substring => [
                until(|byte| is_space(byte) || matches!(byte, b'/' | b'*')),
                trim(until(|byte| byte == b'/')),
                value,
            ],
        }
    }

    /// Whether `value` names the robot called `name`. Only `*` names the robot called `*`.
    #[inline]
    pub fn names(self, value: &[u8], name: &[u8]) -> bool {
        if name == b"*" {
            return AgentValue(value).is_star();
        }
        if self == Self::Substring {
            let [_, unversioned, _] = self.spellings(value);
            let holds =
                |text, part: &[u8]| !part.is_empty() && find_ignoring_case(text, part).is_some();
            return AgentValue(value).is_robot()
                && (holds(name, unversioned) || holds(unversioned, name));
        }
        starts_with_ignoring_case(value, name)
            && self.spellings(value).iter().any(|spelling| spelling.len() == name.len())
            && (!name.is_empty() || (self == Self::Letters && !AgentValue(value).is_star()))
    }
}

/// The value of a `User-agent` line.
#[derive(Debug, Clone, Copy)]
pub struct AgentValue<'a>(pub &'a [u8]);

impl<'a> AgentValue<'a> {
    /// Whether it addresses every robot (RFC 9309, 2.2.1).
    #[inline]
    pub fn is_star(self) -> bool {
        matches!(self.0, [b'*', rest @ ..] if rest.first().is_none_or(|&next| is_space(next)))
    }

    /// Whether it is the [`TRAINING_TOKEN`].
    pub fn is_training_token(self) -> bool {
        self.names(TRAINING_TOKEN)
    }

    /// Whether it is neither `*` nor the training token.
    pub fn is_robot(self) -> bool {
        !self.is_star() && !self.is_training_token()
    }

    /// Whether it is a `*` with something stuck to it, such as `*;`, and so names nobody.
    pub fn is_botched_star(self) -> bool {
        let bare = self.0.strip_prefix(b"\"").or(self.0.strip_prefix(b"'")).unwrap_or(self.0);
        !self.is_star() && matches!(bare, [b'*', next, ..] if !next.is_ascii_alphanumeric())
    }

    /// Whether it names the robot called `name` in the standard dialect.
    pub fn names(self, name: &str) -> bool {
        Naming::Token.names(self.0, name.as_bytes())
    }

    /// What Google's parser takes of it: `MJ` of `MJ12bot`.
    pub fn as_google_reads(self) -> &'a [u8] {
        Naming::Letters.spellings(self.0)[0]
    }
}
