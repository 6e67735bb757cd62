//! The history that `watch` keeps. An answer is stored when it changes, and once a month. A look
//! that only repeats answers takes one small record, so a look reads only the end of the file.

use std::collections::HashSet;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use doorsign_gate::{Failure, Request, Response, time};
use doorsign_io::{Error, Skipped};

use crate::reading::read_from;
use crate::warc::{Appender, Notice, Reader, TAIL_BYTES, repeats, write};
use crate::{Answer, Archive, Observation, Outcome, Record, Served, differ_only_in_comments};

const DAY: i64 = 24 * 3600;
/// After this long, an answer is stored whole again. Other tools then see it too.
const STORED_FOR: i64 = 30 * DAY;
/// A comment that keeps changing, such as a time stamp, is stored this often.
const COMMENTS_FOR: i64 = 7 * DAY;

/// A request and its result.
pub type Exchange = (Request, Result<Response, Failure>);

/// One look at one site.
pub struct Look {
    /// What the site served.
    pub served: Served,
    key: String,
    exchanges: Vec<Exchange>,
    answers: Vec<Record>,
}

impl Look {
    /// `exchanges` are those of one fetch of the robots.txt with this [key](Record::key).
    ///
    /// # Errors
    /// If they have no answer for that key.
    pub fn new(key: &str, exchanges: Vec<Exchange>) -> Result<Self, Error> {
        // Read back, a look means now what it will mean to the next run.
        let records = exchanges.iter().flat_map(|(request, result)| {
            write::exchange(request, result.as_ref(), SystemTime::UNIX_EPOCH)
        });
        let (mut answers, mut archive) = (Vec::new(), Archive::default());
        let reader =
            Reader::new(Box::new(Cursor::new(records.collect::<Vec<u8>>())), Path::new(key))?;
        reader.read_all(&mut |_| Ok(true), &mut |records| {
            answers.extend(records);
            Ok(())
        })?;
        answers.iter().for_each(|record| archive.insert(record));
        let period = archive.history(key).periods().pop();
        let served =
            period.ok_or_else(|| Error::new("the answer does not fit the request"))?.served;
        Ok(Self { served, key: key.to_owned(), exchanges, answers })
    }
}

/// A history that no other run can write while this exists.
pub struct Watch {
    file: Appender,
    /// The end of the file, as far back as has been needed.
    recent: Archive,
    recent_bytes: u64,
    /// The lists of repeated answers that stand there.
    lists: HashSet<String>,
}

impl Watch {
    /// Makes the file, or opens it to add to it.
    ///
    /// # Errors
    /// If it cannot be written, or holds something that records must not follow.
    pub fn open(path: &Path, tell: &dyn Fn(Notice)) -> Result<Self, Error> {
        Ok(Self {
            file: Appender::open(path, tell)?,
            recent: Archive::default(),
            recent_bytes: 0,
            lists: HashSet::new(),
        })
    }

    /// Reads back as far as it takes to know what came before each look.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn recall<'a>(
        &mut self,
        looks: impl Iterator<Item = &'a Look> + Clone,
    ) -> Result<(), Error> {
        let is_recalled = |watch: &Self, look: &Look| match watch.before(look) {
            (Some(_), text) => text.is_some() || look.served == Served::Unreachable,
            (None, _) => false,
        };
        while self.recent_bytes < self.file.length
            && !looks.clone().all(|look| is_recalled(self, look))
        {
            self.recent_bytes = TAIL_BYTES.max(self.recent_bytes * 4);
            let from = self.file.length.saturating_sub(self.recent_bytes);
            self.recent = Archive::default();
            let path = std::slice::from_ref(&self.file.path);
            (self.recent.damage, self.lists) =
                read_from(&mut self.recent, path, &|path| Reader::open(path)?.skip_to(from))?;
        }
        Ok(())
    }

    /// The damaged records among those that were read.
    pub fn damaged(&self) -> &Skipped {
        &self.recent.damage.records
    }

    /// What the site served last, and the last text that robots got from it.
    pub fn before(&self, look: &Look) -> (Option<Served>, Option<Arc<[u8]>>) {
        let history = self.recent.history(&look.key);
        let periods = history.periods();
        let text = periods.iter().rev().find_map(|period| period.served.text()).map(Into::into);
        // The last capture's text may lie further back than has been read.
        let is_whole = history.latest().is_some() || self.recent_bytes >= self.file.length;
        (periods.last().filter(|_| is_whole).map(|period| period.served.clone()), text)
    }

    /// When the site was last looked at, in seconds since 1970.
    pub fn last_time(&self, look: &Look) -> Option<i64> {
        self.recent.entries_of(&look.key).last()?.time
    }

    /// Adds the looks, all with one time.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn add<'a>(
        &mut self,
        looks: impl Iterator<Item = &'a Look>,
        user_agent: &str,
        now: SystemTime,
    ) -> Result<(), Error> {
        let (mut records, mut stored, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
        for look in looks {
            let same = look.answers.iter().map(|answer| self.as_repeat(answer, time::seconds(now)));
            match same.collect::<Option<Vec<Record>>>() {
                Some(same) => repeated.extend(same),
                None => {
                    let exchanges = look.exchanges.iter();
                    records.extend(
                        exchanges.map(|(request, result)| {
                            write::exchange(request, result.as_ref(), now)
                        }),
                    );
                    stored.extend(&look.answers);
                }
            }
        }
        if self.file.length == 0 && self.recent.histories().next().is_none() {
            records.insert(0, write::info(user_agent, now));
        }
        if !repeated.is_empty() {
            let (name, lines) = repeats::list(&repeated);
            let is_listed = self.lists.contains(&name);
            records.push(write::repeat(&name, if is_listed { "" } else { &lines }, now));
            self.lists.insert(name);
        }
        for answer in stored {
            self.recent.insert(&Record { time: Some(time::seconds(now)), ..answer.clone() });
        }
        records.iter().for_each(|record| self.file.add(record));
        self.file.check()
    }

    /// The answer as a repeat record gives it, if it is the one that was last stored for its URL.
    fn as_repeat(&self, answer: &Record, now: i64) -> Option<Record> {
        let mut stored =
            self.recent.entries_of(&answer.url).iter().rev().filter(|seen| seen.repeats == 0);
        let time =
            stored.clone().next()?.time.filter(|time| (0..STORED_FOR).contains(&(now - time)))?;
        let last: Vec<_> = stored.clone().take_while(|seen| seen.time == Some(time)).collect();
        let Ok(new) = Observation::of(answer, |_, _| Ok::<_, std::convert::Infallible>(0));
        let text_of = |seen: &Observation| match seen.answer {
            Answer::Rules(_, number) => Some(&*self.recent.texts[number as usize]),
            _ => None,
        };
        let Outcome::Rules(text) = &answer.outcome else {
            let is_same =
                last.iter().any(|seen| (&seen.answer, seen.status) == (&new.answer, new.status));
            return (is_same && answer.outcome != Outcome::Unchanged).then(|| answer.clone());
        };
        let old = last.iter().find_map(|seen| text_of(seen))?;
        let older = stored.find(|seen| seen.time != Some(time)).and_then(text_of);
        let is_churn = now - time < COMMENTS_FOR
            && differ_only_in_comments(old, text)
            && older.is_some_and(|older| older != old && differ_only_in_comments(older, old));
        let key = Record::digest_key(&write::digest(&[old]));
        ((old == &**text || is_churn) && !self.recent.entries_of(&key).is_empty())
            .then(|| Record { outcome: Outcome::Redirect(key), ..answer.clone() })
    }
}
