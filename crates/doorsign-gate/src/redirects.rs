//! Following a page's redirects, for whichever client makes the requests.

use http::{HeaderMap, HeaderName, header};

use crate::{Cookies, Failure, FailureKind, MOST_REDIRECTS, Target, redirect};

/// The redirects of one page so far.
#[derive(Debug, Clone)]
pub struct Redirects {
    most: usize,
    asked: Vec<Target>,
    cookies: Cookies,
    from_public: bool,
}

impl Default for Redirects {
    fn default() -> Self {
        Self::at_most(MOST_REDIRECTS)
    }
}

impl Redirects {
    /// For a client with a limit of its own.
    pub fn at_most(most: usize) -> Self {
        Self { most, asked: Vec::new(), cookies: Cookies::default(), from_public: false }
    }

    /// Takes the answer to a request for `from`, and gives where it leads or why it cannot be
    /// followed. `None` if it is no redirect. Back at the first origin, its credentials count again.
    pub fn follow(
        &mut self,
        from: &Target,
        status: u16,
        headers: &HeaderMap,
        is_public: bool,
    ) -> Option<Result<Target, Failure>> {
        let onward = redirect(from, status, headers)?;
        self.asked.push(from.clone());
        self.cookies.keep(from.url(), headers);
        self.from_public |= is_public;
        Some(match self.asked.len() > self.most {
            true => Err(Failure::new(
                FailureKind::Redirect,
                format!("it redirects more than {} times", self.most),
            )),
            false => onward.map(|target| target.signed_in_like(&self.asked[0])),
        })
    }

    /// Whether a public site has had a say, so that no private address may be contacted.
    pub fn is_from_public(&self) -> bool {
        self.from_public
    }

    /// The cookies that they set, for a client that has no jar of its own.
    pub fn cookies(&self) -> &Cookies {
        &self.cookies
    }

    /// How often this URL has redirected.
    pub fn times_asked(&self, target: &Target) -> usize {
        self.asked.iter().filter(|asked| asked.url() == target.url()).count()
    }
}

/// How a redirect changes a request, by the Fetch Standard.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rewrite {
    /// It becomes a GET with no body.
    pub becomes_get: bool,
    /// The headers that do not go along.
    pub dropped: Vec<HeaderName>,
}

impl Rewrite {
    /// For a request with this method, which `status` sends from one URL to another.
    pub fn new(method: &str, status: u16, from: &Target, to: &Target) -> Self {
        let becomes_get = match status {
            301 | 302 => method.eq_ignore_ascii_case("POST"),
            _ => status == 303 && !method.eq_ignore_ascii_case("HEAD"),
        };
        let mut dropped = Vec::new();
        if becomes_get {
            dropped.extend([
                header::CONTENT_TYPE,
                header::CONTENT_LENGTH,
                header::CONTENT_ENCODING,
                header::CONTENT_LANGUAGE,
                header::CONTENT_LOCATION,
            ]);
        }
        if from.origin() != to.origin() {
            dropped.extend([
                header::AUTHORIZATION,
                header::PROXY_AUTHORIZATION,
                header::COOKIE,
                header::HOST,
            ]);
        }
        Self { becomes_get, dropped }
    }
}
