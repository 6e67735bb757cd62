//! What one response to a request for robots.txt means: the status table of RFC 9309, section 2.3.1.

use doorsign::{MAX_ROBOTS_BYTES, Robots};
use http::StatusCode;

use crate::{Ending, Failure, FailureKind, Response, Target, redirect};

/// What one response to a request for robots.txt means.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// The body is the file.
    Obey,
    /// The copy whose validators were sent still holds.
    Unchanged,
    /// Ask there instead.
    Follow(Target),
    /// There is no file, so everything is allowed.
    Absent,
    /// The file cannot be had at present.
    Unreachable(Failure),
}

impl Step {
    /// Reads the answer to a request for `asked`, and decodes its body.
    pub fn of(asked: &Target, response: &mut Response) -> Self {
        response.decode(MAX_ROBOTS_BYTES);
        response.gunzip(MAX_ROBOTS_BYTES);
        if let Some(target) = redirect(asked, response.status, &response.headers) {
            return target.map_or_else(Self::Unreachable, Self::Follow);
        }
        let robots = || Robots::parse(&response.body);
        if let Some(challenge) = response.challenge()
            && !(response.is_success() && robots().has_records())
        {
            return Self::Unreachable(challenge);
        }
        match response.status {
            304 => Self::Unchanged,
            // A 407 comes from the caller's proxy, so it says nothing about the site.
            status @ 400..=499 if ![407, 429].contains(&status) => Self::Absent,
            200..=205 | 207..=299 => match response.body_failure() {
                // Past the limit the first part counts, unless it would allow everything for want
                // of any rule: that is an endless or a padded body, and the rules are yet to come.
                Some(failure) if response.ending != Ending::PastLimit || !robots().has_rules() => {
                    Self::Unreachable(failure)
                }
                _ => Self::Obey,
            },
            _ => Self::Unreachable(Failure::new(FailureKind::Status, response.status_line())),
        }
    }

    /// What a chain of redirects means that does not end. RFC 9309 lets it count as no file, but one
    /// that `sets_cookies` is a gate that we failed to pass, and there may be a file behind it.
    pub fn of_endless_redirects(sets_cookies: bool) -> Self {
        if sets_cookies { Self::Unreachable(Failure::too_many_redirects()) } else { Self::Absent }
    }
}

/// The last status of a look that found no file, unless it says that there is none, as 404 does.
pub fn hiding_status(status: u16) -> Option<StatusCode> {
    StatusCode::from_u16(status).ok().filter(|_| !matches!(status, 404 | 410))
}
