//! The rules that are repairs: the engine finds them, and each has a fix.

use std::collections::HashMap;

use doorsign::syntax::{AgentValue, Change, Key, Mend, Repair};
use doorsign::{Access, excerpt};

use super::{Check, Rule};
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;
use crate::{Phrase, Severity, Template};

templates! {
    SHUT_OUT = "schedule-only-group.shut-out": "its group has no rule, so it runs into the next group, which blocks its robots from the whole site";
    GETS_RULES = "schedule-only-group.gets-rules": "its group has no rule, so it runs into the next group and gets that group's rules";
    REMOVE = "repair.remove": "remove it";
    WRITE_ONE = "repair.write-one": "write {first}";
    WRITE_TWO = "repair.write-two": "write {first}, then {second}";
    WRITE_THREE = "repair.write-three": "write {first}, then {second}, then {third}";
    WRITE_MORE = "repair.write-more": "write {first}, then {second}, then {third} and so on";
    ADD_ABOVE = "repair.add-above": "add {directive} above it";
    ADD_BELOW = "repair.add-below": "add {directive} below it";
}

/// The message of a repair's rule, in the words of the engine's own notices.
pub(super) fn fault(rule: &Rule, repair: Repair) -> Template {
    Template { code: rule.code, text: repair.fault() }
}

pub(crate) fn report_repair(repair: Repair, context: &Context<'_>, report: &mut Report<'_>) {
    // A file may be one group with thousands of such lines, and `access` reads all of its rules.
    let (mut accesses, mut of_star) = (HashMap::new(), HashMap::new());
    for mend in context.meant.mends.iter().filter(|mend| mend.repairs.has(repair)) {
        let (mut message, mut harmless) = (fault(report.rule, repair), false);
        if repair == Repair::ScheduleOnlyGroup {
            let group = context
                .groups
                .partition_point(|group| group.agents[0].line <= mend.line)
                .checked_sub(1);
            let access = group.map(|group| {
                *accesses.entry(group).or_insert_with(|| context.groups[group].policy.access())
            });
            match access {
                Some(Access::Closed) => message = SHUT_OUT,
                Some(Access::Partial) => {
                    // A robot with a delay of its own is meant to keep the rules for everyone.
                    harmless = group.is_some_and(|group| {
                        *of_star.entry(group).or_insert_with(|| has_rules_of_star(context, group))
                    });
                    message = GETS_RULES;
                }
                _ => harmless = true,
            }
        }
        report.add(Spot::Repair(mend.line, repair), message, advice(mend)).harmless_if(harmless);
    }
}

fn has_rules_of_star(context: &Context<'_>, group: usize) -> bool {
    let mut records = context.outline.records_of(context.groups[group].run).iter();
    records.any(|record| {
        record.key == Key::UserAgent && AgentValue(context.outline.value(record)).is_star()
    })
}

fn advice(mend: &Mend) -> Phrase {
    match mend.change {
        Change::InsertAbove => ADD_ABOVE.with("directive", excerpt(&mend.text)),
        Change::InsertBelow => ADD_BELOW.with("directive", excerpt(&mend.text)),
        Change::Replace if mend.text.is_empty() => REMOVE.into(),
        Change::Replace => {
            let lines = mend.text.split(|&byte| byte == b'\n');
            let template = match lines.clone().take(4).count() {
                1 => WRITE_ONE,
                2 => WRITE_TWO,
                3 => WRITE_THREE,
                _ => WRITE_MORE,
            };
            let values = ["first", "second", "third"].into_iter().zip(lines.map(excerpt));
            Phrase { template, values: values.collect() }
        }
    }
}

pub(super) static RULES: [Rule; 19] = [
    Rule {
        code: "stray-bytes",
        severity: Severity::Error,
        what: "Non-ASCII bytes, such as a second byte order mark, stand before a key.",
        why: "Strict crawlers skip the line, so it has no effect for them.",
        templates: &[],
        bad: "ï»¿User-agent: *\nDisallow: /a\n",
        good: "User-agent: *\nDisallow: /a\n",
        check: Check::Repair(Repair::StrayBytes),
    },
    Rule {
        code: "misspelt-key",
        severity: Severity::Error,
        what: "A key is misspelt.",
        why: "Google forgives a few misspellings. Most crawlers skip the line.",
        templates: &[],
        bad: "User-agent: *\nDisalow: /a\n",
        good: "User-agent: *\nDisallow: /a\n",
        check: Check::Repair(Repair::MisspeltKey),
    },
    Rule {
        code: "missing-colon",
        severity: Severity::Error,
        what: "No colon follows a key.",
        why: "Strict crawlers skip the line, so it has no effect for them.",
        templates: &[],
        bad: "User-agent: *\nDisallow /a\n",
        good: "User-agent: *\nDisallow: /a\n",
        check: Check::Repair(Repair::MissingColon),
    },
    Rule {
        code: "wide-colon",
        severity: Severity::Error,
        what: "The colon is a full-width one, as Chinese and Japanese keyboards type it.",
        why: "Strict crawlers skip the line, so it has no effect for them.",
        templates: &[],
        bad: "User-agent: *\nDisallow：/a\n",
        good: "User-agent: *\nDisallow: /a\n",
        check: Check::Repair(Repair::WideColon),
    },
    Rule {
        code: "invisible-space",
        severity: Severity::Error,
        what: "A Unicode space or a zero-width mark stands beside a key or a value, as one does after `/a` below.",
        why: "Crawlers take it for a part of the key or the path.",
        templates: &[],
        bad: "User-agent: *\nDisallow: /a\u{200B}\n",
        good: "User-agent: *\nDisallow: /a\n",
        check: Check::Repair(Repair::InvisibleSpace),
    },
    Rule {
        code: "foreign-prose",
        severity: Severity::Error,
        what: "Non-ASCII words that cannot be the end of a path follow an ASCII value, with no `#` before them.",
        why: "Tutorials print rules so, but crawlers take the words for a part of the value.",
        templates: &[],
        bad: "User-agent: *\nDisallow: /a/ 后台\n",
        good: "User-agent: *\nDisallow: /a/ # 后台\n",
        check: Check::Repair(Repair::ForeignProse),
    },
    Rule {
        code: "bare-extension",
        severity: Severity::Error,
        what: "A pattern is just an extension and `$`.",
        why: "Only Baidu reads it as meant. For others a pattern starts at the path's first byte.",
        templates: &[],
        bad: "User-agent: *\nDisallow: .gif$\n",
        good: "User-agent: *\nDisallow: *.gif$\n",
        check: Check::Repair(Repair::BareExtension),
    },
    Rule {
        code: "two-directives",
        severity: Severity::Warning,
        what: "Two directives share a line.",
        why: "Crawlers take the second for a part of the first one's value.",
        templates: &[],
        bad: "User-agent: * Disallow: /a\n",
        good: "User-agent: *\nDisallow: /a\n",
        check: Check::Repair(Repair::TwoDirectives),
    },
    Rule {
        code: "several-paths",
        severity: Severity::Warning,
        what: "A rule lists several paths.",
        why: "Crawlers read one path with spaces in it, so none of them is covered.",
        templates: &[],
        bad: "User-agent: *\nDisallow: /a/ /b/\n",
        good: "User-agent: *\nDisallow: /a/\nDisallow: /b/\n",
        check: Check::Repair(Repair::SeveralPaths),
    },
    Rule {
        code: "stray-space",
        severity: Severity::Warning,
        what: "A pattern holds a space beside its first slash or a wildcard.",
        why: "As written, the rule does not match the URLs that it was meant for.",
        templates: &[],
        bad: "User-agent: *\nDisallow: / *?\n",
        good: "User-agent: *\nDisallow: /*?\n",
        check: Check::Repair(Repair::StraySpace),
    },
    Rule {
        code: "prose-after-value",
        severity: Severity::Warning,
        what: "Words follow a value, with no `#` before them.",
        why: "Crawlers take the words for a part of the value.",
        templates: &[],
        bad: "User-agent: *\nDisallow: /a/ keep out\n",
        good: "User-agent: *\nDisallow: /a/ # keep out\n",
        check: Check::Repair(Repair::Prose),
    },
    Rule {
        code: "lost-star",
        severity: Severity::Warning,
        what: "A pattern is a slash, a page or media extension, and `$`.",
        why: "It matches only a file with no name. Web pages that print examples often swallow the `*`.",
        templates: &[],
        bad: "User-agent: *\nDisallow: /.jpg$\n",
        good: "User-agent: *\nDisallow: /*.jpg$\n",
        check: Check::Repair(Repair::LostStar),
    },
    Rule {
        code: "empty-agent",
        severity: Severity::Warning,
        what: "A `User-agent` line has no value.",
        why: "Its group binds nobody.",
        templates: &[],
        bad: "User-agent:\nDisallow: /a\n",
        good: "User-agent: *\nDisallow: /a\n",
        check: Check::Repair(Repair::EmptyAgent),
    },
    Rule {
        code: "agent-list",
        severity: Severity::Warning,
        what: "A `User-agent` line lists several robots.",
        why: "Most crawlers read one name, so at best the first robot obeys.",
        templates: &[],
        bad: "User-agent: GPTBot, CCBot\nDisallow: /\n",
        good: "User-agent: GPTBot\nUser-agent: CCBot\nDisallow: /\n",
        check: Check::Repair(Repair::AgentList),
    },
    Rule {
        code: "full-url",
        severity: Severity::Warning,
        what: "A rule holds a URL of this site instead of a path.",
        why: "Rules are compared with paths, so it matches nothing.",
        templates: &[],
        bad: "User-agent: *\nDisallow: https://example.com/a\n",
        good: "User-agent: *\nDisallow: /a\n",
        check: Check::Repair(Repair::FullUrl),
    },
    Rule {
        code: "leading-query",
        severity: Severity::Warning,
        what: "A pattern starts with `?` or `&`.",
        why: "Every path starts with a slash, so it matches nothing.",
        templates: &[],
        bad: "User-agent: *\nDisallow: ?sid=\n",
        good: "User-agent: *\nDisallow: /*?sid=\n",
        check: Check::Repair(Repair::LeadingQuery),
    },
    Rule {
        code: "missing-slash",
        severity: Severity::Warning,
        what: "A pattern does not start with a slash.",
        why: "Every path does, so it matches nothing.",
        templates: &[],
        bad: "User-agent: *\nDisallow: drafts/\n",
        good: "User-agent: *\nDisallow: /drafts/\n",
        check: Check::Repair(Repair::MissingSlash),
    },
    Rule {
        code: "rule-above-groups",
        severity: Severity::Warning,
        what: "A rule, schedule or signal stands above the first `User-agent` line.",
        why: "It belongs to no group, and crawlers drop it.",
        templates: &[],
        bad: "Disallow: /a\n",
        good: "User-agent: *\nDisallow: /a\n",
        check: Check::Repair(Repair::RuleAboveGroups),
    },
    Rule {
        code: "schedule-only-group",
        severity: Severity::Warning,
        what: "A group holds a schedule or a signal, but no rule. It is a note if the next group forbids nothing, or is the one for `*` and leaves the site open.",
        why: "Only a rule ends a list of `User-agent` lines, so its robots get the rules of the next group.",
        templates: &[],
        bad: "User-agent: AhrefsBot\nCrawl-delay: 5\n\nUser-agent: GPTBot\nDisallow: /\n",
        good: "User-agent: AhrefsBot\nCrawl-delay: 5\nDisallow:\n\nUser-agent: GPTBot\nDisallow: /\n",
        check: Check::Repair(Repair::ScheduleOnlyGroup),
    },
];
