//! What a file does to every robot that matters.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::access::Survey;
use crate::layers::LayerCache;
use crate::terms::{NO_TERMS, Terms};
use crate::{Access, Agent, Crawler, Dialect, Robots, Schedule, Signal};

/// What a file does to one robot.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Effect {
    /// The robot.
    pub agent: Agent,
    /// The dialect that it reads the file in.
    pub dialect: Dialect,
    /// The first `User-agent` line of its groups, if it has any.
    pub group_line: Option<u32>,
    /// How much of the site it may fetch.
    pub access: Access,
    terms: Option<Arc<Terms>>,
}

impl Effect {
    /// When and how often it may come.
    pub fn schedule(&self) -> &Schedule {
        &self.terms.as_deref().unwrap_or(&NO_TERMS).schedule
    }

    /// What it may use the content for.
    pub fn signals(&self) -> impl Iterator<Item = &Signal> + Clone {
        self.terms.as_deref().unwrap_or(&NO_TERMS).all_signals()
    }
}

impl Agent {
    /// A robot that no file names (`*`), each known crawler, and each other robot that one of `files`
    /// names, in that order.
    pub fn that_matter(files: &[&Robots]) -> Vec<Agent> {
        let known = Crawler::all().iter().map(|crawler| Agent::new(crawler.token));
        let all = std::iter::once(Agent::unnamed())
            .chain(known)
            .chain(files.iter().flat_map(|file| file.agents()));
        let mut seen = HashSet::new();
        all.filter(|agent| seen.insert(agent.name().to_ascii_lowercase())).collect()
    }
}

impl Robots {
    /// The file's effect on a robot that it does not name (`*`), on each known crawler, and on each
    /// other robot that it names, in that order.
    pub fn effects(&self) -> Vec<Effect> {
        // Thousands of robots may share thousands of rules, which are then compiled once.
        let (mut cache, mut survey, mut known) =
            (LayerCache::default(), Survey::default(), HashMap::new());
        let effects = Agent::that_matter(&[self]).into_iter().map(|agent| {
            let (outline, selection) = self.select(&agent, self.dialect());
            let dialect = outline.dialect;
            let (access, terms) = known
                .entry((dialect, selection.runs.clone()))
                .or_insert_with(|| {
                    if cache.memory_bytes() > LayerCache::BUDGET {
                        cache = LayerCache::default();
                    }
                    let layers = cache.of_selection(outline, &selection, self.dialect());
                    (survey.of_layers(&layers), Terms::of(outline, &selection).map(Arc::from))
                })
                .clone();
            Effect {
                agent,
                dialect,
                group_line: Some(selection.line).filter(|&line| line > 0),
                access,
                terms,
            }
        });
        effects.collect()
    }
}
