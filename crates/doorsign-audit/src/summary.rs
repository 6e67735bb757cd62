//! What can be judged only once everything has been seen: the start page and the sitemaps' entries.

use doorsign_gate::{MOST_REDIRECTS, Target};

use super::conflict::{
    Conflict, Origin, SITEMAP_AS_PAGE, SITEMAP_BLOCKED, SITEMAP_NOINDEX, SITEMAP_OTHER_HOST,
    SITEMAP_REDIRECT, SITEMAP_STATUS, START_BLOCKED, START_NOFOLLOW, START_NOINDEX, START_STATUS,
};
use super::rules::Blocker;
use super::{Audit, Fate};

/// Where a URL's redirects take the robot.
struct End<'a> {
    url: &'a str,
    /// What stops it there.
    blocker: Option<Blocker>,
    fate: Option<&'a Fate>,
    /// "it", or "it redirects to URL, and that"
    subject: String,
}

impl Audit {
    fn follow<'a>(&'a self, first: &'a str) -> End<'a> {
        let mut url = first;
        for _ in 0..=MOST_REDIRECTS {
            match self.fates.get(url) {
                Some(Fate::Redirect(next)) if self.rules.blocker(url).is_none() => url = next,
                _ => break,
            }
        }
        let subject =
            if url == first { "it".to_owned() } else { format!("it redirects to {url}, and that") };
        End { url, blocker: self.rules.blocker(url), fate: self.fates.get(url), subject }
    }

    pub(super) fn judge_start(&self) -> Option<Conflict> {
        let start = self.start.as_str();
        let End { url, blocker, fate, subject } = self.follow(start);
        let (kind, cause, fault) = match (&blocker, fate) {
            (Some(blocker), _) => (START_BLOCKED, &*blocker.cause, blocked(start, url, blocker)),
            (_, Some(Fate::Broken { why, .. })) => {
                (START_STATUS, &**why, format!("{subject} fails ({why})"))
            }
            (_, Some(Fate::Redirect(_))) => (START_STATUS, ENDLESS, format!("it has {ENDLESS}")),
            (_, Some(Fate::Page { noindex: Some(tag), .. })) => {
                (START_NOINDEX, &*tag.text, format!("{subject} says noindex ({})", tag.text))
            }
            (_, Some(Fate::Page { nofollow: Some(tag), .. })) => {
                (START_NOFOLLOW, &*tag.text, format!("{subject} says nofollow ({})", tag.text))
            }
            _ => return None,
        };
        let origin = match (&blocker, fate) {
            (Some(blocker), _) => Origin::Rule(blocker.line),
            (
                _,
                Some(
                    Fate::Page { noindex: Some(tag), .. } | Fate::Page { nofollow: Some(tag), .. },
                ),
            ) => Origin::Tag(url.to_owned(), tag.clone()),
            _ => Origin::Url,
        };
        Some(kind.at(start, cause, format!("It is the start page, but {fault}.")).due_to(origin))
    }

    pub(super) fn judge_listed(&self, listed: &str) -> Option<Conflict> {
        let End { url, blocker, fate, subject } = self.follow(listed);
        let foreign = Target::parse(listed).ok().filter(|target| !self.is_on_site(target));
        let (kind, cause, fault) = match (&foreign, &blocker, fate) {
            (Some(target), ..) => {
                (SITEMAP_OTHER_HOST, target.origin(), "it is on another host".to_owned())
            }
            (_, Some(blocker), _) => {
                (SITEMAP_BLOCKED, &*blocker.cause, blocked(listed, url, blocker))
            }
            (.., Some(Fate::Broken { why, .. })) => {
                (SITEMAP_STATUS, &**why, format!("{subject} fails ({why})"))
            }
            (.., Some(Fate::Redirect(_))) => (SITEMAP_STATUS, ENDLESS, format!("it has {ENDLESS}")),
            (.., Some(Fate::Sitemap)) => {
                (SITEMAP_AS_PAGE, "a <url> entry", format!("as a page, and {subject} is a sitemap"))
            }
            (.., Some(Fate::Page { noindex: Some(tag), .. })) => {
                (SITEMAP_NOINDEX, &*tag.text, format!("{subject} says noindex ({})", tag.text))
            }
            _ if url != listed => {
                (SITEMAP_REDIRECT, "a redirect", format!("it redirects to {url}"))
            }
            _ => return None,
        };
        let origin = match fate {
            Some(Fate::Page { noindex: Some(tag), .. }) if kind.code == SITEMAP_NOINDEX.code => {
                Origin::Tag(url.to_owned(), tag.clone())
            }
            _ => Origin::Entry,
        };
        Some(kind.at(listed, cause, format!("A sitemap lists it, but {fault}.")).due_to(origin))
    }
}

const ENDLESS: &str = "redirects that never end";

fn blocked(first: &str, last: &str, blocker: &Blocker) -> String {
    let detour =
        if first == last { String::new() } else { format!("it redirects to {last}, and ") };
    detour + &blocker.clause
}
