use doorsign::{Crawler, Purpose, TRAINING_TOKEN};

use super::misspelt_training_token::is_near_token;
use super::{Check, Rule};
use crate::Severity;
use crate::context::{Context, is_shut};
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "missing-training-token",
    severity: Severity::Note,
    what: "The file blocks an AI training crawler by name, and lacks the AI training token.",
    why: "A name stops one crawler. The token refuses training to every operator that honours it, whichever of its crawlers fetched the page.",
    templates: TEMPLATES,
    bad: "User-agent: GPTBot\nDisallow: /\n",
    good: "User-agent: GPTBot\nDisallow: /\n\nUser-agent: __usage_ai-training\nDisallow: /\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "missing-training-token": "{name} is blocked, but AI training is not refused to other crawlers by the shared token";
    HELP = "missing-training-token.help": "add a group with \"User-agent: {token}\" and \"Disallow: /\", as doorsign edit --refuse train-ai does";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    if context.has_training_token() || context.named_agents().any(|(_, value)| is_near_token(value))
    {
        return;
    }
    let trainer = |value| {
        Crawler::find(str::from_utf8(value).ok()?)
            .filter(|known| known.purpose == Purpose::AiTraining)
    };
    let shut = context
        .groups
        .iter()
        .filter(|group| is_shut(&group.policy))
        .flat_map(|group| &group.agents);
    let mut blocked =
        shut.filter_map(|record| Some((record.line, trainer(context.outline.value(record))?)));
    if let Some((line, crawler)) = blocked.next() {
        let (message, help) =
            (MESSAGE.with("name", crawler.token), HELP.with("token", TRAINING_TOKEN));
        // One name may be a quarrel with one crawler, and not with training.
        let means_all = blocked.any(|(_, other)| other.operator != crawler.operator);
        report.add(Spot::Value(line), message, help).worth_a_look_if(means_all);
    }
}
