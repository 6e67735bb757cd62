//! What a server has to do, in neither's notation.

use doorsign::{Agent, RobotKind, Robots};
use doorsign_guard::{Error, Names, Rules, Settings, clipped};
use foldhash::HashMap;

use super::paths::{self, Test};
use super::timetable::{self, Timetable};
use super::{MOST_BYTES, too_large};

/// What some robots have in common.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Class {
    /// A place in [`Plan::lists`].
    pub list: usize,
    pub timetable: Timetable,
    /// Whether its robots are on no list, so that only a header tells a crawler from a tool.
    pub is_unlisted: bool,
}

pub(super) struct Plan {
    pub names: Names,
    /// Each different list of tests.
    pub lists: Vec<Vec<Test>>,
    /// Each class and the names of its robots. The first is that of unknown crawlers.
    pub classes: Vec<(Class, Vec<String>)>,
    /// The tools that the file does not name.
    pub unbound: Vec<String>,
    /// The paths that always pass.
    pub exempt: Vec<String>,
    /// The paths that are judged as they were sent.
    pub odd: Vec<String>,
    pub notes: Vec<String>,
}

impl Plan {
    pub fn of(file: &Robots, settings: &Settings) -> Result<Self, Error> {
        let (rules, mut notes) = (Rules::new(file.clone()), Vec::new());
        let mut plan = Self {
            names: rules.names().clone(),
            lists: Vec::new(),
            classes: Vec::new(),
            unbound: Vec::new(),
            exempt: paths::matching(&settings.exempt_paths(), &mut notes)?,
            odd: paths::matching(rules.odd_spellings(), &mut notes)?,
            notes,
        };
        let names = rules.names().sets().flat_map(|set| set.iter());
        let (mut lists, mut bytes, mut compiled) = (HashMap::default(), 0, 0);
        for agent in [Agent::unnamed()].into_iter().chain(names.map(Agent::named)) {
            let is_tool = agent.crawler().is_some_and(|known| known.kind == RobotKind::Tool);
            if is_tool && !file.names(&agent) {
                plan.unbound.push(agent.name().to_owned());
                continue;
            }
            let groups = file.groups_of(&agent);
            if !lists.contains_key(&groups) {
                let policy = file.for_agent(&agent);
                let tests = paths::tests(&policy, &mut plan.notes)?;
                compiled += policy.memory_bytes();
                let place = plan.lists.iter().position(|known| *known == tests);
                let place = place.unwrap_or_else(|| {
                    bytes += tests.iter().map(|test| test.regex.len()).sum::<usize>();
                    plan.lists.push(tests);
                    plan.lists.len() - 1
                });
                if bytes > MOST_BYTES || plan.lists.len() > 2000 || compiled > 64 << 20 {
                    return Err(too_large("it has too many rules"));
                }
                lists.insert(groups.clone(), place);
            }
            let timetable = match is_tool {
                true => Timetable::new(),
                false => timetable::of(&agent, &rules, settings),
            };
            let is_unlisted =
                !timetable.is_empty() && agent.crawler().is_none() && agent.name() != "*";
            plan.add(Class { list: lists[&groups], timetable, is_unlisted }, agent.name())?;
        }
        let unsent = file.agents();
        let unsent = unsent.iter().filter(|agent| !Names::can_tell(agent)).map(Agent::name);
        let unsent = unsent.collect::<Vec<_>>().join(", ");
        if !unsent.is_empty() {
            let names = clipped(&unsent, 200);
            plan.notes.push(format!(
                "no robot's header can be told by these names, so they refuse nobody: {names}"
            ));
        }
        plan.notes.sort();
        plan.notes.dedup();
        Ok(plan)
    }

    fn add(&mut self, class: Class, name: &str) -> Result<(), Error> {
        match self.classes.iter_mut().find(|(known, _)| *known == class) {
            Some((_, names)) => names.push(name.to_owned()),
            None => self.classes.push((class, vec![name.to_owned()])),
        }
        if self.classes.len() > 2000 { Err(too_large("it has too many groups")) } else { Ok(()) }
    }

    /// The class with the most robots, whose names need not be listed.
    pub fn largest_class(&self) -> usize {
        (0..self.classes.len()).max_by_key(|&place| self.classes[place].1.len()).unwrap_or(0)
    }
}
