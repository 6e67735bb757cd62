//! One robot's part of one robots.txt, compiled.

use std::time::SystemTime;

use crate::matcher::{Builder, Entry, Matcher, Path};
use crate::schedule::Schedule;
use crate::selection::{Basis, Selection};
use crate::syntax::{Outline, Record};
use crate::terms::{NO_TERMS, Terms};
use crate::url::{self, PathForm};
use crate::{Agent, Cause, Decision, Dialect, Signal, Usage, Verdict};

/// What one robots.txt asks of one robot. Parse once, then ask about any number of URLs.
///
/// ```
/// use doorsign::Policy;
///
/// let policy = Policy::parse("User-agent: *\nDisallow: /cart\n", "ExampleBot");
/// assert!(policy.allows("https://example.com/shop"));
///
/// let decision = policy.check("https://example.com/cart?id=7");
/// assert!(!decision.allowed());
/// assert_eq!(decision.reason(), "Line 2 disallows it (Disallow: /cart).");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Policy {
    pub(crate) matcher: Matcher,
    /// Most sites have none, so it is kept out of line.
    terms: Option<Box<Terms>>,
    pub(crate) group_line: u32,
    pub(crate) basis: Basis,
    pub(crate) path_form: PathForm,
    dialect: Dialect,
    truncated: bool,
}

impl AsRef<Policy> for Policy {
    #[inline]
    fn as_ref(&self) -> &Policy {
        self
    }
}

impl Policy {
    /// Reads `file` in the standard dialect. This cannot fail: what is not understood is skipped,
    /// and [`Robots::notices`](crate::Robots::notices) tells what that was.
    pub fn parse(file: impl AsRef<[u8]>, agent: impl Into<Agent>) -> Self {
        Self::parse_as(file, agent, Dialect::Standard)
    }

    /// Reads `file` in `dialect`.
    pub fn parse_as(file: impl AsRef<[u8]>, agent: impl Into<Agent>, dialect: Dialect) -> Self {
        Self::read(file.as_ref(), &agent.into(), dialect)
    }

    fn read(file: &[u8], agent: &Agent, dialect: Dialect) -> Self {
        let outline = Outline::read_for_policy(file, dialect.for_agent(agent));
        Self::compile(&outline, &outline.select(agent), dialect)
    }

    /// `asked` is the dialect that the caller named, which may be `Auto`.
    pub(crate) fn compile(outline: &Outline<'_>, selection: &Selection, asked: Dialect) -> Self {
        Self::compile_as(outline, selection, outline.dialect, asked)
    }

    pub(crate) fn compile_as(
        outline: &Outline<'_>,
        selection: &Selection,
        dialect: Dialect,
        asked: Dialect,
    ) -> Self {
        let policy = Self::of_runs(outline, outline.rule_runs(selection), dialect, asked);
        policy.selected_by(outline, selection)
    }

    /// Takes all but the rules from the selected groups.
    pub(crate) fn selected_by(mut self, outline: &Outline<'_>, selection: &Selection) -> Self {
        self.terms = Terms::of(outline, selection);
        (self.group_line, self.basis) = (selection.line, selection.basis);
        self
    }

    /// The rules of these runs, and nothing else of their groups.
    pub(crate) fn of_runs(
        outline: &Outline<'_>,
        runs: impl Iterator<Item = u32> + Clone,
        dialect: Dialect,
        asked: Dialect,
    ) -> Self {
        let (choices, runs) = (dialect.choices(), runs.map(|run| outline.records_of(run)));
        let (count, bytes) = runs.clone().fold((0, 0), |(count, bytes), records| {
            (count + records.len(), bytes + records.iter().map(Record::value_len).sum::<usize>())
        });
        let mut builder = Builder::with_capacity(choices, count, bytes);
        for rule in runs.flatten().filter(|record| record.key.is_rule()) {
            builder.add(rule, outline.value(rule));
        }

        Self {
            matcher: builder.finish(),
            terms: None,
            group_line: 0,
            basis: Basis::NoGroup,
            path_form: match (choices.google_faults, asked) {
                (false, _) => PathForm::Canonical,
                (true, Dialect::Auto) => PathForm::AsSent,
                (true, _) => PathForm::Google,
            },
            dialect,
            truncated: outline.text.truncated,
        }
    }

    /// Whether the path rules allow `url`, an absolute URL or a path that starts with `/`. Any
    /// other text is not allowed.
    ///
    /// This knows neither the origin nor the time: it does not check that `url` belongs to the
    /// site whose file this is, and Visit-time needs [`check_at`](Self::check_at).
    #[inline]
    pub fn allows(&self, url: impl AsRef<[u8]>) -> bool {
        self.allows_bytes(url.as_ref())
    }

    fn allows_bytes(&self, url: &[u8]) -> bool {
        self.find_cause_inline(url).0.verdict() == Verdict::Allow
    }

    /// [`allows`](Self::allows) for each of `urls`, in order. It fetches the URLs from memory many at
    /// a time, which helps where they lie scattered.
    ///
    /// ```
    /// let policy = doorsign::Policy::parse("User-agent: *\nDisallow: /cart\n", "ExampleBot");
    /// assert!(policy.allows_many(&["/news", "/cart"]).eq([true, false]));
    /// ```
    #[inline]
    pub fn allows_many<U: AsRef<[u8]>>(&self, urls: &[U]) -> impl Iterator<Item = bool> {
        const AT_ONCE: usize = 64;

        urls.chunks(AT_ONCE).flat_map(move |urls| {
            // Touching them in a tight loop lets their reads from memory overlap.
            let ends =
                urls.iter().filter_map(|url| Some(url.as_ref().first()? ^ url.as_ref().last()?));
            std::hint::black_box(ends.fold(0, |all, end| all ^ end));
            urls.iter().map(move |url| self.allows(url))
        })
    }

    /// The same as `allows`, with the rule that decided.
    #[inline]
    pub fn check(&self, url: impl AsRef<[u8]>) -> Decision<'_> {
        self.decide(url.as_ref())
    }

    /// The same at `time`, so with Visit-time and the interval.
    pub fn check_at(&self, url: impl AsRef<[u8]>, time: SystemTime) -> Decision<'_> {
        self.at_time(self.check(url), time)
    }

    #[inline]
    pub(crate) fn at_time<'a>(&'a self, by_rules: Decision<'a>, time: SystemTime) -> Decision<'a> {
        let mut decision = Decision { time: Some(time), ..by_rules };
        if decision.allowed()
            && decision.cause != Cause::RobotsTxt
            && self.schedule().opens_at(time).is_some()
        {
            (decision.policy, decision.cause) = (self, Cause::OutsideVisitTime);
        }
        decision
    }

    #[inline]
    fn decide(&self, url: &[u8]) -> Decision<'_> {
        let (cause, entry) = self.find_cause(url);
        Decision { policy: self, cause, entry, time: None }
    }

    fn find_cause(&self, url: &[u8]) -> (Cause, Option<Entry>) {
        self.find_cause_inline(url)
    }

    /// Where only the verdict is kept, much of this falls away.
    #[inline(always)]
    fn find_cause_inline(&self, url: &[u8]) -> (Cause, Option<Entry>) {
        match url::plain_path(url) {
            Some(path) => self.decide_path(path),
            None => self.decide_unusual(url),
        }
    }

    #[cold]
    fn decide_unusual(&self, url: &[u8]) -> (Cause, Option<Entry>) {
        url::path(url, self.path_form)
            .map_or_else(|cause| (cause, None), |path| self.decide_path(Path::whole(&path)))
    }

    #[inline(always)]
    fn decide_path(&self, path: Path<'_>) -> (Cause, Option<Entry>) {
        // The file itself is implicitly allowed (RFC 9309, 2.2.2).
        if path.is_robots_txt() && self.path_form == PathForm::Canonical {
            return (Cause::RobotsTxt, None);
        }
        let entry = self.matcher.decide(path);
        (self.cause_of(entry), entry)
    }

    /// What follows from the rule that matched, or from the lack of one.
    #[inline(always)]
    pub(crate) fn cause_of(&self, entry: Option<Entry>) -> Cause {
        match (entry, self.basis) {
            (Some(entry), _) if entry.allows() => Cause::AllowRule,
            (Some(_), _) => Cause::DisallowRule,
            (None, Basis::NoGroup) => Cause::NoGroup,
            (None, Basis::Exempt) => Cause::ExemptFromStar,
            (None, _) => Cause::NoMatchingRule,
        }
    }

    /// The robot's Crawl-delay, Request-rate and Visit-time.
    pub fn schedule(&self) -> &Schedule {
        &self.terms().schedule
    }

    /// What the file says that the content of `url` may be used for.
    pub fn usage(&self, url: impl AsRef<[u8]>) -> Usage<'_> {
        let (url, terms) = (url.as_ref(), self.terms());
        if terms.signals.is_empty() && terms.training.is_none() {
            return Usage::default();
        }
        let path = url::path(url, PathForm::Canonical);
        path.map(|path| Usage::of(terms, &path, self.allows(url))).unwrap_or_default()
    }

    /// The robot's Content-Usage and Content-Signal lines, and then the rules of the
    /// [`TRAINING_TOKEN`](crate::TRAINING_TOKEN).
    pub fn signals(&self) -> impl Iterator<Item = &Signal> + Clone {
        self.terms().all_signals()
    }

    /// The URLs of the RSL licences that apply to the robot.
    pub fn licenses(&self) -> &[String] {
        &self.terms().licenses
    }

    fn terms(&self) -> &Terms {
        self.terms.as_deref().unwrap_or(&NO_TERMS)
    }

    /// The first `User-agent` line of the groups that apply, if any does.
    pub fn group_line(&self) -> Option<u32> {
        Some(self.group_line).filter(|&line| line > 0)
    }

    /// The name in that line: `*`, or one of `agent`'s. It must be the robot that this is for.
    pub fn group_name<'a>(&self, agent: &'a Agent) -> Option<&'a str> {
        match self.basis {
            Basis::OwnName => Some(agent.name()),
            Basis::Fallback(place) => agent.names().nth(place.into()),
            Basis::Star => Some("*"),
            Basis::NoGroup | Basis::Exempt => None,
        }
    }

    /// The dialect that the file was read in. Never [`Dialect::Auto`].
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Whether the file was longer than its dialect reads, so that later lines do not count.
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// The memory that this policy holds, for caches with a budget.
    pub fn memory_bytes(&self) -> usize {
        let terms = self.terms.as_deref().map_or(0, Terms::memory_bytes);
        size_of::<Self>() + self.matcher.heap_bytes() + terms
    }
}
