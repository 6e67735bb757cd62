//! A URL as a client would send it. Everything that judges a fetch starts here.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use doorsign::{MAX_URL_BYTES, Policy};
use http::{HeaderMap, HeaderName, HeaderValue, header};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use sha1::{Digest, Sha1};
use url::{Position, Url};
use wide::i8x16;

use crate::credentials::{is_credential, is_lasting};

/// Why text cannot be judged as a URL to fetch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidUrl {
    /// It is no absolute `http` or `https` URL.
    #[error("This is not an http or https URL.")]
    NotHttp,
    /// It is longer than [`MAX_URL_BYTES`], as written or once it is escaped.
    #[error("The URL is longer than {} KiB.", MAX_URL_BYTES / 1024)]
    TooLong,
    /// Browsers drop a tab or a line break, Python escapes it, and curl refuses it.
    #[error("The URL holds a control character, which some clients drop and others send.")]
    Control,
    /// Browsers read `/a\..\b` as `/b`, and other clients send it as it is.
    #[error("The URL holds a backslash, which some clients send as a slash and others do not.")]
    Backslash,
}

/// Characters that some clients escape and others send as they are. A rule may have either spelling.
const UNSETTLED: [(&str, &str); 3] = [("'", "%27"), ("[", "%5B"), ("]", "%5D")];
/// Others of that kind, which no client unescapes. Only Google's dialect tells their spellings apart.
const UNSAFE: [char; 7] = ['"', '<', '>', '^', '`', '{', '}'];

/// An `http` or `https` URL as it would be sent: escaped, with `.` and `..` resolved, without its
/// fragment, and with any password set apart so that it cannot be printed by mistake.
#[derive(Clone, PartialEq, Eq)]
pub struct Target {
    url: Url,
    /// The headers that only this origin may see.
    credentials: Option<Arc<HeaderMap>>,
    /// Who signs each request anew, in a way that no header stands for.
    signer: Option<Arc<str>>,
    /// What other clients would send.
    spellings: Vec<String>,
}

impl Target {
    /// Prepares an absolute URL. Spaces around it are no part of it.
    ///
    /// # Errors
    /// If it is none, or if clients disagree on what it asks for.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, InvalidUrl> {
        let text = unpadded(text.as_ref())?;
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return Err(InvalidUrl::Control);
        }
        // Only browsers forgive `https:/host` and `https:///host`.
        let (scheme, rest) = text.split_once("://").ok_or(InvalidUrl::NotHttp)?;
        if scheme.len() > "https".len() || rest.starts_with('/') {
            return Err(InvalidUrl::NotHttp);
        }
        if rest.split(['?', '#']).next().is_some_and(|place| place.contains('\\')) {
            return Err(InvalidUrl::Backslash);
        }
        let mut target = Self::new(Url::parse(text).map_err(|_| InvalidUrl::NotHttp)?)?;
        if rest.contains(UNSAFE) {
            let written = UNSAFE.iter().filter(|&&character| rest.contains(character));
            let barest = target.spellings.first().map_or(target.as_str(), String::as_str);
            let barer = written.fold(barest.to_owned(), |url, &character| {
                url.replace(&format!("%{:02X}", character as u8), character.encode_utf8(&mut [0]))
            });
            target.spellings.push(barer);
        }
        Ok(target)
    }

    /// The same for a URL as people type it, where `example.com/a` stands for `https`.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse).
    pub fn typed(text: impl AsRef<[u8]>) -> Result<Self, InvalidUrl> {
        Self::parse(doorsign::complete_url(unpadded(text.as_ref())?.as_bytes()))
    }

    /// A URL that is already parsed, and so is sent as it is.
    ///
    /// # Errors
    /// If it is not `http` or `https`, or is too long.
    pub fn new(mut url: Url) -> Result<Self, InvalidUrl> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(InvalidUrl::NotHttp);
        }
        let authorization = basic_authorization(&url);
        if authorization.is_some() {
            url.set_password(None).and(url.set_username("")).map_err(|()| InvalidUrl::NotHttp)?;
        }
        url.set_fragment(None);
        if url.as_str().len() > MAX_URL_BYTES {
            return Err(InvalidUrl::TooLong);
        }
        let spellings = other_spellings(&url);
        Ok(Self { url, credentials: None, signer: None, spellings }
            .with_authorization(authorization))
    }

    /// The origin as `text` spells it, if preparing would leave the rest of it unchanged. Finding
    /// that origin among prepared ones then proves that all of `text` is prepared, with no parsing.
    #[inline]
    pub fn origin_if_plain(text: &[u8]) -> Option<&[u8]> {
        let end = "https://".len() + memchr::memchr(b'/', text.get("https://".len()..)?)?;
        (text.len() <= MAX_URL_BYTES && is_plain(text, end)).then(|| &text[..end])
    }

    /// Where a link or a redirect from here leads. The password goes along within the origin only.
    ///
    /// # Errors
    /// If that is no `http` or `https` URL.
    pub fn join(&self, reference: &str) -> Result<Self, InvalidUrl> {
        let url = self.url.join(reference).map_err(|_| InvalidUrl::NotHttp)?;
        Ok(Self::new(url)?.signed_in_like(self))
    }

    /// Takes `other`'s password and headers if it has none and the origin is the same.
    #[must_use]
    pub fn signed_in_like(mut self, other: &Self) -> Self {
        if self.credentials.is_none() && self.origin() == other.origin() {
            self.credentials.clone_from(&other.credentials);
            self.signer.clone_from(&other.signer);
        }
        self
    }

    /// For an `http` URL, the root of the same host over `https`.
    pub fn secured(&self) -> Option<Self> {
        Self::parse(format!("https://{}", self.origin().strip_prefix("http://")?)).ok()
    }

    /// Sets the `Authorization` header that stands for the URL's user and password.
    #[must_use]
    pub fn with_authorization(self, authorization: Option<HeaderValue>) -> Self {
        let headers =
            authorization.map(|value| (header::AUTHORIZATION, value)).into_iter().collect();
        Self { credentials: None, signer: None, ..self }.with_headers(&headers)
    }

    /// Adds headers that may be secret, and may change what the site shows, as a password does.
    #[must_use]
    pub fn with_headers(mut self, headers: &HeaderMap) -> Self {
        if !headers.is_empty() {
            let all = Arc::make_mut(self.credentials.get_or_insert_default());
            all.extend(headers.clone());
            all.values_mut().for_each(|value| value.set_sensitive(true));
        }
        self
    }

    /// Takes the credentials among the headers of a request for it. `signer` names a way of signing
    /// in that they do not show, such as Digest, and is kept apart like a password.
    #[must_use]
    pub fn signed_in_by(self, headers: &HeaderMap, signer: Option<&str>) -> Self {
        let own = headers.iter().filter(|(name, _)| is_credential(name));
        let own = own.map(|(name, value)| (name.clone(), value.clone())).collect();
        let mut target = self.with_headers(&own);
        if let Some(signer) = signer {
            target.credentials.get_or_insert_default();
            target.signer = Some(signer.into());
        }
        target
    }

    /// Those headers, and the one for its password. `None` if there are none.
    pub fn credentials(&self) -> Option<&HeaderMap> {
        self.credentials.as_deref()
    }

    /// The URL, with no user or password.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The same as text.
    pub fn as_str(&self) -> &str {
        self.url.as_str()
    }

    /// The URL with its user and password put back, to hand to a Gate and never to show.
    pub fn with_password(&self) -> String {
        let encoded = self
            .credentials()
            .and_then(|all| all.get(header::AUTHORIZATION)?.as_bytes().strip_prefix(b"Basic "));
        let Some(pair) = encoded.and_then(|encoded| data_encoding::BASE64.decode(encoded).ok())
        else {
            return self.to_string();
        };
        let parts = pair
            .splitn(2, |&byte| byte == b':')
            .map(|part| percent_encode(part, NON_ALPHANUMERIC).to_string());
        self.as_str().replacen("://", &format!("://{}@", parts.collect::<Vec<_>>().join(":")), 1)
    }

    /// Scheme, host and port, to which rules belong.
    pub fn origin(&self) -> &str {
        &self.url[..Position::BeforePath]
    }

    /// The name to which pace belongs.
    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default().trim_end_matches('.')
    }

    /// Names the origin in a cache. What a site shows to a password is not what it shows to
    /// others, so each password has a key of its own.
    pub fn site_key(&self) -> Cow<'_, str> {
        self.key_by(|_, value| value.as_bytes().into())
    }

    /// If a credential may change with each request, as a cookie does: one key for all its values.
    pub fn family_key(&self) -> Option<String> {
        let varies = self.credentials()?.iter().any(|(name, value)| !is_lasting(name, value));
        let key = self.key_by(|name, value| match *name {
            _ if is_lasting(name, value) => value.as_bytes().into(),
            // Signing in most often adds a cookie.
            header::COOKIE => {
                let pairs = value.as_bytes().split(|&byte| byte == b';');
                pairs
                    .flat_map(|pair| pair.iter().take_while(|&&byte| byte != b'='))
                    .copied()
                    .collect()
            }
            _ => Cow::default(),
        });
        varies.then(|| format!("{key} family"))
    }

    fn key_by(
        &self,
        part: for<'v> fn(&HeaderName, &'v HeaderValue) -> Cow<'v, [u8]>,
    ) -> Cow<'_, str> {
        self.credentials().map_or(self.origin().into(), |all| {
            let signer = Sha1::new_with_prefix(self.signer.as_deref().unwrap_or_default());
            let hash = all.iter().fold(signer, |hash, (name, value)| {
                hash.chain_update(name).chain_update(part(name, value))
            });
            let digest = data_encoding::HEXLOWER.encode(&hash.finalize());
            format!("{} {digest}", self.origin()).into()
        })
    }

    /// The same in every process and release, since a report may reach another than the one that
    /// granted the permit.
    pub(crate) fn fingerprint(&self) -> u64 {
        Sha1::digest(self.as_str())[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
    }

    /// The URL as it is to be judged: in a spelling that `policy` forbids, if there is one.
    #[inline]
    pub fn spelling_for(&self, policy: &Policy) -> &str {
        let forbidden = self.spellings.iter().find(|url| !policy.allows(url));
        forbidden.filter(|_| policy.allows(self.as_str())).map_or(self.as_str(), String::as_str)
    }
}

/// With every unsettled character bare, and with every one escaped.
fn other_spellings(url: &Url) -> Vec<String> {
    let (origin, path) = url.as_str().split_at(url[..Position::BeforePath].len());
    if !is_unsettled(path.as_bytes()) {
        return Vec::new();
    }
    let bare = UNSETTLED.iter().fold(path.to_owned(), |path, (bare, escaped)| {
        path.replace(escaped, bare).replace(&escaped.to_ascii_lowercase(), bare)
    });
    let escaped =
        UNSETTLED.iter().fold(bare.clone(), |path, (bare, escaped)| path.replace(bare, escaped));
    [bare, escaped].map(|path| [origin, &path].concat()).into()
}

fn is_unsettled(path: &[u8]) -> bool {
    let is_escape = |at: usize| {
        matches!(path[at..], [_, b'2', b'7', ..] | [_, b'5', b'B' | b'b' | b'D' | b'd', ..])
    };
    memchr::memchr3(b'\'', b'[', b']', path).is_some()
        || memchr::memchr_iter(b'%', path).any(is_escape)
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// A URL as people type it, made whole: `example.com/a` stands for `https`, and a path stays one.
pub fn as_typed(text: &str) -> Cow<'_, str> {
    let text = unpadded(text.as_bytes()).unwrap_or(text);
    match doorsign::complete_url(text.as_bytes()) {
        Cow::Borrowed(_) => text.into(),
        Cow::Owned(url) => String::from_utf8_lossy(&url).into_owned().into(),
    }
}

/// A no-break space at the end stays, since every client would send it.
fn unpadded(text: &[u8]) -> Result<&str, InvalidUrl> {
    if text.len() > MAX_URL_BYTES {
        return Err(InvalidUrl::TooLong);
    }
    let is_padding = |character: char| {
        (character.is_whitespace() && !character.is_ascii_control())
            || matches!(character, '\u{FEFF}' | '\u{200B}')
    };
    let text = str::from_utf8(text).map_err(|_| InvalidUrl::NotHttp)?;
    Ok(text.trim_start_matches(is_padding).trim_end_matches(' '))
}

/// RFC 7617.
fn basic_authorization(url: &Url) -> Option<HeaderValue> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let encoded = data_encoding::BASE64.encode(&percent_decode_str(&pair).collect::<Vec<_>>());
    HeaderValue::try_from(format!("Basic {encoded}")).ok()
}

/// Whether no byte from `path` on is one that a client may escape, and no segment may be dots.
#[inline]
fn is_plain(text: &[u8], path: usize) -> bool {
    const LANES: usize = 16;
    let splat = |byte: u8| i8x16::splat(byte.cast_signed());
    let (mut odd, mut dots, mut unsettled, mut at) = (splat(0), splat(0), splat(0), path);
    while at + 1 < text.len() {
        // The last window overlaps the one before, or reaches back into the origin.
        at = text.len().min(at + LANES + 1);
        let Some(window) = text[..at].last_chunk::<{ LANES + 1 }>() else { return false };
        let load = |from: usize| {
            i8x16::from_array(std::array::from_fn(|lane| window[from + lane].cast_signed()))
        };
        let (before, bytes) = (load(0), load(1));
        let is = |byte| bytes.simd_eq(splat(byte));
        // Setting three bits makes each of `<`, `>`, `\` and `^` a `~`. Bytes past ASCII are negative.
        let brackets = (bytes | splat(0x62)).simd_eq(splat(b'~'));
        odd |= bytes.simd_lt(splat(b'$')) | bytes.simd_gt(splat(b'z')) | brackets | is(b'`');
        unsettled |= is(b'%') | is(b'\'') | is(b'[') | is(b']');
        dots |= before.simd_eq(splat(b'/')) & (is(b'.') | is(b'%'));
        at -= 1;
    }
    let starts_with_dot =
        |segment: &[u8]| matches!(segment, [b'.', ..] | [b'%', b'2', b'e' | b'E', ..]);
    odd.to_bitmask() == 0
        && (unsettled.to_bitmask() == 0 || !is_unsettled(&text[path..]))
        && (dots.to_bitmask() == 0
            || !text[path..].split(|&byte| byte == b'/').any(starts_with_dot))
}

/// `text` without the user and password that it may hold, fit to be shown. It need not be a valid
/// URL: a password with a `/` or a `#` in it is a common reason why it is not.
pub fn without_password(text: &str) -> Cow<'_, str> {
    if !text.contains('@') {
        return text.into();
    }
    let scheme = text.find("://").filter(|&end| !text[..end].contains(['/', '?', '#', '@']));
    let (scheme, rest) = text.split_at(scheme.map_or(0, |end| end + "://".len()));
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let is_cut_in_password = !authority.starts_with('[')
        && authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let has_user = !scheme.is_empty() || authority.contains(':');
    match authority.rfind('@').or(rest.rfind('@').filter(|_| is_cut_in_password)) {
        Some(at) if has_user && !rest.starts_with("mailto:") => {
            [scheme, &rest[at + 1..]].concat().into()
        }
        _ => text.into(),
    }
}
