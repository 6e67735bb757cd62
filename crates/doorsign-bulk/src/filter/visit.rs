//! Judging rows one after another. Rows of one site share its look-up and its rules.

use std::borrow::Cow;

use doorsign::{Cause, Policy, Preference, Rule};
use doorsign_archive::{Capture, SIGNED_IN, State};
use doorsign_gate::{Target, hiding_status};

use super::batch::Grounds;
use super::rules::Rules;
use super::sites::History;
use super::terms::Terms;
use super::{Filter, Judged, RowCause, RowVerdict, When};
use crate::{Error, time};

/// A row's cause, and where its grounds are.
#[derive(Debug, Clone, Copy)]
struct Ruling {
    cause: RowCause,
    /// The place, among its text's policies, of the one that refuses it.
    refuser: Option<u32>,
    /// The capture's place in its site's history.
    capture: Option<u32>,
}

impl Ruling {
    const fn bare(cause: RowCause) -> Self {
        Self { cause, refuser: None, capture: None }
    }

    fn refuses(self) -> bool {
        self.cause.verdict() == RowVerdict::Disallow
    }
}

pub(super) struct Visit<'a> {
    filter: &'a Filter,
    /// The key of the site that the last row was of.
    site: Vec<u8>,
    history: Option<History<'a>>,
    rules: Option<(u32, Cow<'a, Rules>)>,
    terms: Option<Terms>,
    /// The last row's URL, unless it needed no preparing.
    target: Option<Target>,
}

impl<'a> Visit<'a> {
    pub fn new(filter: &'a Filter) -> Self {
        Self { filter, site: Vec::new(), history: None, rules: None, terms: None, target: None }
    }

    pub fn site(&self) -> &[u8] {
        &self.site
    }

    /// Whether the text that the last row was judged by has something for a person to read.
    pub fn is_flagged(&self) -> bool {
        self.rules.as_ref().is_some_and(|(_, rules)| rules.is_flagged)
    }

    #[inline]
    pub fn judge(
        &mut self,
        url: &[u8],
        time: Option<i64>,
        with_grounds: bool,
    ) -> Result<Judged, Error> {
        let time = match (time, self.filter.when) {
            (None, When::At(time)) => Some(time::seconds(time)),
            _ => time,
        };
        let ruling = self.by_robots_txt(url, time)?;
        if self.filter.reads_terms()
            && !matches!(ruling.cause.verdict(), RowVerdict::Disallow | RowVerdict::Invalid)
            && let Some(judged) = self.by_terms(url, time)?
            && (judged.agent.is_some() || ruling.cause.verdict() == RowVerdict::Allow)
        {
            return Ok(judged);
        }
        self.explain(ruling, url, with_grounds)
    }

    fn by_terms(&mut self, url: &[u8], time: Option<i64>) -> Result<Option<Judged>, Error> {
        let origin = self
            .target
            .as_ref()
            .map_or_else(|| String::from_utf8_lossy(&self.site), |url| url.origin().into());
        let terms = match self.terms.take().filter(|terms| terms.origin == origin) {
            Some(terms) => self.terms.insert(terms),
            None => self.terms.insert(Terms::of(self.filter, &origin)?),
        };
        match Some(url).filter(|_| !terms.is_silent()).map(Target::typed) {
            Some(Ok(url)) => terms.judge(self.filter, &url, time),
            _ => Ok(None),
        }
    }

    /// Gives whether the site has captures.
    #[inline]
    fn go_to(&mut self, site: &[u8]) -> Result<bool, Error> {
        if self.site != site {
            (self.history, self.rules) = (self.filter.sites.history(site)?, None);
            site.clone_into(&mut self.site);
        }
        Ok(self.history.is_some())
    }

    #[inline]
    fn by_robots_txt(&mut self, url: &[u8], time: Option<i64>) -> Result<Ruling, Error> {
        if self.target.is_some() {
            self.target = None;
        }
        if let Some(origin) = Target::origin_if_plain(url)
            && self.go_to(origin)?
            && let ruling = self.judge_here(url, time)?
            && ruling.cause.verdict() != RowVerdict::Unknown
        {
            return Ok(ruling);
        }
        self.judge_unusual(url, time)
    }

    #[cold]
    fn judge_unusual(&mut self, url: &[u8], time: Option<i64>) -> Result<Ruling, Error> {
        let Ok(target) = Target::typed(url) else { return Ok(Ruling::bare(RowCause::INVALID_URL)) };
        let (origin, has_password) = (target.origin().to_owned(), target.credentials().is_some());
        self.target = Some(target);
        let is_signed_in = has_password && self.go_to([SIGNED_IN, &origin].concat().as_bytes())?;
        let own = match is_signed_in || self.go_to(origin.as_bytes())? {
            true => self.judge_here(url, time)?,
            false => Ruling::bare(RowCause::NoCapture),
        };
        if own.cause.verdict() != RowVerdict::Unknown {
            return Ok(own);
        }
        // The host's other scheme is another origin, whose permission shows nothing. Its refusal does.
        let other = match origin.strip_prefix("https") {
            Some(rest) => format!("http{rest}"),
            None => origin.replacen("http", "https", 1),
        };
        let site = self.site.clone();
        let has_other = self.go_to(other.as_bytes())?;
        if has_other
            && let ruling = self.judge_here(url, time)?
            && ruling.refuses()
        {
            return Ok(ruling);
        }
        self.go_to(&site)?;
        Ok(if has_other && own.cause == RowCause::NoCapture {
            Ruling::bare(RowCause::OtherScheme)
        } else {
            own
        })
    }

    fn captures(&self) -> &[Capture] {
        self.history.as_ref().map_or(&[], History::captures)
    }

    #[inline]
    fn judge_here(&mut self, url: &[u8], time: Option<i64>) -> Result<Ruling, Error> {
        let captures = self.captures();
        let end = match time {
            Some(time) => captures.partition_point(|capture| capture.time <= Some(time)),
            None if self.filter.when == When::Ever => return self.judge_ever(url),
            None => captures.len(),
        };
        let Some(last) = end.checked_sub(1) else {
            return Ok(Ruling::bare(RowCause::CapturedLater));
        };
        let ruling = self.judge_by(last, url)?;
        // An answer that hides the file lifts no refusal.
        let mut place = last;
        while !ruling.refuses() && place > 0 && self.hides_file(place) {
            place -= 1;
            let earlier = self.judge_by(place, url)?;
            if earlier.refuses() {
                return Ok(earlier);
            }
        }
        let is_stale = self
            .filter
            .oldest(time)
            .zip(self.captures()[last].answered())
            .is_some_and(|(oldest, captured)| captured < oldest);
        Ok(match ruling.cause.verdict() {
            RowVerdict::Allow if is_stale => Ruling { cause: RowCause::StaleCapture, ..ruling },
            _ => ruling,
        })
    }

    /// For the capture that was judged by last: whether it is neither a real file, a 404 nor a 410.
    fn hides_file(&self, place: usize) -> bool {
        let capture = &self.captures()[place];
        match capture.state {
            _ if capture.has_failed => true,
            State::Rules(_) => self.rules.as_ref().is_some_and(|(_, rules)| !rules.is_file),
            State::Absent => capture.status.and_then(hiding_status).is_some(),
            State::Locked | State::Unreachable | State::Unknown => true,
        }
    }

    /// An outage is no refusal, so it counts only if there is nothing else.
    fn judge_ever(&mut self, url: &[u8]) -> Result<Ruling, Error> {
        use RowVerdict::{Allow, Disallow, Invalid, Unreachable};
        let weight = |ruling: &Ruling| {
            [Unreachable, Allow, Disallow, Invalid]
                .iter()
                .position(|&verdict| verdict == ruling.cause.verdict())
        };
        (0..self.captures().len()).try_fold(Ruling::bare(RowCause::NoCapture), |worst, place| {
            Ok(std::cmp::max_by_key(worst, self.judge_by(place, url)?, weight))
        })
    }

    #[inline]
    fn judge_by(&mut self, place: usize, url: &[u8]) -> Result<Ruling, Error> {
        let has_password = || self.target.as_ref().is_some_and(|url| url.credentials().is_some());
        let (cause, refuser) = match self.captures()[place].state {
            State::Rules(number) => {
                self.load(number)?;
                self.check(url)
            }
            State::Locked if has_password() && !self.site.starts_with(SIGNED_IN.as_bytes()) => {
                (RowCause::NotSignedIn, None)
            }
            State::Absent | State::Locked => (RowCause::Engine(Cause::NoRobotsTxt), None),
            State::Unreachable => (RowCause::Engine(Cause::RobotsUnreachable), None),
            State::Unknown => (RowCause::TargetNotCaptured, None),
        };
        Ok(Ruling { cause, refuser, capture: Some(place as u32) })
    }

    #[inline]
    fn load(&mut self, number: u32) -> Result<(), Error> {
        if let Some(history) = &self.history
            && self.rules.as_ref().is_none_or(|(loaded, _)| *loaded != number)
        {
            let rules = self.filter.sites.rules(history, number, &self.filter.readers)?;
            self.rules = Some((number, rules));
        }
        Ok(())
    }

    fn policies(&self) -> &[(u32, std::sync::Arc<Policy>)] {
        self.rules.as_ref().map_or(&[], |(_, rules)| &rules.policies)
    }

    fn sent<'u>(&'u self, url: &'u [u8], policy: &Policy) -> &'u [u8] {
        self.target.as_ref().map_or(url, |target| target.spelling_for(policy).as_bytes())
    }

    /// The first refusal, or else why the first agent is allowed.
    #[inline]
    fn check(&self, url: &[u8]) -> (RowCause, Option<u32>) {
        let mut first = None;
        for (place, (_, policy)) in (0..).zip(self.policies()) {
            let url = self.sent(url, policy);
            let cause = RowCause::Engine(policy.check(url).cause());
            match cause.verdict() {
                RowVerdict::Allow if self.signal(policy, url).is_some() => {
                    return (RowCause::UseSignal, Some(place));
                }
                RowVerdict::Allow => first = first.or(Some(cause)),
                verdict => return (cause, Some(place).filter(|_| verdict == RowVerdict::Disallow)),
            }
        }
        (first.unwrap_or(RowCause::INVALID_URL), None)
    }

    /// The signal that refuses one of the uses.
    #[inline]
    fn signal<'p>(&self, policy: &'p Policy, url: &[u8]) -> Option<Rule<'p>> {
        if self.filter.uses.is_empty() {
            return None;
        }
        let usage = policy.usage(url);
        let mut uses = self.filter.uses.iter();
        usage.rule(*uses.find(|&&purpose| usage.get(purpose) == Preference::Disallow)?)
    }

    /// The ruling, with who is refused, and if `with_grounds` by which capture and line.
    #[inline]
    fn explain(&mut self, ruling: Ruling, url: &[u8], with_grounds: bool) -> Result<Judged, Error> {
        let mut judged = Judged::bare(ruling.cause);
        let Some(place) = ruling.capture.filter(|_| with_grounds || ruling.refuser.is_some())
        else {
            return Ok(judged);
        };
        let state = self.captures()[place as usize].state;
        if let State::Rules(number) = state {
            self.load(number)?;
        }
        let rules = self.rules.as_ref().filter(|_| matches!(state, State::Rules(_)));
        let refuser = ruling.refuser.map(|refuser| &self.policies()[refuser as usize]);
        let rule = refuser
            .filter(|_| with_grounds || ruling.cause == RowCause::UseSignal)
            .and_then(|(_, policy)| match ruling.cause {
                RowCause::UseSignal => self.signal(policy, self.sent(url, policy)),
                _ => policy.check(self.sent(url, policy)).rule(),
            });
        if let Some((agent, policy)) = refuser {
            let is_by_token = ruling.cause == RowCause::UseSignal
                && rule.is_some_and(|rule| !rule.to_string().starts_with("Content-"));
            let name = if is_by_token {
                Some(doorsign::TRAINING_TOKEN)
            } else {
                policy.group_name(&self.filter.readers.agents[*agent as usize])
            };
            (judged.agent, judged.group) =
                (Some(*agent), name.and_then(|name| self.filter.group_number(name)));
        }
        if with_grounds {
            let url = String::from_utf8_lossy(&self.site) + "/robots.txt";
            judged.grounds = Some(Box::new(Grounds {
                rule: rule.map(|rule| rule.to_string()),
                line: rule.map(|rule| rule.line()),
                digest: rules.map(|(_, rules)| rules.digest),
                ..Grounds::of(&self.captures()[place as usize], url.into_owned())
            }));
        }
        Ok(judged)
    }
}
