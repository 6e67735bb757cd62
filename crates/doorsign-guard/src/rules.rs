//! A site's robots.txt through time, and what may be held against a robot at one moment.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::{Duration, SystemTime};

use doorsign::layers::{LayerCache, Layers};
use doorsign::{Agent, Dialect, Groups, Policy, Robots, Window};

use crate::Names;

/// How long a robot may go by its copy of the file (RFC 9309, 2.4).
const CACHE_SECONDS: i64 = 24 * 3600;

struct Version {
    /// Seconds since 1970.
    since: i64,
    file: Robots,
}

/// Robots with the same groups share a policy, and all share the large groups. Past a budget, all are
/// dropped.
#[derive(Default)]
struct Policies {
    by_groups: HashMap<(usize, Groups), Arc<Layers>>,
    by_version: HashMap<usize, LayerCache>,
    bytes: usize,
}

/// The versions of a site's robots.txt. A request breaks a rule only if it does so in each version
/// that the robot may have been going by.
pub struct Rules {
    versions: Vec<Version>,
    grace: i64,
    names: Names,
    policies: Mutex<Policies>,
    odd_spellings: OnceLock<Policy>,
}

/// The policies that one robot last used, which spares looking for its groups.
#[derive(Default)]
pub struct Memo(Vec<((usize, bool), Weak<Layers>)>);

/// What the file has against one request.
#[derive(Debug, Default)]
pub struct Ruling {
    /// The line that disallows it, and its text.
    pub rule: Option<(u32, String)>,
    /// When the site opens, if it is closed.
    pub opens_at: Option<SystemTime>,
}

impl Rules {
    /// A file that has always been in force.
    pub fn new(file: Robots) -> Self {
        Self::history([(i64::MIN, file)])
    }

    /// Each version, in order, with the second since 1970 at which it took effect. Robots get 24
    /// hours to notice each, and before the first nothing is judged.
    pub fn history(versions: impl IntoIterator<Item = (i64, Robots)>) -> Self {
        let versions: Vec<_> =
            versions.into_iter().map(|(since, file)| Version { since, file }).collect();
        let mut names = Names::default();
        versions.iter().for_each(|version| names.learn(&version.file));
        let (policies, odd_spellings) = Default::default();
        Self { versions, grace: CACHE_SECONDS, names, policies, odd_spellings }
    }

    /// Gives robots this long to notice a change instead.
    #[must_use]
    pub fn grace(self, grace: Duration) -> Self {
        Self { grace: grace.as_secs().try_into().unwrap_or(i64::MAX), ..self }
    }

    /// Who is a robot on this site.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// A policy that disallows the paths which the newest file spells oddly on purpose, as
    /// `Allow: /a%2Fb` does. Those are judged as they were sent.
    pub fn odd_spellings(&self) -> &Policy {
        self.odd_spellings.get_or_init(|| {
            let newest = self.versions.last().map(|version| &version.file);
            crate::path::odd_spellings(newest.unwrap_or(&Robots::parse("")))
        })
    }

    /// Whether each version that the robot may be going by has a group with its own name.
    pub(crate) fn name_all_along(&self, agent: &Agent, time: i64) -> bool {
        let versions = &self.versions[self.in_force(time)];
        !versions.is_empty() && versions.iter().all(|version| version.file.names(agent))
    }

    /// The versions that a robot may be going by. None, if it may know of an earlier one.
    fn in_force(&self, time: i64) -> Range<usize> {
        let begun = |time| self.versions.partition_point(|version| version.since <= time);
        begun(time.saturating_sub(self.grace))
            .checked_sub(1)
            .map_or(0..0, |first| first..begun(time))
    }

    /// With `as_anyone`, the policy of a robot with the same names and no habits of its own.
    fn policy(
        &self,
        version: usize,
        agent: &Agent,
        as_anyone: bool,
        memo: &mut Memo,
    ) -> Arc<Layers> {
        let key = (version, as_anyone);
        let remembered = memo.0.iter().find(|(known, _)| *known == key);
        if let Some(policy) = remembered.and_then(|(_, policy)| policy.upgrade()) {
            return policy;
        }
        let anyone = as_anyone.then(|| Agent::unnamed().with_fallbacks(agent.names()));
        let (agent, file) = (anyone.as_ref().unwrap_or(agent), &self.versions[version].file);
        let groups = (version, file.groups_of(agent));
        let Policies { by_groups, by_version, bytes } =
            &mut *self.policies.lock().unwrap_or_else(PoisonError::into_inner);
        if *bytes > LayerCache::BUDGET {
            (*by_groups, *by_version, *bytes) = Default::default();
        }
        let policy = by_groups.entry(groups).or_insert_with(|| {
            let cache = by_version.entry(version).or_default();
            let (before, policy) = (cache.memory_bytes(), cache.layers(file, agent));
            *bytes += cache.memory_bytes() - before;
            Arc::new(policy)
        });
        if memo.0.len() >= 8 {
            memo.0.clear();
        }
        memo.0.retain(|(known, _)| *known != key);
        memo.0.push((key, Arc::downgrade(policy)));
        policy.clone()
    }

    /// Judges a request at `time`, or gives `None` if the file of that time is not known.
    /// `broken_rule` finds the rule of one policy that the request breaks.
    pub fn judge(
        &self,
        agent: &Agent,
        time: i64,
        memo: &mut Memo,
        broken_rule: impl Fn(&Layers) -> Option<(u32, String)>,
    ) -> Option<Ruling> {
        let rulings = self.in_force(time).map(|version| {
            let policy = self.policy(version, agent, false, memo);
            let schedule = Some(policy.schedule()).filter(|asked| !asked.visit_times().is_empty());
            let opens_at = schedule.and_then(|asked| asked.opens_at(moment(time)));
            Ruling { rule: broken_rule(&policy), opens_at }
        });
        rulings.reduce(|earlier, later| Ruling {
            rule: earlier.rule.and(later.rule),
            opens_at: earlier.opens_at.min(later.opens_at),
        })
    }

    /// The times of day at whose ends what is asked of the robot may change.
    pub fn windows(&self, agent: &Agent) -> Vec<Window> {
        let (mut windows, memo) = (Vec::new(), &mut Memo::default());
        for version in 0..self.versions.len() {
            for as_anyone in [false, true] {
                let policy = self.policy(version, agent, as_anyone, memo);
                windows.extend(policy.schedule().visit_times());
                windows.extend(
                    policy.schedule().request_rates().iter().filter_map(|rate| rate.window),
                );
            }
        }
        windows
    }

    /// The interval that the owner asks of the robot at `time`, whether or not it reads such lines.
    pub fn interval(&self, agent: &Agent, time: i64, memo: &mut Memo) -> Option<Duration> {
        let reads_none = agent
            .crawler()
            .is_some_and(|known| known.dialect == Dialect::Google && known.bound_by_star);
        let intervals = self.in_force(time).map(|version| {
            let policy = self.policy(version, agent, reads_none, memo);
            let schedule = Some(policy.schedule()).filter(|asked| !asked.is_empty())?;
            schedule.interval_at(moment(time))
        });
        intervals.min().flatten().filter(|interval| !interval.is_zero())
    }
}

fn moment(time: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(time.max(0).unsigned_abs())
}

/// The rule that disallows a target as it was sent.
pub fn broken_rule(policy: &Layers, target: &str) -> Option<(u32, String)> {
    let decision = policy.check(target);
    let rule = decision.rule().filter(|_| !decision.allowed())?;
    Some((rule.line(), format!("Disallow: {}", crate::clipped(&rule.value(), 200))))
}
