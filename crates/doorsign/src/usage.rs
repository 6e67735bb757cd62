//! What content may be used for: Content-Usage, Content-Signal and the training token.

use crate::bytes::{is_space, trim};
use crate::matcher::glob;
use crate::named::named_enum;
use crate::syntax::{Key, Outline, Record};
use crate::terms::Terms;
use crate::{Rule, canonical};

named_enum! {
    /// A use to which content may be put.
    Use as "use" {
        /// Training an AI model.
        TrainAi = "train-ai",
        /// Input to an AI model when it answers.
        AiInput = "ai-input",
        /// A search index.
        Search = "search",
    }
}

named_enum! {
    /// What a site says about a use. The greater of two wins: any refusal, else any consent.
    #[derive(Default)]
    Preference as "preference" {
        /// It says nothing.
        #[default]
        Unknown = "unknown",
        /// It consents.
        Allow = "allow",
        /// It refuses.
        Disallow = "disallow",
    }
}

/// What one statement says about each [`Use`]. The default says nothing.
///
/// ```
/// use doorsign::{Preference, Preferences, Use};
///
/// let stated = Preferences::from_content_signal("search=yes, ai-train=no").unwrap();
/// assert_eq!(stated.get(Use::TrainAi), Preference::Disallow);
/// assert_eq!(stated.get(Use::AiInput), Preference::Unknown);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Preferences([Preference; Use::ALL.len()]);

impl Preferences {
    /// Reads a Content-Usage value: an RFC 9651 dictionary such as `train-ai=n, search=y`. `None`
    /// if it is malformed.
    pub fn from_content_usage(value: impl AsRef<[u8]>) -> Option<Self> {
        let dictionary: sfv::Dictionary = sfv::Parser::new(trim(value.as_ref())).parse().ok()?;
        let mut preferences = Self::default();
        for &purpose in Use::ALL {
            let label = if purpose == Use::AiInput { "ai-use" } else { purpose.as_str() };
            if let Some(sfv::ListEntry::Item(item)) = dictionary.get(label) {
                preferences.0[purpose as usize] =
                    match item.bare_item.as_token().map(|token| token.as_str()) {
                        Some("y") => Preference::Allow,
                        Some("n") => Preference::Disallow,
                        _ => Preference::Unknown,
                    };
            }
        }
        Some(preferences)
    }

    /// Reads a Content-Signal value such as `search=yes, ai-train=no`. `None` if it is malformed.
    pub fn from_content_signal(value: impl AsRef<[u8]>) -> Option<Self> {
        let text =
            std::str::from_utf8(value.as_ref()).ok()?.to_ascii_lowercase().replace('=', " = ");
        let words: Vec<&str> =
            text.split([',', ';', ' ', '\t']).filter(|word| !word.is_empty()).collect();
        let mut preferences = Self::default();
        for pair in words.chunks(3) {
            let &[label, "=", answer] = pair else { return None };
            let purpose = match label {
                "ai-train" => Ok(Use::TrainAi),
                "ai-use" => Ok(Use::AiInput),
                _ => label.parse::<Use>(),
            };
            let stated = match answer {
                "yes" | "y" => Preference::Allow,
                "no" | "n" => Preference::Disallow,
                _ => Preference::Unknown,
            };
            if let Ok(purpose) = purpose {
                preferences.0[purpose as usize] = preferences.0[purpose as usize].max(stated);
            }
        }
        Some(preferences)
    }

    /// What it says about one use.
    pub fn get(&self, purpose: Use) -> Preference {
        self.0[purpose as usize]
    }
}

/// A Content-Usage or Content-Signal line of robots.txt, or a rule of the
/// [`TRAINING_TOKEN`](crate::TRAINING_TOKEN).
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Signal {
    key: Key,
    line: u32,
    value: Box<[u8]>,
    /// In canonical form. Empty for the whole site.
    pattern: Box<[u8]>,
    pub(crate) preferences: Preferences,
}

impl Signal {
    /// `None` unless the line states at least one preference.
    pub(crate) fn parse(key: Key, value: &[u8], line: u32) -> Option<Self> {
        let has_path = value.starts_with(b"/");
        let path_end = if has_path { value.iter().position(|&byte| is_space(byte))? } else { 0 };
        let (path, statement) = value.split_at(path_end);
        let preferences = match key {
            Key::ContentUsage => Preferences::from_content_usage(statement)?,
            Key::ContentSignal => Preferences::from_content_signal(statement)?,
            _ => return None,
        };
        let pattern = canonical::pattern(path);
        let signal = Self { key, line, value: value.into(), pattern: pattern.into(), preferences };
        (preferences != Preferences::default()).then_some(signal)
    }

    /// `None` if the rule matches no path.
    pub(crate) fn of_training_rule(outline: &Outline<'_>, rule: &Record) -> Option<Self> {
        let value = outline.value(rule);
        let pattern = match value {
            b"/" => Box::default(),
            [b'/' | b'*', ..] => canonical::pattern(value).into(),
            _ => return None,
        };
        let mut preferences = Preferences::default();
        preferences.0[Use::TrainAi as usize] =
            if rule.key == Key::Allow { Preference::Allow } else { Preference::Disallow };
        Some(Self { key: rule.key, line: rule.line, value: value.into(), pattern, preferences })
    }

    /// Whether it is a rule of the training token, and so the same for every robot.
    pub fn is_for_all(&self) -> bool {
        self.key.is_rule()
    }

    /// The line, which displays as it was written.
    pub fn rule(&self) -> Rule<'_> {
        Rule::new(self.line, self.key, &self.value)
    }

    /// The pattern of the paths that it covers, if not the whole site.
    pub fn path(&self) -> Option<&str> {
        std::str::from_utf8(&self.pattern).ok().filter(|pattern| !pattern.is_empty())
    }

    /// What it says about one use.
    pub fn get(&self, purpose: Use) -> Preference {
        self.preferences.get(purpose)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of::<Self>() + self.value.len() + self.pattern.len()
    }
}

/// What robots.txt says that one URL's content may be used for.
///
/// ```
/// use doorsign::{Policy, Preference, Use};
///
/// let file = "User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /open/ train-ai=y\n";
/// let policy = Policy::parse(file, "ExampleBot");
/// assert_eq!(policy.usage("/news").get(Use::TrainAi), Preference::Disallow);
/// assert_eq!(policy.usage("/open/data").get(Use::TrainAi), Preference::Allow);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage<'a>([Option<(Preference, Rule<'a>)>; Use::ALL.len()]);

impl<'a> Usage<'a> {
    /// Within each of the three forms the longest path decides. Between them, any refusal wins.
    pub(crate) fn of(terms: &'a Terms, path: &[u8], fetchable: bool) -> Self {
        let signals = &terms.signals;
        let covering = |key| {
            signals
                .iter()
                .filter(move |signal| signal.key == key && glob::matches(&signal.pattern, path))
        };
        // The Content-Usage draft attaches nothing to a URL that may not be fetched, and lets the
        // longest path speak for every use. For Content-Signal an absent use is no statement.
        let longest = covering(Key::ContentUsage)
            .filter(|_| fetchable)
            .map(|signal| signal.pattern.len())
            .max();
        Self(std::array::from_fn(|purpose| {
            let stated = |signal: &&Signal| signal.preferences.0[purpose];
            let signal = covering(Key::ContentSignal)
                .filter(|signal| stated(signal) != Preference::Unknown)
                .max_by_key(|signal| (signal.pattern.len(), stated(signal)));
            let usages =
                covering(Key::ContentUsage).filter(|signal| Some(signal.pattern.len()) == longest);
            let lines = usages.chain(signal).map(|signal| (stated(&signal), signal.rule()));
            let token = terms.training.as_ref().filter(|_| purpose == Use::TrainAi as usize);
            lines
                .chain(token.and_then(|token| token.decide(path)))
                .max_by_key(|&(preference, _)| preference)
                .filter(|&(preference, _)| preference != Preference::Unknown)
        }))
    }

    /// What the file says about one use.
    pub fn get(&self, purpose: Use) -> Preference {
        self.0[purpose as usize].map_or(Preference::Unknown, |(preference, _)| preference)
    }

    /// The line that says so.
    pub fn rule(&self, purpose: Use) -> Option<Rule<'a>> {
        self.0[purpose as usize].map(|(_, rule)| rule)
    }
}
