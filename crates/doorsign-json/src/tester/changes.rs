//! What the user's edits change.

use std::collections::HashSet;

use doorsign::Crawler;
use doorsign_gate::as_typed;
use doorsign_lint::{ChangeKind, ChangeValue, Differ};
use serde_json::{Value, json};

use super::robots::Listing;
use super::schedules::stretches;
use super::{MOST_NAMED, shortened};
use crate::Change;

/// Robots with the same change share a row. Where that is `everyone`, `agents` are the exceptions,
/// and `main` has the main crawlers that are none.
pub fn between(old: &[u8], new: &[u8], urls: &[String], listing: &Listing, most: usize) -> Value {
    if old == new {
        return json!({"rows": [], "count": 0, "undecided": 0});
    }
    let searched = listing.robots.iter().filter(|_| listing.is_search);
    let mut diff = Differ::new()
        .agents(searched.map(|robot| &robot.agent))
        .urls(urls.iter().map(|url| as_typed(url.trim())))
        .diff(old, new);
    // One of the user's URLs may be the very example that a changed rule already has.
    let mut seen = HashSet::new();
    diff.changes.retain(|change| {
        let is_of_path = matches!(change.kind, ChangeKind::Rule | ChangeKind::Url);
        !is_of_path || seen.insert((change.path.clone(), change.new.clone(), change.agents.clone()))
    });
    let rows = diff.changes.iter().take(most).map(|change| {
        let mut row = json!(Change::new(change, ""));
        let is_everyone = !listing.is_search
            && 2 * change.agents.len() > diff.agents.len()
            && change.agents[0] == "*";
        let concerned: HashSet<_> = change.agents.iter().collect();
        let others = diff.agents.iter().filter(|agent| !concerned.contains(agent));
        let reached: Vec<&str> = change.agents.iter().map(String::as_str).collect();
        row["main"] = Crawler::main_among(&reached).into();
        let mut named = if is_everyone { others.map(String::as_str).collect() } else { reached };
        Crawler::lead_with_main(&mut named);
        row["agents"] = named.iter().take(MOST_NAMED).map(|name| shortened(name)).collect();
        row["agent_count"] = named.len().into();
        row["everyone"] = is_everyone.into();
        // `old` and `new` describe these in English, and the page has its own words.
        match &change.value {
            ChangeValue::Schedule { old, new, .. } => {
                row["schedules"] = json!([stretches(old), stretches(new)]);
            }
            ChangeValue::Signal { purpose, preference, path, .. } => {
                row["signal"] = json!([purpose.as_str(), preference.as_str()]);
                row["path"] = path.as_str().into();
            }
            ChangeValue::CleanParam { added, parameter, path, .. } => {
                row[if *added { "new" } else { "old" }] = parameter.as_str().into();
                row["path"] = path.as_str().into();
            }
            _ => {}
        }
        row
    });
    json!({"rows": rows.collect::<Value>(), "count": diff.changes.len(), "undecided": diff.undecided.len()})
}
