//! Judging a batch of rows site by site. Waiting for a site's rules to come from memory takes longer
//! than matching them, and this way it happens once for each site in the batch.

use std::sync::Mutex;

use rayon::prelude::*;

use super::visit::Visit;
use super::{Filter, Hosts, RowCause, RowVerdict};
use crate::{Error, lock};
use doorsign_archive::{Capture, Digest, SIGNED_IN};

/// A row's URL and time, or why it cannot be judged.
pub(crate) type Question<'a> = Result<(&'a [u8], Option<i64>), RowCause>;

#[derive(Clone)]
pub(crate) struct Judged {
    pub cause: RowCause,
    /// The place of the first agent that is refused.
    pub agent: Option<u32>,
    /// The place of the name of the group that refuses it.
    pub group: Option<u32>,
    pub grounds: Option<Box<Grounds>>,
}

impl Judged {
    pub fn bare(cause: RowCause) -> Self {
        Self { cause, agent: None, group: None, grounds: None }
    }
}

#[derive(Clone)]
pub(crate) struct Grounds {
    /// The rule, tag or header that refuses the row.
    pub rule: Option<String>,
    pub line: Option<u32>,
    pub captured: Option<i64>,
    pub status: Option<u16>,
    pub digest: Option<Digest>,
    /// The file that was obeyed, and its record.
    pub url: String,
    pub record: Option<[u8; 16]>,
}

impl Grounds {
    /// Of a capture of `url`.
    pub fn of(capture: &Capture, url: String) -> Self {
        let url = capture.target.as_ref().map_or(&*url, |target| &target.key);
        Self {
            rule: None,
            line: None,
            captured: capture.answered(),
            status: capture.status,
            digest: None,
            url: url.trim_start_matches(SIGNED_IN).to_owned(),
            record: capture.id,
        }
    }
}

const CHUNK: usize = 256;

impl Filter {
    /// Refused rows are counted in `hosts`.
    pub(crate) fn judge_rows<'q>(
        &self,
        (rows, question): (usize, impl Fn(usize) -> Question<'q> + Sync),
        with_grounds: bool,
        hosts: &Mutex<Hosts>,
    ) -> Result<Vec<Judged>, Error> {
        let hasher = ahash::RandomState::with_seeds(1, 2, 3, 4);
        let site = |(url, _): (&[u8], _)| {
            let end = url.get(8..).and_then(|rest| memchr::memchr(b'/', rest));
            hasher.hash_one(end.map_or(url, |end| &url[..8 + end]))
        };
        let mut order: Vec<u64> =
            (0..rows).map(|row| question(row).map_or(0, site) << 32 | row as u64).collect();
        order.sort_unstable();

        let all = Mutex::new(vec![Judged::bare(RowCause::INVALID_URL); rows]);
        order.par_chunks(CHUNK).try_for_each(|keys| {
            let rows = || keys.iter().map(|&key| key as u32 as usize);
            let questions: Vec<Question<'_>> = rows().map(&question).collect();
            // Touching the scattered URLs in a tight loop lets their reads from memory overlap.
            let ends =
                questions.iter().flatten().filter_map(|(url, _)| Some(url.first()? ^ url.last()?));
            std::hint::black_box(ends.fold(0, |all, end| all ^ end));
            let judged = self.judge_in_order(&questions, with_grounds, hosts)?;
            let mut all = lock(&all);
            rows().zip(judged).for_each(|(row, judged)| all[row] = judged);
            Ok::<_, Error>(())
        })?;
        Ok(std::mem::take(&mut lock(&all)))
    }

    pub(super) fn judge_in_order(
        &self,
        questions: &[Question<'_>],
        with_grounds: bool,
        hosts: &Mutex<Hosts>,
    ) -> Result<Vec<Judged>, Error> {
        let (mut visit, mut judged) = (Visit::new(self), Vec::with_capacity(questions.len()));
        // The names of the sites that refused rows, end to end, and where each starts.
        let (mut names, mut refusals) =
            (Vec::with_capacity(4096), Vec::<(usize, u64)>::with_capacity(CHUNK));
        for question in questions {
            let (url, time) = match *question {
                Ok(question) => question,
                Err(cause) => {
                    judged.push(Judged::bare(cause));
                    continue;
                }
            };
            let row = visit.judge(url, time, with_grounds)?;
            let verdict = row.cause.verdict();
            if verdict == RowVerdict::Allow && visit.is_flagged() {
                lock(&self.flagged).add_site(visit.site(), 1);
            }
            if matches!(verdict, RowVerdict::Disallow | RowVerdict::Unreachable) {
                match refusals.last_mut() {
                    Some((start, rows)) if names[*start..] == *visit.site() => *rows += 1,
                    _ => {
                        refusals.push((names.len(), 1));
                        names.extend_from_slice(visit.site());
                    }
                }
            }
            judged.push(row);
        }
        let mut hosts = lock(hosts);
        for (start, rows) in refusals.into_iter().rev() {
            hosts.add_site(&names[start..], rows);
            names.truncate(start);
        }
        Ok(judged)
    }
}
