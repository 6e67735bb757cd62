use doorsign::GOOGLE_FILE_BYTES;
use doorsign::syntax::Line;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "too-large-for-google",
    severity: Severity::Error,
    what: "The file is larger than 500 KiB.",
    why: "Google reads no further, and RFC 9309 asks no crawler to.",
    templates: TEMPLATES,
    bad: "(padded to 600 KiB)\nUser-agent: *\nDisallow: /a\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "too-large-for-google": "the file has {size} KiB, and Google stops at 500 KiB, in line {line}";
    HELP = "too-large-for-google.help": "replace lists of URLs with patterns, or with noindex tags";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    if context.file.len() > GOOGLE_FILE_BYTES {
        let line = Line::all(&context.file[..GOOGLE_FILE_BYTES]).count();
        let size = context.file.len() / 1024;
        report.add(Spot::File, MESSAGE.with("size", size).with("line", line), HELP);
    }
}
