//! Why a row has its verdict.

use doorsign::{Cause, Verdict};

use super::RowVerdict;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum RowCause {
    /// As `check` would say.
    Engine(Cause),
    UseSignal,
    PageSignal,
    TdmRep,
    TdmRepUnreadable,
    StaleCapture,
    NoCapture,
    CapturedLater,
    OtherScheme,
    TargetNotCaptured,
    NotSignedIn,
    InvalidTime,
    AmbiguousTime,
    OpenQuote,
}

impl RowCause {
    pub const INVALID_URL: Self = Self::Engine(Cause::InvalidUrl);

    #[inline]
    pub fn verdict(self) -> RowVerdict {
        match self {
            Self::Engine(cause) => match cause.verdict() {
                Verdict::Allow => RowVerdict::Allow,
                Verdict::Unreachable => RowVerdict::Unreachable,
                Verdict::Invalid => RowVerdict::Invalid,
                _ => RowVerdict::Disallow,
            },
            Self::UseSignal | Self::PageSignal | Self::TdmRep => RowVerdict::Disallow,
            Self::NoCapture
            | Self::StaleCapture
            | Self::TdmRepUnreadable
            | Self::CapturedLater
            | Self::OtherScheme
            | Self::TargetNotCaptured
            | Self::NotSignedIn => RowVerdict::Unknown,
            Self::InvalidTime | Self::AmbiguousTime | Self::OpenQuote => RowVerdict::Invalid,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Engine(cause) => cause.as_str(),
            Self::UseSignal => "use-signal",
            Self::PageSignal => "page-signal",
            Self::TdmRep => "tdmrep",
            Self::TdmRepUnreadable => "tdmrep-unreadable",
            Self::StaleCapture => "stale-capture",
            Self::NoCapture => "no-capture",
            Self::CapturedLater => "captured-later",
            Self::OtherScheme => "other-scheme",
            Self::TargetNotCaptured => "target-not-captured",
            Self::NotSignedIn => "not-signed-in",
            Self::InvalidTime => "invalid-time",
            Self::AmbiguousTime => "ambiguous-time",
            Self::OpenQuote => "open-quote",
        }
    }

    /// What follows the number of an invalid row.
    pub fn remark(self) -> &'static str {
        match self {
            Self::OpenQuote => ", where a quote is left open and takes in the rows after it",
            Self::InvalidTime => ", whose time cannot be read; write it as 2026-03-01T13:00:00Z",
            Self::AmbiguousTime => {
                ", whose date is ambiguous, since the day or the month may come first; write it as 2026-03-01"
            }
            _ => "",
        }
    }

    /// Each cause of an unknown row, and what follows a count of such rows.
    pub const UNKNOWN: [(Self, &'static str); 7] = [
        (Self::StaleCapture, "have only a capture that is too old"),
        (Self::TdmRepUnreadable, "have a tdmrep.json that could not be read"),
        (Self::NoCapture, "have no capture of their origin"),
        (Self::CapturedLater, "are older than their origin's first capture"),
        (
            Self::OtherScheme,
            "have a capture only for the other of http and https, which is another origin",
        ),
        (Self::TargetNotCaptured, "have a capture that redirects or refers to one that is missing"),
        (Self::NotSignedIn, "have a password, and their origin was captured without one"),
    ];
}
