//! What a look has to report, and how it is printed.

use std::io::{self, Write};

use doorsign_archive::Served;
use doorsign_gate::without_password;
use doorsign_lint::{Diff, TestResult};
use serde_json::{Value, json};

use crate::output::{Rows, Stdout};
use crate::terminal::{BAD, GOOD, HEADING, Styled, safe};

pub(super) struct News<'a> {
    pub origin: &'a str,
    /// In RFC 3339.
    pub time: &'a str,
    /// What the site answered before, if it was asked, and now, with the failure or status.
    pub availability: Option<(Option<&'a Served>, &'a Served, &'a str)>,
    pub diff: Diff,
    pub unmet: Vec<TestResult<'a>>,
}

impl News<'_> {
    pub fn is_empty(&self) -> bool {
        self.availability.is_none()
            && self.diff.changes.is_empty()
            && self.diff.undecided.is_empty()
            && self.unmet.is_empty()
    }

    /// The rows of `diff`, each with its origin and time.
    pub fn write(&self, rows: &mut Rows) -> io::Result<()> {
        let blank = || json!(doorsign_json::Change::default());
        let availability = self.availability.map(|(old, new, detail)| {
            let own = json!({"agent": "*", "kind": "availability", "old": old.map(name), "new": name(new), "detail": detail});
            (blank(), own)
        });
        let changes =
            doorsign_json::Change::all(&self.diff).map(|change| (json!(change), json!({})));
        let unmet = self.unmet.iter().map(|result| {
            let row = result.expectation;
            let own = json!({
                "agent": row.agent, "kind": "expectation", "path": without_password(&row.url), "old": row.verdict.as_str(),
                "new": result.verdict.as_str(), "new_line": result.line, "detail": result.reason,
            });
            (blank(), own)
        });
        for (place, (change, own)) in
            availability.into_iter().chain(changes).chain(unmet).enumerate()
        {
            let parts = [
                json!({"origin": self.origin, "time": self.time}),
                change,
                json!({"detail": null}),
                own,
            ];
            let fields = parts.into_iter().filter_map(|part| match part {
                Value::Object(fields) => Some(fields),
                _ => None,
            });
            let row = Value::Object(fields.flatten().collect());
            rows.write(&row, |out| if place == 0 { self.write_text(out) } else { Ok(()) })?;
        }
        rows.flush()
    }

    fn write_text(&self, out: &mut Stdout) -> io::Result<()> {
        writeln!(out, "{} at {}", Styled(HEADING, safe(self.origin)), self.time)?;
        if let Some((old, new, detail)) = self.availability {
            let style = if matches!(new, Served::File(_)) { GOOD } else { BAD };
            let before = old.map_or_else(String::new, |old| format!("; it was {}", describe(old)));
            let now = Styled(style, format_args!("robots.txt is {}", describe(new))).to_string();
            writeln!(out, "{now} ({}){before}.", safe(detail))?;
        }
        if !(self.diff.changes.is_empty() && self.diff.undecided.is_empty()) {
            crate::commands::diff::write_text(out, &self.diff)?;
        }
        for result in &self.unmet {
            writeln!(
                out,
                "{} {}",
                Styled(BAD, "FAILED"),
                safe(&crate::commands::test::describe(result))
            )?;
        }
        writeln!(out)
    }
}

pub(super) fn describe(state: &Served) -> &'static str {
    match state {
        Served::File(_) => "served",
        Served::Other(_, what) => what,
        Served::Missing(_) => "missing",
        Served::Unreachable => "unreachable",
    }
}

/// The stable name that JSON uses.
pub(super) fn name(state: &Served) -> &'static str {
    match state {
        Served::File(_) => "file",
        Served::Other(..) => "html",
        Served::Missing(_) => "missing",
        Served::Unreachable => "unreachable",
    }
}
