//! Ed25519 keys, and the signatures that are made with them.

use std::ffi::OsStr;
use std::time::SystemTime;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use data_encoding::{BASE64, BASE64URL_NOPAD};
use doorsign_gate::{DIRECTORY_TYPE, SignatureAgent, SigningError, Unsigned, thumbprint_input};
use http::{HeaderMap, HeaderName, HeaderValue};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};
use url::Url;

use crate::Error;

/// No key's file is nearly as long.
const MOST_KEY_BYTES: u64 = 64 << 10;

/// A private key for Web Bot Auth. It cannot be printed.
pub struct SigningKey {
    pair: Ed25519KeyPair,
    id: String,
}

impl SigningKey {
    /// A new key, in PKCS#8 PEM.
    pub fn generate() -> String {
        let der = Ed25519KeyPair::generate().and_then(|pair| pair.to_pkcs8v1());
        let text = BASE64.encode(der.expect("the system has random numbers").as_ref());
        format!("-----BEGIN PRIVATE KEY-----\n{text}\n-----END PRIVATE KEY-----\n")
    }

    /// Whether [`load`](Self::load) takes this for a key itself, and not for a path.
    pub fn is_text(key: &str) -> bool {
        key.contains("-----BEGIN") || key.trim_start().starts_with('{')
    }

    /// From the text of a key in PKCS#8 PEM or JWK, or from the path of a file that holds one.
    ///
    /// # Errors
    /// If it is neither. The argument is not repeated, since it may be a damaged key.
    pub fn load(key: impl AsRef<OsStr>) -> Result<Self, Error> {
        use std::io::Read;

        if let Some(text) = key.as_ref().to_str().filter(|key| Self::is_text(key)) {
            return Ok(Self::parse(text.as_bytes())?);
        }
        let mut bytes = Vec::new();
        std::fs::File::open(key.as_ref())
            .and_then(|file| file.take(MOST_KEY_BYTES).read_to_end(&mut bytes))
            .map_err(Error::KeyFile)?;
        Ok(Self::parse(&bytes)?)
    }

    fn parse(bytes: &[u8]) -> Result<Self, SigningError> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let from_jwk = || {
            let jwk: Value = serde_json::from_str(&text).ok()?;
            let part = |name: &str| BASE64URL_NOPAD.decode(jwk[name].as_str()?.as_bytes()).ok();
            Ed25519KeyPair::from_seed_and_public_key(&part("d")?, &part("x")?).ok()
        };
        let from_pem = || {
            let der = PrivatePkcs8KeyDer::from_pem_slice(text.trim().as_bytes()).ok()?;
            Ed25519KeyPair::from_pkcs8(der.secret_pkcs8_der()).ok()
        };
        let pair = from_pem().or_else(from_jwk).ok_or(SigningError::Key)?;
        let thumbprint = digest(&SHA256, thumbprint_input(pair.public_key().as_ref()).as_bytes());
        Ok(Self { id: BASE64URL_NOPAD.encode(thumbprint.as_ref()), pair })
    }

    /// Its thumbprint, by which verifiers find it.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The value of the `Signature` header.
    pub fn sign(&self, unsigned: &Unsigned) -> String {
        unsigned.signature(self.pair.sign(unsigned.base.as_bytes()).as_ref())
    }
}

impl std::fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SigningKey").field("id", &self.id).finish_non_exhaustive()
    }
}

/// The public halves of a robot's keys, as its site must serve them.
#[derive(Debug)]
pub struct KeyDirectory<'a>(pub &'a [SigningKey]);

impl KeyDirectory<'_> {
    /// The JWK Set.
    pub fn body(&self) -> String {
        let keys = self.0.iter().map(|key| {
            let x = BASE64URL_NOPAD.encode(key.pair.public_key().as_ref());
            json!({"kty": "OKP", "crv": "Ed25519", "kid": key.id, "x": x, "use": "sig"})
        });
        json!({"keys": Vec::from_iter(keys)}).to_string()
    }

    /// The response's headers, signed by each key for the agent's host.
    pub fn headers(
        &self,
        agent: &SignatureAgent,
        created: SystemTime,
        expires: SystemTime,
    ) -> [(&'static str, String); 4] {
        let hash = BASE64.encode(digest(&SHA256, self.body().as_bytes()).as_ref());
        let content_digest = format!("sha-256=:{hash}:");
        let (mut inputs, mut signatures) = (Vec::new(), Vec::new());
        for (place, key) in self.0.iter().enumerate() {
            let label = if place == 0 { "binding".to_owned() } else { format!("binding{place}") };
            let unsigned = agent.directory(&label, &content_digest, &key.id, created, expires);
            signatures.push(key.sign(&unsigned));
            inputs.push(unsigned.input);
        }
        [
            ("Content-Type", DIRECTORY_TYPE.to_owned()),
            ("Content-Digest", content_digest),
            ("Signature-Input", inputs.join(", ")),
            ("Signature", signatures.join(", ")),
        ]
    }
}

pub(crate) struct Signer {
    key: SigningKey,
    agent: SignatureAgent,
}

impl Signer {
    pub fn new(key: Option<SigningKey>, agent: Option<&str>) -> Result<Option<Self>, SigningError> {
        match (key, agent.map(str::parse::<SignatureAgent>).transpose()?) {
            (Some(key), Some(agent)) => {
                agent.check_key(&key.id).map(|()| Some(Self { key, agent }))
            }
            (None, None) => Ok(None),
            _ => Err(SigningError::Incomplete),
        }
    }

    pub fn headers(&self, url: &Url, now: SystemTime) -> Option<HeaderMap> {
        let mut nonce = [0; 64];
        aws_lc_rs::rand::fill(&mut nonce).expect("the system has random numbers");
        let unsigned = self.agent.request(url, &self.key.id, now, &nonce)?;
        let lines = [
            ("signature-agent", self.agent.header()),
            ("signature", self.key.sign(&unsigned)),
            ("signature-input", unsigned.input),
        ];
        let line = |(name, value): (&'static str, String)| {
            let mut value = HeaderValue::try_from(value).expect("it is printable ASCII");
            value.set_sensitive(true);
            (HeaderName::from_static(name), value)
        };
        Some(lines.into_iter().map(line).collect())
    }
}
