//! What a signature covers. The key stays with WebCrypto.

use doorsign_gate::{SignatureAgent, SigningError, thumbprint_input};
use serde::Deserialize;
use serde_json::json;

use crate::{Answered, Reply, moment};

/// A question about a key. The bytes are its public half.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Key {
    /// The text to hash for its thumbprint.
    Thumbprint,
    /// Whether this agent, if there is one, may sign with the key that has this thumbprint.
    Check(Option<String>, String),
    /// The refusal of a key that is malformed.
    Malformed,
}

impl Key {
    /// The answer or the refusal.
    pub fn answer(self, bytes: &[u8]) -> Answered {
        match self {
            Self::Thumbprint => Reply::of(&thumbprint_input(bytes)),
            Self::Check(agent, id) => {
                let agent: SignatureAgent = agent.ok_or(SigningError::Incomplete)?.parse()?;
                Reply::of(&agent.check_key(&id)?)
            }
            Self::Malformed => Err(SigningError::Key.into()),
        }
    }
}

/// A request that is about to be sent. The bytes are its nonce.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    url: String,
    agent: String,
    key_id: String,
    now: u64,
}

impl Request {
    /// The text to sign and the headers that go with it, or null if it is not to be signed.
    pub fn answer(self, nonce: &[u8]) -> Answered {
        let agent: SignatureAgent = self.agent.parse()?;
        let url = self.url.parse().ok();
        let unsigned =
            url.and_then(|url| agent.request(&url, &self.key_id, moment(self.now), nonce));
        Reply::of(&unsigned.map(|unsigned| {
            json!({"agent": agent.header(), "label": unsigned.label, "input": unsigned.input, "base": unsigned.base})
        }))
    }
}
