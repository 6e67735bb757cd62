//! The verdict for one row: the join by origin, the choice of a capture, and the rules.

mod batch;
mod cache;
mod cause;
mod hosts;
mod rules;
mod sites;
mod terms;
mod visit;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use doorsign::{Agent, Dialect, Use};
use doorsign_gate::Target;
use serde_json::{Value, json};

pub(crate) use self::batch::{Judged, Question};
pub(crate) use self::cause::RowCause;
pub(crate) use self::hosts::Hosts;
use self::sites::{Readers, Sites};
use crate::index::IndexSummary;
use crate::{Captures, lock};

/// What is known of one row's URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RowVerdict {
    /// Every agent may fetch it.
    Allow,
    /// One may not, or a use signal refuses it.
    Disallow,
    /// Its robots.txt could not be fetched, so nothing could be.
    Unreachable,
    /// Its origin has no capture.
    Unknown,
    /// Its URL or its time cannot be read.
    Invalid,
}

impl RowVerdict {
    /// Every verdict.
    pub const ALL: &'static [Self] =
        &[Self::Allow, Self::Disallow, Self::Unreachable, Self::Unknown, Self::Invalid];

    /// The stable name that tables use.
    pub fn as_str(self) -> &'static str {
        ["allow", "disallow", "unreachable", "unknown", "invalid"][self as usize]
    }
}

/// Which of an origin's captures counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// The latest.
    #[default]
    Latest,
    /// The one in force at this moment.
    At(SystemTime),
    /// All of them: any refusal, ever.
    Ever,
}

/// A row's verdict and its grounds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Judgement<'a> {
    /// The verdict.
    pub verdict: RowVerdict,
    /// Why, as a stable code.
    pub cause: &'static str,
    /// The first agent that is refused.
    pub agent: Option<&'a str>,
    /// The name of the group that refuses it.
    pub group: Option<&'a str>,
    /// The rule, tag or header that refuses it.
    pub rule: Option<String>,
    /// That rule's line in robots.txt.
    pub line: Option<u32>,
    /// When the capture was made, in seconds since 1970, if that is known.
    pub captured: Option<i64>,
}

/// Judges URLs by captured robots.txt files, for several agents at once. Visit-time plays no part.
#[must_use]
pub struct Filter {
    sites: Sites,
    readers: Readers,
    uses: Vec<Use>,
    when: When,
    /// With the moment from which it counts for the latest captures.
    max_age: Option<(Duration, i64)>,
    /// Each name that a refusing group may have, sorted.
    groups: Vec<String>,
    flagged: Mutex<Hosts>,
    fingerprint: String,
    pub(crate) capture_paths: Vec<PathBuf>,
    pub(crate) refused: Mutex<Hosts>,
}

impl Filter {
    /// A row is allowed only if all of `agents` may fetch it. With none, `*` is asked.
    pub fn new(captures: Captures, agents: impl IntoIterator<Item = impl Into<Agent>>) -> Self {
        let mut agents: Vec<Agent> = agents.into_iter().map(Into::into).collect();
        agents.extend(agents.is_empty().then(Agent::unnamed));
        let names = agents.iter().flat_map(Agent::names).chain(["*", doorsign::TRAINING_TOKEN]);
        let groups: BTreeSet<String> = names.map(str::to_owned).collect();
        Self {
            groups: groups.into_iter().collect(),
            max_age: None,
            flagged: Mutex::default(),
            fingerprint: captures.fingerprint(),
            capture_paths: captures.paths.clone(),
            sites: Sites::new(captures),
            readers: Readers { agents, dialect: Dialect::Standard },
            uses: Vec::new(),
            when: When::Latest,
            refused: Mutex::default(),
        }
    }

    /// Whose reading of the files to follow. The default is the standard one.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.sites.forget_policies();
        self.readers.dialect = dialect;
        self
    }

    /// The origin by which a row is joined, or `None` if it is invalid.
    pub fn origin(url: &[u8]) -> Option<String> {
        Target::typed(url).ok().map(|url| url.origin().to_owned())
    }

    /// The uses that the data is for. A signal that refuses one refuses the row.
    pub fn uses(self, uses: impl IntoIterator<Item = Use>) -> Self {
        Self { uses: uses.into_iter().collect(), ..self }
    }

    /// Which capture counts, for rows that have no time of their own.
    pub fn when(self, when: When) -> Self {
        Self { when, ..self }
    }

    /// A permission that is older than this is unknown. By default that is a year for a row with a
    /// time, and there is no limit for the latest captures.
    pub fn max_age(self, age: Duration) -> Self {
        Self { max_age: Some((age, crate::time::seconds(SystemTime::now()))), ..self }
    }

    /// The time of the oldest capture that can permit a row of `time`.
    #[inline]
    fn oldest(&self, time: Option<i64>) -> Option<i64> {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let (age, now) = self.max_age.unzip();
        Some(time.or(now)?.saturating_sub_unsigned(age.unwrap_or(YEAR).as_secs()))
    }

    fn reads_terms(&self) -> bool {
        !self.uses.is_empty() && self.sites.about.terms > Some(0)
    }

    /// What its captures hold.
    pub fn about(&self) -> &IndexSummary {
        &self.sites.about
    }

    /// The verdict for a URL, by the capture in force at `time` (seconds since 1970) if one is given.
    ///
    /// Where an index turns out to be damaged, the verdict is invalid; a [`Job`](crate::Job) fails.
    pub fn judge(&self, url: &[u8], time: Option<i64>) -> Judgement<'_> {
        let judged = self.judge_in_order(&[Ok((url, time))], true, &self.refused).ok();
        let Judged { cause, agent, group, grounds } =
            judged.and_then(|mut rows| rows.pop()).unwrap_or(Judged::bare(RowCause::INVALID_URL));
        Judgement {
            verdict: cause.verdict(),
            agent: agent.map(|place| self.agent(place)),
            captured: grounds.as_ref().and_then(|grounds| grounds.captured),
            cause: cause.as_str(),
            group: group.map(|place| self.group(place)),
            line: grounds.as_ref().and_then(|grounds| grounds.line),
            rule: grounds.and_then(|grounds| grounds.rule),
        }
    }

    pub(crate) fn agent(&self, place: u32) -> &str {
        self.readers.agents[place as usize].name()
    }

    pub(crate) fn group(&self, place: u32) -> &str {
        &self.groups[place as usize]
    }

    fn group_number(&self, name: &str) -> Option<u32> {
        self.groups
            .binary_search_by(|known| known.as_str().cmp(name))
            .ok()
            .map(|place| place as u32)
    }

    /// All that decides a verdict, the captures included.
    pub fn settings(&self) -> Value {
        let at = if let When::At(time) = self.when {
            Some(doorsign_gate::time::rfc3339(time))
        } else {
            None
        };
        json!({
            "captures": self.fingerprint,
            "terms": self.sites.about.terms,
            "max_age": self.max_age.map(|(age, _)| age.as_secs()),
            "agents": self.readers.agents.iter().map(Agent::name).collect::<Value>(),
            "uses": self.uses.iter().map(|purpose| purpose.as_str()).collect::<Value>(),
            "dialect": self.readers.dialect.as_str(),
            "at": at,
            "ever": self.when == When::Ever,
        })
    }

    /// The hosts with allowed rows so far whose robots.txt has a `License` line or a comment on text
    /// and data mining, with how many. That is for a person to read.
    pub fn flagged_hosts(&self, count: usize) -> Vec<(String, u64)> {
        lock(&self.flagged)
            .top(count)
            .into_iter()
            .map(|(host, rows)| (host.to_owned(), rows))
            .collect()
    }

    /// The hosts that refused the most rows so far or were unreachable for them, with how many.
    /// Among more than 400,000 such hosts, a count may be too low.
    pub fn top_hosts(&self, count: usize) -> Vec<(String, u64)> {
        let refused = lock(&self.refused);
        refused.top(count).into_iter().map(|(host, rows)| (host.to_owned(), rows)).collect()
    }
}
