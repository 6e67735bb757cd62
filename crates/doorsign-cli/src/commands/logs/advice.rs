//! The few steps that would have saved most on this log.

use doorsign::Purpose;
use doorsign_traffic::{LogReport, RobotReport, Volume};

use super::tables::busiest_first;
use super::verdict::{amount, is_shut_out, names, total};
use super::{Args, label, rules};
use crate::source::{SiteSource, Source};

const MOST_STEPS: usize = 4;
/// A smaller share of both the requests and the bytes is not worth a change of the file.
const LEAST_SHARE: f64 = 0.05;

#[derive(serde::Serialize)]
pub(super) struct Step {
    pub text: String,
    pub command: Option<String>,
    #[serde(skip)]
    saved: Volume,
}

pub(super) struct Advice<'a> {
    pub report: &'a LogReport,
    pub args: &'a Args,
    pub hosts: &'a [String],
}

impl Advice<'_> {
    fn share(&self, part: Volume) -> f64 {
        let all = self.report.volume;
        (part.requests as f64 / all.requests.max(1) as f64)
            .max(part.bytes as f64 / all.bytes.max(1) as f64)
    }

    pub fn steps(&self) -> Vec<Step> {
        let mut steps: Vec<_> =
            self.report.robots.iter().filter_map(|robot| self.block(robot)).collect();
        steps.extend(self.enforcement().chain(self.parameter()).chain(self.swarm()));
        steps.sort_by(|left, right| self.share(right.saved).total_cmp(&self.share(left.saved)));
        steps.truncate(MOST_STEPS);
        let shut_out = names(self.report.robots.iter().filter(|robot| is_shut_out(robot)));
        steps.extend(shut_out.map(|names| Step {
            text: format!("If you want {names}, look for the rule of your firewall or CDN that refuses them. If not, say so in the file."),
            command: None,
            saved: Volume::default(),
        }));
        steps
    }

    /// For each site with a robot that it would refuse.
    pub fn enforcement(&self) -> impl Iterator<Item = Step> {
        self.args.robots.iter().filter_map(|SiteSource { host, source }| {
            let is_impostor = |robot: &RobotReport| robot.verified == Some(false);
            let robots = || {
                let own = self.report.robots.iter().filter(|robot| robot.host == *host);
                own.filter(|robot| robot.violations() > 0 || is_impostor(robot))
            };
            let saved = total(
                robots().map(|robot| if is_impostor(robot) { robot.volume } else { robot.barred }),
            );
            let slowed = match robots().map(|robot| robot.too_fast).sum::<u64>() {
                0 => String::new(),
                early => format!(", and rate-limited {early} that came too soon"),
            };
            let is_proven = robots().any(|robot| robot.offences > 0 || is_impostor(robot));
            let lead =
                if is_proven { "Enforce the file" } else { "If they go on, enforce the file" };
            let text = format!(
                "{lead}. That would have refused {}{slowed}, of {}.",
                amount(saved),
                names(robots())?
            );
            let source =
                match (source, rules::history(source).and(host.as_ref().or(self.hosts.first()))) {
                    (_, Some(host)) => host.clone(),
                    (Source::Stdin, _) => "robots.txt".to_owned(),
                    (source, _) => source.to_string(),
                };
            // Only the guard refuses tools too.
            let args = self.args;
            let verb: &[&str] = if args.strict {
                &["guard", "--enforce", "--strict"]
            } else {
                &["export", "nginx"]
            };
            let words = verb.iter().copied().chain(["--robots", &source]);
            let words = words.chain(args.exemptions.words()).chain(args.verification.words());
            Some(Step { text, command: Some(command(words)), saved })
        })
    }

    fn edit(&self, host: Option<&String>, flags: &[&str]) -> String {
        let site = self.args.robots.iter().find(|site| site.host.as_ref() == host);
        let file = match site.map(|site| &site.source) {
            Some(file @ Source::File(_)) if rules::history(file).is_none() => file.to_string(),
            _ => "robots.txt".to_owned(),
        };
        command(["edit", &file].into_iter().chain(flags.iter().copied()))
    }

    /// Never a search engine or another crawler that brings visitors.
    fn block(&self, robot: &RobotReport) -> Option<Step> {
        let is_needed =
            matches!(robot.purpose(), Some(Purpose::Search | Purpose::Ads | Purpose::Social));
        let name = robot.crawler.map_or(&*robot.agent, |known| known.token);
        let is_token = name.starts_with(char::is_alphabetic) && !name.contains(' ');
        let is_stopped = (robot.barred.requests + robot.refused) * 2 > robot.volume.requests;
        if robot.is_tool
            || robot.verified == Some(false)
            || is_needed
            || !is_token
            || is_stopped
            || self.share(robot.volume) < LEAST_SHARE
        {
            return None;
        }
        let outlook = if robot.offences > 0 || robot.crawler.is_some_and(|known| known.may_ignore) {
            " It may ignore the file, so enforce that too."
        } else if robot.read_robots {
            ""
        } else {
            " It did not read the file in this log, so check again in two days."
        };
        Some(Step {
            text: format!(
                "If you do not need {}, block it. That would have saved {}.{outlook}",
                label(robot),
                amount(robot.volume)
            ),
            command: Some(self.edit(robot.host.as_ref(), &["--block", name])),
            saved: robot.volume,
        })
    }

    fn parameter(&self) -> Option<Step> {
        let polite =
            self.report.robots.iter().filter(|robot| !robot.is_tool && robot.barred.requests == 0);
        let parameters = polite.flat_map(|robot| {
            robot.parameters.iter().map(|(name, volume)| ((name, robot.host.as_ref()), *volume))
        });
        let totals = busiest_first(parameters).into_iter();
        let ((name, host), saved) = totals
            .rev()
            .max_by(|left, right| self.share(left.1).total_cmp(&self.share(right.1)))?;
        let [first, later] = ['?', '&'].map(|mark| format!("/*{mark}{name}="));
        (self.share(saved) >= LEAST_SHARE).then(|| Step {
            text: format!(
                "If no page that should be found needs the parameter {name}, keep crawlers from it. That would have saved {}.",
                amount(saved)
            ),
            command: Some(self.edit(host, &["--every-group", "--disallow", &first, "--disallow", &later])),
            saved,
        })
    }

    fn swarm(&self) -> Option<Step> {
        let saved = Some(&self.report.browsers).filter(|browsers| browsers.is_swarm)?.volume;
        let text = format!(
            "Put a challenge or a firewall before the swarm's paths. That could have saved {}. doorsign is neither, and cannot stop a client that poses as a browser.",
            amount(saved)
        );
        Some(Step { text, command: None, saved })
    }
}

fn command<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.fold("doorsign".to_owned(), |command, word| command + " " + &for_a_shell(word))
}

fn for_a_shell(word: &str) -> String {
    let is_plain = word.chars().all(|next| next.is_alphanumeric() || "-_./:=".contains(next));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
