//! What a change to a robots.txt does, and to whom.

mod change;
pub(crate) mod paths;

use std::collections::{BTreeMap, BTreeSet};

use doorsign::{Agent, Dialect, Policy, Preference, Robots, Schedule, Use, complete_url};
use indexmap::IndexMap;

use crate::rules::minute;
pub use change::{Change, ChangeKind, ChangeValue};
use paths::Budget;

/// What it takes to compile and compare two policies, however small, in the steps of a [`Budget`].
const COST_OF_A_PAIR: usize = 8000;
/// For each robot that a change names. It bounds the result, which may be robots times rules.
const COST_OF_A_NAME: usize = 250;

/// How two files differ in effect.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Diff {
    /// The changes. Each example path was put to both files.
    pub changes: Vec<Change>,
    /// The robots for which the comparison was too hard to finish, so that changes may be missing.
    pub undecided: Vec<String>,
    /// Every robot that was compared.
    pub agents: Vec<String>,
}

/// Compares two files by effect: over all paths, for `*`, the known crawlers, and every robot that
/// either file names.
#[derive(Debug, Clone)]
#[must_use]
pub struct Differ {
    dialect: Dialect,
    agents: Vec<Agent>,
    urls: Vec<String>,
}

impl Default for Differ {
    fn default() -> Self {
        Self { dialect: Dialect::Auto, agents: Vec::new(), urls: Vec::new() }
    }
}

impl Differ {
    /// A comparison in which each known crawler reads its own dialect.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads both files in this dialect.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Compares only for these robots.
    pub fn agents(self, agents: impl IntoIterator<Item = impl Into<Agent>>) -> Self {
        Self { agents: agents.into_iter().map(Into::into).collect(), ..self }
    }

    /// Also names those of these URLs or paths that change sides.
    pub fn urls(self, urls: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { urls: urls.into_iter().map(Into::into).collect(), ..self }
    }

    /// What changes from `old` to `new`.
    pub fn diff(&self, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Diff {
        let files = [old.as_ref(), new.as_ref()].map(|file| Robots::parse_as(file, self.dialect));
        let agents = if self.agents.is_empty() {
            Agent::that_matter(&[&files[0], &files[1]])
        } else {
            self.agents.clone()
        };
        // Robots that get the same groups in the same dialect are compared once.
        let mut alike: IndexMap<_, Vec<(usize, &Agent)>> = IndexMap::new();
        for (place, agent) in agents.iter().enumerate() {
            let groups = files.each_ref().map(|file| file.groups_of(agent));
            alike.entry(groups).or_default().push((place, agent));
        }

        let mut shared: IndexMap<_, (Change, Vec<(usize, &Agent)>)> = IndexMap::new();
        let (mut budget, mut undecided) = (Budget::for_diff(), Vec::new());
        for members in alike.values() {
            budget.undecided = false;
            if budget.spend(0) {
                let [old, new] = files.each_ref().map(|file| file.for_agent(members[0].1));
                budget.spend(COST_OF_A_PAIR + 16 * (old.memory_bytes() + new.memory_bytes()));
                for change in self.compare(&old, &new, &mut budget) {
                    if !budget.spend(COST_OF_A_NAME * members.len()) {
                        break;
                    }
                    let (_, named) =
                        shared.entry(change.identity()).or_insert((change, Vec::new()));
                    named.extend(members);
                }
            }
            undecided.extend(
                members
                    .iter()
                    .filter(|_| budget.undecided)
                    .map(|(_, agent)| agent.name().to_owned()),
            );
        }
        let named = shared.into_values().map(|(change, mut members)| {
            members.sort_by_key(|&(place, _)| place);
            members.dedup();
            Change {
                agents: members.iter().map(|(_, agent)| agent.name().to_owned()).collect(),
                ..change
            }
        });
        let mut changes: Vec<Change> = named.chain(compare_records(&files)).collect();
        changes.sort_by_key(|change| change.kind);
        Diff {
            changes,
            undecided,
            agents: agents.iter().map(|agent| agent.name().to_owned()).collect(),
        }
    }

    fn compare(&self, old: &Policy, new: &Policy, budget: &mut Budget) -> Vec<Change> {
        let differences = paths::compare(old, new, budget).into_iter();
        let mut changes: Vec<Change> = differences
            .map(|found| {
                Change::of_path(
                    ChangeKind::Rule,
                    found.path,
                    found.newly_allowed,
                    [found.old, found.new],
                )
            })
            .collect();
        if !changes.is_empty() || budget.undecided {
            changes.extend(self.urls.iter().filter_map(|url| {
                let [before, after] =
                    [old, new].map(|policy| policy.check(complete_url(url.as_bytes())));
                let change = || {
                    Change::of_path(
                        ChangeKind::Url,
                        url.clone(),
                        after.allowed(),
                        [before.rule(), after.rule()],
                    )
                };
                (before.allowed() != after.allowed()).then(change)
            }));
        }
        if !have_same_effect(old.schedule(), new.schedule()) {
            let [old, new] = [old, new].map(|policy| policy.schedule().clone());
            changes.push(Change::new(ChangeKind::Schedule, ChangeValue::Schedule { old, new }));
        }
        changes.extend(compare_signals([old, new]));
        changes.extend(came_and_went(
            ChangeKind::License,
            [old, new].map(|policy| policy.licenses().to_vec()),
            |added, url| ChangeValue::License { added, url },
        ));
        changes
    }
}

fn have_same_effect(old: &Schedule, new: &Schedule) -> bool {
    let at =
        |schedule: &Schedule, time| (schedule.interval_at(time), schedule.opens_at(time).is_some());
    // Nothing changes but where a window starts or ends.
    let windows = [old, new].into_iter().flat_map(|schedule| {
        let of_rates = schedule.request_rates().iter().filter_map(|rate| rate.window);
        of_rates.chain(schedule.visit_times().iter().copied())
    });
    let edges = windows.flat_map(|window| [window.first_minute(), window.last_minute() + 1]);
    let edges: BTreeSet<u16> = edges.chain([0]).collect();
    old == new || edges.into_iter().map(minute).all(|time| at(old, time) == at(new, time))
}

/// Each statement on its own, so that rewording one is no change. The training token's are apart
/// from the others, since other robots read them.
fn compare_signals(policies: [&Policy; 2]) -> Vec<Change> {
    let [old, new] = policies.map(|policy| {
        let all = policy.signals().flat_map(|signal| {
            let path = signal.path().unwrap_or("/");
            let stated =
                Use::ALL.iter().filter(|&&purpose| signal.get(purpose) != Preference::Unknown);
            stated.map(move |&purpose| {
                ((purpose, signal.get(purpose), path, signal.is_for_all()), signal.rule())
            })
        });
        all.collect::<BTreeMap<_, _>>()
    });
    let mut changes = Vec::new();
    for (added, side, other) in [(false, &old, &new), (true, &new, &old)] {
        for (&(purpose, preference, path, _), rule) in
            side.iter().filter(|(key, _)| !other.contains_key(key))
        {
            let value = ChangeValue::Signal { added, purpose, preference, path: path.to_owned() };
            let rule = Some((rule.line(), rule.to_string()));
            let (old_rule, new_rule) = if added { (None, rule) } else { (rule, None) };
            changes.push(Change { old_rule, new_rule, ..Change::new(ChangeKind::Signal, value) });
        }
    }
    changes
}

/// The items that went and then those that came, each in the order of their descriptions.
fn came_and_went<T: Ord + Clone>(
    kind: ChangeKind,
    items: [Vec<T>; 2],
    value: impl Fn(bool, T) -> ChangeValue,
) -> Vec<Change> {
    let [old, new] = items.map(BTreeSet::from_iter);
    let went = old.difference(&new).map(|item| value(false, item.clone()));
    let came = new.difference(&old).map(|item| value(true, item.clone()));
    let mut changes: Vec<_> = went.chain(came).map(|value| Change::new(kind, value)).collect();
    changes.sort_by(|left, right| (&left.new, &left.old).cmp(&(&right.new, &right.old)));
    changes
}

/// The records that belong to no robot.
fn compare_records(files: &[Robots; 2]) -> impl Iterator<Item = Change> {
    let sitemaps =
        came_and_went(ChangeKind::Sitemap, files.each_ref().map(Robots::sitemaps), |added, url| {
            ChangeValue::Sitemap { added, url }
        });
    let parameters = files.each_ref().map(|file| {
        let rules = file.clean_params().iter();
        rules
            .flat_map(|rule| {
                rule.parameters().iter().map(|name| (name.clone(), rule.path().into_owned()))
            })
            .collect()
    });
    let clean_params =
        came_and_went(ChangeKind::CleanParam, parameters, |added, (parameter, path)| {
            ChangeValue::CleanParam { added, parameter, path }
        });
    let all = sitemaps.into_iter().chain(clean_params);
    all.map(|change| Change { agents: vec!["*".to_owned()], ..change })
}
