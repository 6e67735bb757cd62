//! Results as JSON. The Python package is made from the same objects, so both have the same names.

use doorsign::{Preference, Use, Verdict};
use doorsign_lint::{Change, Finding, Fixes};
use doorsign_net::Answer;
use doorsign_page::{Permissions, Ruling};
use serde::Serialize;
use serde_json::{Value, json};

use crate::time;

/// What is said about each use.
pub fn usage(preference: impl Fn(Use) -> Preference) -> Value {
    Use::ALL.iter().map(|&purpose| (purpose.as_str(), preference(purpose).as_str())).collect()
}

/// The answer for one URL.
#[derive(Serialize)]
pub struct Decision {
    verdict: &'static str,
    cause: &'static str,
    pub(crate) reason: String,
    line: Option<u32>,
    rule: Option<String>,
    pub(crate) interval: Option<f64>,
    opens_at: Option<String>,
    dialect: &'static str,
    usage: Value,
}

impl Decision {
    /// `answer`, which is about `url`.
    pub fn new(answer: &Answer, url: &[u8]) -> Self {
        let signals = answer.policy().usage(url);
        Self {
            verdict: answer.verdict().as_str(),
            cause: answer.cause().as_str(),
            reason: answer.reason(),
            line: answer.line(),
            rule: answer.rule().map(|rule| rule.to_string()),
            interval: answer.interval().map(|interval| interval.as_secs_f64()),
            opens_at: answer.opens_at().map(time::rfc3339),
            dialect: answer.policy().dialect().as_str(),
            usage: usage(|purpose| signals.get(purpose)),
        }
    }
}

/// Each yes-or-no answer by its name in JSON.
pub(crate) fn rulings(page: &Permissions) -> [(&'static str, &Ruling); 8] {
    [
        ("index", &page.index),
        ("follow", &page.follow),
        ("train", &page.train),
        ("archive", &page.archive),
        ("snippet", &page.snippet),
        ("translate", &page.translate),
        ("index_images", &page.index_images),
        ("train_on_images", &page.train_on_images),
    ]
}

/// A page's permissions, without its links.
pub fn page(page: &Permissions) -> Value {
    let source = |source: &doorsign_page::Source| json!({"place": source.place.as_str(), "line": source.line, "text": &*source.text});
    let sources = rulings(page).map(|(name, ruling)| (name, ruling.source.as_ref()));
    let fetch_source = ("fetch", page.fetch.as_ref().and_then(|(_, source)| source.as_ref()));
    let use_sources =
        Use::ALL.iter().map(|&purpose| (purpose.as_str(), page.usage(purpose).source.as_ref()));
    let decided_by: Value = [fetch_source]
        .into_iter()
        .chain(sources)
        .chain(use_sources)
        .filter_map(|(name, found)| Some((name, source(found?))))
        .collect();
    let mut report = json!({
        "fetch": page.fetch.as_ref().map(|(verdict, _)| *verdict == Verdict::Allow),
        "verdict": page.fetch.as_ref().map(|(verdict, _)| verdict.as_str()),
    });
    for (name, ruling) in rulings(page) {
        report[name] = ruling.allowed.into();
    }
    report["index_if_embedded"] = page.index_if_embedded.into();
    report["max_snippet"] = page.max_snippet.into();
    report["max_image_preview"] = page.max_image_preview.map(|size| size.as_str()).into();
    report["max_video_preview"] = page.max_video_preview.into();
    report["unavailable_after"] = page.unavailable_after.map(time::rfc3339).into();
    report["usage"] = usage(|purpose| page.usage(purpose).preference);
    report["licenses"] = page.licenses.clone().into();
    report["tdm_policy"] = page.tdm_policy.clone().into();
    report["decided_by"] = decided_by;
    report["warnings"] = page.warnings.clone().into();
    report
}

/// A lint finding.
pub fn finding(finding: &Finding) -> Value {
    let Finding { code, severity, line, message, help, .. } = finding;
    let fix = finding.fix.map(|fixes| if fixes == Fixes::Certain { "fix" } else { "fix-all" });
    json!({"code": code, "severity": severity.as_str(), "line": line, "message": message, "help": help, "fix": fix})
}

/// One row for each robot and change, and one for each robot that is undecided.
pub fn changes(diff: &doorsign_lint::Diff) -> impl Iterator<Item = Value> {
    let row = |agent: &str, change: Option<&Change>| {
        let old_rule = change.and_then(|change| change.old_rule.as_ref());
        let new_rule = change.and_then(|change| change.new_rule.as_ref());
        json!({
            "agent": agent,
            "kind": change.map_or("undecided", |change| change.kind.as_str()),
            "path": change.map(|change| &change.path),
            "old": change.map(|change| &change.old),
            "new": change.map(|change| &change.new),
            "old_line": old_rule.map(|(line, _)| line),
            "old_rule": old_rule.map(|(_, rule)| rule),
            "new_line": new_rule.map(|(line, _)| line),
            "new_rule": new_rule.map(|(_, rule)| rule),
        })
    };
    let changed = diff
        .changes
        .iter()
        .flat_map(move |change| change.agents.iter().map(move |agent| row(agent, Some(change))));
    changed.chain(diff.undecided.iter().map(move |agent| row(agent, None)))
}
