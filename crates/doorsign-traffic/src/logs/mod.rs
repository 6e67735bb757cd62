//! Holding access logs against a robots.txt.

mod browsers;
mod pace;
mod record;
mod report;
mod site;
mod suspects;
mod tally;
mod target;

use std::io::Read;

use doorsign_guard::{Claim, Proof, Proofs, Settings, host_name};
use foldhash::{HashMap, HashSet};

pub use report::{Breach, BrowserReport, Day, FileReport, LogReport, RobotReport, Suspect, Volume};
pub use site::SiteFile;

use self::browsers::Browsers;
use self::site::Site;
use self::suspects::Suspects;
use self::tally::Tally;
use crate::LogFormat;
use crate::format::{self, Entry, Line};

const DAY: i64 = 24 * 3600;
const MOST_LOOKUPS: usize = 100_000;
/// The memory for requests that must wait to be counted.
const WAITING_BYTES: usize = 8 << 20;

/// Looks up many claims at once, and gives what each came to.
type LookUp = Box<dyn FnMut(&[Claim]) -> Vec<Option<bool>>>;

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
    /// The first is for all other hosts.
    sites: Vec<Site>,
    /// For each log, the site of its requests that name no host.
    sites_of_logs: Vec<usize>,
    settings: Settings,
    proofs: Proofs,
    format: Option<LogFormat>,
    chosen_hosts: Vec<String>,
    look_up: Option<LookUp>,
    looked_up: HashMap<Claim, Option<bool>>,
    claims: HashSet<Claim>,
    awaiting_dns: Waiting,
    browsers: Browsers,
    suspects: Suspects,
    hosts: Tally<String>,
    report: LogReport,
}

impl Logs {
    /// Nothing read yet.
    pub fn new(file: impl Into<SiteFile>) -> Self {
        Self {
            sites: vec![Site::new(file.into())],
            sites_of_logs: Vec::new(),
            settings: Settings::default(),
            proofs: Proofs::default(),
            format: None,
            chosen_hosts: Vec::new(),
            look_up: None,
            looked_up: HashMap::default(),
            claims: HashSet::default(),
            awaiting_dns: Waiting::default(),
            browsers: Browsers::new(),
            suspects: Suspects::default(),
            hosts: Tally::new(1000),
            report: LogReport::default(),
        }
    }

    /// The file of one host. A request that names no host is of the site in its log's name.
    pub fn site(mut self, file: SiteFile) -> Self {
        self.sites.push(Site::new(file));
        self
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
        let (layout, mut number, log_number) = (self.format.take(), 0, self.sites_of_logs.len());
        let in_name = self.sites.iter().enumerate().filter_map(|(place, site)| {
            let host = site.file.host.as_ref().filter(|host| is_in_name(host, name))?;
            Some((host.len(), place))
        });
        self.sites_of_logs.push(in_name.max().map_or(0, |(_, place)| place));
        let outcome = format::read(log, layout.as_ref(), |line| {
            number += 1;
            match line {
                Line::Notice => file.notices += 1,
                Line::Unread { may_be_request } => {
                    file.damaged += 1;
                    file.hides_requests |= may_be_request;
                    file.first_damaged.get_or_insert(number);
                }
                Line::Request(mut entry) => {
                    entry.log = log_number;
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

    fn site_of(&self, entry: &Entry<'_>) -> usize {
        if entry.host.is_empty() || self.sites.len() == 1 {
            return self.sites_of_logs[entry.log];
        }
        let host = host_name(&entry.host);
        self.sites.iter().position(|site| site.file.host.as_deref() == Some(&host)).unwrap_or(0)
    }

    fn count(&mut self, entry: Entry<'_>) {
        let sender = self.proofs.proxies.sender(&entry.address, &entry.forwarded);
        let address = sender.map(|sender| sender.address);
        let own_address = sender.filter(|sender| !sender.is_proxy).map(|sender| sender.address);
        let place = self.site_of(&entry);
        let site = &mut self.sites[place];
        let Some(visitor) = site.visitor(entry.user_agent.as_deref().unwrap_or_default()) else {
            site.add_browser(&entry, own_address, &mut self.browsers);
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
        let (record, file) = site.record(visitor, verified);
        let is_judged = record.add(&entry, [address, own_address], file, &self.settings);
        if entry.had_to_wait.is_some() {
            self.report.guarded += 1;
            self.report.refused_by_guard += u64::from(entry.status != Some(200));
        }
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
        let all = self.report.volume;
        let mut robots: Vec<_> = self.sites.into_iter().flat_map(Site::finish).collect();
        robots.sort_by_cached_key(|robot| {
            let cost = std::cmp::Reverse(robot.cost(all).to_bits());
            (robot.is_tool, cost, robot.agent.clone(), robot.verified, robot.host.clone())
        });
        LogReport {
            robots,
            browsers: self.browsers.finish(all.requests),
            suspects: self.suspects.finish(),
            hosts: self.hosts.busiest_first(),
            ..self.report
        }
    }
}

/// `shop.example` is in `shop.example-access.log`, and not in `myshop.example.log`.
fn is_in_name(host: &str, name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.match_indices(host).any(|(at, _)| {
        !name[..at].ends_with(char::is_alphanumeric)
            && !name[at + host.len()..].starts_with(char::is_alphanumeric)
    })
}
