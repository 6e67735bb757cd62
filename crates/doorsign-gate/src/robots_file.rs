//! What is known of one origin's robots.txt.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::{HeaderMap, HeaderValue, StatusCode, header};
use url::Url;

use crate::freshness::{self, LONGEST_FRESHNESS, LONGEST_OUTAGE, LONGEST_RETRY, can_stand_in};
use crate::status::hiding_status;
use crate::{FOREVER, Failure, FailureKind, Response};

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

impl GoodCopy {
    pub fn new(has_file: bool, response: Response, now: SystemTime) -> Self {
        // Copied, since a header as received keeps its connection's whole buffer alive.
        let kept = |name| HeaderValue::from_bytes(response.headers.get(name)?.as_bytes()).ok();
        Self {
            content_type: kept(header::CONTENT_TYPE),
            etag: kept(header::ETAG),
            last_modified: kept(header::LAST_MODIFIED),
            lifetime: freshness::lifetime(&response, now).unwrap_or(LONGEST_FRESHNESS),
            confirmed: now,
            from_public: response.from_public,
            body: has_file.then(|| response.body.into()),
            url: response.url,
        }
    }
}

/// What is known of one origin's robots.txt.
#[derive(Debug, Clone)]
pub struct RobotsFile {
    pub(crate) good: Option<GoodCopy>,
    pub(crate) status: Option<u16>,
    pub(crate) redirects: Vec<String>,
    pub(crate) failure: Option<Failure>,
    /// Failed fetches in a row.
    pub(crate) failures: u32,
    pub(crate) fresh_until: SystemTime,
}

impl RobotsFile {
    pub(crate) fn settled(good: GoodCopy) -> Self {
        Self {
            fresh_until: good.confirmed + good.lifetime,
            good: Some(good),
            status: None,
            redirects: Vec::new(),
            failure: None,
            failures: 0,
        }
    }

    /// A file that was not fetched but given, and never expires.
    pub(crate) fn given(url: Url, body: &[u8], now: SystemTime) -> Self {
        let good = GoodCopy::new(true, Response::new(url, 200, HeaderMap::new(), body.into()), now);
        Self::settled(GoodCopy { lifetime: FOREVER, ..good })
    }

    /// What is known after a failure. `asked` is the site's Retry-After. A failure of our own says
    /// nothing of the site, so it is never fresh.
    pub(crate) fn failed(
        previous: Option<&Self>,
        failure: Failure,
        asked: Option<Duration>,
        now: SystemTime,
    ) -> Self {
        let previous = previous.filter(|_| !failure.is_ours());
        let failures = previous.map_or(0, |previous| previous.failures).saturating_add(1);
        let retry = if failure.is_ours() {
            SystemTime::UNIX_EPOCH
        } else {
            now + freshness::retry_delay(failures, asked)
        };
        let good = previous
            .and_then(|previous| previous.good.clone())
            .filter(|good| can_stand_in(now.duration_since(good.confirmed).unwrap_or_default()));
        let fresh_until =
            good.as_ref().map_or(retry, |good| retry.min(good.confirmed + LONGEST_OUTAGE));
        Self {
            good,
            status: None,
            redirects: Vec::new(),
            failure: Some(failure),
            failures,
            fresh_until,
        }
    }

    /// The same file, if its last failure would keep us from asking again for longer than `ceiling`.
    pub(crate) fn capped(&self, ceiling: Duration, now: SystemTime) -> Option<Self> {
        (self.failure.is_some() && self.fresh_until > now + ceiling.max(LONGEST_RETRY))
            .then(|| Self { fresh_until: now + ceiling, ..self.clone() })
    }

    /// The headers that let `url` answer "not modified".
    pub(crate) fn validators(&self, url: &Url) -> HeaderMap {
        let good = self.good.iter().filter(|good| good.body.is_some() && good.url == *url);
        let pairs = good.flat_map(|good| {
            [(header::IF_NONE_MATCH, &good.etag), (header::IF_MODIFIED_SINCE, &good.last_modified)]
        });
        pairs.filter_map(|(name, value)| Some((name, value.clone()?))).collect()
    }

    /// When the site last gave the text that is in force, or last said that it has none.
    pub fn confirmed_at(&self) -> Option<SystemTime> {
        self.good.as_ref().map(|good| good.confirmed)
    }

    /// The `Last-Modified` of the text that is in force.
    pub fn modified_at(&self) -> Option<SystemTime> {
        httpdate::parse_http_date(self.good.as_ref()?.last_modified.as_ref()?.to_str().ok()?).ok()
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

    /// A status such as 403, which robots take for "no file" though the site does not say so. For
    /// its owner that is a fault.
    pub fn status_in_place_of_file(&self) -> Option<StatusCode> {
        hiding_status(self.status?).filter(|_| self.failure.is_none() && self.body().is_none())
    }

    /// The URLs to which the last attempt was redirected, in order.
    pub fn redirects(&self) -> &[String] {
        &self.redirects
    }

    /// Why the last attempt failed, if it did. An older copy may still be in force.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_ref().map(Failure::message)
    }

    /// The kind of that failure.
    pub fn failure_kind(&self) -> Option<FailureKind> {
        self.failure.as_ref().map(Failure::kind)
    }

    /// Whether that failure is of a kind that passes, such as a 503 or a time-out, and not a mistyped
    /// name or a bad certificate.
    pub fn may_recover(&self) -> bool {
        match self.failure_kind() {
            Some(FailureKind::Status) => matches!(self.status, Some(429 | 500..)),
            // A restart takes seconds. A site that is gone should not hold a crawl up for long.
            Some(FailureKind::Connect) => self.failures < 3,
            kind => matches!(kind, Some(FailureKind::CutOff | FailureKind::Timeout)),
        }
    }

    /// Whether nothing is known because of a fault of our own, such as a store that is down.
    pub fn is_withheld(&self) -> bool {
        self.failure.as_ref().is_some_and(Failure::is_ours)
    }

    /// The `Content-Type` of the text that is in force.
    pub fn content_type(&self) -> Option<&str> {
        self.good.as_ref()?.content_type.as_ref()?.to_str().ok()
    }

    /// When it will be fetched again.
    pub fn fresh_until(&self) -> SystemTime {
        self.fresh_until
    }

    /// When a store may drop it. A good copy may have to stand in for a long time, and of a failure
    /// the count is wanted at the next try.
    pub fn useful_until(&self) -> SystemTime {
        self.fresh_until + if self.is_unreachable() { LONGEST_RETRY } else { LONGEST_OUTAGE }
    }

    /// Whether the text that is in force came from a public address.
    pub fn is_from_public(&self) -> bool {
        self.good.as_ref().is_some_and(|good| good.from_public)
    }

    /// The memory that it holds, for caches with a budget.
    pub fn memory_bytes(&self) -> usize {
        let good = self.good.iter().map(|good| {
            let headers =
                [&good.content_type, &good.etag, &good.last_modified].into_iter().flatten();
            good.url.as_str().len() + headers.map(HeaderValue::len).sum::<usize>()
        });
        let texts = self.redirects.iter().map(String::as_str).chain(self.failure());
        let texts = texts.map(|text| size_of::<String>() + text.len());
        size_of::<Self>() + self.body().map_or(0, <[u8]>::len) + good.chain(texts).sum::<usize>()
    }
}
