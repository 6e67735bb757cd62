use doorsign::excerpt;
use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "dead-key",
    severity: Severity::Warning,
    what: "A key that crawlers no longer read, or never did, such as `Noindex`. For `Host` it is a note.",
    why: "Google dropped `Noindex` in robots.txt in 2019, and Yandex dropped `Host` in 2018. The pages stay listed.",
    templates: TEMPLATES,
    bad: "User-agent: *\nNoindex: /a\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "dead-key": "no major crawler reads {key} in robots.txt";
    HELP = "dead-key.help": "put <meta name=\"robots\" content=\"noindex\"> or an X-Robots-Tag header on the pages instead";
    HOST = "dead-key.host": "only Yandex read Host, and it no longer does";
    HOST_HELP = "dead-key.host-help": "redirect mirrors to the main host";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, text) in context.records(|key| key == Key::Unknown) {
        if is_dead(super::key_of(text)) {
            report.add(
                Spot::Key(record.line),
                MESSAGE.with("key", excerpt(super::key_of(text))),
                HELP,
            );
        }
    }
    for (record, _) in context.records(|key| key == Key::Host) {
        report.add(Spot::Key(record.line), HOST, HOST_HELP).harmless_if(true);
    }
}

pub(super) fn is_dead(key: &[u8]) -> bool {
    ["noindex", "nofollow", "noarchive", "nosnippet", "index", "follow", "revisit-after"]
        .iter()
        .any(|dead| key.eq_ignore_ascii_case(dead.as_bytes()))
}
