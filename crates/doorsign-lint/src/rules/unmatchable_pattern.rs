use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "unmatchable-pattern",
    severity: Severity::Warning,
    what: "A pattern starts with neither `/` nor `*`, and has no likely meaning.",
    why: "It matches nothing. A robots.txt speaks only of its own host's paths.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: https://staging.example.com/\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "unmatchable-pattern": "the pattern matches nothing, since it starts with neither / nor *";
    HELP = "unmatchable-pattern.help": "write a path; another host needs a robots.txt of its own";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, pattern) in context.records(Key::is_rule) {
        let has_better_finding = || {
            super::template_variable::finds(record.key, pattern)
                || super::regular_expression::mark(record.key, pattern).is_some()
                || super::wide_character::first_in(pattern).is_some()
                || context.is_repaired(record.line)
        };
        if !matches!(pattern, [] | [b'/' | b'*', ..]) && !has_better_finding() {
            report.add(Spot::Value(record.line), MESSAGE, HELP);
        }
    }
}
