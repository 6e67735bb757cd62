//! From the answers that were captured to what held for an origin, and from when.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::time::Duration;

use doorsign_gate::{MOST_REDIRECTS, Step, can_stand_in};
use sha1::{Digest as _, Sha1};

use crate::{Outcome, Record, is_digest_key};

/// The SHA-1 of a text, by which WARC files name it too.
pub type Digest = [u8; 20];

/// The digest of a text.
pub fn digest_of(text: &[u8]) -> Digest {
    Sha1::digest(text).into()
}

/// An [`Outcome`] whose text is kept elsewhere, under a number.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Answer {
    /// The file cannot be had.
    Unreachable,
    /// The earlier capture still holds.
    Unchanged,
    /// There is no file.
    Absent,
    /// Look elsewhere.
    Redirect {
        /// Whether the URL may answer otherwise from now on.
        sets_cookie: bool,
        /// The key of a URL or of a body.
        target: Box<str>,
    },
    /// The text with this digest and number.
    Rules(Digest, u32),
}

/// One answer of one URL. They sort by time, and alike whatever order they came in.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Observation {
    /// Seconds since 1970, if known.
    pub time: Option<i64>,
    /// What it means.
    pub answer: Answer,
    /// Its status, if it had one.
    pub status: Option<u16>,
    /// As in [`Record::repeats`].
    pub repeats: u16,
    /// As in [`Record::id`].
    pub id: Option<[u8; 16]>,
}

impl Observation {
    /// Two with the same gist are copies of one answer.
    pub fn gist(&self) -> impl Ord + '_ {
        (self.time, &self.answer, self.status, self.repeats)
    }

    /// `number` stores a text if it is new, and says where it is.
    pub fn of<E>(
        record: &Record,
        number: impl FnOnce(&Digest, &std::sync::Arc<[u8]>) -> Result<u32, E>,
    ) -> Result<Self, E> {
        let redirect =
            |sets_cookie, target: &str| Answer::Redirect { sets_cookie, target: target.into() };
        let answer = match &record.outcome {
            Outcome::Unreachable => Answer::Unreachable,
            Outcome::Unchanged => Answer::Unchanged,
            Outcome::Absent => Answer::Absent,
            Outcome::Redirect(target) => redirect(false, target),
            Outcome::RedirectWithCookie(target) => redirect(true, target),
            Outcome::Rules(text) => {
                let digest = digest_of(text);
                Answer::Rules(digest, number(&digest, text)?)
            }
        };
        Ok(Self {
            time: record.time,
            answer,
            status: record.status,
            repeats: record.repeats,
            id: record.id,
        })
    }

    /// The key that it leads to, if it is a redirect.
    pub fn target(&self) -> Option<&str> {
        match &self.answer {
            Answer::Redirect { target, .. } => Some(target),
            _ => None,
        }
    }

    /// The sum of these names a set of captures, in whatever order they were read.
    pub fn fingerprint(&self, key: &str) -> u64 {
        // These only repeat what other records hold.
        if is_digest_key(key) || key.starts_with(crate::TERMS) {
            return 0;
        }
        let hash = Sha1::new()
            .chain_update(key)
            .chain_update(self.time.unwrap_or(i64::MIN).to_le_bytes())
            .chain_update(self.status.unwrap_or(0).to_le_bytes());
        let hash = hash.chain_update(match &self.answer {
            Answer::Unreachable => &b"unreachable"[..],
            Answer::Unchanged => b"unchanged",
            Answer::Absent => b"absent",
            Answer::Redirect { target, .. } => target.as_bytes(),
            Answer::Rules(digest, _) => digest,
        });
        hash.finalize()[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }
}

/// What held for an origin from one capture on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// The text with this number.
    Rules(u32),
    /// There was no file.
    Absent,
    /// There was no file for us, but there may be one for those who have a password.
    Locked,
    /// The file could not be had, and no earlier one can stand in.
    Unreachable,
    /// The capture leads to one that is missing.
    Unknown,
}

/// One request for an origin's robots.txt, followed to its end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Capture {
    /// Seconds since 1970, if known.
    pub time: Option<i64>,
    /// What held from then on.
    pub state: State,
    /// That of the last answer, after any redirects.
    pub status: Option<u16>,
    /// The file could not be had, so the state is that of an earlier capture if one can stand in.
    pub has_failed: bool,
    /// As in [`Record::repeats`].
    pub repeats: u16,
    /// The UUID of the WARC record with the last answer.
    pub id: Option<[u8; 16]>,
    /// Where it redirects to at last.
    pub target: Option<Box<Redirected>>,
}

/// The end of a capture's redirects.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirected {
    /// The key of that URL.
    pub key: Box<str>,
    /// When it was captured, if it was and that is known.
    pub time: Option<i64>,
}

impl Capture {
    /// When the answer that counts was given, which behind a redirect may be long before.
    pub fn answered(&self) -> Option<i64> {
        self.target.as_ref().and_then(|target| target.time).or(self.time)
    }
}

/// The history of a robots.txt with these sorted entries: one capture for each. `entries_of` gives
/// those of another URL, of which the nearest in time counts.
pub fn resolve<L: Deref<Target = [Observation]>, E>(
    entries: &[Observation],
    mut entries_of: impl FnMut(&str) -> Result<L, E>,
) -> Result<Box<[Capture]>, E> {
    let mut good = None;
    let capture = |entry| Ok(settle(entry, follow(entry, false, &mut entries_of)?, &mut good));
    entries.iter().map(capture).collect()
}

/// Of one target's later captures, at most about this many are looked at. A parking page may be
/// the target of a million sites, and have as many.
const MOST_LATER: usize = 512;
const DAY: i64 = 24 * 3600;

/// What was known of a robots.txt at each time. A redirect never leads to a later capture, and
/// while it stands, each new capture of its target is one of the robots.txt too.
pub fn timeline<L: Deref<Target = [Observation]>, E>(
    entries: &[Observation],
    mut entries_of: impl FnMut(&str) -> Result<L, E>,
) -> Result<Box<[Capture]>, E> {
    let (mut captures, mut good) = (Vec::with_capacity(entries.len()), None);
    for (place, entry) in entries.iter().enumerate() {
        let until = entries.get(place + 1).and_then(|next| next.time).unwrap_or(i64::MAX);
        let (mut asked, mut times, mut watched) = (entry.clone(), BTreeSet::new(), BTreeSet::new());
        loop {
            let chain = follow(&asked, true, &mut entries_of)?;
            for key in chain.keys.iter().filter(|&key| watched.insert(key.clone())) {
                let (all, from) = (
                    entries_of(key)?,
                    asked.time.map(|time| time.saturating_add_unsigned(ONE_CHAIN)),
                );
                let up_to = |time| all.partition_point(|other| other.time <= time);
                let later = all.get(up_to(from)..up_to(Some(until - 1))).filter(|_| from.is_some());
                times.extend(news(later.unwrap_or_default()));
            }
            captures.push(settle(&asked, chain, &mut good));
            let Some(time) = times.pop_first() else { break };
            asked.time = Some(time);
        }
    }
    Ok(captures.into())
}

/// The times at which these answers changed, or were confirmed on another day.
fn news(answers: &[Observation]) -> impl Iterator<Item = i64> {
    let mut last = None;
    let sample = answers.iter().step_by(answers.len() / MOST_LATER + 1).chain(answers.last());
    sample.filter_map(move |seen| {
        let gist = Some((&seen.answer, seen.status, seen.time? / DAY));
        (std::mem::replace(&mut last, gist) != gist).then_some(seen.time?)
    })
}

/// `good` is the last capture that got an answer.
fn settle(
    entry: &Observation,
    Chain { end, mut keys }: Chain,
    good: &mut Option<Capture>,
) -> Capture {
    let (time, status) = (entry.time, end.as_ref().map_or(entry.status, |end| end.status));
    let is_recent = |good: &Capture| {
        let age = good.time.zip(time).map(|(then, now)| now.abs_diff(then));
        age.is_some_and(|age| can_stand_in(Duration::from_secs(age)))
    };
    let answer = end.as_ref().map(|end| &end.answer);
    let (has_failed, end_time) =
        (answer == Some(&Answer::Unreachable), end.as_ref().and_then(|end| end.time));
    let mut id = end.as_ref().and_then(|end| end.id);
    let state = match (answer, &*good) {
        (Some(Answer::Rules(_, text)), _) => State::Rules(*text),
        (Some(Answer::Absent), _) if matches!(status, Some(401 | 403)) => State::Locked,
        (Some(Answer::Absent), _) => State::Absent,
        (Some(Answer::Unchanged | Answer::Unreachable), Some(good))
            if !has_failed || is_recent(good) =>
        {
            id = good.id;
            good.state
        }
        (Some(Answer::Unreachable), _) => State::Unreachable,
        _ => State::Unknown,
    };
    let target = keys.pop().map(|key| Box::new(Redirected { key, time: end_time }));
    let capture = Capture { time, state, status, has_failed, repeats: entry.repeats, id, target };
    if !has_failed && state != State::Unknown {
        *good = Some(capture.clone());
    }
    capture
}

/// Where redirects lead.
struct Chain {
    /// `None` if a target was not captured.
    end: Option<Observation>,
    /// The targets on the way.
    keys: Vec<Box<str>>,
}

/// A URL that answered twice within this many seconds did so in one chain of redirects.
const ONE_CHAIN: u64 = 60;

/// By the captures nearest in time, and if `is_as_of` by none that came later.
fn follow<L: Deref<Target = [Observation]>, E>(
    first: &Observation,
    is_as_of: bool,
    entries_of: &mut impl FnMut(&str) -> Result<L, E>,
) -> Result<Chain, E> {
    let mut keys = Vec::new();
    let is_known = |other: &&Observation| {
        !is_as_of
            || first
                .time
                .is_none_or(|time| other.time <= Some(time.saturating_add_unsigned(ONE_CHAIN)))
    };
    let distance = |other: &&Observation| {
        other.time.zip(first.time).map_or(u64::MAX, |(other, time)| other.abs_diff(time))
    };
    let (mut entry, mut passed, mut has_cookie) = (first.clone(), Vec::new(), false);
    while let Answer::Redirect { sets_cookie, target } = &entry.answer {
        // A reference to a body is no redirect of the site's.
        if is_digest_key(target) {
            let all = entries_of(target)?;
            let body = all.iter().rfind(|body| body.target().is_none());
            let end =
                body.map(|body| Observation { time: entry.time, id: entry.id, ..body.clone() });
            return Ok(Chain { end, keys });
        }
        passed.push(entry.answer.clone());
        has_cookie |= sets_cookie;
        if passed.len() > MOST_REDIRECTS {
            let is_absent = Step::of_endless_redirects(has_cookie) == Step::Absent;
            entry.answer = if is_absent { Answer::Absent } else { Answer::Unreachable };
            break;
        }
        keys.push(target.clone());
        let all = entries_of(target)?;
        let near = around(&all, first.time).iter().rev().filter(is_known);
        // A chain that comes back to a URL got another answer there, if the archive has one.
        let others = near.clone().filter(|other| {
            other.time >= first.time
                && distance(other) <= ONE_CHAIN
                && !passed.contains(&other.answer)
        });
        let nearest = near.min_by_key(distance);
        match nearest
            .filter(|next| !passed.contains(&next.answer))
            .or(others.min_by_key(distance))
            .or(nearest)
        {
            Some(next) => entry = next.clone(),
            None => return Ok(Chain { end: None, keys }),
        }
    }
    Ok(Chain { end: Some(entry), keys })
}

/// The entries within one chain of `time`, and the nearest on either side. A parking page may be
/// the target of a million sites, and have as many entries.
fn around(entries: &[Observation], time: Option<i64>) -> &[Observation] {
    let Some(time) = time else { return &entries[entries.len().saturating_sub(1)..] };
    let up_to = |time| entries.partition_point(|entry| entry.time <= time);
    let start = up_to(Some(time.saturating_sub_unsigned(ONE_CHAIN + 1))).saturating_sub(1);
    let next = entries.get(up_to(Some(time.saturating_add_unsigned(ONE_CHAIN))));
    &entries[start..next.map_or(entries.len(), |next| up_to(next.time))]
}
