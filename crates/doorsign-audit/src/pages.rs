//! What an audit makes of one response.

use std::time::SystemTime;

use doorsign_gate::{Failure, FailureKind, Response, Target, redirect};
use doorsign_page::{Link, Links, Ruling, Source};
use doorsign_sitemap::{SitemapItem, SitemapReader};

use super::conflict::{
    BLOCKED_ALTERNATE, BLOCKED_CANONICAL, BLOCKED_IMAGE, BLOCKED_RESOURCE, HIDDEN_NOINDEX, Origin,
};
use super::{Audit, Fate};

/// The tag or header that refuses.
fn refusal(ruling: &Ruling) -> Option<Source> {
    ruling.source.clone().filter(|_| !ruling.allowed)
}

fn is_sitemap(body: &[u8]) -> bool {
    let start = &body[..body.len().min(1024)];
    let has = |mark: &[u8]| memchr::memmem::find(start, mark).is_some();
    // A feed is read as a sitemap too, but is a page of its own.
    (has(b"<urlset") || has(b"<sitemapindex") || start.starts_with(b"\x1F\x8B"))
        && matches!(
            SitemapReader::new(body, None).next(),
            Some(SitemapItem::Page(_) | SitemapItem::Sitemap(_))
        )
}

impl Fate {
    pub(super) fn of_failure(failure: &Failure) -> Self {
        let says_nothing = matches!(
            failure.kind(),
            FailureKind::Challenge | FailureKind::TooLarge | FailureKind::PrivateAddress
        );
        if failure.is_ours() || says_nothing {
            Self::Unseen
        } else {
            Self::Broken { why: failure.to_string(), is_final: false }
        }
    }
}

impl Audit {
    /// Judges a response, and gives the URLs to which it would lead the robot.
    pub(super) fn read(
        &mut self,
        asked: &Target,
        response: &Response,
        now: SystemTime,
    ) -> (Fate, Vec<Target>) {
        let fate = match (redirect(asked, response.status, &response.headers), response.failure()) {
            (Some(Ok(next)), _) => return (Fate::Redirect(next.to_string()), vec![next]),
            (Some(Err(failure)), _) | (None, Some(failure)) => Fate::of_failure(&failure),
            _ if response.status == 429 => Fate::Unseen,
            _ if !response.is_success() => {
                Fate::Broken { why: response.status_line(), is_final: response.status < 500 }
            }
            _ if is_sitemap(&response.body) => Fate::Sitemap,
            _ => return self.read_page(asked, response, now).unwrap_or((Fate::Unseen, Vec::new())),
        };
        (fate, Vec::new())
    }

    fn read_page(
        &mut self,
        asked: &Target,
        response: &Response,
        now: SystemTime,
    ) -> Result<(Fate, Vec<Target>), doorsign_page::Error> {
        let (url, page) = (asked.as_str(), response.page().url(asked.as_str())?);
        let permissions = page.permissions(&self.rules.agent, now)?;
        let noindex = refusal(&permissions.index);
        let fate = Fate::Page { noindex: noindex.clone(), nofollow: refusal(&permissions.follow) };
        // What a blocked page needs or links to does not matter.
        if let Some(blocker) = self.rules.blocker(url) {
            if let Some(tag) = noindex {
                let message = format!(
                    "It says noindex ({}), but {}, so the URL can still be listed.",
                    tag.text, blocker.clause
                );
                self.conflicts.push(
                    HIDDEN_NOINDEX
                        .at(url, &blocker.cause, message)
                        .due_to(Origin::Tag(url.to_owned(), tag)),
                );
            }
            return Ok((fate, Vec::new()));
        }
        let needs: [(_, Links, _); 4] = [
            (BLOCKED_RESOURCE, page.resources()?, "needs it to render"),
            (BLOCKED_CANONICAL, page.canonicals()?, "names it as its canonical URL"),
            (BLOCKED_ALTERNATE, page.alternates()?, "names it as another language's version"),
            (BLOCKED_IMAGE, page.images()?, "shows it"),
        ];
        let mut is_cut = false;
        for (kind, links, need) in needs {
            let rules =
                if kind.code == BLOCKED_IMAGE.code { &self.image_rules } else { &self.rules };
            for link in within_limits(links, &mut is_cut) {
                if let Some(blocker) = rules.blocker(&link.url)
                    && let Ok(needed) = Target::parse(&link.url)
                    && self.needed.insert((kind.code, needed.to_string()))
                {
                    let message = format!("{url} {need}, but {}.", blocker.clause);
                    self.conflicts.push(
                        kind.at(needed.as_str(), &blocker.cause, message)
                            .due_to(Origin::Rule(blocker.line)),
                    );
                }
            }
        }
        let followed =
            within_limits(page.links(&permissions)?.filter(|link| link.follow), &mut is_cut);
        let onward: Vec<Target> =
            followed.filter_map(|link| Target::parse(&link.url).ok()).collect();
        for link in onward.iter().filter(|link| link.url().query().is_some()) {
            if self.rules.blocker(link.as_str()).is_none() {
                self.filters.observe(asked.url(), link.url());
            }
        }
        self.cut_short += usize::from(is_cut);
        Ok((fate, onward))
    }
}

/// The first of a page's links of one kind. A long `<base>` makes them far larger than the page.
fn within_limits(
    links: impl Iterator<Item = Link>,
    is_cut: &mut bool,
) -> impl Iterator<Item = Link> {
    const MOST_LINKS: usize = 5000;
    const MOST_BYTES: usize = 2 << 20;

    let mut bytes = 0;
    links.enumerate().map_while(move |(place, link)| {
        bytes += link.url.len();
        let fits = place < MOST_LINKS && bytes <= MOST_BYTES;
        *is_cut |= !fits;
        fits.then_some(link)
    })
}
