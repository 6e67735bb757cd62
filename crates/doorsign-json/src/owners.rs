//! Lint findings, and the changes between two files.

use doorsign_lint::{Diff, Fixes};
use serde::Serialize;
use utoipa::ToSchema;

/// A mistake in a robots.txt, or something worth knowing.
#[derive(Serialize, ToSchema)]
pub struct Finding<'a> {
    /// Its rule's stable code.
    code: &'static str,
    /// `error`, `warning` or `note`.
    severity: &'static str,
    /// Its line, from 1, unless it is about the whole file.
    line: Option<u32>,
    /// What is wrong.
    message: &'a str,
    /// What to do.
    help: &'a str,
    /// `fix` if a certain fix mends it, and `fix-all` if a likely one does.
    fix: Option<&'static str>,
}

impl<'a> From<&'a doorsign_lint::Finding> for Finding<'a> {
    fn from(finding: &'a doorsign_lint::Finding) -> Self {
        Self {
            code: finding.code,
            severity: finding.severity.as_str(),
            line: finding.line,
            message: &finding.message,
            help: &finding.help,
            fix: finding.fix.map(|fixes| if fixes == Fixes::Certain { "fix" } else { "fix-all" }),
        }
    }
}

/// One thing that changes for one robot.
#[derive(Serialize, ToSchema, Default)]
pub struct Change<'a> {
    /// The robot. `*` is any that neither file names.
    agent: &'a str,
    /// `rule`, `url`, `schedule`, `signal`, `license`, `sitemap` or `clean-param`; or `undecided`
    /// where the comparison was too hard to finish.
    kind: &'static str,
    /// A path or URL that shows it.
    path: Option<&'a str>,
    /// Before: `allow` or `disallow` for a path, and otherwise a description.
    old: Option<&'a str>,
    /// After, likewise.
    new: Option<&'a str>,
    /// The line that decided before.
    old_line: Option<u32>,
    /// Its rule.
    old_rule: Option<&'a str>,
    /// The line that decides now.
    new_line: Option<u32>,
    /// Its rule.
    new_rule: Option<&'a str>,
}

impl<'a> Change<'a> {
    /// `change`, as it concerns `agent`.
    pub fn new(change: &'a doorsign_lint::Change, agent: &'a str) -> Self {
        let split = |rule: &'a Option<(u32, String)>| {
            rule.as_ref().map(|(line, text)| (*line, text.as_str())).unzip()
        };
        let ((old_line, old_rule), (new_line, new_rule)) =
            (split(&change.old_rule), split(&change.new_rule));
        Self {
            agent,
            kind: change.kind.as_str(),
            path: change.path.as_deref(),
            old: change.old.as_deref(),
            new: change.new.as_deref(),
            old_line,
            old_rule,
            new_line,
            new_rule,
        }
    }

    /// One for each robot and change, and one for each robot that is undecided.
    pub fn all(diff: &'a Diff) -> impl Iterator<Item = Self> {
        let changed = diff
            .changes
            .iter()
            .flat_map(|change| change.agents.iter().map(|agent| Self::new(change, agent)));
        let undecided = |agent: &'a String| Self { agent, kind: "undecided", ..Self::default() };
        changed.chain(diff.undecided.iter().map(undecided))
    }
}
