//! What is known of one origin's robots.txt, and for how long. Pure: the time is passed in.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use doorsign::internal::Outline;
use doorsign::{Dialect, MAX_ROBOTS_BYTES};
use headers::{CacheControl, HeaderMapExt};
use http::{HeaderMap, HeaderValue, header};
use url::Url;

use crate::pace::parse_retry_after;
use crate::store::Unavailable;
use crate::transport::{Ending, MOST_REDIRECTS, Response};

const SHORTEST_FRESHNESS: Duration = Duration::from_secs(60);
const LONGEST_FRESHNESS: Duration = Duration::from_secs(24 * 3600);
/// How long the last good copy stands in for a file that cannot be fetched.
pub const LONGEST_OUTAGE: Duration = Duration::from_secs(30 * 24 * 3600);
const FIRST_RETRY: Duration = Duration::from_secs(10);
const LONGEST_RETRY: Duration = Duration::from_secs(3600);

/// What one response to a request for robots.txt means: the status table.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// The body is the file.
    Obey,
    /// The copy whose validators were sent still holds.
    Unchanged,
    /// Ask there instead.
    Follow(Url),
    /// There is no file, so everything is allowed.
    Absent,
    /// The file cannot be had at present, for this reason.
    Unreachable(String),
}

/// Reads `response`, which came after `redirects` redirects. It unpacks a gzip body.
pub fn next_step(response: &mut Response, redirects: usize) -> Step {
    match (response.status, response.redirect()) {
        (_, Some(_)) if redirects >= MOST_REDIRECTS => Step::Absent,
        (_, Some(target)) => target.map_or_else(Step::Unreachable, Step::Follow),
        (304, _) => Step::Unchanged,
        // A 407 comes from the caller's proxy, so it says nothing about the site.
        (status @ 400..=499, _) if ![407, 429].contains(&status) => Step::Absent,
        (200..=205 | 207..=299, _) => {
            response.gunzip(MAX_ROBOTS_BYTES);
            // Past the limit the first part counts, unless it would allow everything for want of
            // any rule: that is an endless or a padded body, and the rules are yet to come.
            let has_rule = || {
                Outline::read(&response.body, Dialect::Standard)
                    .records
                    .iter()
                    .any(|record| record.key.is_rule())
            };
            match response.flaw() {
                Some(flaw) if response.ending != Ending::PastLimit || !has_rule() => {
                    Step::Unreachable(flaw)
                }
                _ => Step::Obey,
            }
        }
        _ => Step::Unreachable(response.status_line()),
    }
}

/// The last answer that settled the matter: a file, or that there is none.
#[derive(Debug, Clone)]
pub(crate) struct GoodCopy {
    pub body: Option<Arc<[u8]>>,
    pub url: Url,
    pub content_type: Option<HeaderValue>,
    pub etag: Option<HeaderValue>,
    pub last_modified: Option<HeaderValue>,
    pub lifetime: Duration,
    pub confirmed: SystemTime,
    pub from_public: bool,
}

/// What is known of one origin's robots.txt.
#[derive(Debug, Clone)]
pub struct RobotsFile {
    pub(crate) good: Option<GoodCopy>,
    pub(crate) status: Option<u16>,
    pub(crate) redirects: Vec<String>,
    pub(crate) failure: Option<String>,
    /// Failed fetches in a row.
    pub(crate) failures: u32,
    pub(crate) fresh_until: SystemTime,
    /// Nothing is known, since the shared store could not be asked.
    pub(crate) store_is_down: bool,
}

impl RobotsFile {
    /// A failure that involved no request.
    pub(crate) fn failed(reason: String, now: SystemTime) -> Self {
        Self::after(None, Step::Unreachable(reason), None, Vec::new(), now)
    }

    /// What stands for the file while the shared store is down. It is never fresh.
    pub(crate) fn withheld(Unavailable(reason): Unavailable, now: SystemTime) -> Self {
        Self {
            store_is_down: true,
            fresh_until: SystemTime::UNIX_EPOCH,
            ..Self::failed(reason, now)
        }
    }

    /// A file that was not fetched but given, and never expires.
    pub(crate) fn given(url: Url, body: &[u8], now: SystemTime) -> Self {
        let mut file = Self::after(
            None,
            Step::Obey,
            Some(Response::new(url, 200, HeaderMap::new(), body.into())),
            Vec::new(),
            now,
        );
        (file.status, file.fresh_until) = (None, now + Duration::from_secs(u32::MAX.into()));
        file
    }

    /// What is known after a fetch that ended in `step`, with this last response if there was one.
    pub(crate) fn after(
        previous: Option<&Self>,
        step: Step,
        last: Option<Response>,
        redirects: Vec<String>,
        now: SystemTime,
    ) -> Self {
        let status = last.as_ref().map(|response| response.status);
        let kept = previous.and_then(|previous| previous.good.clone());
        let settled = match (step, last, &kept) {
            (Step::Unreachable(reason), last, _) => Err((reason, last)),
            (Step::Unchanged, Some(response), Some(kept)) if kept.body.is_some() => {
                let lifetime = lifetime(&response, now).unwrap_or(kept.lifetime);
                Ok(GoodCopy { lifetime, confirmed: now, ..kept.clone() })
            }
            (step @ (Step::Obey | Step::Absent), Some(response), _) => {
                Ok(GoodCopy::new(step == Step::Obey, response, now))
            }
            (_, last, _) => Err(("the answer does not fit the request".to_owned(), last)),
        };
        match settled {
            Ok(good) => Self {
                fresh_until: now + good.lifetime,
                good: Some(good),
                status,
                redirects,
                failure: None,
                failures: 0,
                store_is_down: false,
            },
            Err((reason, last)) => {
                let failures = previous.map_or(0, |previous| previous.failures).saturating_add(1);
                let asked = last.and_then(|response| {
                    parse_retry_after(response.header(header::RETRY_AFTER)?, now)
                });
                let retry = now + retry_delay(failures, asked);
                let good = kept.filter(|good| now < good.confirmed + LONGEST_OUTAGE);
                let fresh_until =
                    good.as_ref().map_or(retry, |good| retry.min(good.confirmed + LONGEST_OUTAGE));
                Self {
                    good,
                    status,
                    redirects,
                    failure: Some(reason),
                    failures,
                    fresh_until,
                    store_is_down: false,
                }
            }
        }
    }

    /// The headers that let `url` answer "not modified".
    pub(crate) fn validators(&self, url: &Url) -> HeaderMap {
        let good = self.good.iter().filter(|good| good.body.is_some() && good.url == *url);
        let pairs = good.flat_map(|good| {
            [(header::IF_NONE_MATCH, &good.etag), (header::IF_MODIFIED_SINCE, &good.last_modified)]
        });
        pairs.filter_map(|(name, value)| Some((name, value.clone()?))).collect()
    }

    /// The text that is in force. `None` if the site has no file, or it is unreachable.
    pub fn body(&self) -> Option<&[u8]> {
        self.good.as_ref()?.body.as_deref()
    }

    /// Where the text that is in force came from, after redirects.
    pub fn url(&self) -> Option<&str> {
        Some(self.good.as_ref()?.url.as_str())
    }

    /// Whether nothing may be fetched: the last attempt failed, and there is no recent copy.
    pub fn is_unreachable(&self) -> bool {
        self.good.is_none()
    }

    /// The status of the last attempt, after redirects, if it got that far.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The URLs to which the last attempt was redirected, in order.
    pub fn redirects(&self) -> &[String] {
        &self.redirects
    }

    /// Why the last attempt failed, if it did. An older copy may still be in force.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// The `Content-Type` of the text that is in force.
    pub fn content_type(&self) -> Option<&str> {
        self.good.as_ref()?.content_type.as_ref()?.to_str().ok()
    }

    /// When it will be fetched again.
    pub fn fresh_until(&self) -> SystemTime {
        self.fresh_until
    }

    pub(crate) fn is_from_public(&self) -> bool {
        self.good.as_ref().is_some_and(|good| good.from_public)
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        let good = self.good.iter().map(|good| {
            let headers =
                [&good.content_type, &good.etag, &good.last_modified].into_iter().flatten();
            good.url.as_str().len() + headers.map(HeaderValue::len).sum::<usize>()
        });
        let texts =
            self.redirects.iter().chain(&self.failure).map(|text| size_of::<String>() + text.len());
        size_of::<Self>() + self.body().map_or(0, <[u8]>::len) + good.chain(texts).sum::<usize>()
    }
}

impl GoodCopy {
    fn new(has_file: bool, response: Response, now: SystemTime) -> Self {
        // Copied, since a header as received keeps its connection's whole buffer alive.
        let kept = |name| HeaderValue::from_bytes(response.headers.get(name)?.as_bytes()).ok();
        Self {
            content_type: kept(header::CONTENT_TYPE),
            etag: kept(header::ETAG),
            last_modified: kept(header::LAST_MODIFIED),
            lifetime: lifetime(&response, now).unwrap_or(LONGEST_FRESHNESS),
            confirmed: now,
            from_public: response.from_public,
            body: has_file.then(|| response.body.into()),
            url: response.url,
        }
    }
}

/// How long the response says that it is fresh (RFC 9111), within our bounds.
fn lifetime(response: &Response, now: SystemTime) -> Option<Duration> {
    let date = |name| httpdate::parse_http_date(response.header(name)?).ok();
    let control = response.headers.typed_get::<CacheControl>().unwrap_or_else(CacheControl::new);
    let stated = match control.max_age() {
        _ if control.no_cache() || control.no_store() => Duration::ZERO,
        Some(max_age) => max_age,
        None if response.headers.contains_key(header::EXPIRES) => {
            let sent = date(header::DATE).unwrap_or(now);
            date(header::EXPIRES)
                .and_then(|expires| expires.duration_since(sent).ok())
                .unwrap_or_default()
        }
        None => return None,
    };
    let age = response.headers.typed_get::<headers::Age>().map_or(Duration::ZERO, Duration::from);
    Some(stated.saturating_sub(age).clamp(SHORTEST_FRESHNESS, LONGEST_FRESHNESS))
}

/// Doubles with each failure. A Retry-After replaces the first delay, and is never shortened.
fn retry_delay(failures: u32, asked: Option<Duration>) -> Duration {
    let doubled =
        |first: Duration| first.saturating_mul(1 << (failures - 1).min(16)).min(LONGEST_RETRY);
    asked.map_or_else(|| doubled(FIRST_RETRY), |asked| asked.max(doubled(Duration::from_secs(1))))
}
