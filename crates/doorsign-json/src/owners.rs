//! Lint findings, and the changes between two files.

use doorsign_lint::{Diff, Fixes};
use indexmap::IndexMap;
use serde::Serialize;

/// A mistake in a robots.txt, or something worth knowing.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Finding<'a> {
    /// Its rule's stable code.
    code: &'static str,
    /// `error`, `warning` or `note`.
    severity: &'static str,
    /// It is a note that few owners need act on.
    minor: bool,
    /// Its line, from 1, unless it is about the whole file.
    line: Option<u32>,
    /// What is wrong.
    message: &'a str,
    /// What to do.
    help: &'a str,
    /// `fix` if a certain fix corrects it, and `fix-all` if a likely one does.
    fix: Option<&'static str>,
    /// The mistake's bytes in the file, unless it is about the whole file.
    span: Option<Span>,
    /// The change that fixes this finding alone.
    edit: Option<Edit<'a>>,
    /// What `message` was made from, for translating it.
    message_phrase: Phrase<'a>,
    /// What `help` was made from.
    help_phrase: Phrase<'a>,
}

/// Bytes of a file, from 0, the end excluded.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Span {
    start: usize,
    end: usize,
}

/// These bytes of the file give way to that text.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Edit<'a> {
    start: usize,
    end: usize,
    text: &'a str,
}

/// A message as a stable code and named values.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Phrase<'a> {
    code: &'static str,
    values: IndexMap<&'static str, &'a str>,
}

impl<'a> From<&'a doorsign_lint::Phrase> for Phrase<'a> {
    fn from(phrase: &'a doorsign_lint::Phrase) -> Self {
        let values = phrase.values.iter().map(|(name, value)| (*name, value.as_str())).collect();
        Self { code: phrase.template.code, values }
    }
}

impl<'a> From<&'a doorsign_lint::Finding> for Finding<'a> {
    fn from(finding: &'a doorsign_lint::Finding) -> Self {
        Self {
            code: finding.code,
            severity: finding.severity.as_str(),
            minor: finding.minor,
            line: finding.line,
            message: &finding.message,
            help: &finding.help,
            fix: finding.fix.map(|fixes| if fixes == Fixes::Certain { "fix" } else { "fix-all" }),
            span: finding.span.as_ref().map(|span| Span { start: span.start, end: span.end }),
            // JSON cannot hold bytes that are not UTF-8.
            edit: finding.edit.as_ref().and_then(|edit| {
                Some(Edit {
                    start: edit.span.start,
                    end: edit.span.end,
                    text: str::from_utf8(&edit.replacement).ok()?,
                })
            }),
            message_phrase: (&finding.message_phrase).into(),
            help_phrase: (&finding.help_phrase).into(),
        }
    }
}

/// One thing that changes for one robot.
#[derive(Serialize, Default)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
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
