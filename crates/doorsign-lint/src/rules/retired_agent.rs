use doorsign::excerpt;
use doorsign::syntax::{AgentValue, Key};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::context::is_shut;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "retired-agent",
    severity: Severity::Warning,
    what: "An AI crawler is blocked only by a name that it no longer uses.",
    why: "It looks for its present name, finds no group of its own, and comes in.",
    templates: TEMPLATES,
    bad: "User-agent: anthropic-ai\nDisallow: /\n",
    good: "User-agent: ClaudeBot\nDisallow: /\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "retired-agent": "{name} is a retired name, and {crawler} is not blocked";
    HELP = "retired-agent.help": "add \"User-agent: {crawler}\" to this group";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    /// Each present name, and those that it replaced.
    const RENAMED: [(&str, &[&str]); 1] = [("ClaudeBot", &["anthropic-ai", "Claude-Web"])];

    let line_naming = |name| {
        context
            .records(|key| key == Key::UserAgent)
            .find(|(_, value)| AgentValue(value).names(name))
    };
    let is_out = |name: &str| is_shut(&context.robots.for_agent(name));
    for (present, retired) in RENAMED {
        // A group for the present name shows that the owner knows it.
        if line_naming(present).is_none()
            && let Some((record, name)) =
                retired.iter().find_map(|name| line_naming(name).filter(|_| is_out(name)))
            && !is_out(present)
        {
            let message = MESSAGE.with("name", excerpt(name)).with("crawler", present);
            report.add(Spot::Value(record.line), message, HELP.with("crawler", present));
        }
    }
}
