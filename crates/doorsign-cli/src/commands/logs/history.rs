//! A site's robots.txt through time, from a WARC.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use doorsign::{Dialect, Robots};
use doorsign_bulk::Captures;
use doorsign_bulk::internal::Answered;
use doorsign_gate::hiding_status;
use doorsign_guard::Rules;

use super::host_parser;
use super::sign::{Lapse, Sign};
use crate::terminal::some_names;

/// That of the chosen hosts, or of the only one.
pub(super) fn read(path: &Path, chosen: &[String], dialect: Dialect) -> Result<Sign> {
    let captures = Captures::read(&[path])?;
    // With a version missing, requests would be judged by the wrong one.
    if let Some(first) = &captures.damaged().first {
        bail!("the history is damaged at {first}");
    }
    let (mut all, mut answers) = (BTreeSet::new(), Vec::new());
    let is_chosen = |host: &String| chosen.is_empty() || chosen.contains(host);
    for (origin, own) in captures.answers() {
        let Ok(host) = host_parser(origin) else { continue };
        if is_chosen(&host) {
            answers.extend(own);
        }
        all.insert(host);
    }
    let names = some_names(all.iter().map(String::as_str));
    let hosts: Vec<String> = all.iter().filter(|host| is_chosen(host)).cloned().collect();
    let sites: BTreeSet<&str> = hosts.iter().map(|host| host.trim_start_matches("www.")).collect();
    ensure!(!all.is_empty(), "{} holds no robots.txt", path.display());
    ensure!(
        sites.len() == 1,
        "{} has the robots.txt of {names}; choose one with --host",
        path.display()
    );
    ensure!(!answers.is_empty(), "the site never answered in {}", path.display());

    let hiding =
        |answer: &Answered| answer.status.and_then(hiding_status).filter(|_| answer.text.is_none());
    answers.sort();
    answers.dedup_by_key(|answer| (answer.text, hiding(answer)));
    let ends = answers.iter().skip(1).map(|next| next.time).chain([i64::MAX]);
    let (mut versions, mut lapses) = (Vec::new(), Vec::new());
    for (answer, end) in answers.iter().zip(ends) {
        let file = Robots::parse_as(answer.text.unwrap_or_default(), dialect);
        lapses.extend(Lapse::of(&file, hiding(answer), answer.time..end));
        versions.push((answer.time, file));
    }
    Ok(Sign { rules: Rules::history(versions), hosts, lapses })
}
