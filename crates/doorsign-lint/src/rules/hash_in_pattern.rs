use doorsign::excerpt;
use doorsign::syntax::{Key, Line, Parts};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "hash-in-pattern",
    severity: Severity::Warning,
    what: "A `#` is written as a part of a pattern.",
    why: "It starts a comment, so the rule covers more than it seems to: `Disallow: /#top` blocks the whole site. Crawlers never send fragments.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /shop/#reviews\n",
    good: "User-agent: *\nDisallow: /shop/ # reviews\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "hash-in-pattern": "the # starts a comment, so the pattern is just {pattern}";
    HELP = "hash-in-pattern.help": "remove the rule, or put a space before a real comment";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    let text = &context.outline.text.bytes;
    for (number, line) in (1..).zip(Line::all(text)) {
        let line = &text[line.span];
        if let Some((key, value)) = Parts::of(line).pair
            && Key::exact(&line[key]).is_some_and(Key::is_rule)
            && matches!(line[value.end..], [b'#', next, ..] if next.is_ascii_graphic() && !value.is_empty())
        {
            report.add(Spot::Hash(number), MESSAGE.with("pattern", excerpt(&line[value])), HELP);
        }
    }
}
