//! Going on from where an earlier run stopped.

use std::path::Path;

use doorsign::Verdict;

use super::frontier::site_name;
use super::journal::{Journal, JournalEntry};
use super::{Crawl, CrawlEvent, Outcome, Visit};
use crate::Error;

impl Visit {
    /// Whether a later run would learn nothing new of this URL.
    fn is_final(&self) -> bool {
        match self.outcome {
            Outcome::Fetched => !self.has_passing_status(),
            Outcome::Failed => self.failure.as_ref().is_some_and(|failure| !failure.may_pass()),
            Outcome::Refused(verdict) => matches!(verdict, Verdict::Disallow | Verdict::Invalid),
            outcome => {
                matches!(outcome, Outcome::Redirected | Outcome::Duplicate | Outcome::OffSite)
            }
        }
    }
}

impl Crawl {
    /// Keeps the frontier in this file, and goes on from what it holds. A URL is done with once
    /// [`next`](Self::next) is called again after its visit, so a kill repeats only what was under
    /// way. What had to wait, was past a limit or met a fault that may pass is tried again.
    ///
    /// # Errors
    /// If the file cannot be written, is in use, is not ours, or belongs to a crawl of other sites.
    pub fn state(mut self, path: &Path) -> Result<Self, Error> {
        let (journal, earlier) = Journal::open(path)?;
        let is_same =
            earlier.starts.iter().any(|start| self.frontier.sites.contains_key(&site_name(start)));
        if let Some(first) = earlier.starts.first().filter(|_| !is_same) {
            return Err(Error::File(path.to_owned(), format!("it belongs to a crawl of {first}")));
        }
        for start in &earlier.starts {
            self.frontier.sites.entry(site_name(start)).or_default();
        }
        self.starts.retain(|start| !earlier.urls.contains_key(start.as_str()));
        for (url, lead) in earlier.urls {
            match lead {
                Some(lead) => self.resumed.push(lead),
                None => self.frontier.pass(url),
            }
        }
        self.walked.extend(earlier.sitemaps);
        self.journal = Some(journal);
        Ok(self)
    }

    pub(super) fn note(&mut self, entry: impl FnOnce() -> JournalEntry) {
        if let Some(journal) = &mut self.journal {
            journal.write(&entry());
        }
    }

    pub(super) fn hand_out(&mut self, event: CrawlEvent) -> CrawlEvent {
        if let CrawlEvent::Visit(visit) = &event {
            self.handed_out =
                (self.journal.is_some() && visit.is_final()).then(|| visit.url.clone());
        }
        event
    }

    /// Notes that the caller has dealt with the last visit. A crawl that cannot note that stops.
    pub(super) fn save_progress(&mut self) {
        let Some(url) = self.handed_out.take() else { return };
        self.note(|| JournalEntry::Done(url));
        self.flush_journal();
    }

    pub(super) fn flush_journal(&mut self) {
        if let Some(Err(error)) = self.journal.as_mut().map(Journal::flush) {
            self.journal = None;
            self.events.push_back(CrawlEvent::StateLost(error));
            self.stop();
        }
    }
}
