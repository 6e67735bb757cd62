//! The robots whose every address is known.

use std::time::{Duration, SystemTime};

use doorsign::Agent;
use doorsign_gate::time::timestamp;
use doorsign_guard::{Networks, Proofs};

use super::plan::Plan;

/// Operators add machines, so a list that was fetched must not be held against robots for ever.
pub(super) const FRESH_DAYS: u32 = 7;

/// Each complete list of addresses, and the names of the bound robots that it is for.
pub(super) fn fleets(plan: &Plan, proofs: &Proofs) -> Vec<(Networks, Vec<String>)> {
    let mut fleets: Vec<(Networks, Vec<String>)> = Vec::new();
    for name in plan.classes.iter().flat_map(|(_, names)| names) {
        let Some(list) = proofs.complete_list(&Agent::named(name)) else { continue };
        match fleets.iter_mut().find(|(known, _)| *known == list) {
            Some((_, names)) => names.push(name.clone()),
            None => fleets.push((list, vec![name.clone()])),
        }
    }
    fleets
}

/// Matches the dates on which a list from that time is fresh, in any time zone.
pub(super) fn fresh_dates(fetched_at: SystemTime) -> String {
    let day = Duration::from_secs(24 * 3600);
    let dates = (0..=FRESH_DAYS + 1).map(|days| timestamp(fetched_at - day + day * days));
    let dates: Vec<String> = dates.map(|date| date.strftime("%F").to_string()).collect();
    format!("(?:{})", dates.join("|"))
}
