use doorsign::syntax::AgentValue;
use doorsign::{Crawler, Dialect, excerpt};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "name-google-cannot-match",
    severity: Severity::Warning,
    what: "A name holds a digit, a dot or a space. It is a note unless what is left names one of Google's own crawlers.",
    why: "Google's parser, which other crawlers use too, reads only letters, `-` and `_`. For it `MJ12bot` names `MJ`.",
    templates: TEMPLATES,
    bad: "User-agent: Googlebot Image\nDisallow: /\n",
    good: "User-agent: Googlebot-Image\nDisallow: /\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "name-google-cannot-match": "Google's parser reads the name {name} as {read}";
    HELP = "name-google-cannot-match.help": "check how the robot's operator spells its name";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, value) in context.named_agents() {
        let read = AgentValue(value).as_google_reads();
        if !matches!(value[read.len()..], [] | [b'/' | b'*', ..]) {
            let hits_google = Crawler::find(&String::from_utf8_lossy(read))
                .is_some_and(|crawler| crawler.dialect == Dialect::Google);
            let message = MESSAGE.with("name", excerpt(value)).with("read", excerpt(read));
            report.add(Spot::Value(record.line), message, HELP).harmless_if(!hits_google);
        }
    }
}
