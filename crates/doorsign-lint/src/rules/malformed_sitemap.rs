use doorsign::excerpt;
use doorsign::syntax::{Key, after_authority};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::context::host_of;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "malformed-sitemap",
    severity: Severity::Warning,
    what: "A `Sitemap` line holds two URLs, or its scheme or origin twice.",
    why: "Crawlers read the line as one URL, which does not exist.",
    templates: TEMPLATES,
    bad: "Sitemap: https://example.com/a.xml, https://example.com/b.xml\n",
    good: "Sitemap: https://example.com/a.xml\nSitemap: https://example.com/b.xml\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "malformed-sitemap": "the line holds more than one URL";
    HELP = "malformed-sitemap.help": "give each sitemap a Sitemap line of its own";
    DOUBLED = "malformed-sitemap.doubled": "the URL starts twice";
    DOUBLED_HELP = "malformed-sitemap.doubled-help": "write {url}";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, value) in context.records(|key| key == Key::Sitemap) {
        let text = String::from_utf8_lossy(value);
        let starts = |at: &usize| {
            ["http://", "https://"].iter().any(|scheme| text[*at..].starts_with(scheme))
        };
        let Some(second) =
            text.match_indices("http").map(|(at, _)| at).filter(starts).find(|&at| at > 0)
        else {
            continue;
        };
        let (first, rest) = text.split_at(second);
        let is_bare_origin = after_authority(first.as_bytes()).is_some_and(|path| path.len() <= 1);
        // A URL in a query or below a path may be an argument: `/map?site=https://a.example`.
        if context.is_repaired(record.line) || first.ends_with('=') {
            continue;
        } else if first.ends_with([',', ';', '|', ' ', '\t']) || first.ends_with(".xml") {
            report.add(Spot::Value(record.line), MESSAGE, HELP);
        } else if first.ends_with("://")
            || (is_bare_origin
                && (!first.ends_with('/') || host_of(first.as_bytes()) == host_of(rest.as_bytes())))
        {
            report.add(
                Spot::Value(record.line),
                DOUBLED,
                DOUBLED_HELP.with("url", excerpt(rest.as_bytes())),
            );
        }
    }
}
