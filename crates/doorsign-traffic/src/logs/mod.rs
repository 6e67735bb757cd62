//! Holding access logs against a robots.txt.

mod record;
mod report;
mod suspects;
mod tally;

use std::io::Read;
use std::rc::Rc;

use doorsign::RobotKind;
use doorsign_guard::client::LONGEST_HEADER;
use doorsign_guard::{Claim, Proof, Proofs, Robot, Rules, Settings, clipped, host_name};
use foldhash::{HashMap, HashSet};

pub use report::{Breach, Day, FileReport, LogReport, RobotReport, Suspect, Volume};

use self::record::Record;
use self::suspects::Suspects;
use self::tally::Tally;
use crate::LogFormat;
use crate::format::{self, Entry, Line};

/// Unknown robots past this many share one row.
const MOST_ROBOTS: usize = 10_000;
/// Known crawlers and this many first robots are counted in detail.
const DETAILED_ROBOTS: usize = 200;
const MOST_HEADERS: usize = 20_000;
const MOST_HEADER_BYTES: usize = 16 << 20;
const MOST_LOOKUPS: usize = 100_000;
/// The memory for requests that must wait to be counted.
const WAITING_BYTES: usize = 8 << 20;

/// Looks up many claims at once, and gives what each came to.
type LookUp = Box<dyn FnMut(&[Claim]) -> Vec<Option<bool>>>;

/// A robot, and the key of its row.
type Visitor = Rc<(Robot, Rc<str>)>;

#[derive(Default)]
struct Waiting {
    entries: Vec<Entry<'static>>,
    bytes: usize,
}

impl Waiting {
    /// Gives false once it is full.
    fn push(&mut self, entry: Entry<'_>) -> bool {
        self.bytes += entry.size();
        self.entries.push(entry.into_owned());
        self.bytes < WAITING_BYTES
    }
}

/// Reads access logs, and judges each robot's requests.
#[must_use]
pub struct Logs {
    rules: Rules,
    settings: Settings,
    proofs: Proofs,
    format: Option<LogFormat>,
    chosen_hosts: Vec<String>,
    look_up: Option<LookUp>,
    looked_up: HashMap<Claim, Option<bool>>,
    claims: HashSet<Claim>,
    awaiting_dns: Waiting,
    visitors: HashMap<Box<str>, Option<Visitor>>,
    header_bytes: usize,
    records: HashMap<(Rc<str>, Option<bool>), Record>,
    suspects: Suspects,
    hosts: Tally<String>,
    report: LogReport,
}

impl Logs {
    /// Nothing read yet.
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            settings: Settings::default(),
            proofs: Proofs::default(),
            format: None,
            chosen_hosts: Vec::new(),
            look_up: None,
            looked_up: HashMap::default(),
            claims: HashSet::default(),
            awaiting_dns: Waiting::default(),
            visitors: HashMap::default(),
            header_bytes: 0,
            records: HashMap::default(),
            suspects: Suspects::default(),
            hosts: Tally::new(1000),
            report: LogReport::default(),
        }
    }

    /// Who is bound, and which requests are exempt.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// What tells robots from impostors.
    pub fn proofs(self, proofs: Proofs) -> Self {
        Self { proofs, ..self }
    }

    /// What asks DNS, about many claims at once.
    pub fn look_up(self, ask: impl FnMut(&[Claim]) -> Vec<Option<bool>> + 'static) -> Self {
        Self { look_up: Some(Box::new(ask)), ..self }
    }

    /// The layout of the lines, where it is none of those that are recognised.
    pub fn format(self, format: LogFormat) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Leaves out the requests that a log gives to any host but those chosen so.
    pub fn host(mut self, host: &str) -> Self {
        self.chosen_hosts.push(host_name(host).into_owned());
        self
    }

    /// Reads one log. How far that went is told in [`LogReport::files`], under `name`.
    pub fn read(&mut self, log: impl Read + Send, name: &str) {
        let mut file = FileReport { name: name.to_owned(), ..FileReport::default() };
        // A line without a User-Agent shows that none was sent only in a log that keeps them.
        let (mut keeps_user_agents, mut in_doubt) = (false, Waiting::default());
        let (layout, mut number) = (self.format.take(), 0);
        let outcome = format::read(log, layout.as_ref(), |line| {
            number += 1;
            match line {
                Line::Notice => file.notices += 1,
                Line::Unread { may_be_request } => {
                    file.damaged += 1;
                    file.hides_requests |= may_be_request;
                    file.first_damaged.get_or_insert(number);
                }
                Line::Request(entry) => {
                    file.requests += 1;
                    if entry.user_agent.is_some()
                        && !std::mem::replace(&mut keeps_user_agents, true)
                    {
                        file.without_user_agent -= in_doubt.entries.len() as u64;
                        in_doubt.entries.drain(..).for_each(|earlier| self.add(earlier));
                    }
                    if keeps_user_agents && !entry.lacks_field {
                        return self.add(entry);
                    }
                    file.without_user_agent += 1;
                    if !entry.lacks_field && in_doubt.bytes < WAITING_BYTES {
                        in_doubt.push(entry);
                    }
                }
            }
        });
        file.failure = outcome.err().map(|error| match number {
            0 => error.to_string(),
            _ => format!("after line {number}: {error}"),
        });
        self.format = layout;
        self.report.files.push(file);
    }

    fn add(&mut self, entry: Entry<'_>) {
        if !entry.host.is_empty() {
            let host = host_name(&entry.host);
            self.hosts.add(&*host, entry.bytes);
            if !self.chosen_hosts.is_empty()
                && !self.chosen_hosts.iter().any(|chosen| *chosen == host)
            {
                return;
            }
        }
        self.report.volume += Volume::of(entry.bytes);
        self.count(entry);
    }

    fn visitor(&mut self, header: &str) -> Option<Visitor> {
        let header = clipped(header, LONGEST_HEADER);
        if let Some(known) = self.visitors.get(header) {
            return known.clone();
        }
        self.header_bytes += header.len();
        if self.visitors.len() >= MOST_HEADERS || self.header_bytes >= MOST_HEADER_BYTES {
            self.visitors.clear();
            self.header_bytes = 0;
        }
        let visitor = self.rules.names().identify(header).map(with_key);
        self.visitors.insert(header.into(), visitor.clone());
        visitor
    }

    fn count(&mut self, entry: Entry<'_>) {
        let sender = self.proofs.proxies.sender(&entry.address, &entry.forwarded);
        let address = sender.map(|sender| sender.address);
        let own_address = sender.filter(|sender| !sender.is_proxy).map(|sender| sender.address);
        let Some(mut visitor) = self.visitor(entry.user_agent.as_deref().unwrap_or_default())
        else {
            return own_address.into_iter().for_each(|address| self.suspects.add(address, &entry));
        };
        let verified = match self.proofs.check(&visitor.0.claim(), address) {
            Proof::Known(verified) => verified,
            Proof::AskDns(claim) => match self.looked_up.get(&claim) {
                Some(&verified) => verified,
                None if self.look_up.is_none() || self.looked_up.len() >= MOST_LOOKUPS => None,
                None => {
                    self.claims.insert(claim);
                    if !self.awaiting_dns.push(entry) {
                        self.ask_dns();
                    }
                    return;
                }
            },
        };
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
        let is_judged = record.add(&entry, address, &self.rules, &self.settings);
        self.report.judged += u64::from(is_judged == Some(true));
        self.report.unjudged += u64::from(is_judged == Some(false));
        self.report.behind_proxy += u64::from(own_address != address && verified.is_none());
    }

    /// Look-ups are slow, so they are made many at a time.
    fn ask_dns(&mut self) {
        let claims: Vec<Claim> = self.claims.drain().collect();
        let Some(look_up) = self.look_up.as_mut().filter(|_| !claims.is_empty()) else { return };
        let mut answers = look_up(&claims);
        answers.resize(claims.len(), None);
        self.report.failed_lookups +=
            answers.iter().filter(|answer| answer.is_none()).count() as u64;
        self.looked_up.extend(claims.into_iter().zip(answers));
        std::mem::take(&mut self.awaiting_dns)
            .entries
            .into_iter()
            .for_each(|entry| self.count(entry));
    }

    /// The report.
    pub fn finish(mut self) -> LogReport {
        self.ask_dns();
        let mut robots: Vec<_> =
            self.records.into_values().map(|record| record.finish(&self.rules)).collect();
        robots.sort_by_cached_key(|robot| {
            let badness = (robot.violations(), robot.volume.requests);
            (std::cmp::Reverse(badness), robot.agent.clone(), robot.verified)
        });
        LogReport {
            robots,
            suspects: self.suspects.finish(),
            hosts: self.hosts.busiest_first(),
            ..self.report
        }
    }
}

fn with_key(robot: Robot) -> Visitor {
    // Headers that give one name may still be bound differently.
    let standing = (robot.kind == RobotKind::Crawler, robot.is_known());
    let key = format!("{standing:?}{}", robot.name.to_ascii_lowercase()).into();
    Rc::new((robot, key))
}

fn is_robots_txt(target: &str) -> bool {
    target.strip_prefix("/robots.txt").is_some_and(|rest| rest.is_empty() || rest.starts_with('?'))
}
