use doorsign::Access;

use super::{Check, Rule};
use crate::Severity;
use crate::context::{Context, is_shut};
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "whole-site-blocked",
    severity: Severity::Warning,
    what: "No robot may fetch anything, or anything but a file or two.",
    why: "That is right for a staging site, and ruinous when the file reaches the real one.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "whole-site-blocked": "every robot is blocked from the whole site";
    NEARLY = "whole-site-blocked.nearly": "every robot is blocked from the whole site except for a file or two";
    HELP = "whole-site-blocked.help": "if this is meant, add \"# doorsign: ignore whole-site-blocked\"";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    if applies(context) {
        let message = if context.star.access() == Access::Closed { MESSAGE } else { NEARLY };
        report.add(
            context.star.check("/zq").line().map_or(Spot::File, Spot::Directive),
            message,
            HELP,
        );
    }
}

pub(super) fn applies(context: &Context<'_>) -> bool {
    is_shut(&context.star) && !super::only_named_robots::admits_some(context)
}
