use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "template-variable",
    severity: Severity::Warning,
    what: "A value holds a template's variable. In a rule with a `*`, which most often closes URLs that a script leaks, it is passed over.",
    why: "The template was published without being filled in. Crawlers take the variable literally.",
    templates: TEMPLATES,
    bad: "Sitemap: {{ site.url }}/sitemap.xml\n",
    good: "Sitemap: https://example.com/sitemap.xml\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "template-variable": "this holds a template variable that was never filled in";
    HELP = "template-variable.help": "render the template before publishing it, or write the value";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, value) in
        context.records(|key| !matches!(key, Key::Comment | Key::Unknown | Key::Unreadable))
    {
        if finds(record.key, value) {
            report.add(Spot::Value(record.line), MESSAGE, HELP);
        }
    }
}

pub(super) fn finds(key: Key, value: &[u8]) -> bool {
    const MARKS: [(&str, &str); 5] =
        [("{{", "}}"), ("{%", "%}"), ("${", "}"), ("<%", "%>"), ("<?", "?>")];

    let text = String::from_utf8_lossy(value);
    let encloses = |(open, close): (&str, &str)| {
        text.split_once(open).is_some_and(|(_, rest)| rest.contains(close))
    };
    if key.is_rule() {
        return !text.contains('*') && MARKS.into_iter().any(encloses);
    }
    // `$HOST`, `%SITE_URL%`, `{domain}` or `undefined` where the host belongs.
    let host = text
        .split_once("://")
        .map_or(&*text, |(_, rest)| rest)
        .split('/')
        .next()
        .unwrap_or_default();
    let lacks_host =
        host.starts_with(['$', '%', '{', '<']) || ["undefined", "null", "None"].contains(&host);
    MARKS.into_iter().any(encloses) || (matches!(key, Key::Sitemap | Key::Host) && lacks_host)
}
