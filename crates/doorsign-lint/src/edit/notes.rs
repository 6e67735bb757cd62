//! Where an edit does less than it may seem to.

use std::collections::HashMap;

use doorsign::inspect::Inspector;
use doorsign::syntax::Key;
use doorsign::{Agent, Crawler, Pattern, Robots};

use super::{Editor, names, training};
use crate::phrase::templates;
use crate::{Phrase, Template, crawler_meant_by};

templates! {
    STILL_OPEN = "edit.still-open": "{pattern} is still open to {names}, by a group of its own or a longer Allow";
    STILL_OPEN_TO_MANY = "edit.still-open-to-many": "{pattern} is still open to {names} and {count} more, by a group of its own or a longer Allow";
    STILL_CLOSED = "edit.still-closed": "{pattern} is still closed to {names}, by a group of its own or a longer Disallow";
    STILL_CLOSED_TO_MANY = "edit.still-closed-to-many": "{pattern} is still closed to {names} and {count} more, by a group of its own or a longer Disallow";
    UNCHECKED = "edit.unchecked": "the file has too many groups to check that the edit reaches all of them";
    NO_SUCH_RULE = "edit.no-such-rule": "no rule for {pattern} was removed, since the groups that were edited have none";
    UNKNOWN = "edit.unknown-robot": "{name} is no known crawler, so this works only for a robot that really has that name";
    MEANT = "edit.other-robot": "{name} is no known crawler; for a known one, write {names}";
}

const NAMES_SHOWN: usize = 6;
/// The most bytes of policies that are compiled to see whom a rule reaches.
const MOST_COMPILED: usize = 64 << 20;

impl Editor {
    pub(super) fn notes(&self, before: &[u8], after: &[u8], agents: &[Agent]) -> Vec<Phrase> {
        let (before, after) = (Robots::parse(before), Robots::parse(after));
        let count = |file: &Robots, pattern: &str| {
            file.rules()
                .filter(|rule| Pattern::new(&*rule.value()) == Pattern::new(pattern))
                .count()
        };
        let is_idle = |pattern: &&String| {
            let is_there = |agent: &Agent| {
                let policy = before.for_agent(agent);
                Inspector(&policy)
                    .rules()
                    .iter()
                    .any(|rule| Pattern::new(&*rule.rule.value()) == Pattern::new(pattern))
            };
            count(&before, pattern) == count(&after, pattern) && !agents.iter().any(is_there)
        };
        let idle = self
            .removed
            .iter()
            .filter(is_idle)
            .map(|pattern| NO_SUCH_RULE.with("pattern", pattern));
        let named = self.blocked.iter().chain(&self.admitted).chain(&self.agents);
        let strangers = named.filter(|agent| !names::is_known(agent) && !training::is_token(agent));
        let strangers = strangers.filter(|agent| !before.names(agent)).map(|agent| {
            match crawler_meant_by(agent.name(), &[]) {
                Some(known) => MEANT.with("name", agent.name()).with("names", known.token),
                None => UNKNOWN.with("name", agent.name()),
            }
        });
        self.unreached(&after, agents).into_iter().chain(idle).chain(strangers).collect()
    }

    /// The robots for which a new rule does not decide.
    fn unreached(&self, file: &Robots, agents: &[Agent]) -> Vec<Phrase> {
        let whole_site =
            self.blocked.iter().any(|agent| agent.name() == "*").then_some((Key::Disallow, "/"));
        let rules =
            self.rules.iter().map(|(key, pattern)| (*key, pattern.as_str())).chain(whole_site);
        let witness = |(key, pattern)| {
            Some((key == Key::Allow, pattern, Inspector::witnesses(&Pattern::new(pattern)).next()?))
        };
        let rules: Vec<_> = rules.filter_map(witness).collect();
        if rules.is_empty() {
            return Vec::new();
        }
        let others = if self.agents.is_empty() { file.agents() } else { Vec::new() };
        let others = others
            .iter()
            .filter(|agent| !self.admitted.contains(agent) && !training::is_token(agent));
        let star = self.every_group.then(Agent::unnamed);
        let (mut verdicts, mut compiled) = (HashMap::new(), 0);
        let mut missed = vec![Vec::new(); rules.len()];
        for agent in agents.iter().chain(&star).chain(others) {
            let allowed = verdicts.entry(file.groups_of(agent)).or_insert_with(|| {
                let policy = file.for_agent(agent);
                compiled += policy.memory_bytes();
                let allows =
                    |path: &[u8]| Inspector(&policy).decide(path).is_none_or(|rule| rule.allows);
                rules.iter().map(|(.., path)| allows(path)).collect::<Vec<_>>()
            });
            for ((names, (opens, ..)), allowed) in missed.iter_mut().zip(&rules).zip(&*allowed) {
                names.extend(
                    (opens != allowed && !(*opens && self.blocked.contains(agent)))
                        .then(|| agent.name()),
                );
            }
            if compiled > MOST_COMPILED {
                break;
            }
        }
        let notes = rules.iter().zip(missed).filter(|(_, names)| !names.is_empty());
        let notes = notes.map(|((opens, pattern, _), names)| match opens {
            true => listing([STILL_CLOSED, STILL_CLOSED_TO_MANY], pattern, names),
            false => listing([STILL_OPEN, STILL_OPEN_TO_MANY], pattern, names),
        });
        notes.chain((compiled > MOST_COMPILED).then(|| UNCHECKED.into())).collect()
    }
}

fn listing([few, many]: [Template; 2], pattern: &str, mut names: Vec<&str>) -> Phrase {
    Crawler::lead_with_main(&mut names);
    let more = names.split_off(names.len().min(NAMES_SHOWN)).len();
    let phrase =
        if more == 0 { few } else { many }.with("pattern", pattern).with("names", names.join(", "));
    if more == 0 { phrase } else { phrase.with("count", more) }
}
