//! What a robot's operator should know about lines that were not understood.

use std::fmt;

use crate::agent::AgentValue;
use crate::bytes::find_ignoring_case;
use crate::schedule::ScheduleEntry;
use crate::selection::{Basis, Selection};
use crate::syntax::{Key, Line, Outline, Record, Repairs};
use crate::{Agent, Dialect, Robots, Signal, excerpt};

/// A line that concerns a robot and was not understood, or may not mean what it says.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Notice {
    /// The line, from 1.
    pub line: u32,
    /// What is wrong there, as a clause.
    pub message: String,
}

impl Notice {
    /// How many lines of one file get a notice.
    pub const MOST: usize = 10_000;
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl Robots {
    /// The lines that concern `agent` and were not understood, in order, one notice for each. For a
    /// web page there is a single notice that says so. After [`Notice::MOST`], one more says that the
    /// list ends there. `doorsign lint` looks much further.
    ///
    /// ```
    /// let robots = doorsign::Robots::parse("User-agent: *\nCrawl-delay: soon\n");
    /// assert_eq!(robots.notices("ExampleBot")[0].line, 2);
    /// ```
    pub fn notices(&self, agent: impl Into<Agent>) -> Vec<Notice> {
        let agent = agent.into();
        let (outline, selection) = self.select(&agent, self.dialect());
        // A line concerns the robot if it is in its groups as they are read, or as they were meant.
        let (meant, meant_selection) = self.select(&agent, Dialect::Lenient);
        let is_misread = |record: &&Record| matches!(record.key, Key::Unknown | Key::Unreadable);
        let misread = outline.records.iter().filter(is_misread);
        let naming = misread.filter(|record| may_name(outline.value(record), &agent));
        let mut concerning = Vec::new();
        let lines = lines_of(outline, &selection).chain(lines_of(meant, &meant_selection));
        for line in lines.chain(naming.map(|record| record.line)).map(|line| line as usize) {
            concerning.resize(concerning.len().max(line + 1), false);
            concerning[line] = true;
        }

        let notices =
            self.all_notices(outline, |line| concerning.get(line as usize) == Some(&true));
        let near_misses =
            near_misses(outline, &agent).filter(|_| selection.basis != Basis::OwnName);
        self.finish_notices(outline, notices.chain(near_misses))
    }

    /// The [`notices`](Self::notices) of every line, whichever robot it concerns.
    pub fn notices_for_anyone(&self) -> Vec<Notice> {
        let (outline, anyone) = (self.outline(), Agent::unnamed());
        self.finish_notices(
            outline,
            self.all_notices(outline, |_| true).chain(near_misses(outline, &anyone)),
        )
    }

    /// Those of the first wanted lines, and at least one more if there are more.
    fn all_notices<'a>(
        &'a self,
        outline: &'a Outline<'_>,
        is_wanted: impl Fn(u32) -> bool + Copy,
    ) -> impl Iterator<Item = Notice> {
        let (meant, _) = self.select(&Agent::unnamed(), Dialect::Lenient);
        let repairs = unmade_repairs(outline, meant).filter(move |notice| is_wanted(notice.line));
        let wanted = outline.records.iter().filter(move |record| is_wanted(record.line));
        let misreadings = wanted.filter_map(|record| misreading(outline, record));
        first_lines(repairs).chain(first_lines(misreadings))
    }

    fn finish_notices(
        &self,
        outline: &Outline<'_>,
        notices: impl Iterator<Item = Notice>,
    ) -> Vec<Notice> {
        if self.is_html() {
            let line = outline.records.first().map_or(1, |record| record.line);
            return vec![Notice {
                line,
                message: "this is an HTML page, not a robots.txt".to_owned(),
            }];
        }
        let mut notices: Vec<Notice> = notices.collect();
        notices.sort_by_key(|notice| notice.line);
        notices.dedup_by_key(|notice| notice.line);
        notices.truncate(Notice::MOST + 1);
        if let Some(last) = notices.get_mut(Notice::MOST) {
            "this line may be misread too, and no later one is listed"
                .clone_into(&mut last.message);
        }
        if outline.text.truncated {
            let line = Line::all(&outline.text.bytes).count() as u32;
            notices.push(Notice {
                line,
                message: format!("the {} dialect reads no further", outline.dialect),
            });
        }
        notices
    }
}

fn first_lines(notices: impl Iterator<Item = Notice>) -> impl Iterator<Item = Notice> {
    let mut last = 0;
    let distinct =
        notices.filter(move |notice| std::mem::replace(&mut last, notice.line) != notice.line);
    distinct.take(Notice::MOST + 1)
}

fn lines_of<'a>(outline: &'a Outline<'_>, selection: &'a Selection) -> impl Iterator<Item = u32> {
    let runs = selection.runs.iter().copied().chain(outline.rule_runs(selection));
    runs.flat_map(|run| outline.records_of(run)).chain(outline.preamble()).map(|record| record.line)
}

/// Whether a line that was not understood may have been meant to start this robot's group.
fn may_name(text: &[u8], agent: &Agent) -> bool {
    text.ends_with(b" *")
        || agent
            .names()
            .any(|name| name.len() > 1 && find_ignoring_case(text, name.as_bytes()).is_some())
}

/// `User-agent` values that hold the robot's name or a `*`, and yet do not name it: `"GPTBot"`, `*;`.
fn near_misses<'a>(outline: &'a Outline<'_>, agent: &'a Agent) -> impl Iterator<Item = Notice> {
    let letters = |text: &[u8]| {
        text.iter()
            .filter(|byte| byte.is_ascii_alphanumeric())
            .map(u8::to_ascii_lowercase)
            .collect::<Vec<u8>>()
    };
    let (naming, name) = (outline.dialect.choices().naming, letters(agent.name().as_bytes()));
    outline.records.iter().filter(|record| record.key == Key::UserAgent).filter_map(move |record| {
        let value = outline.value(record);
        let mut words = value.split(|byte| b" \t/;,()\\<".contains(byte)).chain([value]);
        let missed = if AgentValue(value).is_botched_star() {
            "every robot"
        } else if !name.is_empty()
            && !naming.names(value, agent.name().as_bytes())
            && words.any(|word| letters(word) == name)
        {
            agent.name()
        } else {
            return None;
        };
        Some(Notice {
            line: record.line,
            message: format!("{} does not name {missed}", excerpt(value)),
        })
    })
}

fn unmade_repairs<'a>(
    outline: &'a Outline<'_>,
    meant: &'a Outline<'_>,
) -> impl Iterator<Item = Notice> {
    meant.mends.iter().filter_map(|mend| {
        let repair = mend.repairs.without(outline.dialect.choices().repairs).iter().next()?;
        // Google forgives some misspelt keys and missing colons by itself.
        let first = outline.records.partition_point(|record| record.line < mend.line);
        let understood = outline
            .records
            .get(first)
            .is_some_and(|record| !matches!(record.key, Key::Unknown | Key::Unreadable));
        if understood && Repairs::OF_KEYS.has(repair) {
            return None;
        }
        let dialect =
            if Repairs::CERTAIN.has(repair) { Dialect::Standard } else { Dialect::Lenient };
        let message = format!("{} (the {dialect} dialect repairs this)", repair.fault());
        Some(Notice { line: mend.line, message })
    })
}

fn misreading(outline: &Outline<'_>, record: &Record) -> Option<Notice> {
    let value = outline.value(record);
    let outside = outline.preamble().last().is_some_and(|last| record.line <= last.line);
    let message = match record.key {
        Key::Unknown | Key::Unreadable if value.contains(&0) => {
            "this is binary data, or UTF-16 that cannot be read as such".to_owned()
        }
        Key::Unknown => {
            format!("the key {} is unknown", excerpt(value.split(|&byte| byte == b':').next()?))
        }
        Key::Unreadable => format!("{} is not a \"key: value\" line", excerpt(value)),
        key if outside && (key.is_rule() || key.binds_agents_above()) => {
            "no User-agent line stands above it".to_owned()
        }
        key if key.is_rule() && !matches!(value, [] | [b'/' | b'*', ..]) => {
            format!(
                "the pattern {} matches nothing, since it starts with neither / nor *",
                excerpt(value)
            )
        }
        key if key.cannot_take(value) => {
            format!("{} makes no sense as a {} and is ignored", excerpt(value), key.name())
        }
        _ => return None,
    };
    Some(Notice { line: record.line, message })
}

impl Key {
    /// Whether a schedule or signal line with this value says nothing that can be obeyed.
    pub fn cannot_take(self, value: &[u8]) -> bool {
        (self.is_schedule() && ScheduleEntry::parse(self, value).is_none())
            || (self.is_signal() && Signal::parse(self, value, 0).is_none())
    }
}
