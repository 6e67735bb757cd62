//! A decision that outlives the call that made it.

use std::fmt;
use std::ops::Deref;
use std::time::SystemTime;

use crate::matcher::Entry;
use crate::{Cause, Decision, Policy};

/// A [`Decision`] that holds its policy through a pointer, such as an `Arc`, instead of borrowing it.
///
/// The holder must give the same policy every time. If it does not, the methods may panic.
///
/// ```
/// use std::sync::Arc;
/// use doorsign::{OwnedDecision, Policy};
///
/// let policy = Arc::new(Policy::parse("User-agent: *\nDisallow: /cart\n", "ExampleBot"));
/// let owned = OwnedDecision::new(policy, b"/cart", std::time::UNIX_EPOCH);
/// assert_eq!(owned.decision().line(), Some(2));
/// ```
#[derive(Clone)]
pub struct OwnedDecision<P> {
    holder: P,
    cause: Cause,
    entry: Option<Entry>,
    time: SystemTime,
}

impl<P: Deref<Target: AsRef<Policy>>> OwnedDecision<P> {
    /// What [`Policy::check_at`] decides. It adds no allocation.
    #[inline]
    pub fn new(holder: P, url: &[u8], time: SystemTime) -> Self {
        let Decision { cause, entry, .. } = (*holder).as_ref().check_at(url, time);
        Self { entry, holder, cause, time }
    }

    /// What holds the policy.
    #[inline]
    pub fn holder(&self) -> &P {
        &self.holder
    }

    /// Why, as a stable code.
    #[inline]
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The decision, with its rule and its reason.
    #[inline]
    pub fn decision(&self) -> Decision<'_> {
        Decision {
            policy: (*self.holder).as_ref(),
            cause: self.cause,
            entry: self.entry,
            time: Some(self.time),
        }
    }

    /// The decision by the path rules alone, if Visit-time held it back. The interval stays.
    #[must_use]
    pub fn any_time_of_day(mut self) -> Self {
        if self.cause == Cause::OutsideVisitTime {
            self.cause = (*self.holder).as_ref().cause_of(self.entry);
        }
        self
    }
}

impl<P: Deref<Target: AsRef<Policy>>> fmt::Debug for OwnedDecision<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.decision().fmt(f)
    }
}
