use doorsign::excerpt;
use doorsign::inspect::Inspector;
use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::context::{host_of, is_shut};
use crate::diff::paths::Budget;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "blocked-sitemap",
    severity: Severity::Warning,
    what: "The file disallows a sitemap that it names.",
    why: "Google obeys robots.txt when it fetches a sitemap, so it never reads this one.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /*.xml$\nSitemap: https://example.com/sitemap.xml\n",
    good: "User-agent: *\nDisallow: /feed.xml\nSitemap: https://example.com/sitemap.xml\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "blocked-sitemap": "line {line} ({rule}) keeps Googlebot from this sitemap";
    HELP = "blocked-sitemap.help": "add an Allow for the sitemap's path";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    let (policy, mut budget) = (&context.googlebot, Budget::for_lint());
    let Some(own_host) = context.own_host().filter(|_| !is_shut(policy)) else { return };
    for (record, url) in context.records(|key| key == Key::Sitemap) {
        if !budget.spend(Inspector(policy).cost_of_deciding()) {
            return report.give_up(Spot::Directive(record.line));
        }
        let decision = policy.check(url);
        if let Some(rule) = decision.rule().filter(|_| !decision.allowed())
            && host_of(url).is_some_and(|host| host == own_host)
        {
            let message = MESSAGE
                .with("line", rule.line())
                .with("rule", excerpt(rule.to_string().as_bytes()));
            report.add(Spot::Value(record.line), message, HELP);
        }
    }
}
