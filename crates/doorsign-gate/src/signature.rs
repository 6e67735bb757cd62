//! Web Bot Auth: which requests are signed, and what a signature covers (RFC 9421). The driver
//! brings the cryptography, the clock and the nonce.

use std::fmt::Write;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use data_encoding::{BASE64, BASE64URL_NOPAD};
use url::{Host, Position, Url};

use crate::time::seconds;

/// How long a request's signature is valid. Until then, whoever has it can replay it to that host.
pub const SIGNATURE_LIFE: Duration = Duration::from_secs(60);
/// Where verifiers look for a robot's public keys.
pub const DIRECTORY_PATH: &str = "/.well-known/http-message-signatures-directory";
/// The type that the key directory must be served with.
pub const DIRECTORY_TYPE: &str = "application/http-message-signatures-directory+json";

/// The thumbprint of RFC 9421's test key, whose private half is published.
const TEST_KEY_ID: &str = "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U";

/// Why requests cannot be signed. It never holds any part of a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SigningError {
    /// The `Signature-Agent` is malformed.
    #[error("the signature agent must be an https URL with no password, like https://bot.example")]
    Agent,
    /// Only one of the two was given.
    #[error("signing needs both a signing key and a signature agent")]
    Incomplete,
    /// The key is malformed, encrypted, public or of another kind.
    #[error(
        "the signing key is not an Ed25519 private key in PKCS#8 PEM or JWK; `doorsign key new` makes one"
    )]
    Key,
    /// Anyone can sign with the key.
    #[error(
        "this is RFC 9421's test key, which anyone can sign with; `doorsign key new` makes one"
    )]
    TestKey,
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => top_level_domain(url) == Some("localhost"),
    }
}

fn top_level_domain(url: &Url) -> Option<&str> {
    url.domain()?.trim_end_matches('.').rsplit('.').next()
}

/// Whether a request for `url` is signed. Over plain HTTP, anyone on the way could replay it.
pub fn may_sign(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

fn authority(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

/// The text whose SHA-256 is an Ed25519 public key's thumbprint (RFC 7638).
pub fn thumbprint_input(public_key: &[u8]) -> String {
    format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{}"}}"#, BASE64URL_NOPAD.encode(public_key))
}

/// The `Signature-Agent` header, which says where a robot's public keys are.
///
/// `https://bot.example` gives the string form, which Cloudflare verifies.
/// `sig1=https://bot.example` gives the dictionary form of the IETF draft.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SignatureAgent {
    member: Option<String>,
    /// As the user wrote it, since a verifier may compare it with what was registered.
    written: String,
    url: Url,
}

impl FromStr for SignatureAgent {
    type Err = SigningError;

    fn from_str(text: &str) -> Result<Self, SigningError> {
        let is_key = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_lowercase())
                && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
        };
        let (member, value) = match text.trim().split_once('=') {
            Some((name, value)) if is_key(name) => (Some(name.to_owned()), value),
            _ => (None, text.trim()),
        };
        let written = value.trim_matches('"').to_owned();
        let url = Url::parse(&written).map_err(|_| SigningError::Agent)?;
        let is_plain =
            written.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte));
        let has_login = !url.username().is_empty() || url.password().is_some();
        if !is_plain || has_login || !may_sign(&url) {
            return Err(SigningError::Agent);
        }
        Ok(Self { member, written, url })
    }
}

impl SignatureAgent {
    /// Refuses the published test key, unless the agent's name is one that only a test can have.
    ///
    /// # Errors
    /// [`SigningError::TestKey`].
    pub fn check_key(&self, key_id: &str) -> Result<(), SigningError> {
        let is_test = is_loopback(&self.url)
            || matches!(top_level_domain(&self.url), Some("test" | "example" | "invalid"));
        if key_id == TEST_KEY_ID && !is_test { Err(SigningError::TestKey) } else { Ok(()) }
    }

    /// The header's value.
    pub fn header(&self) -> String {
        match &self.member {
            Some(member) => format!("{member}=\"{}\"", self.written),
            None => format!("\"{}\"", self.written),
        }
    }

    /// Its name and value among a signature's components.
    pub fn component(&self) -> (String, String) {
        let key = self.member.iter().map(|member| format!(";key=\"{member}\""));
        (format!("\"signature-agent\"{}", String::from_iter(key)), format!("\"{}\"", self.written))
    }

    /// What to sign for a request that is sent now. `None` if it is not to be signed.
    pub fn request(
        &self,
        url: &Url,
        key_id: &str,
        now: SystemTime,
        nonce: &[u8],
    ) -> Option<Unsigned> {
        let components =
            [("\"@authority\"".to_owned(), authority(url).to_owned()), self.component()];
        let parameters = Unsigned::request_parameters(key_id, now, now + SIGNATURE_LIFE, nonce);
        let label = self.member.as_deref().unwrap_or("sig1");
        may_sign(url).then(|| Unsigned::new(label, &components, &parameters))
    }

    /// What each key signs of the directory's response, whose `Content-Digest` is `digest`.
    pub fn directory(
        &self,
        label: &str,
        digest: &str,
        key_id: &str,
        created: SystemTime,
        expires: SystemTime,
    ) -> Unsigned {
        let components =
            [("\"@authority\";req", authority(&self.url)), ("\"content-digest\"", digest)];
        let parameters = format!(
            ";created={};expires={};keyid=\"{key_id}\";tag=\"http-message-signatures-directory\"",
            seconds(created),
            seconds(expires)
        );
        Unsigned::new(label, &components, &parameters)
    }
}

/// A message signature, but for the Ed25519 signature itself.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Unsigned {
    /// Its name in both headers.
    pub label: String,
    /// The value of `Signature-Input`.
    pub input: String,
    /// The text to sign.
    pub base: String,
}

impl Unsigned {
    /// From each component's serialized name with its value, and the serialized parameters.
    pub fn new(
        label: &str,
        components: &[(impl AsRef<str>, impl AsRef<str>)],
        parameters: &str,
    ) -> Self {
        let names: Vec<&str> = components.iter().map(|(name, _)| name.as_ref()).collect();
        let covered = format!("({}){parameters}", names.join(" "));
        let mut base = String::new();
        for (name, value) in components {
            let _ = writeln!(base, "{}: {}", name.as_ref(), value.as_ref());
        }
        let _ = write!(base, "\"@signature-params\": {covered}");
        Self { label: label.to_owned(), input: format!("{label}={covered}"), base }
    }

    /// The parameters of a request's signature.
    pub fn request_parameters(
        key_id: &str,
        created: SystemTime,
        expires: SystemTime,
        nonce: &[u8],
    ) -> String {
        format!(
            ";created={};keyid=\"{key_id}\";alg=\"ed25519\";expires={};nonce=\"{}\";tag=\"web-bot-auth\"",
            seconds(created),
            seconds(expires),
            BASE64.encode(nonce)
        )
    }

    /// The value of `Signature`, given the signature of [`base`](Self::base).
    pub fn signature(&self, bytes: &[u8]) -> String {
        format!("{}=:{}:", self.label, BASE64.encode(bytes))
    }
}
