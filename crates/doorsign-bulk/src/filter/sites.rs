//! Each origin's history and each text's policies, from memory or from an index.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use ahash::{AHashMap, AHashSet};
use doorsign::{Agent, Dialect, Policy, Robots};

use super::cache::Cache;
use super::rules::{Rules, digest_of_rules, is_flagged};
use crate::index::{Index, IndexSummary};
use crate::{Captures, Error};
use doorsign_archive::{Capture, Digest, digest_of};

pub(super) enum History<'a> {
    InMemory(&'a [Capture]),
    Indexed(Arc<[Capture]>),
}

impl History<'_> {
    pub fn captures(&self) -> &[Capture] {
        match self {
            Self::InMemory(captures) => captures,
            Self::Indexed(captures) => captures,
        }
    }
}

/// How texts are compiled.
pub(super) struct Readers {
    pub agents: Vec<Agent>,
    pub dialect: Dialect,
}

pub(super) struct Sites {
    histories: AHashMap<Box<[u8]>, Box<[Capture]>>,
    texts: Vec<(Arc<[u8]>, OnceLock<Rules>)>,
    index: Option<Indexed>,
    /// Texts that differ only in a comment or a sitemap have the same policies.
    policies: Cache<Arc<Policy>, Arc<Policy>>,
    compiled: Cache<u128, Rules>,
    pub about: IndexSummary,
}

struct Indexed {
    file: Arc<Index>,
    histories: Cache<Box<[u8]>, Option<Arc<[Capture]>>>,
    rules: Cache<u32, Rules>,
}

impl Indexed {
    fn new(file: Arc<Index>) -> Self {
        Self { file, histories: Cache::of_bytes(96 << 20), rules: Cache::of_bytes(64 << 20) }
    }
}

impl Sites {
    pub fn new(captures: Captures) -> Self {
        let mut about = captures.index.as_ref().map_or_else(
            || IndexSummary { terms: Some(0), ..Default::default() },
            |index| index.about().clone(),
        );
        let timelines = captures.memory.timelines().inspect(|(name, all)| about.add(name, all));
        Self {
            histories: timelines.map(|(name, all)| (name.as_bytes().into(), all)).collect(),
            about,
            compiled: Cache::of_bytes(64 << 20),
            texts: captures.memory.texts.into_iter().map(|text| (text, OnceLock::new())).collect(),
            index: captures.index.map(Indexed::new),
            policies: Cache::of_bytes(32 << 20),
        }
    }

    pub fn forget_policies(&mut self) {
        self.texts.iter_mut().for_each(|(_, rules)| drop(rules.take()));
        self.compiled = Cache::of_bytes(64 << 20);
        self.index = self.index.take().map(|index| Indexed::new(index.file));
    }

    pub fn history(&self, origin: &[u8]) -> Result<Option<History<'_>>, Error> {
        match (self.histories.get(origin), &self.index) {
            (None, Some(index)) => {
                if let Some(known) = index.histories.get(origin) {
                    return Ok(known.map(History::Indexed));
                }
                let history = index.file.history(origin)?.map(Arc::<[Capture]>::from);
                let bytes = origin.len() + history.as_deref().map_or(0, size_of_val);
                index.histories.insert(origin.into(), history.clone(), bytes);
                Ok(history.map(History::Indexed))
            }
            (history, _) => Ok(history.map(|history| History::InMemory(history))),
        }
    }

    /// The text that `history` calls `number`.
    pub fn rules(
        &self,
        history: &History<'_>,
        number: u32,
        readers: &Readers,
    ) -> Result<Cow<'_, Rules>, Error> {
        let (History::Indexed(_), Some(index)) = (history, &self.index) else {
            let (text, rules) = &self.texts[number as usize];
            return Ok(Cow::Borrowed(rules.get_or_init(|| self.compile(text, readers))));
        };
        let rules = match index.rules.get(&number) {
            Some(rules) => rules,
            None => {
                let rules = self.compile(&index.file.text(number)?, readers);
                index.rules.insert(
                    number,
                    rules.clone(),
                    rules.bytes() / Arc::strong_count(&rules.policies).saturating_sub(1).max(1),
                );
                rules
            }
        };
        Ok(Cow::Owned(rules))
    }

    /// The text that `history` calls `number`, as it is.
    pub fn text(&self, history: &History<'_>, number: u32) -> Result<Cow<'_, [u8]>, Error> {
        Ok(match (history, &self.index) {
            (History::Indexed(_), Some(index)) => index.file.text(number)?.into(),
            _ => (*self.texts[number as usize].0).into(),
        })
    }

    fn compile(&self, text: &[u8], readers: &Readers) -> Rules {
        let key = digest_of_rules(text);
        let rules = self.compiled.get(&key).unwrap_or_else(|| {
            let rules = self.compile_anew(text, readers);
            self.compiled.insert(key, rules.clone(), rules.bytes());
            rules
        });
        Rules { digest: digest_of(text), ..rules }
    }

    fn compile_anew(&self, text: &[u8], Readers { agents, dialect }: &Readers) -> Rules {
        let policies = if let [agent] = &agents[..] {
            [(0, self.shared(Policy::parse_as(text, agent, *dialect)))].into()
        } else {
            let (robots, mut seen) = (Robots::parse_as(text, *dialect), AHashSet::new());
            let distinct =
                (0..).zip(agents).filter(|(_, agent)| seen.insert(robots.groups_of(agent)));
            distinct.map(|(place, agent)| (place, self.shared(robots.for_agent(agent)))).collect()
        };
        Rules {
            policies,
            digest: Digest::default(),
            is_file: Robots::what_else(text).is_none(),
            is_flagged: is_flagged(text),
        }
    }

    fn shared(&self, policy: Policy) -> Arc<Policy> {
        self.policies.get(&policy).unwrap_or_else(|| {
            let policy = Arc::new(policy);
            self.policies.insert(policy.clone(), policy.clone(), policy.memory_bytes());
            policy
        })
    }
}
