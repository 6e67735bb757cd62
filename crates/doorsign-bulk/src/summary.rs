//! What became of the rows, and what could not be read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ahash::AHashMap;
use serde_json::{Value, json};

use crate::filter::{Judged, RowCause};
use crate::{Error, Filter, RowVerdict, Skipped};

/// What became of a job's rows. Every row is either kept or dropped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Rows that were written.
    pub kept: u64,
    /// Rows that were left out.
    pub dropped: u64,
    /// The rows whose URL or time could not be read.
    pub invalid: Skipped,
    /// Rows by the first agent that is refused.
    pub agents: BTreeMap<String, u64>,
    /// Rows by the name of the group that refuses them: `*`, a robot's, or the AI training token.
    pub groups: BTreeMap<String, u64>,
    /// Rows by the stable name of their cause, such as `disallow-rule` or `no-capture`.
    pub causes: BTreeMap<String, u64>,
    /// How many shards an earlier run had done. Their rows are counted too.
    pub resumed: u64,
    /// The shards that could not be read, in a job that can be resumed.
    pub failed: Vec<Error>,
    /// The files of an input folder that are no tables.
    pub passed_over: Vec<PathBuf>,
    /// What an earlier run made of shards that are gone, and this one removed.
    pub removed: Vec<PathBuf>,
    verdicts: [u64; RowVerdict::ALL.len()],
}

impl Summary {
    /// How many rows had this verdict.
    pub fn count(&self, verdict: RowVerdict) -> u64 {
        self.verdicts[verdict as usize]
    }

    /// Says why, if most rows are unknown.
    pub fn why_unknown(&self) -> Option<String> {
        let (unknown, rows) = (self.count(RowVerdict::Unknown), self.kept + self.dropped);
        let reasons = RowCause::UNKNOWN.iter().filter_map(|(cause, reason)| {
            Some(format!("{} {reason}", self.causes.get(cause.as_str())?))
        });
        (unknown > (rows - self.invalid.count) / 2).then(|| {
            format!(
                "{unknown} of {rows} rows are unknown: {}",
                reasons.collect::<Vec<_>>().join("; ")
            )
        })
    }

    /// `first` is the number of the batch's first row.
    pub(crate) fn add(
        &mut self,
        batch: &[Judged],
        first: u64,
        filter: &Filter,
        keeps: impl Fn(RowVerdict) -> bool,
    ) {
        let mut counts: AHashMap<(RowCause, Option<u32>, Option<u32>), u64> = AHashMap::new();
        batch
            .iter()
            .for_each(|row| *counts.entry((row.cause, row.agent, row.group)).or_default() += 1);
        for ((cause, agent, group), rows) in counts {
            self.verdicts[cause.verdict() as usize] += rows;
            *(if keeps(cause.verdict()) { &mut self.kept } else { &mut self.dropped }) += rows;
            *self.causes.entry(cause.as_str().to_owned()).or_default() += rows;
            if let Some(group) = group {
                *self.groups.entry(filter.group(group).to_owned()).or_default() += rows;
            }
            if let Some(agent) = agent {
                *self.agents.entry(filter.agent(agent).to_owned()).or_default() += rows;
            }
        }
        self.invalid.count = self.count(RowVerdict::Invalid);
        if self.invalid.count > 0 && self.invalid.first.is_none() {
            let invalid =
                (first..).zip(batch).find(|(_, row)| row.cause.verdict() == RowVerdict::Invalid);
            self.invalid.first =
                invalid.map(|(number, row)| format!("row {number}{}", row.cause.remark()));
        }
    }

    pub(crate) fn merge(&mut self, later: Self) {
        (self.kept, self.dropped) = (self.kept + later.kept, self.dropped + later.dropped);
        self.verdicts =
            std::array::from_fn(|verdict| self.verdicts[verdict] + later.verdicts[verdict]);
        self.invalid.merge(later.invalid);
        for (all, more) in [
            (&mut self.agents, later.agents),
            (&mut self.causes, later.causes),
            (&mut self.groups, later.groups),
        ] {
            more.into_iter().for_each(|(name, rows)| *all.entry(name).or_default() += rows);
        }
    }

    /// The counts of one shard, as a job's journal holds them.
    pub(crate) fn to_json(&self) -> Value {
        let verdicts =
            RowVerdict::ALL.iter().map(|&verdict| (verdict.as_str(), self.count(verdict)));
        json!({
            "kept": self.kept, "dropped": self.dropped, "verdicts": verdicts.collect::<Value>(),
            "agents": self.agents, "groups": self.groups, "causes": self.causes,
            "first_invalid": self.invalid.first,
        })
    }

    pub(crate) fn from_json(json: &Value) -> Option<Self> {
        let counts = |name| serde_json::from_value(json[name].clone()).ok();
        let mut summary = Self {
            kept: json["kept"].as_u64()?,
            dropped: json["dropped"].as_u64()?,
            agents: counts("agents")?,
            groups: counts("groups")?,
            causes: counts("causes")?,
            ..Self::default()
        };
        for &verdict in RowVerdict::ALL {
            summary.verdicts[verdict as usize] = json["verdicts"][verdict.as_str()].as_u64()?;
        }
        let first = json["first_invalid"].as_str().map(str::to_owned);
        summary.invalid = Skipped { count: summary.count(RowVerdict::Invalid), first };
        Some(summary)
    }
}
