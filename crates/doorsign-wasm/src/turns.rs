//! A site's answer, and its host's pace. Spans are milliseconds.

use std::time::Duration;

use doorsign_gate::{
    FOREVER, Feedback, HostOverride, Manners, Pace, Patience, Site, Slot, Target, Turns, Which,
    refusal,
};
use doorsign_json::Decision;
use serde::Deserialize;
use serde_json::json;

use crate::fetching::Kept;
use crate::rules::Reader;
use crate::{Answered, Lines, Reply, header_map, millis, moment, recent};

fn span(millis: u64) -> Duration {
    Duration::from_millis(millis).min(FOREVER)
}

/// A file that was fetched, or else the bytes as a file that was given.
#[derive(Deserialize)]
pub struct Compile(Option<Kept>, Reader);

impl Compile {
    /// The number of its policy.
    pub fn answer(self, bytes: &[u8]) -> Answered {
        let (agent, dialect) = self.1.parts()?;
        Reply::of(&recent::keep(match self.0 {
            Some(kept) => Site::fetched(kept.split(bytes)?.0, &agent, dialect),
            None => Site::local(doorsign::Policy::parse_as(bytes, agent, dialect)),
        }))
    }
}

/// A crawler's settings for one host.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    delay: Option<u64>,
    pace: Option<u64>,
    max_wait: u64,
    max_retry_after: u64,
    concurrency: usize,
    hold: u64,
}

impl Settings {
    fn at(&self, target: &Target) -> Manners {
        let mut own = HostOverride::default();
        own.interval = self.pace.map(span);
        Manners {
            delay: self.delay.map(span),
            max_wait: span(self.max_wait),
            max_retry_after: span(self.max_retry_after),
            concurrency: self.concurrency,
            hold: span(self.hold),
            overrides: [(target.host().to_owned(), own)].into(),
        }
    }
}

/// A host's pace as JSON, the time on a clock that never goes back, and a permit's number.
#[derive(Deserialize)]
struct Ledger(Option<String>, f64, u64);

impl Ledger {
    fn change<T>(
        &self,
        rule: impl FnOnce(Turns<'_>, u64) -> T,
    ) -> serde_json::Result<(T, serde_json::Value)> {
        let mut pace: Pace = self.0.as_deref().map_or(Ok(Pace::default()), serde_json::from_str)?;
        let now = Duration::try_from_secs_f64(self.1 / 1000.0).unwrap_or_default();
        let outcome = rule(Turns { pace: &mut pace, now }, self.2);
        Ok((
            outcome,
            json!({"state": serde_json::to_string(&pace)?, "idle_from": millis(pace.idle_from())}),
        ))
    }
}

/// May this URL be fetched? With a ledger, it takes a permit too.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    site: u64,
    url: String,
    now: u64,
    settings: Settings,
    ledger: Option<Ledger>,
    /// For how long the caller has been asking.
    waited: u64,
    /// Whether it would wait for a robots.txt that is down.
    is_patient: bool,
}

impl Turn {
    /// The decision, the new pace, and how long to wait if that is of use. It is null if the policy
    /// must be compiled again.
    pub fn answer(self) -> Answered {
        let Some(site) = recent::with(self.site, Clone::clone) else { return Reply::of(&()) };
        let (target, now) = (Target::parse(&self.url)?, moment(self.now));
        let manners = self.settings.at(&target);
        let (mut answer, mut pace) = (manners.judge(site, &target, now), None);
        if let Some(ledger) = self.ledger.filter(|_| answer.allowed()) {
            let (slot, changed) = ledger.change(|turns, number| {
                turns.take(manners.ask(&target, &answer, manners.hold), number)
            })?;
            if let Slot::Wait(cause, wait) = slot {
                answer = Manners::delayed(answer, cause, now + wait);
            }
            pace = Some(changed);
        }
        let wait =
            manners.bearable_wait(&answer, now, span(self.waited), self.is_patient).map(millis);
        Reply::of(
            &json!({"decision": Decision::new(&answer, target.as_str().as_bytes()), "pace": pace, "wait": wait}),
        )
    }
}

/// The end of a permit, with the response's status and headers if there was one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct End {
    ledger: Ledger,
    response: Option<(u16, Lines)>,
    started_ago: Option<u64>,
    now: u64,
    max_retry_after: u64,
}

impl End {
    /// The new pace.
    pub fn answer(self) -> Answered {
        let manners = Manners { max_retry_after: span(self.max_retry_after), ..Manners::default() };
        let feedback = self.response.map(|(status, lines)| {
            let feedback =
                manners.clamp(Feedback::of(status, &header_map(&lines), moment(self.now)));
            self.started_ago.map(span).into_iter().fold(feedback, Feedback::started_ago)
        });
        Reply::of(
            &self.ledger.change(|turns, number| turns.end(Which::Number(number), feedback))?.1,
        )
    }
}

/// Whether two fetched files, by their policies' numbers, say the same. Null if one has gone.
pub fn agree(sites: [u64; 2]) -> Answered {
    let [one, other] = sites.map(|site| recent::with(site, Clone::clone));
    Reply::of(&one.zip(other).map(|(one, other)| one.agrees_with(&other)))
}

/// A decision that refuses.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Refusal {
    cause: String,
    reason: String,
    group: Option<String>,
    opens_at: Option<u64>,
}

impl Refusal {
    /// Its text.
    pub fn answer(self) -> Answered {
        Reply::of(&refusal(
            self.cause.parse()?,
            &self.reason,
            self.group.as_deref(),
            self.opens_at.map(moment),
        ))
    }
}

/// A wait that a service has asked for.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wait {
    cause: String,
    wait: u64,
    waited: u64,
    max_wait: u64,
    may_recover: bool,
}

impl Wait {
    /// Whether it is bearable.
    pub fn answer(self) -> Answered {
        let Self { may_recover, .. } = self;
        let patience =
            Patience { max_wait: span(self.max_wait), waited: span(self.waited), may_recover };
        Reply::of(&patience.bears(self.cause.parse()?, span(self.wait)))
    }
}
