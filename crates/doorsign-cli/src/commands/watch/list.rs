//! `watch --list`: what each site served, and when.

use std::io::Write;

use anyhow::{Result, ensure};
use doorsign_archive::{Archive, Record, SIGNED_IN};
use doorsign_gate::Target;
use doorsign_gate::time::{from_seconds, rfc3339};
use doorsign_lint::Differ;
use serde_json::json;

use super::{Args, news};
use crate::output::Rows;
use crate::terminal::{count, safe};

pub(super) fn print(args: &Args, files: &[Target]) -> Result<()> {
    let (archive, name) = (Archive::read(&[&args.history])?, args.history.display());
    crate::commands::warn_of_skipped(&archive.damage.records, "damaged record");
    let chosen = files.iter().map(|file| (file.origin(), archive.history(&Record::key(file))));
    let histories: Vec<_> =
        if files.is_empty() { archive.histories().collect() } else { chosen.collect() };
    ensure!(!histories.is_empty(), "{name} has no poll of any site");
    for (origin, history) in &histories {
        ensure!(!history.captures.is_empty(), "{name} has no poll of {origin}");
    }

    let mut rows = Rows::new(args.format);
    for (origin, history) in &histories {
        let (origin, periods, mut earlier) =
            (origin.trim_start_matches(SIGNED_IN), history.periods(), None);
        for period in &periods {
            let text = period.served.text();
            let diff = earlier.zip(text).map(|(old, new): (&[u8], _)| Differ::new().diff(old, new));
            earlier = text.or(earlier);
            let changes = diff.map(|diff| diff.changes.len() + diff.undecided.len());
            let [first, last] = [period.first, period.last]
                .map(|time| time.map(|time| rfc3339(from_seconds(time))));
            let row = json!({
                "origin": origin, "first": first, "last": last, "looks": period.looks, "state": news::name(&period.served),
                "bytes": text.map(<[u8]>::len), "changes": changes,
            });
            rows.write(&row, |out| {
                let effect = match changes {
                    None => String::new(),
                    Some(0) => ", no change in effect".to_owned(),
                    Some(changes) => format!(", {} in effect", count(changes, "change")),
                };
                let [first, last] =
                    [&first, &last].map(|time| time.as_deref().unwrap_or("an unknown time"));
                let (state, looks) =
                    (news::describe(&period.served), count(period.looks as usize, "poll"));
                writeln!(out, "{}  {first} to {last}  {state} in {looks}{effect}", safe(origin))
            })?;
        }
    }
    Ok(rows.flush()?)
}
