use std::collections::HashSet;

use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "modern-syntax",
    severity: Severity::Note,
    what: "The file uses `Allow` or wildcards.",
    why: "The standard of 1994 has neither. Every major crawler has both, but old tools skip `Allow` and take `*` literally.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /*.pdf$\n",
    good: "User-agent: *\nDisallow: /pdf/\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "modern-syntax": "robots that follow the 1994 standard know neither Allow nor wildcards";
    HELP = "modern-syntax.help": "nothing, unless such tools matter to you";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    let signals = context.groups.iter().filter(|group| group.is_signal(context.outline));
    let records = signals.flat_map(|group| context.outline.records_of(group.run));
    let signal_lines: HashSet<u32> = records.map(|record| record.line).collect();
    let mut rules =
        context.records(Key::is_rule).filter(|(record, _)| !signal_lines.contains(&record.line));
    // For a robot that skips it, a plain `Allow: /` changes nothing.
    let is_modern = |key, pattern: &[u8]| {
        (key == Key::Allow && pattern.len() > 1)
            || pattern.contains(&b'*')
            || pattern.ends_with(b"$")
    };
    if let Some((record, _)) = rules.find(|(record, pattern)| is_modern(record.key, pattern)) {
        report.add(Spot::Directive(record.line), MESSAGE, HELP);
    }
}
