//! What a row's own page and its site's tdmrep.json say of the uses.

use std::time::SystemTime;

use doorsign::{Preference, Use};
use doorsign_archive::{Capture, State, key_of_page, key_of_pages, key_of_tdmrep};
use doorsign_gate::{SiteTerms, Target};
use doorsign_page::{Page, Place, TdmRep};

use super::batch::Grounds;
use super::{Filter, Judged, RowCause, When};
use crate::Error;

/// A dataset dates a row by the day, and its page is captured during that day.
const SAME_DAY: i64 = 24 * 3600;

/// Those of one origin.
pub(super) struct Terms {
    pub origin: String,
    has_pages: bool,
    /// Each capture of its tdmrep.json, and what that was, unless it said that there is none.
    tdmreps: Vec<(Capture, Option<Result<TdmRep, String>>)>,
}

impl Terms {
    pub fn of(filter: &Filter, origin: &str) -> Result<Self, Error> {
        let (sites, mut tdmreps) = (&filter.sites, Vec::new());
        if let Some(history) = sites.history(key_of_tdmrep(origin).as_bytes())? {
            for capture in history.captures() {
                let tdmrep = match capture.state {
                    State::Rules(number) => SiteTerms::read_tdmrep(&sites.text(&history, number)?),
                    State::Unreachable => Some(Err(String::new())),
                    // Only an answer that there is none lifts a reservation.
                    State::Absent
                        if capture
                            .status
                            .is_none_or(|status| status < 400 || matches!(status, 404 | 410)) =>
                    {
                        None
                    }
                    State::Absent | State::Locked | State::Unknown => continue,
                };
                tdmreps.push((capture.clone(), tdmrep));
            }
        }
        let has_pages = sites.history(key_of_pages(origin).as_bytes())?.is_some();
        Ok(Self { origin: origin.to_owned(), has_pages, tdmreps })
    }

    pub fn is_silent(&self) -> bool {
        !self.has_pages && self.tdmreps.iter().all(|(_, tdmrep)| tdmrep.is_none())
    }

    /// The row's refusal, or that its tdmrep.json is unknown. `time` is `None` for the latest.
    pub fn judge(
        &self,
        filter: &Filter,
        url: &Target,
        time: Option<i64>,
    ) -> Result<Option<Judged>, Error> {
        let is_known = |capture: &Capture| {
            time.is_none_or(|time| capture.time <= Some(time.saturating_add(SAME_DAY)))
        };
        let most = if filter.when == When::Ever && time.is_none() { usize::MAX } else { 1 };
        let mut excerpts = Vec::new();
        if self.has_pages
            && let Some(history) = filter.sites.history(key_of_page(url).as_bytes())?
        {
            for capture in
                history.captures().iter().rev().filter(|capture| is_known(capture)).take(most)
            {
                if let State::Rules(number) = capture.state {
                    let text = filter.sites.text(&history, number)?;
                    excerpts
                        .push(Some((capture.clone(), String::from_utf8_lossy(&text).into_owned())));
                }
            }
        }
        excerpts.extend(excerpts.is_empty().then_some(None));
        let known = || self.tdmreps.iter().rev().filter(|(capture, _)| is_known(capture));
        let readable = known().filter(|(_, tdmrep)| !matches!(tdmrep, Some(Err(_)))).take(most);
        let mut tdmreps: Vec<_> = readable
            .map(|(capture, tdmrep)| Some((capture, tdmrep.as_ref()?.as_ref().ok()?)))
            .collect();
        tdmreps.extend(tdmreps.is_empty().then_some(None));

        let mut pairs =
            excerpts.iter().flat_map(|page| tdmreps.iter().map(move |file| (page.as_ref(), *file)));
        let is_unreadable = filter.uses.contains(&Use::TrainAi)
            && matches!(known().next(), Some((_, Some(Err(_)))));
        let doubt = || is_unreadable.then(|| Judged::bare(RowCause::TdmRepUnreadable));
        Ok(pairs.find_map(|(page, file)| refusal(filter, url, page, file)).or_else(doubt))
    }
}

fn refusal(
    filter: &Filter,
    url: &Target,
    page: Option<&(Capture, String)>,
    file: Option<(&Capture, &TdmRep)>,
) -> Option<Judged> {
    let read =
        Page::from_excerpt(page.map_or("", |(_, excerpt)| excerpt)).url(url.as_str()).ok()?;
    let read = file.into_iter().fold(read, |read, (_, tdmrep)| read.tdmrep(tdmrep));
    // tdmrep.json speaks to every robot alike.
    let agents = filter.readers.agents.iter().take(if page.is_some() { usize::MAX } else { 1 });
    (0..).zip(agents).find_map(|(place, agent)| {
        let permissions = read.permissions(agent, SystemTime::UNIX_EPOCH).ok()?;
        let mut rulings = filter.uses.iter().map(|&purpose| permissions.usage(purpose));
        let source =
            rulings.find(|ruling| ruling.preference == Preference::Disallow)?.source.as_ref()?;
        let (cause, capture, key) = match source.place {
            Place::TdmRep => {
                (RowCause::TdmRep, file?.0, url.origin().to_owned() + doorsign_gate::TDMREP_PATH)
            }
            _ => (RowCause::PageSignal, &page?.0, url.to_string()),
        };
        let grounds = Grounds { rule: Some(source.text.to_string()), ..Grounds::of(capture, key) };
        Some(Judged { agent: Some(place), grounds: Some(Box::new(grounds)), ..Judged::bare(cause) })
    })
}
