use std::collections::HashSet;
use std::sync::LazyLock;

use doorsign::syntax::AgentValue;
use doorsign::{Agent, Crawler, Robots, excerpt};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "misspelt-agent",
    severity: Severity::Warning,
    what: "A name is a misspelling or a part of a known crawler's, and the file does not name that crawler too.",
    why: "Names are compared whole, so the crawler does not find its group.",
    templates: TEMPLATES,
    bad: "User-agent: Google\nDisallow: /a\n",
    good: "User-agent: Googlebot\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "misspelt-agent": "{name} does not name {crawler}";
    HELP = "misspelt-agent.help": "write \"User-agent: {token}\"";
    BOTCHED_STAR = "misspelt-agent.botched-star": "{name} names no robot";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    let named: Vec<_> = context
        .named_agents()
        .map(|(record, value)| {
            (record.line, value, Agent::new(String::from_utf8_lossy(value).trim_end_matches('*')))
        })
        .collect();
    let is_header = |value: &[u8]| value.contains(&b'(') && !value.starts_with(b"(");
    let well_named = named.iter().filter_map(|(_, value, agent)| {
        agent.crawler().filter(|crawler| AgentValue(value).names(crawler.token))
    });
    let present: HashSet<&str> = well_named.map(|crawler| crawler.token).collect();
    for (line, value, agent) in &named {
        if AgentValue(value).is_botched_star() {
            report.add(
                Spot::Value(*line),
                BOTCHED_STAR.with("name", excerpt(value)),
                HELP.with("token", "*"),
            );
        }
        let name = letters(agent.name());
        // A crawler looks for its name, and not for its whole header.
        let meant = if is_header(value) {
            agent.crawler()
        } else {
            agent.crawler().or_else(|| nearest(&name))
        };
        if let Some(crawler) = meant.filter(|crawler| !present.contains(crawler.token)) {
            let message = MESSAGE.with("name", excerpt(value)).with("crawler", crawler.token);
            // An operator's bare name may be an older token that its crawler still answers to.
            let may_be_older =
                !crawler.verified && letters(crawler.token).starts_with(&format!("{name}bot"));
            report
                .add(Spot::Value(*line), message, HELP.with("token", crawler.token))
                .harmless_if(may_be_older);
        }
    }
}

/// The known crawler that a name most likely misspells. `None` if the name is a known crawler's, is
/// like none, or has a group in one of `files`.
///
/// ```
/// let meant = doorsign_lint::crawler_meant_by("Googlbot", &[]);
/// assert_eq!(meant.map(|crawler| crawler.token), Some("Googlebot"));
/// ```
pub fn crawler_meant_by(name_or_header: &str, files: &[&Robots]) -> Option<&'static Crawler> {
    let agent = Agent::new(name_or_header);
    let meant = nearest(&letters(agent.name())).filter(|_| agent.crawler().is_none())?;
    let mut named = files.iter().flat_map(|file| file.agents());
    (!named.any(|other| other.name().eq_ignore_ascii_case(agent.name()))).then_some(meant)
}

/// Whether commas, or spaces between known names, make a bare name a list, which would be one robot that no file names.
pub fn is_list_of_names(name_or_header: &str) -> bool {
    let words: Vec<&str> = name_or_header.split_whitespace().collect();
    let is_spaced = words.len() > 1 && words.iter().all(|word| Crawler::find(word).is_some());
    (is_spaced || name_or_header.contains(',')) && !name_or_header.contains(['/', '('])
}

/// `name` is in [`letters`].
fn nearest(name: &str) -> Option<&'static Crawler> {
    static KNOWN: LazyLock<Vec<(&Crawler, String)>> = LazyLock::new(|| {
        Crawler::all()
            .iter()
            .filter(is_prominent)
            .map(|crawler| (crawler, letters(crawler.token)))
            .collect()
    });
    let same = KNOWN.iter().find(|(_, token)| name == token);
    Some(same.or_else(|| KNOWN.iter().find(|(_, token)| is_near(name, token)))?.0)
}

/// A name near that of an obscure robot is most often another obscure robot's: Snapbot is no ShapBot.
fn is_prominent(crawler: &&Crawler) -> bool {
    const UNDOCUMENTED: &str =
        "Googlebot-Mobile HaosouSpider YisouSpider EtaoSpider LinkedInBot ia_archiver Inktomi";
    crawler.source.is_some()
        || crawler.purpose == doorsign::Purpose::AiTraining
        || UNDOCUMENTED.split(' ').any(|token| token == crawler.token)
}

pub(super) fn letters(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

/// "google" for "googlebot", "baidubot" for "baiduspider", or one slip that keeps the first letter.
fn is_near(name: &str, token: &str) -> bool {
    fn stem(name: &str) -> &str {
        ["robot", "bot", "spider", "crawler"]
            .iter()
            .find_map(|kind| name.strip_suffix(kind))
            .unwrap_or(name)
    }
    // Short names are often one letter from another real robot's, so there only a swap or a
    // doubled letter counts.
    let is_swap = || name.len() == token.len() && token.chars().all(|letter| name.contains(letter));
    let is_doubling = || {
        name.len() > token.len()
            && name.bytes().enumerate().any(|(at, letter)| {
                at > 0
                    && name.as_bytes()[at - 1] == letter
                    && [&name[..at], &name[at + 1..]].concat() == token
            })
    };
    let is_slip = || {
        name.len().abs_diff(token.len()) <= 1
            && (token.len() > 6 || is_swap() || is_doubling())
            && strsim::osa_distance(name, token) == 1
    };
    name.bytes().next() == token.bytes().next()
        && ((stem(name) == stem(token) && stem(name).len() >= 3) || is_slip())
}
