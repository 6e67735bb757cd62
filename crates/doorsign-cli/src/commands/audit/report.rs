//! An audit's findings, grouped by cause.

use std::io::{self, Write};

use doorsign_audit::Conflict;
use doorsign_lint::Severity;
use indexmap::IndexMap;
use serde_json::json;

use crate::output::{self, Rows, TableFormat};
use crate::terminal::{BAD, FAINT, HEADING, MIXED, Styled, count, safe};

pub(super) struct Report {
    pub site: String,
    pub agent: String,
    /// The name of the file that was judged in place of the site's.
    pub draft: Option<String>,
    /// How many URLs were read.
    pub seen: usize,
    /// Why findings may be missing, as clauses.
    pub gaps: Vec<String>,
    /// What was left out on purpose, likewise.
    pub limits: Vec<String>,
    pub conflicts: Vec<Conflict>,
}

pub(super) const SEVERITIES: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Note];

impl Report {
    /// The findings that share a code and a cause, the gravest first. None is empty.
    pub fn groups(&self) -> Vec<Vec<&Conflict>> {
        let mut by_cause: IndexMap<_, Vec<&Conflict>> = IndexMap::new();
        for conflict in &self.conflicts {
            by_cause.entry((conflict.code, &conflict.cause)).or_default().push(conflict);
        }
        let mut groups: Vec<_> = by_cause.into_values().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group[0].severity));
        groups
    }

    pub fn tally(&self) -> String {
        match self.groups().len() {
            0 => count(0, "finding"),
            causes => format!(
                "{} with {}",
                count(self.conflicts.len(), "finding"),
                count(causes, "cause")
            ),
        }
    }

    pub fn write(&self, format: TableFormat) -> io::Result<()> {
        if format == TableFormat::Text {
            let mut out = output::stdout();
            self.groups().iter().try_for_each(|group| write_group(&mut out, group))?;
            return out.flush();
        }
        let mut rows = Rows::new(format);
        for Conflict { code, url, message, severity, cause, help, .. } in &self.conflicts {
            let row = json!({"code": code, "url": url, "message": message, "severity": severity.as_str(), "cause": cause, "help": help});
            rows.write(&row, |_| Ok(()))?;
        }
        rows.flush()
    }
}

fn write_group(out: &mut impl Write, group: &[&Conflict]) -> io::Result<()> {
    const SHOWN: usize = 5;

    let Conflict { code, severity, title, cause, help, .. } = group[0];
    let style = match severity {
        Severity::Error => BAD,
        Severity::Warning => MIXED,
        _ => HEADING,
    };
    writeln!(out, "{}: {title}", Styled(style, format_args!("{}[{code}]", severity.as_str())))?;
    for (place, line) in cause.lines().enumerate() {
        writeln!(out, "  {:6} {}", if place == 0 { "cause:" } else { "" }, safe(line))?;
    }
    for conflict in group.iter().take(SHOWN) {
        writeln!(out, "  {}\n    {}", safe(&conflict.url), Styled(FAINT, safe(&conflict.message)))?;
    }
    if group.len() > SHOWN {
        writeln!(out, "  and {} more; --format json lists all", group.len() - SHOWN)?;
    }
    writeln!(out, "  help: {help}\n")
}
