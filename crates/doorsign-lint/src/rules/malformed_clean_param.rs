use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "malformed-clean-param",
    severity: Severity::Warning,
    what: "A `Clean-param` is not names joined by `&`, and then perhaps one path, in at most 500 characters.",
    why: "Yandex skips the line or cleans other parameters than were meant, and the duplicate pages stay.",
    templates: TEMPLATES,
    bad: "Clean-param: utm_source, utm_medium\n",
    good: "Clean-param: utm_source&utm_medium\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "malformed-clean-param": "this is not parameter names joined by &, and then perhaps a path";
    HELP = "malformed-clean-param.help": "write it like \"Clean-param: ref&sid /forum/\"";
    TOO_LONG = "malformed-clean-param.too-long": "the line is longer than the 500 characters that Yandex reads";
    TOO_LONG_HELP = "malformed-clean-param.too-long-help": "spread the names over several lines";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, value) in context.records(|key| key == Key::CleanParam) {
        let text = String::from_utf8_lossy(value);
        if !is_well_formed(&text) {
            report.add(Spot::Value(record.line), MESSAGE, HELP);
        } else if text.chars().count() > LONGEST {
            report.add(Spot::Value(record.line), TOO_LONG, TOO_LONG_HELP);
        }
    }
}

pub(crate) const LONGEST: usize = 500;

pub(crate) fn is_well_formed(value: &str) -> bool {
    let are_names = |names: &str| {
        !names.contains([',', ';', '/', '=', '?']) && !names.trim_matches('&').is_empty()
    };
    match value.split_whitespace().take(3).collect::<Vec<_>>()[..] {
        [names] => are_names(names),
        [names, path] => are_names(names) && path.starts_with(['/', '*']),
        _ => false,
    }
}
