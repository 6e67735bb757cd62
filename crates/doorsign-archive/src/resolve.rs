//! From the answers that were captured to what held for an origin, and from when.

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
}

impl Observation {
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
        Ok(Self { time: record.time, answer, status: record.status, repeats: record.repeats })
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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
}

/// The history of a robots.txt with these sorted entries. `entries_of` gives those of another URL.
pub fn resolve<L: Deref<Target = [Observation]>, E>(
    entries: &[Observation],
    mut entries_of: impl FnMut(&str) -> Result<L, E>,
) -> Result<Box<[Capture]>, E> {
    let mut good: Option<(Option<i64>, State)> = None;
    let history = entries.iter().map(|entry| {
        let (time, end) = (entry.time, follow(entry, &mut entries_of)?);
        let status = end.as_ref().map_or(entry.status, |end| end.status);
        let is_recent = |confirmed: Option<i64>| {
            let age = confirmed.zip(time).map(|(then, now)| now.abs_diff(then));
            age.is_some_and(|age| can_stand_in(Duration::from_secs(age)))
        };
        let answer = end.map(|end| end.answer);
        let has_failed = answer == Some(Answer::Unreachable);
        let state = match (answer, good) {
            (Some(Answer::Rules(_, text)), _) => State::Rules(text),
            (Some(Answer::Absent), _) if matches!(status, Some(401 | 403)) => State::Locked,
            (Some(Answer::Absent), _) => State::Absent,
            (Some(Answer::Unchanged), Some((_, state))) => state,
            (Some(Answer::Unreachable), Some((confirmed, state))) if is_recent(confirmed) => state,
            (Some(Answer::Unreachable), _) => State::Unreachable,
            _ => State::Unknown,
        };
        if !has_failed && state != State::Unknown {
            good = Some((time, state));
        }
        Ok(Capture { time, state, status, has_failed, repeats: entry.repeats })
    });
    history.collect()
}

/// A URL that answered twice within this many seconds did so in one chain of redirects.
const ONE_CHAIN: u64 = 60;

/// Where redirects lead, by the captures nearest in time. `None` if a target was never captured.
fn follow<L: Deref<Target = [Observation]>, E>(
    first: &Observation,
    entries_of: &mut impl FnMut(&str) -> Result<L, E>,
) -> Result<Option<Observation>, E> {
    let distance = |other: &&Observation| {
        other.time.zip(first.time).map_or(u64::MAX, |(other, time)| other.abs_diff(time))
    };
    let (mut entry, mut passed, mut has_cookie) = (first.clone(), Vec::new(), false);
    while let Answer::Redirect { sets_cookie, target } = &entry.answer {
        // A reference to a body is no redirect of the site's.
        if is_digest_key(target) {
            let all = entries_of(target)?;
            return Ok(all.iter().rfind(|body| body.target().is_none()).cloned());
        }
        passed.push(entry.answer.clone());
        has_cookie |= sets_cookie;
        if passed.len() > MOST_REDIRECTS {
            let is_absent = Step::of_endless_redirects(has_cookie) == Step::Absent;
            entry.answer = if is_absent { Answer::Absent } else { Answer::Unreachable };
            break;
        }
        let all = entries_of(target)?;
        let near = around(&all, first.time).iter().rev();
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
            None => return Ok(None),
        }
    }
    Ok(Some(entry))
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
