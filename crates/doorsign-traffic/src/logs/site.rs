//! One site's file, and the robots that came to it.

use std::net::IpAddr;
use std::rc::Rc;

use doorsign::{Agent, RobotKind};
use doorsign_guard::client::LONGEST_HEADER;
use doorsign_guard::{Memo, Robot, Rules, broken_rule, clipped};
use foldhash::HashMap;

use super::browsers::Browsers;
use super::record::Record;
use super::{DAY, RobotReport};
use crate::format::Entry;

/// Unknown robots past this many share one row.
const MOST_ROBOTS: usize = 10_000;
/// Known crawlers and this many first robots are counted in detail.
const DETAILED_ROBOTS: usize = 200;
const MOST_HEADERS: usize = 20_000;
const MOST_HEADER_BYTES: usize = 16 << 20;

/// What a site's requests are held against.
pub struct SiteFile {
    /// `None` for the file of all other hosts.
    pub host: Option<String>,
    /// With no versions, nothing is judged.
    pub rules: Rules,
    /// When it was last changed, in seconds since 1970, where `rules` has no dates of its own.
    pub date: i64,
}

impl From<Rules> for SiteFile {
    fn from(rules: Rules) -> Self {
        Self { host: None, rules, date: i64::MIN }
    }
}

impl SiteFile {
    /// Whether robots have had a day to notice it.
    pub(super) fn was_known_at(&self, time: i64) -> bool {
        time >= self.date.saturating_add(DAY)
    }
}

/// A robot, and the key of its row.
pub(super) type Visitor = Rc<(Robot, Rc<str>)>;

pub(super) struct Site {
    pub file: SiteFile,
    visitors: HashMap<Box<str>, Option<Visitor>>,
    header_bytes: usize,
    records: HashMap<(Rc<str>, Option<bool>), Record>,
    anyone: (Agent, Memo),
}

impl Site {
    pub fn new(file: SiteFile) -> Self {
        let (visitors, header_bytes, records, memo) = Default::default();
        Self { file, visitors, header_bytes, records, anyone: (Agent::unnamed(), memo) }
    }

    /// `None` for a person's header.
    pub fn visitor(&mut self, header: &str) -> Option<Visitor> {
        let header = clipped(header, LONGEST_HEADER);
        if let Some(known) = self.visitors.get(header) {
            return known.clone();
        }
        self.header_bytes += header.len();
        if self.visitors.len() >= MOST_HEADERS || self.header_bytes >= MOST_HEADER_BYTES {
            self.visitors.clear();
            self.header_bytes = 0;
        }
        let visitor = self.file.rules.names().identify(header).map(with_key);
        self.visitors.insert(header.into(), visitor.clone());
        visitor
    }

    pub fn add_browser(&mut self, entry: &Entry<'_>, address: Option<IpAddr>, all: &mut Browsers) {
        let ((agent, memo), target) = (&mut self.anyone, &*entry.target);
        let ruling =
            self.file.rules.judge(agent, entry.time, memo, |policy| broken_rule(policy, target));
        if let Some(rule) = ruling.and_then(|ruling| ruling.rule).filter(|_| !target.is_empty()) {
            all.add(&rule, address, entry);
        }
    }

    pub fn record(
        &mut self,
        mut visitor: Visitor,
        verified: Option<bool>,
    ) -> (&mut Record, &SiteFile) {
        let rows = self.records.len();
        if rows >= MOST_ROBOTS
            && !self.records.contains_key(&(visitor.1.clone(), verified))
            && visitor.0.agent.crawler().is_none()
            && (rows >= 2 * MOST_ROBOTS || !visitor.0.is_known())
        {
            visitor = with_key(Robot::unknown("*", visitor.0.kind));
        }
        let (robot, key) = &*visitor;
        let record = self.records.entry((key.clone(), verified)).or_insert_with(|| {
            let is_detailed = rows < DETAILED_ROBOTS || robot.agent.crawler().is_some();
            Record::new(robot, verified, if is_detailed { 400 } else { 6 })
        });
        (record, &self.file)
    }

    pub fn finish(self) -> impl Iterator<Item = RobotReport> {
        self.records.into_values().map(move |record| record.finish(&self.file))
    }
}

fn with_key(robot: Robot) -> Visitor {
    // Headers that give one name may still be bound differently.
    let standing = (robot.kind == RobotKind::Crawler, robot.is_known());
    let key = format!("{standing:?}{}", robot.name.to_ascii_lowercase()).into();
    Rc::new((robot, key))
}
