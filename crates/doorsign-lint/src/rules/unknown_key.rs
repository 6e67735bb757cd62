use doorsign::excerpt;
use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "unknown-key",
    severity: Severity::Warning,
    what: "A key is not one that crawlers know.",
    why: "Crawlers skip the line.",
    templates: TEMPLATES,
    bad: "User-agent: *\nBlock: /a\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "unknown-key": "the key {key} is unknown";
    HELP = "unknown-key.help": "remove it, or start it with # if it is a comment";
    BARE_URL = "unknown-key.bare-url": "a URL stands alone on the line";
    BARE_URL_HELP = "unknown-key.bare-url-help": "put \"Sitemap:\" before it if it is a sitemap";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    if context.outline.text.bytes.contains(&0)
        || super::unreadable_line::start_of_data(context).is_some()
    {
        return;
    }
    for (record, text) in context.records(|key| key == Key::Unknown) {
        let key = super::key_of(text);
        if key.eq_ignore_ascii_case(b"http") || key.eq_ignore_ascii_case(b"https") {
            report.add(Spot::Directive(record.line), BARE_URL, BARE_URL_HELP);
        } else if !super::dead_key::is_dead(key) {
            report.add(Spot::Key(record.line), MESSAGE.with("key", excerpt(key)), HELP);
        }
    }
}
