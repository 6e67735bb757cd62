use doorsign::inspect::Inspector;
use doorsign::syntax::{AgentValue, Key, Record};
use doorsign::{Access, Pattern, excerpt};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "stranded-rule",
    severity: Severity::Warning,
    what: "A rule at the end of the file joins a named robot's group, where it changes nothing.",
    why: "It was most likely meant for every robot. Neither a blank line nor a `Sitemap` ends a group.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /a\n\nUser-agent: GPTBot\nDisallow: /\n\nDisallow: /b\n",
    good: "User-agent: *\nDisallow: /a\nDisallow: /b\n\nUser-agent: GPTBot\nDisallow: /\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "stranded-rule": "this rule belongs to the group of {name} (line {line}), where it changes nothing";
    HELP = "stranded-rule.help": "move it into the * group";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    /// More rules than this, with no gap above them, are rather a copy of another group's.
    const MOST_APPENDED: usize = 3;
    const MOST_TRIED: usize = 200;

    let Some(group) = context.groups.last() else { return };
    let value = |record: &Record| context.outline.value(record);
    let allows_all = match group.policy.access() {
        _ if group.agents.iter().any(|agent| AgentValue(value(agent)).is_star()) => return,
        Access::Open => true,
        Access::Closed => false,
        _ => return,
    };
    let rules: Vec<&Record> = context
        .outline
        .records_of(group.run)
        .iter()
        .filter(|record| record.key.is_rule())
        .collect();
    let (Some(agent), [first, added @ ..]) = (group.agents.last(), &rules[..]) else { return };
    let is_set_apart = added.first().is_some_and(|next| next.line > first.line + 1);
    if !is_for_all(value(first)) || !(is_set_apart || (!allows_all && added.len() <= MOST_APPENDED))
    {
        return;
    }
    let would_count_for_star = |record: &&&Record| {
        let verdict =
            |path: Vec<u8>| Inspector(&context.star).decide(&path).is_none_or(|rule| rule.allows);
        !is_for_all(value(record))
            && (record.key == Key::Allow) == allows_all
            && Inspector::witnesses(&Pattern::new(value(record)))
                .map(verdict)
                .any(|allowed| allowed != allows_all)
    };
    if let Some(record) = added.iter().take(MOST_TRIED).find(would_count_for_star) {
        let message = MESSAGE.with("name", excerpt(value(agent))).with("line", agent.line);
        report.add(Spot::Directive(record.line), message, HELP);
    } else if let Some(untried) = added.get(MOST_TRIED) {
        report.give_up(Spot::Directive(untried.line));
    }
}

fn is_for_all(pattern: &[u8]) -> bool {
    matches!(pattern, b"" | b"/" | b"/*" | b"*")
}
