//! The versions of a robots.txt that a running guard has seen. No passing state lifts a rule.

use std::collections::HashSet;
use std::time::Duration;

use doorsign::{Dialect, Robots};

use crate::{Error, Rules};

/// A version that was replaced within this many seconds is taken never to have been.
const PASSING: i64 = 600;
/// How many seconds a file must stay empty, missing or cut off before that is believed.
const DOUBTED: i64 = 24 * 3600;
/// How many versions are kept within one period of grace.
const MOST_VERSIONS: usize = 8;
const MOST_LINES_SHOWN: usize = 10;

/// A file to hold robots to. An error page in its place would let them all pass.
///
/// # Errors
/// If the text is a web page, or something else that is no robots.txt.
pub fn enforceable(text: &[u8]) -> Result<Robots, Error> {
    match Robots::what_else(text) {
        Some(what) => Err(Error::new(format_args!("it is {what}, not a robots.txt"))),
        None => Ok(Robots::parse_as(text, Dialect::Auto)),
    }
}

/// Some lines of a file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lines {
    /// How many there are.
    pub count: usize,
    /// The first few.
    pub first: Vec<String>,
}

/// What a new version changed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Change {
    /// The lines that are new to their group.
    pub added: Lines,
    /// The lines that are gone from theirs.
    pub removed: Lines,
}

/// The versions that still matter, each with the second since 1970 at which it took effect.
#[derive(Debug, Clone, Default)]
pub struct Versions {
    grace: Duration,
    list: Vec<(i64, Vec<u8>)>,
    doubted_since: Option<i64>,
}

impl Versions {
    /// Robots get `grace` to notice a new rule. `earlier` is what [`list`](Self::list) gave.
    pub fn new(grace: Duration, earlier: Vec<(i64, Vec<u8>)>) -> Self {
        Self { grace, list: earlier, doubted_since: None }
    }

    /// Each version, oldest first.
    pub fn list(&self) -> &[(i64, Vec<u8>)] {
        &self.list
    }

    /// The rules, once there is a version.
    pub fn rules(&self) -> Option<Rules> {
        // With no grace, a clock that is set back must not switch the rules off.
        let since = |since: i64| if self.grace.is_zero() { i64::MIN } else { since };
        let files = self
            .list
            .iter()
            .map(|(time, text)| (since(*time), Robots::parse_as(text, Dialect::Auto)));
        self.list.first().map(|_| Rules::history(files).grace(self.grace))
    }

    /// Takes in the file as it has been since `changed`, and gives what that changed.
    ///
    /// # Errors
    /// If the last good version stays in force instead.
    pub fn offer(&mut self, text: &[u8], changed: i64, now: i64) -> Result<Option<Change>, Error> {
        let last = self.list.last().map(|(_, text)| &**text);
        if last == Some(text) {
            self.doubted_since = None;
            return Ok(None);
        }
        let file = enforceable(text)?;
        if let Some(doubt) = last.and_then(|last| doubt(text, &file, last))
            && now < self.doubted_since.get_or_insert(now).saturating_add(DOUBTED)
        {
            return Err(Error::new(format_args!(
                "it is {doubt}, which is believed only after a day; to admit every robot now, write \
                 \"User-agent: *\" and \"Allow: /\""
            )));
        }
        let change = Change::between(last.unwrap_or_default(), text);
        self.doubted_since = None;
        self.push(text, changed, now);
        Ok(Some(change))
    }

    fn push(&mut self, text: &[u8], changed: i64, now: i64) {
        let list = &mut self.list;
        if self.grace.is_zero() {
            list.clear();
        } else if let [_, .., (since, _)] = list[..]
            && changed < since.saturating_add(PASSING)
        {
            list.pop();
        }
        match list.last() {
            Some((_, last)) if last == text => {}
            last => {
                list.push((last.map_or(changed, |(since, _)| changed.max(*since)), text.into()))
            }
        }
        // The one before the newest stays until the newest is no passing state.
        let grace = i64::try_from(self.grace.as_secs()).unwrap_or(i64::MAX).max(PASSING);
        let known = list.partition_point(|(since, _)| *since <= now.saturating_sub(grace));
        list.drain(..known.saturating_sub(1));
        // The oldest is what robots know, so those after it give way.
        if list.len() > MOST_VERSIONS {
            list.remove(1);
        }
    }
}

/// Why `text` looks like an accident that befell `last`.
fn doubt(text: &[u8], file: &Robots, last: &[u8]) -> Option<&'static str> {
    if !file.has_records() {
        return Robots::parse(last).has_records().then_some("empty or missing");
    }
    let lost = last.strip_prefix(text)?;
    let is_whole_line = text.ends_with(b"\n")
        || text.ends_with(b"\r")
        || lost.starts_with(b"\n")
        || lost.starts_with(b"\r");
    (!is_whole_line).then_some("cut off within a line")
}

impl Change {
    fn between(before: &[u8], after: &[u8]) -> Self {
        let [before, after] = [before, after].map(|text| {
            let groups = Robots::parse(text).group_lines().into_iter();
            let named = groups.flat_map(|lines| {
                let (names, rest): (Vec<_>, Vec<_>) =
                    lines.into_iter().partition(|line| line.starts_with("User-agent"));
                let group = names.first().cloned().unwrap_or_default();
                names
                    .into_iter()
                    .chain(rest.into_iter().map(move |line| format!("{line} ({group})")))
            });
            named.collect::<Vec<String>>()
        });
        let only_in = |these: &[String], others: &[String]| {
            let others: HashSet<&String> = others.iter().collect();
            let own = || these.iter().filter(|line| !others.contains(line));
            let first =
                own().take(MOST_LINES_SHOWN).map(|line| crate::clipped(line, 200).to_owned());
            Lines { count: own().count(), first: first.collect() }
        };
        Self { added: only_in(&after, &before), removed: only_in(&before, &after) }
    }
}
