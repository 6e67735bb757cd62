//! URLs, redirects and the fetch of a site's files. A chain is given whole each time, so that an
//! abandoned one leaves nothing behind.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use doorsign_gate::{
    Answer, Download, Ending, Failure, FailureKind, Manners, Progress, Redirects, Request,
    Response, Rewrite, RobotsFile, Target, Url, is_plainly_private, is_public, without_password,
};
use doorsign_json::Decision;
use http::{HeaderName, header};
use serde::Deserialize;
use serde_json::json;

use crate::{Answered, Lines, Refusal, Reply, header_map, lines, millis, moment};

/// `fetch` does not tell which address it reached, so only the URL's text can be judged.
fn is_private(url: &Url) -> bool {
    is_plainly_private(url, is_public)
}

/// Whether any of these addresses is not public.
pub fn has_private(addresses: &[IpAddr]) -> Answered {
    Reply::of(&!addresses.iter().copied().all(is_public))
}

/// The URL as it would be sent with these headers, or the decision that it is invalid.
pub fn prepare(url: &str, headers: &Lines) -> Answered {
    Reply::of(&match Target::parse(url)
        .map(|target| target.signed_in_by(&header_map(headers), None))
    {
        Ok(target) => json!({
            "given": if target.credentials().is_some() { target.with_password() } else { url.to_owned() },
            "url": target.as_str(),
            "origin": target.origin(),
            "host": target.host(),
            "key": target.site_key(),
            "family": target.family_key(),
            "credentials": lines(&Request::new(&target, 0).headers),
        }),
        Err(fault) => {
            json!({"url": without_password(url), "invalid": Decision::new(&Answer::from(fault), b"/")})
        }
    })
}

/// A [`RobotsFile`] but for its body, which is the first `length` of the bytes.
#[derive(Deserialize)]
pub(crate) struct Kept {
    about: String,
    length: usize,
}

impl Kept {
    pub(crate) fn split<'a>(
        &self,
        bytes: &'a [u8],
    ) -> Result<(Arc<RobotsFile>, &'a [u8]), Refusal> {
        let (body, rest) = bytes.split_at_checked(self.length).ok_or("the file is cut short")?;
        Ok((
            RobotsFile::from_parts(self.about.as_bytes(), body)
                .ok_or("the file is damaged")?
                .into(),
            rest,
        ))
    }
}

/// One request's result.
#[derive(Deserialize)]
struct Hop {
    status: u16,
    headers: Lines,
    /// Why there was no response, or why its body broke off.
    failure: Option<(FailureKind, String)>,
}

impl Hop {
    fn result(&self, request: Request, body: &[u8]) -> Result<Response, Failure> {
        let failure = self.failure.as_ref().map(|(kind, message)| Failure::new(*kind, message));
        if let Some(failure) = failure.clone().filter(|_| self.status == 0) {
            return Err(failure);
        }
        let mut response =
            Response::new(request.url, self.status, header_map(&self.headers), body.to_vec());
        // `fetch` leaves the label on what it has decoded. Not every platform knows zstd, so that stays.
        let label = response
            .headers
            .get(header::CONTENT_ENCODING)
            .and_then(|label| label.to_str().ok())
            .unwrap_or_default();
        let is_undone = |coding: &str| ["gzip", "x-gzip", "deflate", "br"].contains(&coding.trim());
        if label.to_ascii_lowercase().split(',').all(is_undone) {
            response.headers.remove(header::CONTENT_ENCODING);
        }
        response.from_public = !is_private(&response.url);
        response.ending = failure.map_or(
            if body.len() > request.limit { Ending::PastLimit } else { Ending::Whole },
            Ending::Broken,
        );
        Ok(response)
    }
}

/// A fetch of robots.txt or tdmrep.json so far. The bytes are the stale copy's and the last hop's.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fetch {
    site: String,
    credentials: Lines,
    is_tdmrep: bool,
    previous: Option<Kept>,
    hops: Vec<Hop>,
    now: u64,
    max_retry_after: u64,
}

impl Fetch {
    /// The next request, or else the file.
    pub fn advance(self, bytes: &[u8]) -> Answered {
        let kept = self.previous.map(|kept| kept.split(bytes)).transpose()?;
        let (body, previous) =
            (kept.as_ref().map_or(bytes, |(_, rest)| rest), kept.map(|(file, _)| file));
        let start = if self.is_tdmrep { Download::of_tdmrep } else { Download::of_robots_txt };
        let manners = Manners {
            max_retry_after: Duration::from_millis(self.max_retry_after),
            ..Manners::default()
        };
        let mut download = start(
            &Target::parse(&self.site)?.with_headers(&header_map(&self.credentials)),
            previous,
        )
        .with_manners(&manners);
        let mut hops = self.hops.iter();
        loop {
            let request = download.request();
            let result = match hops.next() {
                _ if request.public_only && is_private(&request.url) => {
                    Err(Failure::private_address())
                }
                Some(hop) => hop.result(request, if hops.len() == 0 { body } else { &[] }),
                None => {
                    return Reply::of(
                        &json!({"url": request.url.as_str(), "headers": lines(&request.headers), "limit": request.limit}),
                    );
                }
            };
            if let Progress::Done(file) = download.advance(result, moment(self.now)) {
                let ((about, body), fresh) =
                    (file.to_parts(), file.fresh_until().duration_since(UNIX_EPOCH)?);
                let about = json!({"about": str::from_utf8(&about)?, "fresh_until": millis(fresh), "failure": file.failure()});
                return Reply::with_bytes(&about, body.to_vec());
            }
        }
    }
}

/// A page's URL, the answers so far, and the method of the last request.
#[derive(Deserialize)]
pub struct Chain(String, Vec<Hop>, String);

impl Chain {
    /// Where the last answer leads and how that changes the request, null if it is no redirect, or
    /// why it cannot be followed.
    pub fn follow(self) -> Answered {
        /// By the Fetch Standard.
        const MOST_REDIRECTS: usize = 20;

        let (mut target, mut redirects) =
            (Target::parse(&self.0)?, Redirects::at_most(MOST_REDIRECTS));
        let mut reply = None;
        for Hop { status, headers, .. } in &self.1 {
            let onward =
                redirects.follow(&target, *status, &header_map(headers), !is_private(target.url()));
            let Some(onward) = onward.transpose()? else { return Reply::of(&()) };
            let Rewrite { becomes_get, dropped } = Rewrite::new(&self.2, *status, &target, &onward);
            let dropped: Vec<_> = dropped.iter().map(HeaderName::as_str).collect();
            reply = Some(
                json!({"url": onward.with_password(), "becomes_get": becomes_get, "dropped": dropped}),
            );
            target = onward;
        }
        Reply::of(&reply)
    }
}

/// Whether the URL's text alone shows that its host is not public.
pub fn plainly_private(url: &str) -> Answered {
    Reply::of(&is_private(Target::parse(url)?.url()))
}
