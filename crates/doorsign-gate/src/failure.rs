//! Why a request gave no usable response.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The kind of a [`Failure`], for programs to branch on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FailureKind {
    /// The name has no address.
    Dns,
    /// Nothing accepts a connection at the address.
    Connect,
    /// The certificate or the handshake was refused.
    Tls,
    /// The time limit passed.
    Timeout,
    /// The connection or the body ended too early.
    CutOff,
    /// The body is not in the coding that its label names, or that coding is unknown.
    Coding,
    /// The body is past the limit.
    TooLarge,
    /// The status is not one that gives what was asked for.
    Status,
    /// A bot wall answered in the site's place.
    Challenge,
    /// A redirect leads nowhere, or there are too many.
    Redirect,
    /// The address is a private one, to which this request may not go.
    PrivateAddress,
    /// This machine is at fault, as when it is out of file descriptors. It says nothing of the site.
    Local,
    /// Our own proxy cannot be reached, or turns us away. It says nothing of the site.
    Proxy,
    /// The shared store cannot be used. It says nothing of the site.
    Store,
    /// Anything else.
    #[default]
    #[serde(other)]
    Other,
}

impl FailureKind {
    /// What a browser's error code, such as `ERR_NAME_NOT_RESOLVED` or `ENOTFOUND`, stands for.
    pub fn of_browser(code: &str) -> Self {
        let kinds = [
            ("PROXY SOCKS", Self::Proxy),
            ("INSUFFICIENT_RESOURCES INTERNET_DISCONNECTED NETWORK_CHANGED", Self::Local),
            ("NAME_NOT_RESOLVED ENOTFOUND", Self::Dns),
            ("REFUSED UNREACH TUNNEL", Self::Connect),
            ("CERT SSL certificate", Self::Tls),
            ("TIMED", Self::Timeout),
            ("DECODING", Self::Coding),
        ];
        let found =
            kinds.iter().find(|(words, _)| words.split(' ').any(|word| code.contains(word)));
        found.map_or(Self::CutOff, |(_, kind)| *kind)
    }
}

/// Why a request gave no usable response. It displays as a clause, and never holds a password.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub struct Failure {
    kind: FailureKind,
    message: String,
}

impl Failure {
    /// A failure of this kind.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The refusal of a private address.
    pub fn private_address() -> Self {
        Self::new(FailureKind::PrivateAddress, "the address is a private one, which is refused")
    }

    /// The end of a chain of redirects that is too long.
    pub fn too_many_redirects() -> Self {
        let message = format!("it redirects more than {} times", crate::MOST_REDIRECTS);
        Self::new(FailureKind::Redirect, message)
    }

    /// Its kind.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// Whether a later try may go better.
    pub fn may_pass(&self) -> bool {
        use FailureKind::{Coding, PrivateAddress, Redirect, TooLarge};
        !matches!(self.kind, Coding | PrivateAddress | Redirect | TooLarge)
    }

    /// Whether the fault is ours, and so must not be kept as the site's.
    pub fn is_ours(&self) -> bool {
        matches!(self.kind, FailureKind::Local | FailureKind::Proxy | FailureKind::Store)
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
