use doorsign::excerpt;
use doorsign::syntax::after_authority;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "not-at-root",
    severity: Severity::Error,
    what: "The file's URL is not `/robots.txt`.",
    why: "Crawlers look only at the root of each scheme, host and port.",
    templates: TEMPLATES,
    bad: "(at https://example.com/shop/robots.txt)\nUser-agent: *\nDisallow: /a\n",
    good: "(at https://example.com/robots.txt)\nUser-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "not-at-root": "the file is at {path}, where no crawler looks";
    HELP = "not-at-root.help": "serve it at /robots.txt";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    if let Some(path) = context.location.and_then(|location| after_authority(location.as_bytes()))
        && !path.eq_ignore_ascii_case(b"/robots.txt")
    {
        report.add(Spot::File, MESSAGE.with("path", excerpt(path)), HELP);
    }
}
