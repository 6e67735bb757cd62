//! What a crawl makes of a response: its row, and the URLs that it leads to.

use std::sync::Arc;

use doorsign_gate::Target;

use super::frontier::Lead;
use super::work::Fetched;
use super::{Crawl, CrawlEvent, Outcome, Visit};
use crate::{Failure, FetchError, PageAnswer, Response};

/// A long `<base>` makes each of a small page's links long.
const MOST_LINK_BYTES: usize = doorsign_page::MAX_PAGE_BYTES;

pub(super) fn failed(lead: Lead, failure: Failure) -> Visit {
    let visit = lead.into_visit(Outcome::Failed, format!("The request failed: {failure}."));
    Visit { failure: Some(failure), ..visit }
}

impl Lead {
    fn onward(&self, from: Arc<str>, target: Target, response: &Response) -> Self {
        let from_public = self.from_public || response.from_public;
        Self { depth: self.depth, from: Some(from), from_public, ..Self::new(target) }
    }

    /// `None` if the response is no redirect.
    fn redirected(&self, response: &Response) -> Option<Result<Self, Failure>> {
        let mut chain = self.chain.clone().unwrap_or_default();
        let onward =
            chain.follow(&self.target, response.status, &response.headers, response.from_public)?;
        Some(onward.and_then(|target| {
            let is_loop = chain.times_asked(&target) > 0;
            let next = Self {
                is_start: self.is_start,
                chain: Some(chain),
                ..self.onward(self.target.as_str().into(), target, response)
            };
            if is_loop && !next.is_return() { Err(Failure::too_many_redirects()) } else { Ok(next) }
        }))
    }
}

impl Crawl {
    pub(super) fn finish_page(&mut self, lead: Lead, result: Result<Fetched, FetchError>) {
        let Fetched { response, answer, terms } = match result {
            Ok(fetched) => fetched,
            Err(FetchError::Refused(answer)) => {
                self.requests -= 1;
                let visit = lead.into_visit(Outcome::Refused(answer.verdict()), answer.reason());
                return self.report(Visit { answer: Some(answer), ..visit });
            }
            Err(FetchError::Request(failure)) => return self.report(failed(lead, failure)),
        };
        // Of a redirect or a broken body, the headers and the start still say whether it may be kept.
        let terms = terms.unwrap_or_default();
        let (agent, now) = (self.gate.agent().clone(), self.gate.now());
        let page =
            PageAnswer::new(response.page(), Some(response.url.as_str()), &terms, &agent, now).ok();

        let place = self.events.len();
        let next = lead.redirected(&response);
        let visit = match (next, response.failure()) {
            (Some(Ok(next)), _) => {
                let (reason, is_same) = (
                    format!("It redirects to {}.", next.target),
                    next.target.url() == lead.target.url(),
                );
                if is_same {
                    return self.add(Lead { from: lead.from, ..next }, false);
                }
                self.add(next, false);
                lead.into_visit(Outcome::Redirected, reason)
            }
            (Some(Err(failure)), _) | (None, Some(failure)) => failed(lead, failure),
            (None, None) => {
                let (from, mut length) = (Arc::<str>::from(lead.target.as_str()), 0);
                for link in
                    page.iter().filter(|_| response.is_success()).flat_map(PageAnswer::links)
                {
                    length += link.url.len();
                    if length > MOST_LINK_BYTES {
                        let (url, limit) = (&lead.target, MOST_LINK_BYTES >> 20);
                        let warning = format!(
                            "{url}: its links are longer than {limit} MiB in all, so the rest are skipped"
                        );
                        self.events.push_back(CrawlEvent::Warning(warning));
                        break;
                    }
                    if let Ok(target) = Target::parse(&link.url) {
                        let next = Lead {
                            depth: lead.depth + 1,
                            ..lead.onward(from.clone(), target, &response)
                        };
                        self.add(next, !link.follow);
                    }
                }
                lead.into_visit(Outcome::Fetched, format!("{}.", response.status_line()))
            }
        };
        let permissions = page.map(|page| page.permissions);
        let visit = Visit { answer: Some(answer), response: Some(response), permissions, ..visit };
        self.events.insert(place, CrawlEvent::Visit(Box::new(visit)));
    }
}
