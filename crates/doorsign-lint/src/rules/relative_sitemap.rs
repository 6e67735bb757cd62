use doorsign::syntax::{Key, after_authority};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "relative-sitemap",
    severity: Severity::Warning,
    what: "A `Sitemap` is not an absolute URL.",
    why: "The sitemap protocol asks for one, and search engines skip others.",
    templates: TEMPLATES,
    bad: "Sitemap: /sitemap.xml\n",
    good: "Sitemap: https://example.com/sitemap.xml\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "relative-sitemap": "the sitemap's address is not an absolute URL";
    HELP = "relative-sitemap.help": "write the whole URL, from https://";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, url) in context.records(|key| key == Key::Sitemap) {
        if after_authority(url).is_none() && !super::template_variable::finds(record.key, url) {
            report.add(Spot::Value(record.line), MESSAGE, HELP);
        }
    }
}
