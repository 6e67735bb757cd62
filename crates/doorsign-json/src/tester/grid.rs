//! URLs by crawler.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use doorsign::{Agent, Dialect, Preference, Purpose, Use, Verdict};
use doorsign_gate::{Download, Failure, FailureKind, Site, as_typed};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::robots::{Listing, Robot};
use super::shortened;

#[derive(Serialize, Clone, PartialEq, Eq, Hash)]
struct Cell {
    verdict: &'static str,
    cause: &'static str,
    line: Option<u32>,
    rule: Option<String>,
    /// In seconds since 1970.
    opens_at: Option<i64>,
    uses: Vec<StatedUse>,
}

#[derive(Serialize, Clone, PartialEq, Eq, Hash)]
struct StatedUse {
    purpose: &'static str,
    allowed: bool,
    line: u32,
}

/// By purpose. Crawlers that get the same answers from the same lines share a row, but for those
/// that were searched for.
pub fn sections(listing: &Listing, urls: &[String], unreachable: bool, time: SystemTime) -> Value {
    let outage = unreachable.then(|| {
        let file = Download::refused(Failure::new(FailureKind::Other, ""), time);
        Site::fetched(file, &Agent::unnamed(), Dialect::Auto)
    });
    let purposes = Purpose::ALL.iter().map(|purpose| purpose.as_str());
    let names = ["asked", "any", "named"].into_iter().chain(purposes).chain(["unlisted"]);
    let mut sections: IndexMap<_, IndexMap<_, Vec<Value>>> =
        names.map(|name| (name, IndexMap::new())).collect();
    let mut judged = HashMap::new();
    for (place, robot) in listing.robots.iter().enumerate() {
        let site = outage.as_ref().unwrap_or(&robot.site);
        let cells = judged.entry(Arc::as_ptr(site)).or_insert_with(|| cells(site, urls, time));
        let row = (cells.clone(), listing.is_search.then_some(place));
        sections[robot.section].entry(row).or_default().push(describe(robot));
    }
    let filled = sections.into_iter().filter(|(_, rows)| !rows.is_empty());
    filled
        .map(|(purpose, rows)| {
            let rows = rows
                .into_iter()
                .map(|((cells, _), robots)| json!({"robots": robots, "cells": cells}));
            json!({"purpose": purpose, "rows": rows.collect::<Value>()})
        })
        .collect()
}

fn cells(site: &Arc<Site>, urls: &[String], time: SystemTime) -> Vec<Cell> {
    let cell = |url: &String| {
        let url = as_typed(url.trim());
        let answer = site.clone().judge_as_written(url.as_bytes(), time);
        let usage = answer.policy().usage(url.as_bytes());
        let uses = Use::ALL.iter().filter_map(|&purpose| {
            let allowed = usage.get(purpose) == Preference::Allow;
            Some(StatedUse {
                purpose: purpose.as_str(),
                allowed,
                line: usage.rule(purpose)?.line(),
            })
        });
        Cell {
            verdict: answer.verdict().as_str(),
            cause: answer.cause().as_str(),
            line: answer.line(),
            rule: answer.rule().map(|rule| shortened(&rule.to_string())),
            opens_at: answer
                .opens_at()
                .filter(|_| answer.verdict() == Verdict::Wait)
                .map(doorsign_gate::time::seconds),
            uses: uses.collect(),
        }
    };
    urls.iter().map(cell).collect()
}

fn describe(Robot { name, agent, site, .. }: &Robot) -> Value {
    json!({
        "name": shortened(name),
        "operator": agent.crawler().map(|crawler| crawler.operator),
        "dialect": site.policy.dialect().as_str(),
        "may_ignore": agent.crawler().is_some_and(|crawler| crawler.may_ignore),
    })
}
