//! One HTTP exchange, apart from the client that makes it.

use std::fmt::Write;

use doorsign_page::{MAX_PAGE_BYTES, Page};
use http::{HeaderMap, HeaderName, StatusCode, header};
use url::Url;

use crate::coding::{self, GZIP_MAGIC, MOST_CODINGS};
use crate::{Failure, FailureKind, Target, without_password};

/// More redirects than this are not followed. RFC 9309, section 2.3.1.2, asks for at least five.
pub const MOST_REDIRECTS: usize = 10;

/// The headers by which bot walls mark a challenge: Cloudflare, AWS, Vercel and SiteGround.
const CHALLENGE_HEADERS: [&str; 4] =
    ["cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha"];

/// A GET request.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// What to fetch. It holds no password, since that is among the headers.
    pub url: Url,
    /// Its headers, the User-Agent among them.
    pub headers: HeaderMap,
    /// Reading may stop once the body is longer than this.
    pub limit: usize,
    /// Only a public address may be contacted.
    pub public_only: bool,
}

impl Request {
    /// A request for `target`, with its password if it has one.
    pub fn new(target: &Target, limit: usize) -> Self {
        let headers = target.credentials().cloned().unwrap_or_default();
        Self { url: target.url().clone(), headers, limit, public_only: false }
    }

    /// Whether it carries a password, or other headers of the caller's that may be secret.
    pub fn is_signed_in(&self) -> bool {
        self.headers.values().any(|value| value.is_sensitive())
    }
}

/// How a body ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Where it should.
    Whole,
    /// It went past the request's limit, and one byte more was kept.
    PastLimit,
    /// It stalled, broke off or could not be decoded.
    Broken(Failure),
}

/// A response. Redirects are responses too.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Response {
    /// The URL that was asked for.
    pub url: Url,
    /// The status code.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The body, without transfer and content encoding.
    pub body: Vec<u8>,
    /// Whether that is all of it.
    pub ending: Ending,
    /// It came from a public address, and so may not send us to a private one.
    pub from_public: bool,
}

impl Response {
    /// A whole response from a private address.
    pub fn new(url: Url, status: u16, headers: HeaderMap, body: Vec<u8>) -> Self {
        Self { url, status, headers, body, ending: Ending::Whole, from_public: false }
    }

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the site says that it cannot serve this at present: 408, 429 or a 5xx.
    pub fn has_passing_status(&self) -> bool {
        matches!(self.status, 408 | 429 | 500..)
    }

    pub(crate) fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// "HTTP 503 Service Unavailable"
    pub fn status_line(&self) -> String {
        status_line(self.status)
    }

    pub(crate) fn body_failure(&self) -> Option<Failure> {
        Some(match &self.ending {
            Ending::Whole => return None,
            Ending::PastLimit => Failure::new(
                FailureKind::TooLarge,
                format!("the body is larger than {} MiB", self.body.len() >> 20),
            ),
            Ending::Broken(failure) if failure.kind() == FailureKind::Coding => failure.clone(),
            Ending::Broken(failure) => {
                Failure::new(failure.kind(), format!("the body was cut off: {failure}"))
            }
        })
    }

    /// Why this is not what the site has at the URL, if it is not: the body is not all there, or a
    /// bot wall answered. An error status alone is no such failure.
    pub fn failure(&self) -> Option<Failure> {
        self.challenge().or_else(|| self.body_failure())
    }

    /// A 202 promises a result for later, which for a GET is how bot walls serve their scripts.
    pub(crate) fn challenge(&self) -> Option<Failure> {
        let is_challenge = |name: &&str| {
            self.headers.get_all(*name).iter().any(|value| {
                [&b"challenge"[..], b"captcha"]
                    .iter()
                    .any(|word| value.as_bytes().eq_ignore_ascii_case(word))
            })
        };
        let mark = CHALLENGE_HEADERS.into_iter().find(is_challenge);
        (mark.is_some() || self.status == 202).then(|| {
            let mark = mark.map_or_else(String::new, |name| format!(" and {name}"));
            let message =
                format!("a bot wall answered with a challenge: {}{mark}", self.status_line());
            Failure::new(FailureKind::Challenge, message)
        })
    }

    /// Undoes the codings that the headers name, and removes those headers. At most `limit` bytes
    /// and one more are kept.
    pub fn decode(&mut self, limit: usize) {
        let codings = coding::labelled(&self.headers);
        if !codings.is_empty() {
            for name in
                [header::CONTENT_ENCODING, header::TRANSFER_ENCODING, header::CONTENT_LENGTH]
            {
                self.headers.remove(name);
            }
        }
        if codings.len() > MOST_CODINGS {
            let message =
                format!("the body has {} codings, and the limit is {MOST_CODINGS}", codings.len());
            (self.body, self.ending) =
                (Vec::new(), Ending::Broken(Failure::new(FailureKind::Coding, message)));
        }
        for coding in codings.iter().rev() {
            self.undo(coding, limit);
        }
        if self.body.len() > limit {
            self.body.truncate(limit + 1);
            self.ending = Ending::PastLimit;
        }
    }

    /// Unpacks a body that is gzip although no header said so.
    pub(crate) fn gunzip(&mut self, limit: usize) {
        if self.body.starts_with(GZIP_MAGIC) {
            self.undo("gzip", limit);
        }
    }

    fn undo(&mut self, coding: &str, limit: usize) {
        let packed = std::mem::take(&mut self.body);
        if packed.is_empty() {
            return;
        }
        match coding::undo(coding, &packed, limit, &mut self.body) {
            Ok(()) if self.body.len() > limit => self.ending = Ending::PastLimit,
            Err(error) if !matches!(self.ending, Ending::Broken(_)) => {
                let message = format!(
                    "the body cannot be decoded as {}: {error}",
                    doorsign::excerpt(coding.as_bytes())
                );
                self.ending = Ending::Broken(Failure::new(FailureKind::Coding, message));
            }
            _ => {}
        }
    }

    /// The response as a page. Of a body past the limit, the start still has the tags.
    pub fn page(&self) -> Page<'_> {
        Page::new(&self.body[..self.body.len().min(MAX_PAGE_BYTES)]).headers(&self.headers)
    }
}

pub(crate) fn status_line(status: u16) -> String {
    let phrase = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    format!("HTTP {status} {}", phrase.unwrap_or_default()).trim_end().to_owned()
}

/// Where an answer to a request for `from` leads, or why it cannot be followed. `None` if it is no
/// redirect.
pub fn redirect(
    from: &Target,
    status: u16,
    headers: &HeaderMap,
) -> Option<Result<Target, Failure>> {
    let written =
        headers.get(header::LOCATION).filter(|_| (300..400).contains(&status) && status != 304)?;
    // Browsers send a byte that is not UTF-8, such as Latin-1's è, back as it came.
    let mut location = String::new();
    for chunk in written.as_bytes().utf8_chunks() {
        location.push_str(chunk.valid());
        chunk.invalid().iter().try_for_each(|byte| write!(location, "%{byte:02X}")).ok()?;
    }
    Some(from.join(&location).map_err(|_| {
        let message = format!(
            "it redirects to {:?}, which is not an http or https URL",
            without_password(&location)
        );
        Failure::new(FailureKind::Redirect, message)
    }))
}
