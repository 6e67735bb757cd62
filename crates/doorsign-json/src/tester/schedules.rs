//! Each schedule as the stretches of a day.

use std::collections::HashMap;
use std::time::{Duration, UNIX_EPOCH};

use doorsign::{Dialect, Robots, Schedule};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::robots::{Listing, Robot};
use super::shortened;

const MOST_SCHEDULES: usize = 12;
const MINUTES: u64 = 24 * 60;

#[derive(Default)]
struct Audience {
    agents: Vec<String>,
    ignored_by: Vec<String>,
}

/// One for each schedule that differs, with the robots that it is asked of and those that ignore it.
pub fn all(listing: &Listing) -> Value {
    let (as_written, mut unread) = (Robots::parse(listing.file), HashMap::new());
    let mut alike: IndexMap<Schedule, Audience> = IndexMap::new();
    let asked_first = |robot: &&Robot| robot.section != "asked";
    let mut robots: Vec<_> = listing.robots.iter().collect();
    robots.sort_by_key(asked_first);
    for Robot { name, agent, site, .. } in robots {
        let own = site.policy.schedule();
        // A crawler's own dialect may skip the very lines that are meant for it.
        let asked = if own.is_empty() && site.policy.dialect() != Dialect::Standard {
            &*unread
                .entry(as_written.groups_of(agent))
                .or_insert_with(|| as_written.for_agent(agent).schedule().clone())
        } else {
            own
        };
        if asked.is_empty() {
            continue;
        }
        let skips_delay = agent.crawler().is_some_and(|it| it.obeys_crawl_delay == Some(false));
        let ignores = own.is_empty() || (skips_delay && asked.crawl_delay().is_some());
        let audience = alike.entry(asked.clone()).or_default();
        if ignores { &mut audience.ignored_by } else { &mut audience.agents }.push(shortened(name));
    }
    let rows = alike.iter().take(MOST_SCHEDULES).map(|(schedule, audience)| {
        json!({
            "agents": audience.agents,
            "ignored_by": audience.ignored_by,
            "is_little_read": !is_only_a_delay(schedule),
            "stretches": stretches(schedule),
        })
    });
    json!({"rows": rows.collect::<Value>(), "count": alike.len()})
}

fn is_only_a_delay(schedule: &Schedule) -> bool {
    schedule.visit_times().is_empty() && schedule.request_rates().is_empty()
}

/// `from` and `to` are minutes of the day in UTC, and `to` is the first one after.
pub fn stretches(schedule: &Schedule) -> Vec<Value> {
    let minutes: Vec<_> = (0..MINUTES)
        .map(|minute| {
            let time = UNIX_EPOCH + Duration::from_secs(60 * minute);
            (minute, schedule.opens_at(time).is_none().then(|| schedule.interval_at(time)))
        })
        .collect();
    let stretch = |run: &[(u64, Option<Option<Duration>>)]| {
        let (from, open) = run[0];
        let interval = open.flatten().map(|interval| interval.as_secs_f64());
        json!({"from": from, "to": from + run.len() as u64, "open": open.is_some(), "interval": interval})
    };
    minutes.chunk_by(|one, next| one.1 == next.1).map(stretch).collect()
}
