use doorsign::excerpt;
use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "senseless-value",
    severity: Severity::Warning,
    what: "A schedule or signal line has a value that makes no sense.",
    why: "Crawlers ignore it, and some crash on it.",
    templates: TEMPLATES,
    bad: "User-agent: *\nCrawl-delay: soon\n",
    good: "User-agent: *\nCrawl-delay: 5\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "senseless-value": "{value} makes no sense as a {key}";
    HELP = "senseless-value.help": "write it like \"{key}: {example}\"";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, value) in context.records(Key::binds_agents_above) {
        if record.key.cannot_take(value) && !context.is_repaired(record.line) {
            let example = super::example_value(record.key);
            let key = record.key.name();
            report.add(
                Spot::Value(record.line),
                MESSAGE.with("value", excerpt(value)).with("key", key),
                HELP.with("key", key).with("example", example),
            );
        }
    }
}
