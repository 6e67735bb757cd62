//! The WARC file that `fetch` or `crawl` writes.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use doorsign_gate::{Failure, Request, Response, RobotsFile, Target};
use doorsign_io::{Error, lock};

use crate::warc::{Appender, Notice, write};

/// Adds records to a WARC file, which no other run can write while this or a clone of it exists.
#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Shared>>);

struct Shared {
    file: Appender,
    /// The `warcinfo` record, until there is one to follow it.
    info: Option<Vec<u8>>,
    /// The URLs that were asked for as a robots.txt, and whether with a password.
    asked: HashSet<(String, bool)>,
}

impl Shared {
    fn add(&mut self, record: &[u8]) {
        self.info.take().iter().for_each(|info| self.file.add(info));
        self.file.add(record);
    }
}

impl Recorder {
    /// Makes the file, or opens it to add to it.
    ///
    /// # Errors
    /// If it cannot be written, or holds something that records must not follow.
    pub fn open(path: &Path, user_agent: &str, tell: &dyn Fn(Notice)) -> Result<Self, Error> {
        let (mut file, mut info) =
            (Appender::open(path, tell)?, Some(write::info(user_agent, SystemTime::now())));
        info.take_if(|_| file.length == 0).iter().for_each(|info| file.add(info));
        file.check()?;
        Ok(Self(Arc::new(Mutex::new(Shared { file, info, asked: HashSet::new() }))))
    }

    /// Records one exchange for a robots.txt. A fault of our own says nothing of the site, and is
    /// left out. A failure to write is kept for [`check`](Self::check).
    pub fn exchange(&self, request: &Request, result: Result<&Response, &Failure>) {
        let mut shared = lock(&self.0);
        shared.asked.insert((request.url.to_string(), request.is_signed_in()));
        if !result.is_err_and(Failure::is_ours) {
            shared.add(&write::exchange(request, result, SystemTime::now()));
        }
    }

    /// Whether an exchange for this robots.txt has been given to it.
    pub fn has_asked(&self, url: &Target) -> bool {
        lock(&self.0).asked.contains(&(url.to_string(), url.credentials().is_some()))
    }

    /// Records a robots.txt that came from a store, with the time at which its site last served it.
    ///
    /// # Errors
    /// As for [`check`](Self::check).
    pub fn copy(&self, url: &Target, file: &RobotsFile) -> Result<(), Error> {
        let (mut shared, is_signed_in) = (lock(&self.0), url.credentials().is_some());
        if let Some(time) = file.confirmed_at()
            && shared.asked.insert((url.to_string(), is_signed_in))
        {
            let refusal =
                file.status().filter(|status| file.failure().is_none() && status / 100 == 4);
            let status = if file.body().is_some() { 200 } else { refusal.unwrap_or(404) };
            let body = file.body().unwrap_or_default().to_vec();
            let copy = Response::new(url.url().clone(), status, Default::default(), body);
            shared.add(&write::response(&copy, true, is_signed_in, time));
        }
        shared.file.check()
    }

    /// Records a page.
    ///
    /// # Errors
    /// As for [`check`](Self::check).
    pub fn page(
        &self,
        response: &Response,
        with_body: bool,
        is_signed_in: bool,
    ) -> Result<(), Error> {
        lock(&self.0).add(&write::response(response, with_body, is_signed_in, SystemTime::now()));
        self.check()
    }

    /// # Errors
    /// If any record could not be written.
    pub fn check(&self) -> Result<(), Error> {
        lock(&self.0).file.check()
    }
}
