use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "too-large-for-baidu",
    severity: Severity::Note,
    what: "The file is larger than 48 KB, or a path is longer than 250 characters.",
    why: "Baidu's checker reads no further. Its crawler is not known to stop there.",
    templates: TEMPLATES,
    bad: "(padded to 50 KiB)\nUser-agent: *\nDisallow: /a\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "too-large-for-baidu": "the file is larger than the 48 KB that Baidu's checker reads";
    HELP = "too-large-for-baidu.help": "shorten it if you rely on Baidu's checker";
    LONG_PATH = "too-large-for-baidu.long-path": "the path is longer than the 250 characters that Baidu's checker reads";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    if context.file.len() > 48 * 1024 {
        report.add(Spot::File, MESSAGE, HELP);
    }
    for (record, pattern) in context.records(Key::is_rule) {
        if pattern.len() > 250 && String::from_utf8_lossy(pattern).chars().count() > 250 {
            report.add(Spot::Value(record.line), LONG_PATH, HELP);
        }
    }
}
