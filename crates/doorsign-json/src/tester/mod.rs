//! The tester page's questions, which the service and the WebAssembly module both answer from here.
//! They and their answers may change in any release.

mod changes;
mod edits;
mod file;
mod grid;
mod refusal;
mod robots;
mod schedules;

use std::cmp::Reverse;
use std::time::{Duration, UNIX_EPOCH};

use doorsign_gate::RobotsFile;
use doorsign_lint::Linter;
use file::File;
pub use refusal::Refusal;
use robots::Listing;
use serde::Deserialize;
use serde_json::{Value, from_value, json};

use crate::Finding;

const MOST_URLS: usize = 50;
/// The most findings or changes that the page may ask for.
const MOST_ROWS: usize = 5000;
/// The most robots that are listed besides the known crawlers. A search finds the rest.
const MOST_NAMED: usize = 200;

/// Answers the question called `name`.
///
/// # Errors
/// If it is malformed or past a limit, or asks for an edit that cannot be made.
pub fn answer(name: &str, question: Value) -> Result<Value, Refusal> {
    match name {
        "inspect" => from_value::<Inspection>(question)?.answer(),
        "fix" => from_value::<edits::Fix>(question)?.answer(),
        "edit" => from_value::<edits::Edit>(question)?.answer(),
        _ => Err(Refusal::Malformed(format!("there is no question called {name:?}"))),
    }
}

/// What a site answered when asked for `url`, and what crawlers make of that.
///
/// # Errors
/// If the file is past the limit, or the fault was ours and so says nothing of the site.
pub fn loaded(url: &str, file: &RobotsFile) -> Result<Value, Refusal> {
    let reason = || file.failure().unwrap_or_default().to_owned();
    if file.failure_kind() == Some(doorsign_gate::FailureKind::PrivateAddress) {
        return Err(Refusal::PrivateAddress(reason()));
    }
    if file.is_withheld() {
        return Err(Refusal::OwnFault(reason()));
    }
    let outcome = match (file.body(), file.status()) {
        _ if file.is_unreachable() => "unreachable",
        (Some(body), _) if doorsign::Robots::parse(body).is_html() => "html",
        (Some(_), _) => "file",
        (None, Some(300..=399)) => "endless",
        (None, Some(401 | 403)) => "denied",
        (None, _) => "absent",
    };
    Ok(json!({
        "robots": File::new(file.body().unwrap_or_default().to_vec()).checked()?.to_base64(),
        "url": url,
        "outcome": outcome,
        "status": file.status(),
        "redirects": file.redirects(),
        "failure": file.failure_kind(),
        "reason": file.failure(),
    }))
}

/// The start of a text that may be as long as a file.
fn shortened(text: &str) -> String {
    const LONGEST: usize = 300;
    let end = text.floor_char_boundary(LONGEST);
    [&text[..end], if end < text.len() { "…" } else { "" }].concat()
}

/// What the page asks whenever anything on it changes.
#[derive(Deserialize)]
struct Inspection {
    robots: File,
    /// The file that edits are compared with.
    baseline: Option<File>,
    urls: Vec<String>,
    /// A part of a robot's name or operator, or a whole name or header, or a list of names. If empty, all are listed.
    search: String,
    /// Whether the grid is about a site whose file cannot be had, and not about `robots`.
    unreachable: bool,
    /// How many findings and changes are wanted.
    rows: usize,
    /// The page's clock, in seconds since 1970.
    now: u32,
}

impl Inspection {
    fn answer(self) -> Result<Value, Refusal> {
        if self.urls.len() > MOST_URLS {
            return Err(Refusal::TooManyUrls(self.urls.len()));
        }
        let (file, baseline) =
            (self.robots.checked()?, self.baseline.map(File::checked).transpose()?);
        let time = UNIX_EPOCH + Duration::from_secs(self.now.into());
        let rows = self.rows.min(MOST_ROWS);
        let listing = Listing::new(if self.unreachable { b"" } else { &file }, self.search.trim());
        Ok(json!({
            "findings": findings(&file, rows),
            "grid": grid::sections(&listing, &self.urls, self.unreachable, time),
            "robots_left_out": listing.left_out,
            "schedules": schedules::all(&listing),
            "changes": baseline.map(|old| changes::between(&old, &file, &self.urls, &listing, rows)),
        }))
    }
}

/// The gravest come first, and minor notes last.
fn findings(file: &[u8], most: usize) -> Value {
    let mut findings = Linter::new().lint(file);
    let is_minor = |found: &doorsign_lint::Finding| found.minor && found.fix.is_none();
    findings.sort_by_key(|found| (is_minor(found), Reverse(found.severity), found.line));
    let rows = findings.iter().take(most).map(|found| {
        let mut row = json!(Finding::from(found));
        row["minor"] = is_minor(found).into();
        row["can_fix"] = found.edit.is_some().into();
        row["unlisted_phrase"] =
            json!(found.unlisted_phrase.as_ref().map(crate::owners::Phrase::from));
        row
    });
    json!({
        "rows": rows.collect::<Value>(),
        "count": findings.len(),
        "minor": findings.iter().filter(|found| is_minor(found)).count(),
        "fixable": findings.iter().filter(|found| found.fix.is_some()).count(),
    })
}
