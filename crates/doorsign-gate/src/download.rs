//! One fetch of a site's robots.txt or tdmrep.json, hop by hop, for whichever client makes the
//! requests.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use doorsign::MAX_ROBOTS_BYTES;

use crate::robots_file::GoodCopy;
use crate::{
    Cookies, Failure, FailureKind, Feedback, MOST_REDIRECTS, Manners, Request, Response,
    RobotsFile, Step, Target, freshness,
};

/// The W3C's TDM Reservation Protocol puts it here.
pub const TDMREP_PATH: &str = "/.well-known/tdmrep.json";

/// How a [`Download`] stands after a request.
#[derive(Debug)]
pub enum Progress {
    /// Another request is due.
    Redirected,
    /// This is known now.
    Done(Arc<RobotsFile>),
}

/// A fetch that is under way. Make its [`request`](Self::request) and give the result to
/// [`advance`](Self::advance), until that is done.
#[derive(Debug)]
pub struct Download {
    first: Target,
    next: Target,
    previous: Option<Arc<RobotsFile>>,
    redirects: Vec<String>,
    cookies: Cookies,
    public_only: bool,
    max_retry_after: Duration,
}

impl Download {
    /// Of a robots.txt at `target`, wherever on its site that is. `previous` is the stale copy.
    pub fn new(target: Target, previous: Option<Arc<RobotsFile>>) -> Self {
        Self {
            first: target.clone(),
            next: target,
            previous,
            redirects: Vec::new(),
            cookies: Cookies::default(),
            public_only: false,
            max_retry_after: Manners::MAX_RETRY_AFTER,
        }
    }

    /// Of the robots.txt of `site`'s origin.
    pub fn of_robots_txt(site: &Target, previous: Option<Arc<RobotsFile>>) -> Self {
        Self::new(site.join("/robots.txt").expect("an origin and a path make a URL"), previous)
    }

    /// Of the tdmrep.json of `site`'s origin. It is fetched and kept by the same rules.
    pub fn of_tdmrep(site: &Target, previous: Option<Arc<RobotsFile>>) -> Self {
        Self::new(site.join(TDMREP_PATH).expect("an origin and a path make a URL"), previous)
    }

    /// Applies the caller's ceiling for Retry-After.
    #[must_use]
    pub fn with_manners(self, manners: &Manners) -> Self {
        Self { max_retry_after: manners.max_retry_after, ..self }
    }

    /// What is known where no request could be made.
    pub fn refused(failure: Failure, now: SystemTime) -> Arc<RobotsFile> {
        Arc::new(RobotsFile::failed(None, failure, None, now))
    }

    /// What is fetched next.
    pub fn target(&self) -> &Target {
        &self.next
    }

    /// The request to make next, but for its User-Agent.
    pub fn request(&self) -> Request {
        let mut request = Request::new(&self.next, MAX_ROBOTS_BYTES);
        request.public_only = self.public_only;
        request
            .headers
            .extend(self.previous.iter().flat_map(|file| file.validators(self.next.url())));
        self.cookies.add_to(self.next.url(), &mut request.headers);
        request
    }

    /// Takes that request's result.
    pub fn advance(&mut self, result: Result<Response, Failure>, now: SystemTime) -> Progress {
        let mut response = match result {
            Ok(response) => response,
            Err(failure) if self.redirects.is_empty() => {
                return self.finish(self.fail(failure, None, now), None);
            }
            Err(failure) => {
                let message = format!("it redirects to {}, and {failure}", self.next);
                return self
                    .finish(self.fail(Failure::new(failure.kind(), message), None, now), None);
            }
        };
        let step = match Step::of(&self.next, &mut response) {
            Step::Follow(_) if self.redirects.len() >= MOST_REDIRECTS => {
                Step::of_endless_redirects(!self.cookies.is_empty())
            }
            Step::Follow(target) if self.is_sent_elsewhere(&target) => Step::Absent,
            step => step,
        };
        let status = response.status;
        let kept = self
            .previous
            .as_ref()
            .and_then(|file| file.good.as_ref())
            .filter(|good| good.body.is_some());
        let file = match (step, kept) {
            (Step::Follow(target), _) => {
                self.cookies.keep(self.next.url(), &response.headers);
                self.redirects.push(target.to_string());
                self.public_only |= response.from_public;
                self.next = target.signed_in_like(&self.first);
                return Progress::Redirected;
            }
            (Step::Unchanged, Some(kept)) => {
                let lifetime = freshness::lifetime(&response, now).unwrap_or(kept.lifetime);
                RobotsFile::settled(GoodCopy { lifetime, confirmed: now, ..kept.clone() })
            }
            (Step::Unchanged, None) => self.fail(
                Failure::new(FailureKind::Other, "the answer does not fit the request"),
                None,
                now,
            ),
            (Step::Unreachable(failure), _) => self.fail(failure, Some(&response), now),
            (step, _) => RobotsFile::settled(GoodCopy::new(step == Step::Obey, response, now)),
        };
        self.finish(file, Some(status))
    }

    /// Many sites send every unknown path to their home page, which is no tdmrep.json.
    fn is_sent_elsewhere(&self, target: &Target) -> bool {
        self.first.url().path() == TDMREP_PATH && !target.url().path().ends_with(".json")
    }

    fn fail(&self, failure: Failure, response: Option<&Response>, now: SystemTime) -> RobotsFile {
        let asked = response
            .and_then(|response| Feedback::of(response.status, &response.headers, now).retry_after);
        RobotsFile::failed(
            self.previous.as_deref(),
            failure,
            asked.map(|asked| asked.min(self.max_retry_after)),
            now,
        )
    }

    fn finish(&mut self, file: RobotsFile, status: Option<u16>) -> Progress {
        Progress::Done(Arc::new(RobotsFile {
            status,
            redirects: std::mem::take(&mut self.redirects),
            ..file
        }))
    }
}
