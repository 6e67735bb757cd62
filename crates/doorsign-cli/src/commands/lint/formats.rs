//! Findings for people, for programs, for code scanners and for GitHub Actions.

use std::collections::HashMap;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use doorsign_lint::{Finding, Fixes, Rule, Severity};
use serde_json::json;

use crate::annotations::{Annotation, sarif, sarif_rule};
use crate::output::write_json;
use crate::terminal::{count, safe};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(super) enum LintFormat {
    Text,
    Json,
    Sarif,
    Github,
}

/// Each source's name and findings.
type Reports = [(String, Vec<Finding>)];

fn each(reports: &Reports) -> impl Iterator<Item = (&str, &Finding)> {
    reports
        .iter()
        .flat_map(|(name, findings)| findings.iter().map(move |finding| (name.as_str(), finding)))
}

fn fix_flag(finding: &Finding) -> Option<&'static str> {
    finding.fix.map(|fixes| if fixes == Fixes::Certain { "--fix" } else { "--fix-all" })
}

impl LintFormat {
    /// The formats for people have minor notes only with `all`.
    pub fn write(
        self,
        out: &mut impl Write,
        mut reports: Vec<(String, Vec<Finding>)>,
        all: bool,
    ) -> io::Result<()> {
        let mut minor = 0;
        if !all && matches!(self, Self::Text | Self::Github) {
            for (_, findings) in &mut reports {
                minor += findings.extract_if(.., |finding| finding.minor).count();
            }
        }
        let reports = &reports[..];
        match self {
            Self::Text => write_text(out, reports, minor),
            Self::Json => each(reports).try_for_each(|(name, finding)| {
                let mut row = json!(doorsign_json::Finding::from(finding));
                row["file"] = name.into();
                write_json(out, &row)
            }),
            Self::Sarif => {
                let rules = Rule::all()
                    .map(|rule| sarif_rule(rule.code, rule.severity, rule.what, rule.why));
                write_json(out, &sarif(rules.collect(), annotations(reports)))
            }
            Self::Github => annotations(reports).try_for_each(|finding| finding.write_github(out)),
        }
    }
}

fn write_text(out: &mut impl Write, reports: &Reports, minor: usize) -> io::Result<()> {
    /// A long list of one mistake would bury the others.
    const SHOWN_OF_A_KIND: usize = 5;

    let (mut seen, mut hidden) = (HashMap::<_, usize>::new(), 0);
    for (name, finding) in each(reports) {
        let times = seen.entry((name, finding.code, finding.severity)).or_default();
        *times += 1;
        if *times <= if finding.fails() { SHOWN_OF_A_KIND } else { 1 } {
            writeln!(out, "{}\n", render(name, finding))?;
        } else {
            hidden += 1;
        }
    }
    let tally = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
        count(
            each(reports).filter(|(_, finding)| finding.severity == severity).count(),
            severity.as_str(),
        )
    });
    match (each(reports).next(), hidden) {
        (None, _) => write!(out, "No findings.")?,
        (_, 0) => write!(out, "{}.", tally.join(", "))?,
        _ => write!(
            out,
            "{}. Repeats are left out ({hidden}); --format json lists all.",
            tally.join(", ")
        )?,
    }
    if minor > 0 {
        write!(out, " --all shows {}.", count(minor, "minor note"))?;
    }
    writeln!(out)
}

fn render(name: &str, finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        _ => Level::NOTE,
    };
    let report = Group::with_title(level.primary_title(safe(&finding.message)).id(finding.code));
    let report = match (finding.line, &finding.source) {
        (Some(line), Some(source)) => {
            let shown = |text: &str| safe(&text.replace('\t', " ")).into_owned();
            let place = |offset: usize| shown(&source[..source.floor_char_boundary(offset)]).len();
            let span = finding.underline.clone().unwrap_or(0..source.len());
            let (mark, source) =
                (AnnotationKind::Primary.span(place(span.start)..place(span.end)), shown(source));
            report.element(
                Snippet::source(source).path(safe(name)).line_start(line as usize).annotation(mark),
            )
        }
        _ => report.element(Origin::path(safe(name))),
    };
    let fix = fix_flag(finding).map_or_else(String::new, |flag| format!(" ({flag} does that)"));
    Renderer::styled()
        .render(&[report.element(Level::HELP.message(format!("{}{fix}", safe(&finding.help))))])
}

fn annotations(reports: &Reports) -> impl Iterator<Item = Annotation<'_>> {
    each(reports).map(|(file, finding)| Annotation {
        code: finding.code,
        severity: finding.severity,
        file,
        line: finding.line,
        columns: finding.columns.clone(),
        text: format!("{}; {}", finding.message, finding.help),
    })
}
