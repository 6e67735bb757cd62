//! An audit's findings, grouped by cause.

use std::io::{self, Write};

use doorsign_audit::Conflict;
use doorsign_lint::Severity;
use indexmap::IndexMap;
use serde_json::json;

use crate::annotations::{Annotation, sarif, sarif_rule};
use crate::output::{self, Rows, TableFormat};
use crate::terminal::{BAD, FAINT, HEADING, MIXED, Styled, count, safe};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Tsv,
    Csv,
    Sarif,
    Github,
}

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

    pub fn write(&self, format: Format) -> io::Result<()> {
        let table = match format {
            Format::Json => TableFormat::Json,
            Format::Tsv => TableFormat::Tsv,
            Format::Csv => TableFormat::Csv,
            Format::Text | Format::Sarif | Format::Github => return self.write_whole(format),
        };
        let mut rows = Rows::new(table);
        for conflict @ Conflict { code, url, message, severity, cause, help, .. } in &self.conflicts
        {
            let mut row = json!({"code": code, "url": url, "message": message, "severity": severity.as_str(), "cause": cause, "help": help});
            if let Some(file) = file_of(conflict) {
                row["file"] = file.into();
                row["line"] = conflict.line.into();
            }
            rows.write(&row, |_| Ok(()))?;
        }
        rows.flush()
    }

    fn write_whole(&self, format: Format) -> io::Result<()> {
        let mut out = output::stdout();
        let mut annotations = self.conflicts.iter().map(|conflict| Annotation {
            code: conflict.code,
            severity: conflict.severity,
            file: file_of(conflict).unwrap_or(&conflict.url),
            line: conflict.line,
            columns: None,
            text: format!("{}: {} {}", conflict.url, conflict.message, conflict.help),
        });
        match format {
            Format::Github => annotations.try_for_each(|finding| finding.write_github(&mut out))?,
            Format::Sarif => {
                let kinds: IndexMap<_, _> =
                    self.conflicts.iter().map(|found| (found.code, found)).collect();
                let rules = kinds
                    .values()
                    .map(|kind| sarif_rule(kind.code, kind.severity, kind.title, kind.help));
                let mut log = sarif(rules.collect(), annotations);
                // What was not checked must not read as clean there either.
                let gaps =
                    self.gaps.iter().map(|gap| json!({"level": "error", "message": {"text": gap}}));
                log["runs"][0]["invocations"] = json!([{
                    "executionSuccessful": self.gaps.is_empty(),
                    "toolExecutionNotifications": Vec::from_iter(gaps),
                }]);
                output::write_json(&mut out, &log)?;
            }
            _ => self.groups().iter().try_for_each(|group| write_group(&mut out, group))?,
        }
        out.flush()
    }
}

fn file_of(conflict: &Conflict) -> Option<&str> {
    conflict.file.as_ref()?.to_str()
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
        let line = conflict.line.map_or_else(String::new, |line| format!(":{line}"));
        let place =
            file_of(conflict).map_or_else(String::new, |file| format!("  ({}{line})", safe(file)));
        writeln!(
            out,
            "  {}{place}\n    {}",
            safe(&conflict.url),
            Styled(FAINT, safe(&conflict.message))
        )?;
    }
    if group.len() > SHOWN {
        writeln!(out, "  and {} more; --format json lists all", group.len() - SHOWN)?;
    }
    writeln!(out, "  help: {help}\n")
}
