//! Policies for thousands of robots of one file, which may share thousands of rules and each have a
//! few of their own.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use crate::selection::Selection;
use crate::syntax::Outline;
use crate::{Agent, Decision, Dialect, Policy, Robots, Schedule};

/// A group with this many lines is compiled apart, so that it is compiled once.
const LEAST_APART: usize = 64;
/// Each layer costs a search for each URL.
const MOST_APART: usize = 32;

/// The rules of some groups.
pub(crate) struct Layer {
    pub policy: Policy,
    /// For disallowing and for allowing, how many of its first rules never do so.
    pub idle_rules: [OnceLock<usize>; 2],
}

/// One robot's rules, in parts that other robots share.
pub struct Layers {
    /// All but the rules.
    head: Policy,
    layers: Vec<Arc<Layer>>,
}

/// The layers that one file has given so far.
#[derive(Default)]
pub struct LayerCache {
    by_runs: HashMap<(Dialect, Vec<u32>), Arc<Layer>>,
    bytes: usize,
}

impl LayerCache {
    /// Past about this many [bytes](Self::memory_bytes), start anew. The largest file's rules fit in
    /// it, in each of the dialects that known crawlers read.
    pub const BUDGET: usize = 96 << 20;

    /// What `robots`, which must always be the same file, asks of `agent`.
    pub fn layers(&mut self, robots: &Robots, agent: &Agent) -> Layers {
        let (outline, selection) = robots.select(agent, robots.dialect());
        let head = Policy::of_runs(outline, std::iter::empty(), outline.dialect, robots.dialect());
        let head = head.selected_by(outline, &selection);
        self.bytes += head.memory_bytes();
        Layers { head, layers: self.of_selection(outline, &selection, robots.dialect()) }
    }

    pub(crate) fn of_selection(
        &mut self,
        outline: &Outline<'_>,
        selection: &Selection,
        asked: Dialect,
    ) -> Vec<Arc<Layer>> {
        let (mut parts, mut rest) = (Vec::new(), Vec::new());
        for run in outline.rule_runs(selection) {
            if outline.records_of(run).len() >= LEAST_APART && parts.len() < MOST_APART {
                parts.push(vec![run]);
            } else {
                rest.push(run);
            }
        }
        let layers = parts.into_iter().chain([rest]).map(|runs| {
            let layer = self.by_runs.entry((outline.dialect, runs)).or_insert_with_key(
                |(dialect, runs)| {
                    let policy = Policy::of_runs(outline, runs.iter().copied(), *dialect, asked);
                    self.bytes += policy.memory_bytes() + size_of_val(&runs[..]);
                    Arc::new(Layer { policy, idle_rules: Default::default() })
                },
            );
            layer.clone()
        });
        layers.collect()
    }

    /// The memory of all that it has given.
    pub fn memory_bytes(&self) -> usize {
        self.bytes
    }
}

impl Layers {
    /// As [`Policy::check`].
    pub fn check(&self, url: impl AsRef<[u8]>) -> Decision<'_> {
        let decisions = self.layers.iter().map(|layer| layer.policy.check(url.as_ref()));
        let ranked = decisions.filter_map(|decision| {
            Some((decision.policy.matcher.rank_in_file(decision.entry?), decision))
        });
        ranked
            .max_by_key(|&(rank, _)| rank)
            .map_or_else(|| self.head.check(url.as_ref()), |(_, best)| best)
    }

    /// As [`Policy::check_at`], but for the interval, which [`schedule`](Self::schedule) has.
    pub fn check_at(&self, url: impl AsRef<[u8]>, time: SystemTime) -> Decision<'_> {
        self.head.at_time(self.check(url), time)
    }

    /// Whether it has a Disallow rule.
    pub fn has_disallow(&self) -> bool {
        let mut rules = self.layers.iter().flat_map(|layer| layer.policy.matcher.entries());
        rules.any(|rule| !rule.allows())
    }

    /// As [`Policy::schedule`].
    pub fn schedule(&self) -> &Schedule {
        self.head.schedule()
    }
}
