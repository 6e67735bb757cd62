//! Our own `metadata` record, by which `watch` says that a look got the same answers as before.
//!
//! ```text
//! doorsign-repeat: 1
//! list: sha1:DIGEST
//! answer: http://example.com/robots.txt 301 redirect https://example.com/robots.txt
//! answer: https://example.com/robots.txt 200 redirect digest:SHA1:PAYLOADDIGEST
//! ```
//!
//! `list` names the `answer` lines. A later record with the same list leaves them out, so that it is
//! small however many sites there are. Each line holds by itself, so a lost record misleads nobody.

use std::rc::Rc;

use ahash::AHashMap;

use crate::{Outcome, Record};

pub(crate) const FIRST_LINE: &str = "doorsign-repeat: 1\r\n";
/// Looks in a row are read as one record for each day, so that memory does not grow with them.
const THINNED_TO: i64 = 24 * 3600;
const MOST_RUNS: usize = 16;

/// A record's name for these answers, and their lines.
pub(crate) fn list(answers: &[Record]) -> (String, String) {
    let line = |Record { url, status, outcome, .. }: &Record| {
        let (kind, target) = match outcome {
            Outcome::Redirect(target) => ("redirect", &**target),
            Outcome::RedirectWithCookie(target) => ("cookie", &**target),
            Outcome::Absent => ("absent", "-"),
            _ => ("unreachable", "-"),
        };
        let status = status.map_or_else(|| "-".into(), |status| status.to_string());
        format!("answer: {url} {status} {kind} {target}\r\n")
    };
    let lines: std::collections::BTreeSet<String> = answers.iter().map(line).collect();
    let lines: String = lines.into_iter().collect();
    (super::write::digest(&[lines.as_bytes()]), lines)
}

fn answer(line: &str) -> Option<Record> {
    let words: Vec<&str> = line.strip_prefix("answer: ")?.split(' ').collect();
    let [url, status, kind, target] = words[..] else { return None };
    let outcome = match kind {
        "redirect" => Outcome::Redirect(target.into()),
        "cookie" => Outcome::RedirectWithCookie(target.into()),
        "absent" => Outcome::Absent,
        _ => Outcome::Unreachable,
    };
    Some(Record { status: status.parse().ok(), ..Record::bare(url.into(), None, outcome) })
}

/// Sorted by URL.
type List = Rc<[Record]>;

/// Looks in a row with one list.
struct Run {
    list: List,
    given_at: i64,
    /// The time of the last look since then, and how many there were.
    held: (i64, u16),
}

impl Run {
    fn give(&mut self, out: &mut Vec<Record>) {
        let (time, repeats) = self.held;
        let answers = self.list.iter().filter(|_| repeats > 0);
        out.extend(answers.map(|answer| Record { time: Some(time), repeats, ..answer.clone() }));
        (self.given_at, self.held) = (time, (time, 0));
    }
}

/// Turns one file's repeat records into answers.
#[derive(Default)]
pub(super) struct Repeats {
    lists: AHashMap<String, List>,
    runs: Vec<Run>,
}

impl Repeats {
    pub fn read(&mut self, time: i64, block: &str, out: &mut Vec<Record>) {
        let Some(name) = block.lines().find_map(|line| line.strip_prefix("list: ")) else { return };
        let mut answers: Vec<_> = block.lines().filter_map(answer).collect();
        if !answers.is_empty() {
            answers.sort();
            self.lists.entry(name.into()).or_insert(answers.into());
        }
        let Some(list) = self.lists.get(name) else { return };
        let Some(run) = self.runs.iter_mut().find(|run| Rc::ptr_eq(&run.list, list)) else {
            if self.runs.len() >= MOST_RUNS {
                self.runs.remove(0).give(out);
            }
            return self
                .runs
                .push_mut(Run { list: list.clone(), given_at: time, held: (time, 1) })
                .give(out);
        };
        if time < run.held.0 || time - run.given_at > THINNED_TO || run.held.1 == u16::MAX {
            run.give(out);
        }
        run.held = (time, run.held.1 + 1);
    }

    /// Ends the runs that have this URL, since it has answered anew.
    pub fn end_at(&mut self, url: &str, out: &mut Vec<Record>) {
        let has_url =
            |run: &mut Run| run.list.binary_search_by_key(&url, |answer| &answer.url).is_ok();
        self.runs.extract_if(.., has_url).for_each(|mut run| run.give(out));
    }

    /// The names of the lists that have been read.
    pub fn lists(&self) -> Vec<String> {
        self.lists.keys().cloned().collect()
    }

    pub fn end(&mut self, out: &mut Vec<Record>) {
        self.runs.drain(..).for_each(|mut run| run.give(out));
    }
}
