use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "unreadable-line",
    severity: Severity::Warning,
    what: "A line is neither `key: value` nor a comment.",
    why: "Crawlers skip it, so whatever it meant is lost.",
    templates: TEMPLATES,
    bad: "User-agent: *\nkeep out of /a\n",
    good: "User-agent: *\n# keep out of /a\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "unreadable-line": "this is not a \"key: value\" line";
    HELP = "unreadable-line.help": "start it with # if it is a comment";
    DATA = "unreadable-line.data": "this is JSON or XML, such as a server's error message, and no robots.txt";
    DATA_HELP = "unreadable-line.data-help": "serve a text file with rules, or answer 404";
    BINARY = "unreadable-line.binary": "this is binary data, or UTF-16 without a byte order mark";
    BINARY_HELP = "unreadable-line.binary-help": "save the file as UTF-8 text";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    let mut unreadable = context.records(|key| matches!(key, Key::Unreadable | Key::Unknown));
    if let Some((record, _)) = unreadable.find(|(_, text)| text.contains(&0)) {
        report.add(Spot::Directive(record.line), BINARY, BINARY_HELP);
        return;
    }
    if let Some(line) = start_of_data(context) {
        report.add(Spot::Directive(line), DATA, DATA_HELP);
        return;
    }
    for (record, _) in context.records(|key| key == Key::Unreadable) {
        report.add(Spot::Directive(record.line), MESSAGE, HELP);
    }
}

/// The first line of a file that opens as JSON or XML does, and holds no directive.
pub(super) fn start_of_data(context: &Context<'_>) -> Option<u32> {
    let (first, text) = context.records(|_| true).next()?;
    let mut directives = context.records(|key| !matches!(key, Key::Unreadable | Key::Unknown));
    (matches!(text, [b'{'] | [b'{', b'"', ..] | [b'<', ..]) && directives.next().is_none())
        .then_some(first.line)
}
