//! The jobs that a crawl has under way.

use std::time::{Duration, SystemTime};

use doorsign::{Cause, Robots};
use doorsign_gate::Target;
use doorsign_page::MAX_PAGE_BYTES;

use super::frontier::Lead;
use crate::sitemaps::Reason;
use crate::{Answer, Failure, FetchError, Gate, Response, SiteTerms, SitemapItem, Sitemaps};

/// A job that has finished.
pub(super) enum Done {
    /// The robots.txt of this URL's origin was read, or waiting for it is of no more use.
    Robots(Target, Option<Box<Robots>>),
    /// A public site has led to this private URL.
    Barred(Target, Failure),
    /// It has been unreachable `since` then, and is worth asking for again after `wait`.
    NoRobotsYet { site: Target, since: SystemTime, wait: Duration, why: String },
    /// By the number of its request.
    Page(usize, Box<Result<Fetched, FetchError>>),
    /// The next item of this origin's sitemaps, or their end.
    Sitemap(String, Box<Sitemaps>, Option<SitemapItem>),
}

pub(super) struct Fetched {
    pub response: Response,
    pub answer: Answer,
    /// Only a page that was read whole has any.
    pub terms: Option<SiteTerms>,
}

/// The first step on an origin. Not even its robots.txt is asked for if the lead may not go there.
pub(super) async fn enter(gate: Gate, site: Target, from_public: bool) -> Done {
    if from_public && let Err(failure) = gate.guard(&site, true).await {
        return Done::Barred(site, failure);
    }
    read_robots(gate, site, None).await
}

/// `retry` is since when the file has been unreachable, and how long to wait first.
pub(super) async fn read_robots(
    gate: Gate,
    site: Target,
    retry: Option<(SystemTime, Duration)>,
) -> Done {
    let (since, wait) = retry.unwrap_or((gate.now(), Duration::ZERO));
    tokio::time::sleep(wait).await;
    let answer = loop {
        let (answer, now) = (gate.check_target(&site).await, gate.now());
        let waited = now.duration_since(since).unwrap_or_default();
        match (answer.cause(), gate.manners().bearable_wait(&answer, now, waited, true)) {
            (Cause::LocalFault | Cause::StoreUnavailable, Some(wait)) => {
                tokio::time::sleep(wait).await
            }
            (Cause::RobotsUnreachable, Some(wait)) => {
                let why = answer
                    .robots_file()
                    .and_then(|file| file.failure())
                    .unwrap_or_default()
                    .to_owned();
                return Done::NoRobotsYet { site, since, wait, why };
            }
            _ => break answer,
        }
    };
    let file = answer.robots_file();
    let robots = file
        .filter(|file| !file.is_unreachable())
        .map(|file| Box::new(Robots::parse(file.body().unwrap_or_default())));
    // The request for robots.txt was a request too, so it takes a turn where that can be waited for.
    if answer.allowed()
        && gate.manners().ask(&site, &answer, Duration::ZERO).interval <= gate.manners().max_wait
        && let Ok(permit) = gate.acquire_target(&site).await
    {
        permit.release().await;
    }
    Done::Robots(site, robots)
}

pub(super) async fn fetch_page(gate: Gate, number: usize, lead: Lead) -> Done {
    let cookies = lead.chain.map(|chain| chain.cookies().clone()).unwrap_or_default();
    let fetch = async {
        let (response, answer) =
            gate.get(&lead.target, &cookies, MAX_PAGE_BYTES, lead.from_public).await?;
        let is_page = !(300..400).contains(&response.status) && response.failure().is_none();
        let terms = if is_page { Some(gate.terms_of(&lead.target, true).await) } else { None };
        Ok(Fetched { response, answer, terms })
    };
    Done::Page(number, Box::new(fetch.await))
}

pub(super) async fn open_sitemaps(gate: Gate, site: Target) -> Done {
    let mut sitemaps = Box::new(Sitemaps::new(&gate));
    sitemaps.add_site(&site, Reason::Tried).await;
    read_sitemaps(site.origin().to_owned(), sitemaps).await
}

pub(super) async fn read_sitemaps(origin: String, mut sitemaps: Box<Sitemaps>) -> Done {
    let found = sitemaps.next().await;
    Done::Sitemap(origin, sitemaps, found)
}
