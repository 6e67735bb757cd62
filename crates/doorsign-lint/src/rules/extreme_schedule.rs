use doorsign::syntax::{Key, ScheduleEntry};

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "extreme-schedule",
    severity: Severity::Warning,
    what: "A line asks for over a minute between requests, or a group is open for under half an hour a day.",
    why: "An obedient robot can then fetch only a few pages a day. Some give up on the site instead.",
    templates: TEMPLATES,
    bad: "User-agent: *\nCrawl-delay: 3600\n",
    good: "User-agent: *\nCrawl-delay: 10\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "extreme-schedule": "this allows at most {requests} requests a day";
    HELP = "extreme-schedule.help": "ask for less, or disallow the site if that is the aim";
    SHORT_VISIT = "extreme-schedule.short-visit": "robots may come for only {minutes} min a day";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    for (record, value) in context.records(Key::is_schedule) {
        let interval = match ScheduleEntry::parse(record.key, value) {
            Some(ScheduleEntry::Delay(delay)) => delay.as_secs_f64(),
            Some(ScheduleEntry::Rate(rate)) if rate.window.is_none() => {
                rate.interval().as_secs_f64()
            }
            _ => continue,
        };
        if interval > 60.0 {
            report.add(
                Spot::Value(record.line),
                MESSAGE.with("requests", (86_400.0 / interval).ceil()),
                HELP,
            );
        }
    }
    for group in
        context.groups.iter().filter(|group| !group.policy.schedule().visit_times().is_empty())
    {
        let is_open =
            |minute: &u16| group.policy.schedule().opens_at(super::minute(*minute)).is_none();
        let minutes = (0..24 * 60).filter(is_open).take(30).count();
        let first = context
            .outline
            .records_of(group.run)
            .iter()
            .find(|record| record.key == Key::VisitTime);
        if minutes < 30 {
            let spot = first.map_or(Spot::File, |record| Spot::Value(record.line));
            report.add(spot, SHORT_VISIT.with("minutes", minutes), HELP);
        }
    }
}
