//! Which of a file's groups apply to one robot.

use std::collections::HashMap;

use crate::agent::{AgentValue, Naming};
use crate::syntax::{Outline, Record};
use crate::{Agent, TRAINING_TOKEN};

/// Why these groups apply, or why none does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Basis {
    OwnName,
    /// By its place among the robot's names.
    Fallback(u8),
    Star,
    NoGroup,
    /// The robot is not named, and its operator documents that `*` does not bind it.
    Exempt,
}

/// The runs that name a robot.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Selection {
    pub(crate) basis: Basis,
    /// The first `User-agent` line that names it, or 0.
    pub(crate) line: u32,
    /// Places in [`Outline::runs`], ascending.
    pub runs: Vec<u32>,
}

/// From each name in lower case to the places in `Outline::agent_lines` that may spell it, for
/// files that are asked about many robots.
#[derive(Debug, Clone)]
pub(crate) struct NameIndex(HashMap<Vec<u8>, Vec<u32>>);

impl NameIndex {
    /// `None` where names match as substrings, which no index of names can serve.
    pub fn new(outline: &Outline<'_>) -> Option<Self> {
        let naming =
            Some(outline.dialect.choices().naming).filter(|&naming| naming != Naming::Substring)?;
        let mut index: HashMap<Vec<u8>, Vec<u32>> = HashMap::new();
        for (place, &(record, _)) in (0..).zip(&outline.agent_lines) {
            let value = outline.value(&outline.records[record as usize]);
            for name in
                if AgentValue(value).is_star() { [&b"*"[..]; 3] } else { naming.spellings(value) }
            {
                let places = index.entry(name.to_ascii_lowercase()).or_default();
                if places.last() != Some(&place) {
                    places.push(place);
                }
            }
        }
        Some(Self(index))
    }
}

impl Outline<'_> {
    /// The runs of the agent's own name, else of each fall-back name in turn, else of `*`. All
    /// groups with that name count as one (RFC 9309, 2.2.1).
    pub fn select(&self, agent: &Agent) -> Selection {
        self.select_with(agent, None)
    }

    pub(crate) fn select_with(&self, agent: &Agent, index: Option<&NameIndex>) -> Selection {
        let bases = std::iter::once(Basis::OwnName)
            .chain((1..).map(|place: usize| Basis::Fallback(place.try_into().unwrap_or(u8::MAX))));
        let naming = self.dialect.choices().naming;
        let named = agent.names().zip(bases).filter(|(name, _)| *name != "*");
        let found = named.chain([("*", Basis::Star)]).find_map(|(name, basis)| match index {
            None => self.runs_naming(naming, name, basis, self.agent_lines.iter()),
            Some(NameIndex(index)) => {
                let places = index.get(name.to_ascii_lowercase().as_bytes())?;
                self.runs_naming(
                    naming,
                    name,
                    basis,
                    places.iter().map(|&place| &self.agent_lines[place as usize]),
                )
            }
        });
        let none = |basis| Selection { basis, line: 0, runs: Vec::new() };
        match found {
            Some(Selection { basis: Basis::Star, .. }) if !agent.is_bound_by_star() => {
                none(Basis::Exempt)
            }
            Some(selection) => selection,
            None => none(Basis::NoGroup),
        }
    }

    /// The runs of the [`TRAINING_TOKEN`], which is spelt alike in every dialect.
    pub(crate) fn select_training_token(&self) -> Selection {
        let lines = self.agent_lines.iter();
        self.runs_naming(Naming::Token, TRAINING_TOKEN, Basis::OwnName, lines)
            .unwrap_or(Selection { basis: Basis::NoGroup, line: 0, runs: Vec::new() })
    }

    fn runs_naming<'l>(
        &self,
        naming: Naming,
        name: &str,
        basis: Basis,
        agent_lines: impl Iterator<Item = &'l (u32, u32)>,
    ) -> Option<Selection> {
        let mut selection: Option<Selection> = None;
        for &(record, run) in agent_lines {
            let record = &self.records[record as usize];
            if naming.names(self.value(record), name.as_bytes()) {
                let runs = &mut selection
                    .get_or_insert(Selection { basis, line: record.line, runs: Vec::new() })
                    .runs;
                if runs.last() != Some(&run) {
                    runs.push(run);
                }
            }
        }
        selection
    }

    /// The records directly below the selection's own `User-agent` lines.
    pub fn own_records(&self, selection: &Selection) -> impl Iterator<Item = &Record> {
        selection.runs.iter().flat_map(|&run| self.records_of(run))
    }

    /// The runs that hold the selection's rules, each once.
    pub fn rule_runs(&self, selection: &Selection) -> impl Iterator<Item = u32> + Clone {
        let rules_in = |run: &u32| self.runs[*run as usize].rules_in;
        selection
            .runs
            .chunk_by(move |left, right| rules_in(left) == rules_in(right))
            .map(move |runs| rules_in(&runs[0]))
    }

    /// The selection's Allow and Disallow records, in order.
    pub fn rules(&self, selection: &Selection) -> impl Iterator<Item = &Record> + Clone {
        self.rule_runs(selection)
            .flat_map(|run| self.records_of(run))
            .filter(|record| record.key.is_rule())
    }
}
