use doorsign::Crawler;
use doorsign::syntax::{AgentValue, Key, Record};

use super::{Check, Rule};
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;
use crate::{Phrase, Severity};

pub(super) static RULE: Rule = Rule {
    code: "ignored-schedule",
    severity: Severity::Note,
    what: "The file has a schedule, which the largest engines ignore.",
    why: "No schedule line is a part of RFC 9309.",
    templates: TEMPLATES,
    bad: "User-agent: *\nCrawl-delay: 5\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "ignored-schedule": "Crawl-delay is ignored by {operators}";
    HELP = "ignored-schedule.help": "to slow those crawlers down, answer 429 or 503";
    RATE_OR_VISIT = "ignored-schedule.rate-or-visit": "Google ignores Request-rate and Visit-time, and few other crawlers are known to read them";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    let operators = Crawler::operators_ignoring_crawl_delay().join(", ");
    report_first(
        context,
        report,
        |key| key == Key::CrawlDelay,
        MESSAGE.with("operators", operators),
    );
    report_first(
        context,
        report,
        |key| key.is_schedule() && key != Key::CrawlDelay,
        RATE_OR_VISIT.into(),
    );
}

/// A line for a robot that obeys it is no mistake, so one that misses its robot comes first.
fn report_first(
    context: &Context<'_>,
    report: &mut Report<'_>,
    test: fn(Key) -> bool,
    message: Phrase,
) {
    let outline = context.outline;
    let ignores_it = |record: &Record| {
        let value = outline.value(record);
        let crawler = || Crawler::find(str::from_utf8(value).ok()?);
        record.key == Key::UserAgent
            && (AgentValue(value).is_star()
                || crawler().is_some_and(|crawler| crawler.obeys_crawl_delay == Some(false)))
    };
    let in_vain =
        (0..outline.runs.len() as u32).map(|run| outline.records_of(run)).find_map(|records| {
            records
                .iter()
                .find(|record| test(record.key))
                .filter(|_| records.iter().any(ignores_it))
        });
    if let Some(record) = in_vain.or_else(|| Some(context.records(test).next()?.0)) {
        report.add(Spot::Key(record.line), message, HELP).worth_a_look_if(in_vain.is_some());
    }
}
