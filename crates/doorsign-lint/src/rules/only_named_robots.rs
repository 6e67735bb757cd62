use doorsign::syntax::AgentValue;

use super::{Check, Rule};
use crate::Severity;
use crate::context::{Context, is_shut};
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "only-named-robots",
    severity: Severity::Note,
    what: "The file admits only the robots that it names.",
    why: "Every newcomer is blocked, new search engines and archives among them.",
    templates: TEMPLATES,
    bad: "User-agent: Googlebot\nDisallow:\n\nUser-agent: *\nDisallow: /\n",
    good: "User-agent: GPTBot\nDisallow: /\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "only-named-robots": "every robot that the file does not name is blocked";
    HELP = "only-named-robots.help": "to keep out only some robots, name those instead";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    if is_shut(&context.star) && admits_some(context) {
        report
            .add(
                context.star.check("/zq").line().map_or(Spot::File, Spot::Directive),
                MESSAGE,
                HELP,
            )
            .worth_a_look_if(true);
    }
}

pub(super) fn admits_some(context: &Context<'_>) -> bool {
    context.groups.iter().any(|group| {
        group.agents.iter().any(|record| AgentValue(context.outline.value(record)).is_robot())
            && !is_shut(&group.policy)
    })
}
