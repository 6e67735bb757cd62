//! What every rule is given: the file, read once.

use doorsign::inspect::Inspector;
use doorsign::syntax::{AgentValue, Key, Outline, Record, after_authority};
use doorsign::{Access, Agent, Dialect, Policy, Robots};

use crate::silenced::Silenced;

/// A group, and the policy of its rules alone.
pub(crate) struct Group<'a> {
    pub agents: Vec<&'a Record>,
    /// The run that holds its rules.
    pub run: u32,
    pub policy: Policy,
}

impl Group<'_> {
    /// Whether it has only the training token, so that no robot's fetching depends on it.
    pub fn is_signal(&self, outline: &Outline<'_>) -> bool {
        self.agents.iter().all(|record| AgentValue(outline.value(record)).is_training_token())
    }
}

pub(crate) struct Context<'a> {
    pub file: &'a [u8],
    /// The file's name or URL, if known.
    pub location: Option<&'a str>,
    /// As the standard dialect reads it.
    pub outline: &'a Outline<'a>,
    /// As its author most likely meant it.
    pub meant: &'a Outline<'a>,
    pub groups: Vec<Group<'a>>,
    /// For a robot that the file does not name.
    pub star: Policy,
    /// The file in each known crawler's own dialect.
    pub robots: Robots,
    pub googlebot: Policy,
    pub silenced: Silenced,
}

impl<'a> Context<'a> {
    pub fn new(
        file: &'a [u8],
        location: Option<&'a str>,
        outline: &'a Outline<'a>,
        meant: &'a Outline<'a>,
    ) -> Self {
        let runs: Vec<u32> = (0..outline.runs.len() as u32).collect();
        let rules_in = |run: &u32| outline.runs[*run as usize].rules_in;
        let groups = runs.chunk_by(|left, right| rules_in(left) == rules_in(right)).map(|runs| {
            let records = runs.iter().flat_map(|&run| outline.records_of(run));
            let (agents, run) = (
                records.filter(|record| record.key == Key::UserAgent).collect(),
                rules_in(&runs[0]),
            );
            Group { agents, run, policy: outline.compile_run(run, Dialect::Standard) }
        });
        let robots = Robots::parse_as(file, Dialect::Auto);
        Self {
            googlebot: robots.for_agent("Googlebot"),
            robots,
            silenced: Silenced::read(&outline.text.bytes),
            file,
            location,
            outline,
            meant,
            groups: groups.collect(),
            star: Policy::parse(file, Agent::unnamed()),
        }
    }

    /// The records with a key that passes `test`, and their values.
    pub fn records(
        &self,
        test: impl Fn(Key) -> bool,
    ) -> impl Iterator<Item = (&'a Record, &'a [u8])> {
        let outline = self.outline;
        outline
            .records
            .iter()
            .filter(move |record| test(record.key))
            .map(|record| (record, outline.value(record)))
    }

    /// The host that the file was fetched from, or else the one that most of its sitemaps are on.
    pub fn own_host(&self) -> Option<String> {
        self.location.and_then(|location| host_of(location.as_bytes())).or_else(|| {
            let mut hosts: Vec<_> = self.outline.values(Key::Sitemap).filter_map(host_of).collect();
            hosts.sort_unstable();
            let commonest =
                hosts.chunk_by(|left, right| left == right).max_by_key(|same| same.len())?;
            (2 * commonest.len() > hosts.len()).then(|| commonest[0].clone())
        })
    }

    /// The `User-agent` lines that name a robot, and are not repaired into something else.
    pub fn named_agents(&self) -> impl Iterator<Item = (&'a Record, &'a [u8])> {
        self.records(|key| key == Key::UserAgent).filter(|(record, value)| {
            AgentValue(value).is_robot() && !self.is_repaired(record.line)
        })
    }

    pub fn has_training_token(&self) -> bool {
        self.meant.values(Key::UserAgent).any(|value| AgentValue(value).is_training_token())
    }

    /// Whether a likely repair rewrites this line, so that another finding on it would be noise.
    pub fn is_repaired(&self, line: u32) -> bool {
        let (records, at) = (&self.meant.records, |outline: &Outline<'_>| {
            outline.records.partition_point(|record| record.line < line)
        });
        let (written, meant) =
            (&self.outline.records[at(self.outline)..], &records[at(self.meant)..]);
        let mut meant = meant.iter().take_while(|record| record.line == line);
        written.first().is_some_and(|written| {
            !meant.any(|meant| self.meant.value(meant) == self.outline.value(written))
        })
    }
}

/// A URL's host in lower case, without its port and `www.`.
pub(crate) fn host_of(url: &[u8]) -> Option<String> {
    let origin =
        String::from_utf8_lossy(&url[..url.len() - after_authority(url)?.len()]).to_lowercase();
    let authority = origin.rsplit(['/', '@']).next()?;
    let host = authority
        .rsplit_once(':')
        .filter(|(_, port)| !port.contains(']'))
        .map_or(authority, |(host, _)| host);
    Some(host.trim_start_matches("www.").to_owned())
}

/// Whether a policy closes the whole site, or all of it but a page or two and the files that only
/// robots read.
pub(crate) fn is_shut(policy: &Policy) -> bool {
    const FOR_ROBOTS: [&str; 6] =
        ["robots.txt", "ads.txt", "llms.txt", "sitemap", "favicon", "/.well-known"];

    if policy.allows("/zq") {
        return false;
    }
    let rules = Inspector(policy).rules();
    let allowed =
        rules.iter().filter(|rule| rule.allows).map(|rule| String::from_utf8_lossy(rule.pattern));
    let pages: Vec<_> =
        allowed.filter(|path| !FOR_ROBOTS.iter().any(|name| path.contains(name))).take(3).collect();
    let is_one_file = |path: &str| {
        !path.contains('*')
            && (path.ends_with('$')
                || path.rsplit('/').next().is_some_and(|name| name.contains('.')))
    };
    // A site may be closed from `/z` on, and open elsewhere.
    let closes_all = || !policy.allows("/0q/");
    policy.access() == Access::Closed
        || (pages.len() <= 2 && pages.iter().all(|path| is_one_file(path)) && closes_all())
}
