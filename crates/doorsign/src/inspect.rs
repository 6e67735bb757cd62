//! The rules that a [`Policy`] kept and the groups that they came from, for tools that compare or
//! translate policies.

use crate::access::{self, FILLER};
use crate::matcher::{Entry, Precedence};
use crate::selection::Basis;
pub use crate::selection::Selection;
use crate::syntax::Outline;
use crate::{Agent, Dialect, Pattern, Policy, Robots, Rule, url};

/// A rule that a policy kept. One that a shorter rule always outranks may have been dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Compiled<'a> {
    /// Its pattern in canonical form.
    pub pattern: &'a [u8],
    /// Whether it is an Allow.
    pub allows: bool,
    /// Its line.
    pub rule: Rule<'a>,
    /// Of its policy's rules that match a path, the one with the highest rank decides.
    pub rank: u64,
}

impl Compiled<'_> {
    /// Patterns that start with `/`, must match a whole path, and together match what it does.
    pub fn rooted(&self) -> impl Iterator<Item = Vec<u8>> + use<> {
        access::rooted(self.pattern)
    }

    /// The most general paths that it matches.
    pub fn witnesses(&self) -> impl Iterator<Item = Vec<u8>> + use<> {
        access::witnesses(self.pattern)
    }
}

/// A policy's rules, and what they make of paths that are already canonical.
#[derive(Debug, Clone, Copy)]
pub struct Inspector<'a>(pub &'a Policy);

impl<'a> Inspector<'a> {
    /// Stands for any text in a path. Only a `*` matches it.
    pub const FILLER: u8 = FILLER;

    /// The most general paths that a pattern matches.
    pub fn witnesses(pattern: &Pattern) -> impl Iterator<Item = Vec<u8>> + use<> {
        access::witnesses(pattern.as_str().as_bytes())
    }

    fn describe(self, entry: Entry) -> Compiled<'a> {
        let matcher = &self.0.matcher;
        Compiled {
            pattern: matcher.pattern(entry),
            allows: entry.allows(),
            rule: matcher.rule(entry),
            rank: matcher.rank(entry),
        }
    }

    /// The rules in the file's order.
    pub fn rules(self) -> Vec<Compiled<'a>> {
        let mut rules: Vec<_> =
            self.0.matcher.entries().map(|entry| self.describe(entry)).collect();
        rules.sort_by_key(|compiled| compiled.rule.line());
        rules
    }

    /// The rule that decides for a canonical path, which may hold the filler.
    pub fn decide(self, path: &[u8]) -> Option<Compiled<'a>> {
        self.0.matcher.decide(crate::matcher::Path::whole(path)).map(|entry| self.describe(entry))
    }

    /// About how many bytes [`decide`](Self::decide) may have to compare, the path's own aside.
    pub fn cost_of_deciding(self) -> usize {
        32 + self.0.matcher.wildcard_count() / 2
    }

    /// Whether a URL's path meets the rules exactly as `path`.
    pub fn keeps(self, path: &[u8]) -> bool {
        let url = [b"https://h", path].concat();
        url::path(&url, self.0.path_form).is_ok_and(|met| *met == *path)
    }

    /// Whether the order of its rules matters.
    pub fn is_first_match(self) -> bool {
        self.0.dialect().choices().precedence == Precedence::First
    }
}

impl Selection {
    /// The groups that `agent` gets in a file, found through the file's index of names.
    pub fn of(robots: &Robots, agent: &Agent) -> Self {
        robots.select(agent, robots.dialect()).1
    }
}

impl Outline<'_> {
    /// The policy of one run's group alone. Its rules are read as `dialect` reads them.
    pub fn compile_run(&self, run: u32, dialect: Dialect) -> Policy {
        let selection = Selection { basis: Basis::OwnName, line: 0, runs: vec![run] };
        Policy::compile_as(self, &selection, dialect, dialect)
    }
}
