use doorsign::{Agent, Dialect, excerpt};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::diff::paths::{Budget, compare_readings};
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "first-match-order",
    severity: Severity::Warning,
    what: "Robots that obey the first matching rule get another answer than those that obey the longest. It is a note unless the group names such a robot.",
    why: "Baidu's help says that the first rule wins, and so did the standard's early drafts.",
    templates: TEMPLATES,
    bad: "User-agent: Baiduspider\nDisallow: /a/\nAllow: /a/b\n",
    good: "User-agent: Baiduspider\nAllow: /a/b\nDisallow: /a/\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "first-match-order": "for {path}, first-match robots such as Baidu's obey line {line} instead";
    HELP = "first-match-order.help": "move this rule above the other";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    let mut budget = Budget::for_lint();
    for group in context.groups.iter().filter(|group| !group.is_signal(context.outline)) {
        let first_match = context.outline.compile_run(group.run, Dialect::Baidu);
        let agents = group
            .agents
            .iter()
            .map(|record| Agent::new(&String::from_utf8_lossy(context.outline.value(record))));
        let is_named = agents
            .filter_map(|agent| agent.crawler())
            .any(|crawler| crawler.dialect == Dialect::Baidu);
        for difference in compare_readings(&group.policy, &first_match, &mut budget) {
            if let (Some(longest), Some(first)) = (difference.old, difference.new) {
                let path = excerpt(difference.path.as_bytes());
                let message = MESSAGE.with("path", path).with("line", first.line());
                report.add(Spot::Directive(longest.line()), message, HELP).harmless_if(!is_named);
            }
        }
        if !budget.spend(0) {
            return report.give_up(
                group.agents.first().map_or(Spot::File, |agent| Spot::Directive(agent.line)),
            );
        }
    }
}
