//! What one request from a robot gets.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use doorsign::layers::Layers;
use doorsign::{Agent, Dialect, MAX_URL_BYTES, Purpose, RobotKind};

use crate::{Memo, Request, Robot, Rules, Settings, broken_rule, clipped, path};

/// What the file makes of a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    /// It may pass.
    Pass,
    /// It may pass if it keeps this interval.
    Pace(Duration),
    /// The site opens to this robot after this long.
    Closed(Duration),
    /// This line disallows it. With no line, its path has too many `..` to be judged.
    Disallow(Option<u32>),
    /// It is not from the robot that it names.
    Impostor,
}

/// What the file asks of a crawler's timing at one moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    /// Nothing.
    Free,
    /// This long between requests.
    Interval(Duration),
    /// To come back at this time.
    ClosedUntil(SystemTime),
}

/// Whether to leave a robot unpaced unless the owner asks. These say that they do not read
/// Crawl-delay, and answer 429s by crawling less of the site. Google's count them for all its robots.
fn is_spared(agent: &Agent) -> bool {
    agent.crawler().is_some_and(|known| {
        known.obeys_crawl_delay == Some(false)
            && (known.purpose == Purpose::Search || known.dialect == Dialect::Google)
    })
}

fn seconds(time: SystemTime) -> i64 {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_secs().try_into().unwrap_or(i64::MAX)
}

impl Rules {
    /// Whether the file binds this request at `time`. A crawler is bound, but an unknown one only
    /// when it asks for a page. A tool is bound only by a group that names it.
    pub fn binds(
        &self,
        robot: &Robot,
        request: &Request<'_>,
        time: i64,
        settings: &Settings,
    ) -> bool {
        let is_bound = settings.strict
            || match robot.kind {
                RobotKind::Crawler => robot.is_known() || request.only_reads(),
                _ => robot.is_known() && self.name_all_along(&robot.agent, time),
            };
        is_bound && !settings.exempts(request)
    }

    /// Judges a request. `is_impostor` if its address has shown that it is not the robot's.
    pub fn treat(
        &self,
        robot: &Robot,
        request: &Request<'_>,
        is_impostor: bool,
        now: SystemTime,
        settings: &Settings,
    ) -> Treatment {
        let (sent, time) = (path::of_target(request.target), seconds(now));
        if !self.binds(robot, &Request { target: &sent, ..*request }, time, settings) {
            return Treatment::Pass;
        }
        if is_impostor {
            return Treatment::Impostor;
        }
        let resolved = path::resolved(&sent);
        let is_meant = || {
            !path::has_dots(&sent) && self.odd_spellings().check(fitting(&sent)).rule().is_some()
        };
        let target = if resolved != sent && is_meant() { &sent } else { &resolved };
        let is_dotted = path::has_dots(target);
        let broken = |policy: &Layers| match is_dotted {
            true => policy.has_disallow().then(Default::default),
            false => broken_rule(policy, fitting(target)),
        };
        let memo = &mut Memo::default();
        if let Some((line, _)) =
            self.judge(&robot.agent, time, memo, broken).and_then(|ruling| ruling.rule)
        {
            return Treatment::Disallow((!is_dotted).then_some(line));
        }
        match self.timing(&robot.agent, now, memo, settings) {
            // Strangers share a tool's name, and so would share its turns.
            _ if robot.kind == RobotKind::Tool => Treatment::Pass,
            Timing::Free => Treatment::Pass,
            Timing::Interval(interval) => Treatment::Pace(interval),
            Timing::ClosedUntil(opens) => {
                Treatment::Closed(opens.duration_since(now).unwrap_or_default())
            }
        }
    }

    /// What a crawler is held to at `now`, beside the rules for paths.
    pub fn timing(
        &self,
        agent: &Agent,
        now: SystemTime,
        memo: &mut Memo,
        settings: &Settings,
    ) -> Timing {
        if is_spared(agent) && !settings.pace_all {
            return Timing::Free;
        }
        let time = seconds(now);
        match self.judge(agent, time, memo, |_| None).and_then(|ruling| ruling.opens_at) {
            Some(opens) => Timing::ClosedUntil(opens),
            None => self.interval(agent, time, memo).map_or(Timing::Free, Timing::Interval),
        }
    }
}

/// Padding must not make a path too long to judge.
fn fitting(target: &str) -> &str {
    clipped(target, MAX_URL_BYTES / 4)
}
