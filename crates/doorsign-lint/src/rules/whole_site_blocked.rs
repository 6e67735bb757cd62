use doorsign::Access;

use super::{Check, Rule};
use crate::Severity;
use crate::context::{Context, Report};

pub(super) static RULE: Rule = Rule {
    code: "whole-site-blocked",
    severity: Severity::Warning,
    what: "No robot may fetch anything.",
    why: "That is right for a staging site, and ruinous when the file reaches the real one.",
    help: "if this is meant, ignore the rule",
    bad: "User-agent: *\nDisallow: /\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    if context.star.access() == Access::Closed && !super::only_named_robots::admits_some(context) {
        report.add(context.star.check("/").line(), "every robot is shut out of the whole site");
    }
}
