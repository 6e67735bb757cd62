use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "wide-character",
    severity: Severity::Warning,
    what: "A full-width `＊`, `？`, `＄` or `／` stands for the ASCII one, as Chinese and Japanese keyboards type them.",
    why: "Crawlers take it for an ordinary character, so the line matches nothing.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /＊？sort=\n",
    good: "User-agent: *\nDisallow: /*?sort=\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "wide-character": "{wide} is a full-width character, not {plain}";
    HELP = "wide-character.help": "type it with the input method switched off";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, value) in context.records(|key| key.is_rule() || key == Key::UserAgent) {
        if let Some((wide, plain)) = first_in(value) {
            report.add(
                Spot::Value(record.line),
                MESSAGE.with("wide", wide).with("plain", plain),
                HELP,
            );
        }
    }
}

pub(super) fn first_in(value: &[u8]) -> Option<(char, char)> {
    const WIDE: [(char, char, &[u8]); 4] = [
        ('＊', '*', b"\xA3\xAA"),
        ('？', '?', b"\xA3\xBF"),
        ('＄', '$', b"\xA1\xE7"),
        ('／', '/', b"\xA3\xAF"),
    ];

    let found = |(wide, _, gbk): &(char, char, &[u8])| match str::from_utf8(value) {
        // A title in a path may well end in a question mark.
        Ok(text) => text.split_once(*wide).is_some_and(|(before, after)| {
            *wide == '＊'
                || after.contains('=')
                || before.chars().next_back().is_none_or(|last| last.is_ascii())
        }),
        Err(_) => value
            .iter()
            .position(|byte| !byte.is_ascii())
            .is_some_and(|at| value[at..].starts_with(gbk)),
    };
    WIDE.into_iter().find(found).map(|(wide, plain, _)| (wide, plain))
}
