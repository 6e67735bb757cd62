//! A whole robots.txt, for any number of robots.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::OnceLock;

use crate::agent::AgentValue;
use crate::bytes::{lossy, trim, words};
use crate::clean_param::{self, CleanParam};
use crate::selection::{Basis, NameIndex, Selection};
use crate::syntax::{Key, Outline};
use crate::{Agent, Dialect, MAX_ROBOTS_BYTES, Policy, Rule};

/// A whole robots.txt: every robot's groups, and the records that belong to no robot.
///
/// A crawler with one name needs only [`Policy::parse`], which keeps far less.
///
/// ```
/// let robots = doorsign::Robots::parse(
///     "User-agent: GPTBot\nDisallow: /\n\nSitemap: https://example.com/sitemap.xml\n",
/// );
/// assert!(!robots.for_agent("GPTBot").allows("/news"));
/// assert!(robots.for_agent("Googlebot").allows("/news"));
/// assert_eq!(robots.sitemaps(), ["https://example.com/sitemap.xml"]);
/// ```
#[derive(Debug, Clone)]
pub struct Robots {
    file: Box<[u8]>,
    dialect: Dialect,
    /// One for each dialect, made when first needed: `Auto` and the notices use several.
    readings: [OnceLock<Box<Reading>>; Dialect::ALL.len()],
    clean_params: OnceLock<Vec<CleanParam>>,
}

#[derive(Debug, Clone)]
struct Reading {
    outline: Outline<'static>,
    index: Option<NameIndex>,
}

/// Which groups of one file a robot reads, and in which dialect. See [`Robots::groups_of`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Groups {
    dialect: Dialect,
    runs: Vec<u32>,
}

/// A `key: value` line whose key doorsign does not know.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct UnknownRecord {
    /// Its line, from 1.
    pub line: u32,
    /// The key as written.
    pub key: String,
    /// The value as written.
    pub value: String,
}

impl Robots {
    /// Reads `file` in the standard dialect. This cannot fail.
    pub fn parse(file: impl AsRef<[u8]>) -> Self {
        Self::parse_as(file, Dialect::Standard)
    }

    /// Reads `file` in `dialect`.
    pub fn parse_as(file: impl AsRef<[u8]>, dialect: Dialect) -> Self {
        let file = file.as_ref();
        // One byte past the limit is enough to tell that the file went on.
        let file = file[..file.len().min(MAX_ROBOTS_BYTES + 1)].into();
        Self { file, dialect, readings: Default::default(), clean_params: OnceLock::new() }
    }

    fn reading(&self, dialect: Dialect) -> &Reading {
        let dialect = dialect.for_agent(&Agent::unnamed());
        self.readings[dialect as usize].get_or_init(|| {
            let outline = Outline::read(&self.file, dialect).into_owned();
            Box::new(Reading { index: NameIndex::new(&outline), outline })
        })
    }

    pub(crate) fn outline(&self) -> &Outline<'static> {
        &self.reading(self.dialect).outline
    }

    pub(crate) fn select(&self, agent: &Agent, dialect: Dialect) -> (&Outline<'static>, Selection) {
        let Reading { outline, index } = self.reading(dialect.for_agent(agent));
        (outline, outline.select_with(agent, index.as_ref()))
    }

    /// Compiles what the file asks of one robot. Keep the result: it is what answers quickly.
    pub fn for_agent(&self, agent: impl Into<Agent>) -> Policy {
        let (outline, selection) = self.select(&agent.into(), self.dialect);
        Policy::compile(outline, &selection, self.dialect)
    }

    /// A key that is equal for two robots exactly when they read the same groups of this file in
    /// the same dialect. They then get the same verdicts, so one [`Policy`] can serve both.
    ///
    /// ```
    /// let robots = doorsign::Robots::parse("User-agent: A\nUser-agent: B\nDisallow: /\n");
    /// let [a, b, c] = ["A", "B", "C"].map(|name| robots.groups_of(&name.into()));
    /// assert!(a == b && a != c);
    /// ```
    pub fn groups_of(&self, agent: &Agent) -> Groups {
        let (outline, selection) = self.select(agent, self.dialect);
        Groups { dialect: outline.dialect, runs: selection.runs }
    }

    /// Whether a `User-agent` line has the robot's own name, and not only `*` or a fall-back name.
    pub fn names(&self, agent: &Agent) -> bool {
        self.select(agent, self.dialect).1.basis == Basis::OwnName
    }

    /// The Allow and Disallow lines of all groups, in the file's order.
    pub fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        let outline = self.outline();
        let rules = outline.records.iter().filter(|record| record.key.is_rule());
        rules.map(|record| Rule::new(record.line, record.key, outline.value(record)))
    }

    /// For each list of `User-agent` lines, those lines and the rule and schedule lines below them.
    /// Keys have their usual spelling, and repairs are made.
    ///
    /// ```
    /// let robots = doorsign::Robots::parse("user-agent:*\ndisalow: /a # why\nHost: a.example\n");
    /// assert_eq!(robots.group_lines(), [["User-agent: *", "Disallow: /a"]]);
    /// ```
    pub fn group_lines(&self) -> Vec<Vec<String>> {
        let outline = self.outline();
        let is_listed = |key: Key| key == Key::UserAgent || key.is_rule() || key.is_schedule();
        let lines_of = |run| {
            let listed = outline.records_of(run).iter().filter(|record| is_listed(record.key));
            listed
                .map(|record| Rule::new(record.line, record.key, outline.value(record)).to_string())
                .collect()
        };
        (0..outline.runs.len() as u32).map(lines_of).collect()
    }

    /// Whether any Allow or Disallow line was read, even an empty one or one outside the groups.
    pub fn has_rules(&self) -> bool {
        self.outline().records.iter().any(|record| record.key.is_rule())
    }

    /// Whether a User-agent or Sitemap line was read, which sets a robots.txt apart from a page or a
    /// script that happens to hold `allow:`.
    pub fn has_records(&self) -> bool {
        let mut records = self.outline().records.iter();
        records.any(|record| matches!(record.key, Key::UserAgent | Key::Sitemap))
    }

    /// The dialect that was asked for.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The robots that the file names, in order, each once and without its version. `*` and the
    /// [`TRAINING_TOKEN`](crate::TRAINING_TOKEN) are not among them.
    pub fn agents(&self) -> Vec<Agent> {
        let naming = self.outline().dialect.choices().naming;
        let mut seen = HashSet::new();
        let values =
            self.outline().values(Key::UserAgent).filter(|value| AgentValue(value).is_robot());
        let names = values.map(|value| {
            trim(
                naming.spellings(value)[1]
                    .split(|byte| b"(*".contains(byte))
                    .next()
                    .unwrap_or(value),
            )
        });
        let agents = names.filter(|name| {
            !name.is_empty() && !name.contains(&b',') && seen.insert(name.to_ascii_lowercase())
        });
        agents.map(|name| Agent::named(&lossy(name))).collect()
    }

    fn texts(&self, key: Key) -> impl Iterator<Item = String> {
        self.outline().values(key).filter(|value| !value.is_empty()).map(lossy)
    }

    /// The Sitemap URLs as written, in order, each once.
    pub fn sitemaps(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        self.texts(Key::Sitemap).filter(|url| seen.insert(url.clone())).collect()
    }

    /// The first Robot-version, such as `2.0`.
    pub fn version(&self) -> Option<String> {
        let mut words = self.outline().values(Key::RobotVersion).flat_map(words);
        words.find(|word| word[0].is_ascii_digit()).map(lossy)
    }

    /// The first Host: the site's main mirror.
    pub fn host(&self) -> Option<String> {
        self.texts(Key::Host).next()
    }

    /// The Comment lines, which are meant for a robot's operator.
    pub fn comments(&self) -> Vec<String> {
        self.texts(Key::Comment).collect()
    }

    /// The URLs of every License line (RSL), whichever group it stands in.
    pub fn licenses(&self) -> Vec<String> {
        self.texts(Key::License).collect()
    }

    /// The Clean-param lines.
    pub fn clean_params(&self) -> &[CleanParam] {
        self.clean_params.get_or_init(|| {
            self.outline().values(Key::CleanParam).filter_map(CleanParam::parse).collect()
        })
    }

    /// `url` without the query parameters that Clean-param says do not change its page.
    ///
    /// ```
    /// let robots = doorsign::Robots::parse("Clean-param: ref&sid /forum/\n");
    /// assert_eq!(robots.clean_url("/forum/t?sid=9&id=1"), "/forum/t?id=1");
    /// ```
    pub fn clean_url<'a>(&self, url: &'a str) -> Cow<'a, str> {
        clean_param::clean_url(self.clean_params(), url)
    }

    /// The `key: value` lines with other keys, such as `Noindex`.
    pub fn unknown_records(&self) -> Vec<UnknownRecord> {
        let outline = self.outline();
        let unknown = outline.records.iter().filter(|record| record.key == Key::Unknown);
        let pairs = unknown.filter_map(|record| {
            let text = lossy(outline.value(record));
            let (key, value) = text.split_once(':')?;
            Some(UnknownRecord {
                line: record.line,
                key: key.trim().to_owned(),
                value: value.trim().to_owned(),
            })
        });
        pairs.collect()
    }

    /// Whether the body is a web page, as servers send in place of a missing file. Any rules in it
    /// still count.
    pub fn is_html(&self) -> bool {
        self.outline().text.is_html()
    }

    /// What a text is, such as "a web page", if it is plainly no robots.txt. Robots take such a
    /// text as permission to fetch everything, which its site cannot have meant.
    pub fn what_else(text: &[u8]) -> Option<&'static str> {
        let file = Self::parse(text);
        let is_comment = |line: &[u8]| matches!(line.trim_ascii(), [] | [b'#', ..]);
        let mut lines =
            text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text).split(|&byte| byte == b'\n');
        if file.is_html() {
            return Some("a web page");
        }
        (!file.has_records() && !lines.all(is_comment)).then_some("a text with no User-agent line")
    }

    /// Whether the file is longer than its dialect reads, so that later lines do not count.
    pub fn is_truncated(&self) -> bool {
        self.outline().text.truncated
    }
}
