//! Judging rows one after another. Rows of one site share its look-up and its rules.

use std::borrow::Cow;

use doorsign::{Cause, Policy, Preference, Rule};
use doorsign_gate::Target;

use super::sites::{History, Rules};
use super::{Filter, RowCause, RowVerdict, When};
use crate::{Error, time};
use doorsign_archive::SIGNED_IN;
use doorsign_archive::{Capture, State};

/// A row's cause, and where its grounds are.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ruling {
    pub cause: RowCause,
    /// The place, among its text's policies, of the one that refuses it.
    refuser: Option<u32>,
    /// The capture's place in its site's history.
    capture: Option<u32>,
}

impl Ruling {
    const fn bare(cause: RowCause) -> Self {
        Self { cause, refuser: None, capture: None }
    }
}

pub(super) struct Visit<'a> {
    filter: &'a Filter,
    /// The key of the site that the last row was of.
    site: Vec<u8>,
    history: Option<History<'a>>,
    rules: Option<(u32, Cow<'a, Rules>)>,
    /// The last row's URL, unless it needed no preparing.
    target: Option<Target>,
}

impl<'a> Visit<'a> {
    pub fn new(filter: &'a Filter) -> Self {
        Self { filter, site: Vec::new(), history: None, rules: None, target: None }
    }

    pub fn site(&self) -> &[u8] {
        &self.site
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
    pub fn judge(&mut self, url: &[u8], time: Option<i64>) -> Result<Ruling, Error> {
        if self.target.is_some() {
            self.target = None;
        }
        if let Some(origin) = Target::origin_if_plain(url)
            && self.go_to(origin)?
        {
            return self.judge_here(url, time);
        }
        self.judge_unusual(url, time)
    }

    #[cold]
    fn judge_unusual(&mut self, url: &[u8], time: Option<i64>) -> Result<Ruling, Error> {
        let Ok(target) = Target::typed(url) else { return Ok(Ruling::bare(RowCause::INVALID_URL)) };
        let origin = target.origin();
        let signed_in = target.credentials().map(|_| [SIGNED_IN, origin].concat());
        let is_signed_in = signed_in.map_or(Ok(false), |site| self.go_to(site.as_bytes()))?;
        if !is_signed_in && !self.go_to(origin.as_bytes())? {
            let other = match origin.strip_prefix("https") {
                Some(rest) => format!("http{rest}"),
                None => origin.replacen("http", "https", 1),
            };
            let has_other = self.filter.sites.history(other.as_bytes())?.is_some();
            return Ok(Ruling::bare(if has_other {
                RowCause::OtherScheme
            } else {
                RowCause::NoCapture
            }));
        }
        self.target = Some(target);
        self.judge_here(url, time)
    }

    fn captures(&self) -> &[Capture] {
        self.history.as_ref().map_or(&[], History::captures)
    }

    #[inline]
    fn judge_here(&mut self, url: &[u8], time: Option<i64>) -> Result<Ruling, Error> {
        let captures = self.captures();
        let up_to = |time| captures.partition_point(|capture| capture.time <= Some(time));
        let end = match (time, self.filter.when) {
            (Some(time), _) => up_to(time),
            (None, When::At(time)) => up_to(time::seconds(time)),
            (None, When::Latest) => captures.len(),
            (None, When::Ever) => return self.judge_ever(url),
        };
        match end.checked_sub(1) {
            Some(last) => self.judge_by(last, url),
            None => Ok(Ruling::bare(RowCause::CapturedLater)),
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

    /// The capture and the text behind the last ruling.
    pub fn evidence(
        &mut self,
        ruling: Ruling,
    ) -> Result<(Option<Capture>, Option<Cow<'a, Rules>>), Error> {
        let capture = ruling.capture.map(|place| self.captures()[place as usize]);
        let Some(Capture { state: State::Rules(number), .. }) = capture else {
            return Ok((capture, None));
        };
        self.load(number)?;
        Ok((capture, self.rules.as_ref().map(|(_, rules)| rules.clone())))
    }

    /// The place, among the agents, of the one that the last ruling refuses.
    #[inline]
    pub fn agent(&mut self, ruling: Ruling) -> Result<Option<u32>, Error> {
        let (Some(refuser), Some(place)) = (ruling.refuser, ruling.capture) else {
            return Ok(None);
        };
        if let State::Rules(number) = self.captures()[place as usize].state {
            self.load(number)?;
        }
        Ok(Some(self.policies()[refuser as usize].0))
    }

    /// The line of `rules` by which the last ruling refuses `url`.
    pub fn rule<'r>(&self, ruling: Ruling, rules: &'r Rules, url: &[u8]) -> Option<Rule<'r>> {
        let (_, policy) = &rules.policies[ruling.refuser? as usize];
        let url = self.sent(url, policy);
        if ruling.cause == RowCause::UseSignal {
            self.signal(policy, url)
        } else {
            policy.check(url).rule()
        }
    }
}
