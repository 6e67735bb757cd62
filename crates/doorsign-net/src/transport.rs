//! One HTTP exchange, apart from the client that makes it.

use std::io::Read;
use std::net::IpAddr;

use async_trait::async_trait;
use http::{HeaderMap, HeaderName, StatusCode, header};
use url::Url;

use crate::Error;

/// More redirects than this are not followed.
pub const MOST_REDIRECTS: usize = 10;

/// A GET request.
#[derive(Debug, Clone)]
pub struct Request {
    /// What to fetch.
    pub url: Url,
    /// Its headers, the User-Agent among them.
    pub headers: HeaderMap,
    /// Reading stops once the decoded body is longer than this.
    pub limit: usize,
    /// Only a public address may be contacted.
    pub public_only: bool,
}

/// How a body ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    /// Where it should.
    Whole,
    /// It went past the request's limit, and one byte more was kept.
    PastLimit,
    /// It stalled, broke off or could not be decoded, for this reason.
    CutOff(String),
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
    #[doc(hidden)]
    pub ending: Ending,
    /// It came from a public address, and so may not send us to a private one.
    pub(crate) from_public: bool,
}

impl Response {
    /// A whole response from a private address.
    #[doc(hidden)]
    pub fn new(url: Url, status: u16, headers: HeaderMap, body: Vec<u8>) -> Self {
        Self { url, status, headers, body, ending: Ending::Whole, from_public: false }
    }

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Where a redirect leads, or why it cannot be followed. `None` if this is no redirect.
    pub(crate) fn redirect(&self) -> Option<Result<Url, String>> {
        redirect(&self.url, self.status, &self.headers)
    }

    /// "HTTP 503 Service Unavailable"
    #[doc(hidden)]
    pub fn status_line(&self) -> String {
        status_line(self.status)
    }

    /// Why the body is not all there, if it is not.
    pub fn flaw(&self) -> Option<String> {
        match &self.ending {
            Ending::Whole => None,
            Ending::PastLimit => {
                Some(format!("the body is larger than {} MiB", self.body.len() >> 20))
            }
            Ending::CutOff(reason) => Some(format!("the body was cut off: {reason}")),
        }
    }

    /// Unpacks a body that is gzip although no header said so.
    pub(crate) fn gunzip(&mut self, limit: usize) {
        if self.ending == Ending::Whole && self.body.starts_with(GZIP_MAGIC) {
            let packed = std::mem::take(&mut self.body);
            let read = flate2::bufread::MultiGzDecoder::new(&packed[..])
                .take(limit as u64 + 1)
                .read_to_end(&mut self.body);
            self.ending = match read {
                Ok(length) if length > limit => Ending::PastLimit,
                Ok(_) => Ending::Whole,
                Err(error) => Ending::CutOff(error.to_string()),
            };
        }
    }
}

pub(crate) const GZIP_MAGIC: &[u8] = b"\x1F\x8B";

pub(crate) fn status_line(status: u16) -> String {
    let phrase = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    format!("HTTP {status} {}", phrase.unwrap_or_default()).trim_end().to_owned()
}

pub(crate) fn redirect(
    from: &Url,
    status: u16,
    headers: &HeaderMap,
) -> Option<Result<Url, String>> {
    let location =
        headers.get(header::LOCATION).filter(|_| (300..400).contains(&status) && status != 304)?;
    let location = String::from_utf8_lossy(location.as_bytes());
    let target = from.join(&location).ok().and_then(|target| parse_url(target.as_str()).ok());
    Some(
        target.ok_or_else(|| {
            format!("it redirects to {location:?}, which is not an http or https URL")
        }),
    )
}

/// An absolute `http` or `https` URL within the limit, without its fragment.
pub fn parse_url(text: &str) -> Result<Url, Error> {
    let parsed = Some(text)
        .filter(|text| text.len() <= doorsign::MAX_URL_BYTES)
        .and_then(|text| Url::parse(text).ok());
    let mut url = parsed
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| Error::Url(text.to_owned()))?;
    url.set_fragment(None);
    Ok(url)
}

/// Scheme, host and port, in the one spelling that caches and joins use.
pub fn origin_of(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// The origin as `url` spells it, if its path can be judged without parsing it. Finding that among
/// normalised origins proves that it is normal.
#[inline]
pub fn written_origin(url: &str) -> Option<&str> {
    let end = "https://".len() + memchr::memchr(b'/', url.as_bytes().get("https://".len()..)?)?;
    // A client rewrites these, and the rules must see what it would send.
    memchr::memchr3(b'\\', b'\'', b' ', url.as_bytes()).is_none().then(|| &url[..end])
}

/// What makes HTTP exchanges. It never follows a redirect.
#[async_trait]
pub trait Transport: Send + Sync {
    /// The response, or why there is none.
    async fn send(&self, request: Request) -> Result<Response, String>;

    /// False where another client fetches each robots.txt for the Gate.
    fn can_send(&self) -> bool {
        true
    }

    /// Whether a response to `url` that came from `peer` came from a public address.
    fn is_from_public(&self, _url: &Url, _peer: Option<IpAddr>) -> bool {
        false
    }

    /// Whether `url` names a host that is not public.
    async fn leads_to_private(&self, _url: &Url) -> bool {
        false
    }
}
