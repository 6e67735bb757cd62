use doorsign::inspect::Inspector;
use doorsign::syntax::Key;
use doorsign::{Pattern, excerpt};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::diff::paths::Budget;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "dead-rule",
    severity: Severity::Warning,
    what: "A rule can never decide anything. It is a note if the rule that outranks it says the same.",
    why: "Another rule matches all of its paths, and is longer or wins the tie.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /a\nAllow: /a\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "dead-rule": "this rule never decides, since line {line} ({rule}) always outranks it";
    HELP = "dead-rule.help": "remove one of the two, or make this one longer";
    REPEATED = "dead-rule.repeated": "this rule never decides, since line {line} ({rule}) says the same";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    let mut budget = Budget::for_lint();
    for group in &context.groups {
        let inspector = Inspector(&group.policy);
        for record in context
            .outline
            .records_of(group.run)
            .iter()
            .filter(|record| record.key.is_rule() && !context.outline.value(record).is_empty())
        {
            let pattern = Pattern::new(context.outline.value(record));
            if !budget.spend(inspector.cost_of_deciding()) {
                return report.give_up(Spot::Directive(record.line));
            }
            let winners: Vec<_> =
                Inspector::witnesses(&pattern).filter_map(|path| inspector.decide(&path)).collect();
            if let Some(winner) = winners
                .first()
                .filter(|_| winners.iter().all(|winner| winner.rule.line() != record.line))
            {
                let agrees =
                    winners.iter().all(|winner| winner.allows == (record.key == Key::Allow));
                let (line, rule) =
                    (winner.rule.line(), excerpt(winner.rule.to_string().as_bytes()));
                let template = if agrees { REPEATED } else { MESSAGE };
                report
                    .add(
                        Spot::Directive(record.line),
                        template.with("line", line).with("rule", rule),
                        HELP,
                    )
                    .harmless_if(agrees);
            }
        }
    }
}
