use doorsign::{TRAINING_TOKEN, excerpt};

use super::misspelt_agent::letters;
use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "misspelt-training-token",
    severity: Severity::Warning,
    what: "A name is nearly the AI training token, and the file does not have the token too.",
    why: "The token is compared whole, so the group refuses nothing.",
    templates: TEMPLATES,
    bad: "User-agent: __usage_ai_training\nDisallow: /\n",
    good: "User-agent: __usage_ai-training\nDisallow: /\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "misspelt-training-token": "{name} is not the AI training token, so this group says nothing about training";
    HELP = "misspelt-training-token.help": "write \"User-agent: {token}\"";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    if context.has_training_token() {
        return;
    }
    for (record, value) in context.named_agents().filter(|(_, value)| is_near_token(value)) {
        let (message, help) =
            (MESSAGE.with("name", excerpt(value)), HELP.with("token", TRAINING_TOKEN));
        report.add(Spot::Value(record.line), message, help);
    }
}

/// Other marks between the words, a slip or two, or a word that is missing or out of place.
pub(super) fn is_near_token(value: &[u8]) -> bool {
    let (name, token) = (letters(&String::from_utf8_lossy(value)), letters(TRAINING_TOKEN));
    let is_slip = name.len().abs_diff(token.len()) <= 2 && strsim::osa_distance(&name, &token) <= 2;
    is_slip || name == "aitraining" || (name.starts_with("usage") && name.contains("train"))
}
