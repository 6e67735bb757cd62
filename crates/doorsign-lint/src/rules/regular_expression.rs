use doorsign::excerpt;
use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "regular-expression",
    severity: Severity::Warning,
    what: "A pattern or a name is written as a regular expression, or with its escapes.",
    why: "Only `*` and a final `$` are special, and only in a path. Crawlers take the rest literally, so the line matches nothing.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /p/[0-9]+/print\n",
    good: "User-agent: *\nDisallow: /p/*/print\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "regular-expression": "{mark} is taken literally, since robots.txt has no regular expressions";
    HELP = "regular-expression.help": "use * for any text, a line for each alternative, and no backslashes";
    AGENT_HELP = "regular-expression.agent-help": "write each robot's plain name on a line of its own";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, value) in context.records(|key| key.is_rule() || key == Key::UserAgent) {
        if let Some(mark) = mark(record.key, value) {
            let help = if record.key.is_rule() { HELP } else { AGENT_HELP };
            report.add(Spot::Value(record.line), MESSAGE.with("mark", excerpt(mark)), help);
        }
    }
}

/// The first piece of a regular expression. Real URLs hold `[]`, `|`, `+` and `()`, so those alone
/// are none.
pub(super) fn mark(key: Key, value: &[u8]) -> Option<&[u8]> {
    let mut in_brackets = false;
    (0..value.len()).find_map(|at| {
        let (before, rest) = value.split_at(at);
        in_brackets = (in_brackets || rest[0] == b'(') && rest[0] != b')';
        let length = match rest {
            [b'^', ..] if matches!(before, [] | [b'/']) => 1,
            [b'\\', _, ..] if key == Key::UserAgent => 2,
            [b'|', ..] if key == Key::UserAgent => 1,
            [b'.', b'*', ..] | [b'[', b'N', b'C', ..] if key == Key::UserAgent => {
                2 + usize::from(rest[0] == b'[')
            }
            _ if key == Key::UserAgent => return None,
            [b'\\', b'.' | b'?' | b'/' | b'+' | b'-' | b'=' | b'&' | b'$', ..] => 2,
            [b'\\', b'd' | b'w', after @ ..]
                if !after.first().is_some_and(u8::is_ascii_alphabetic) =>
            {
                2
            }
            [b'0', b'-', b'9', ..]
            | [b'1', b'-', b'9', ..]
            | [b'a', b'-', b'z', ..]
            | [b'A', b'-', b'Z', ..]
                if matches!(before, [.., b'['] | [.., b'[', b'_' | b'^']) =>
            {
                3
            }
            [b'(', b'?', b':' | b'!' | b'i', ..] | [b'(', b'.', b'*' | b'+', ..] => 3,
            [b'[', b'^', ..] | [b'.', b'+', ..] if before.ends_with(b"/") => 2,
            // `/.*` and `/*/.*` close hidden files, and `/index.*` any extension.
            [b'.', b'*', after @ ..]
                if matches!(before, [.., b'/' | b'=' | b'?'])
                    && (!after.is_empty() || !matches!(before, [b'/'] | [.., b'*', b'/'])) =>
            {
                2
            }
            [b'|', ..] if in_brackets => 1,
            _ => return None,
        };
        Some(&rest[..length])
    })
}
