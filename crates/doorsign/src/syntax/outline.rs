//! A file as one dialect reads it: its records, and the groups that they form.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Change, Key, Mend, Repair, Repairs, Text};
use crate::Dialect;
use crate::training::{TRAINING_TOKEN, Training};

/// One directive. A repaired line may give several.
#[derive(Debug, Clone, Copy)]
pub struct Record {
    /// What it is about.
    pub key: Key,
    pub(crate) spelling: Spelling,
    /// Its line in the file, from 1.
    pub line: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

/// What the reader saw of a value in passing, which spares looking at it again as a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    Unknown,
    /// It is in canonical form already.
    Canonical,
    /// And it has no `*`.
    Literal,
}

impl Record {
    pub(crate) fn value_len(&self) -> usize {
        (self.end - self.start) as usize
    }
}

/// `User-agent` lines that follow one another, and the records below them.
///
/// Schedule lines end a run but not a group, so a group is one or more runs, and all of its rules
/// stand in the last (RFC 9309, 2.2.4). This is one group of two runs:
///
/// ```text
/// User-agent: A
/// Crawl-delay: 5    # binds A
/// User-agent: B
/// Disallow: /x      # binds A and B
/// ```
#[derive(Debug, Clone)]
pub struct Run {
    /// Its places in [`Outline::records`].
    pub records: Range<u32>,
    /// The run that holds its group's rules.
    pub rules_in: u32,
}

/// Where the reader stands among the groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    Outside,
    Agents,
    /// Below a schedule or signal line, whose number this is, in a group with no rule yet.
    Schedule(u32),
    Rules,
}

/// A file as one dialect reads it.
#[derive(Debug, Clone)]
pub struct Outline<'a> {
    /// The text that was read.
    pub text: Text<'a>,
    /// Every line that is neither blank nor a comment, in order.
    pub records: Vec<Record>,
    /// The runs, in order.
    pub runs: Vec<Run>,
    /// The repairs that were made, as changes to the text.
    pub mends: Vec<Mend>,
    pub(crate) dialect: Dialect,
    /// For each `User-agent` line, its record and its run.
    pub(crate) agent_lines: Vec<(u32, u32)>,
    /// The places of the schedule, signal and License records.
    term_places: Vec<u32>,
    /// `None` if no name starts as the training token does, which spares most files a search.
    pub(crate) training: Option<OnceLock<Option<Arc<Training>>>>,
    pub(super) repairs: Repairs,
    /// Repaired lines. Records address them as if they followed the text.
    pub(super) mended: Vec<u8>,
    place: Place,
    group_start: usize,
}

impl<'a> Outline<'a> {
    pub(super) fn empty(text: Text<'a>, dialect: Dialect, repairs: Repairs) -> Self {
        Self {
            text,
            records: Vec::new(),
            runs: Vec::with_capacity(8),
            mends: Vec::new(),
            dialect,
            agent_lines: Vec::with_capacity(16),
            term_places: Vec::new(),
            training: None,
            repairs,
            mended: Vec::new(),
            place: Place::Outside,
            group_start: 0,
        }
    }

    pub(crate) fn into_owned(self) -> Outline<'static> {
        let text = Text { bytes: self.text.bytes.into_owned().into(), ..self.text };
        Outline { text, ..self }
    }

    /// A record's value, or the whole of an unknown or unreadable one.
    #[inline]
    pub fn value(&self, record: &Record) -> &[u8] {
        let (start, end) = (record.start as usize, record.end as usize);
        let length = self.text.bytes.len();
        if end <= length {
            &self.text.bytes[start..end]
        } else {
            &self.mended[start - length..end - length]
        }
    }

    /// The records of a run.
    pub fn records_of(&self, run: u32) -> &[Record] {
        let Range { start, end } = self.runs[run as usize].records;
        &self.records[start as usize..end as usize]
    }

    /// The records above the first group.
    pub fn preamble(&self) -> &[Record] {
        let end = self.runs.first().map_or(self.records.len(), |run| run.records.start as usize);
        &self.records[..end]
    }

    /// The schedule, signal and License records among these places.
    pub(crate) fn terms_in(&self, places: Range<u32>) -> impl Iterator<Item = &Record> {
        let first = self.term_places.partition_point(|&place| place < places.start);
        let within = self.term_places[first..].iter().take_while(move |&&place| place < places.end);
        within.map(|&place| &self.records[place as usize])
    }

    /// The values of every record with this key.
    pub fn values(&self, key: Key) -> impl Iterator<Item = &[u8]> {
        self.records.iter().filter(move |record| record.key == key).map(|record| self.value(record))
    }

    /// Whether a further rule would change nothing but [`records`](Self::records).
    #[inline]
    pub(super) fn is_among_rules(&self) -> bool {
        self.place == Place::Rules
    }

    #[inline]
    pub(super) fn push(&mut self, record: Record) {
        if !(self.is_among_rules() && record.key.is_rule()) {
            self.place_record(record.key, record.line);
            if record.key.binds_agents_above() || record.key == Key::License {
                self.term_places.push(self.records.len() as u32);
            } else if record.key == Key::UserAgent
                && self.value(&record).first() == TRAINING_TOKEN.as_bytes().first()
            {
                self.training.get_or_insert_default();
            }
        }
        self.records.push(record);
    }

    fn place_record(&mut self, key: Key, line: u32) {
        let needs_group = key.is_rule() || key.binds_agents_above();
        match self.place {
            _ if key == Key::UserAgent => self.place_agent(),
            Place::Outside if needs_group && self.repairs.has(Repair::RuleAboveGroups) => {
                self.insert(Repair::RuleAboveGroups, Key::UserAgent, b"*", line);
                self.place_record(key, line);
            }
            Place::Outside | Place::Rules => {}
            _ if key.is_rule() => self.place = Place::Rules,
            _ if needs_group => self.place = Place::Schedule(line),
            _ => {}
        }
    }

    fn place_agent(&mut self) {
        if let Place::Schedule(line) = self.place
            && self.repairs.has(Repair::ScheduleOnlyGroup)
        {
            self.insert(Repair::ScheduleOnlyGroup, Key::Disallow, b"", line);
        }
        let record = self.records.len() as u32;
        match self.place {
            Place::Agents | Place::Outside => {}
            Place::Schedule(_) => self.end_run(),
            Place::Rules => self.end_group(),
        }
        if self.place != Place::Agents {
            self.runs.push(Run { records: record..record, rules_in: 0 });
        }
        self.agent_lines.push((record, self.runs.len() as u32 - 1));
        self.place = Place::Agents;
    }

    /// Reads a line that the file lacks: an agent above `line`, or a rule below it.
    fn insert(&mut self, repair: Repair, key: Key, value: &[u8], line: u32) {
        let text = [key.name().as_bytes(), b": ", value].concat().trim_ascii_end().to_vec();
        let change = if key == Key::UserAgent { Change::InsertAbove } else { Change::InsertBelow };
        self.mends.push(Mend { line, change, text, repairs: Repairs::NONE.with(repair) });
        let start = self.keep_mended(value) as u32;
        self.push(Record {
            key,
            spelling: Spelling::Unknown,
            line,
            start,
            end: start + value.len() as u32,
        });
    }

    /// Stores repaired text, and gives the place by which records address it.
    pub(super) fn keep_mended(&mut self, text: &[u8]) -> usize {
        self.mended.extend_from_slice(text);
        self.text.bytes.len() + self.mended.len() - text.len()
    }

    fn end_run(&mut self) {
        if let Some(run) = self.runs.last_mut() {
            run.records.end = self.records.len() as u32;
        }
    }

    pub(super) fn end_group(&mut self) {
        if self.place != Place::Outside {
            self.end_run();
            let last = self.runs.len() as u32 - 1;
            for run in &mut self.runs[self.group_start..] {
                run.rules_in = last;
            }
            self.group_start = self.runs.len();
            self.place = Place::Outside;
        }
    }
}
