use std::collections::HashSet;

use doorsign::inspect::{Inspector, Selection};
use doorsign::{Access, Purpose, Robots, excerpt};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "dropped-star-rules",
    severity: Severity::Warning,
    what: "A robot's own group leaves out what the `*` group disallows. It is a note if the group repeats some of those rules, if the robot fetches previews, checks advertisements or is a tool, or if it is no known crawler and is expressly allowed everything.",
    why: "A robot obeys its own group instead of the `*` group, not as well.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /drafts/\n\nUser-agent: Googlebot\nDisallow: /print/\n",
    good: "User-agent: *\nDisallow: /drafts/\n\nUser-agent: Googlebot\nDisallow: /drafts/\nDisallow: /print/\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "dropped-star-rules": "{name} skips the * group, so it may fetch {pattern} (line {line})";
    HELP = "dropped-star-rules.help": "repeat the * rules in this group, or remove the group";
    SEVERAL = "dropped-star-rules.several": "{name} skips the * group, so it may fetch {pattern} (line {line}) and other paths";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    /// Enough rules to tell, and few enough that thousands of groups take no time.
    const MOST_TRIED: usize = 200;

    // Where `*` is blocked from nearly everything, a named group is there to let its robot in.
    if context.star.access() == Access::Open || !context.star.allows("/zq") {
        return;
    }
    let star = Inspector(&context.star);
    let mut disallows = star.rules().into_iter().filter(|rule| !rule.allows);
    let blocked: Vec<_> = disallows
        .by_ref()
        .take(MOST_TRIED)
        .filter_map(|rule| {
            Some((rule, rule.witnesses().find(|path| star.decide(path) == Some(rule))?))
        })
        .collect();

    let mut is_cut_short = disallows.next().is_some();
    let (robots, mut seen) = (Robots::parse(context.file), HashSet::new());
    for agent in robots
        .agents()
        .into_iter()
        .filter(|agent| agent.crawler().is_none_or(|crawler| crawler.bound_by_star))
    {
        let selection = Selection::of(&robots, &agent);
        if !seen.insert(context.outline.rule_runs(&selection).collect::<Vec<_>>()) {
            continue;
        }
        let policy = robots.for_agent(&agent);
        // An Allow of its own for the same paths is no oversight.
        let is_dropped = |pattern: &[u8], path: &[u8]| {
            Inspector(&policy)
                .decide(path)
                .is_none_or(|own| own.allows && own.pattern.len() < pattern.len())
        };
        let dropped: Vec<_> =
            blocked.iter().filter(|(rule, path)| is_dropped(rule.pattern, path)).collect();
        if let (Some(line), Some((first, _))) = (policy.group_line(), dropped.first()) {
            let (name, pattern) =
                (excerpt(agent.name().as_bytes()), excerpt(first.rule.value().as_bytes()));
            let template = if dropped.len() > 1 { SEVERAL } else { MESSAGE };
            let message = template
                .with("name", name)
                .with("pattern", pattern)
                .with("line", first.rule.line());
            let is_guest = match agent.crawler() {
                Some(crawler) => {
                    matches!(crawler.purpose, Purpose::Social | Purpose::Ads | Purpose::Other)
                }
                // Most often it is the site's own search, or a partner's robot.
                None => {
                    policy.access() == Access::Open
                        && context
                            .outline
                            .own_records(&selection)
                            .any(|record| record.key.is_rule())
                }
            };
            report
                .add(Spot::Value(line), message, HELP)
                .worth_a_look_if(dropped.len() < blocked.len())
                .harmless_if(is_guest);
        } else if let Some(line) = policy.group_line().filter(|_| policy.access() != Access::Closed)
            && std::mem::take(&mut is_cut_short)
        {
            report.give_up(Spot::Value(line));
        }
    }
}
