use doorsign::Window;
use doorsign::syntax::ScheduleEntry;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "overlapping-schedule",
    severity: Severity::Warning,
    what: "Two schedule lines of one kind cover the same time. It is a note if they agree, as Visit-time windows always do.",
    why: "Crawlers differ on which counts: the first, the last or the slowest.",
    templates: TEMPLATES,
    bad: "User-agent: *\nRequest-rate: 1/5s 0100-0800\nRequest-rate: 1/10s 0700-1200\n",
    good: "User-agent: *\nRequest-rate: 1/5s 0100-0659\nRequest-rate: 1/10s 0700-1200\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "overlapping-schedule": "line {line} covers some of the same time";
    HELP = "overlapping-schedule.help": "keep one line for each time of day";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    /// Real files have a handful, and comparing all pairs of thousands would be slow.
    const MOST_COMPARED: usize = 100;

    for run in 0..context.outline.runs.len() as u32 {
        let records =
            context.outline.records_of(run).iter().filter(|record| record.key.is_schedule());
        let mut entries: Vec<_> = records
            .filter_map(|record| {
                Some((
                    record.line,
                    ScheduleEntry::parse(record.key, context.outline.value(record))?,
                ))
            })
            .take(MOST_COMPARED + 1)
            .collect();
        if let Some((line, _)) = entries.split_off(entries.len().min(MOST_COMPARED)).pop() {
            report.give_up(Spot::Directive(line));
        }
        for (place, &(line, entry)) in entries.iter().enumerate() {
            if let Some((other, agrees)) = entries[..place]
                .iter()
                .find_map(|&(other, earlier)| Some((other, clash(earlier, entry)?)))
            {
                report
                    .add(Spot::Value(line), MESSAGE.with("line", other), HELP)
                    .harmless_if(agrees);
            }
        }
    }
}

/// Whether two entries agree, if they cover the same time.
fn clash(earlier: ScheduleEntry, later: ScheduleEntry) -> Option<bool> {
    let overlap = |left: Window, right: Window| {
        left.contains(super::minute(right.first_minute()))
            || right.contains(super::minute(left.first_minute()))
    };
    match (earlier, later) {
        (ScheduleEntry::Delay(left), ScheduleEntry::Delay(right)) => Some(left == right),
        (ScheduleEntry::Visit(left), ScheduleEntry::Visit(right)) => {
            overlap(left, right).then_some(true)
        }
        (ScheduleEntry::Rate(left), ScheduleEntry::Rate(right)) => {
            let same_time = left
                .window
                .zip(right.window)
                .map_or(left.window == right.window, |(left, right)| overlap(left, right));
            same_time.then_some(left.interval() == right.interval())
        }
        _ => None,
    }
}
