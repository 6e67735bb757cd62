use doorsign::excerpt;
use doorsign::syntax::Key;
use std::net::IpAddr;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::context::host_of;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "development-sitemap",
    severity: Severity::Warning,
    what: "A `Sitemap` is on localhost, a private address or a staging host. It is a note where only a name such as `dev` suggests that.",
    why: "A build ran with the wrong address. Crawlers cannot reach that host, or should not list it.",
    templates: TEMPLATES,
    bad: "Sitemap: http://localhost:3000/sitemap.xml\n",
    good: "Sitemap: https://example.com/sitemap.xml\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "development-sitemap": "the sitemap is on {host}, which looks like a development host";
    HELP = "development-sitemap.help": "write the public site's address";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    const PRIVATE_DOMAINS: [&str; 6] =
        ["localhost", "local", "test", "internal", "lan", "localdomain"];
    const STAGES: [&str; 5] = ["staging", "stg", "uat", "preprod", "localhost"];
    const PERHAPS: [&str; 5] = ["dev", "test", "stage", "qa", "preview"];

    let fetched_from = context.location.and_then(|location| host_of(location.as_bytes()));
    for (record, url) in context.records(|key| key == Key::Sitemap) {
        let Some(host) = host_of(url).filter(|host| Some(host) != fetched_from.as_ref()) else {
            continue;
        };
        let is_private = match host.trim_matches(['[', ']']).parse() {
            Ok(IpAddr::V4(address)) => {
                address.is_loopback() || address.is_private() || address.is_unspecified()
            }
            Ok(IpAddr::V6(address)) => address.is_loopback() || address.is_unique_local(),
            Err(_) => host.rsplit('.').next().is_some_and(|last| PRIVATE_DOMAINS.contains(&last)),
        };
        // The last two labels are the site's name, as in `dev.to`.
        let has_label = |words: &[&str]| {
            host.rsplit('.')
                .skip(2)
                .flat_map(|label| label.split('-'))
                .any(|word| words.contains(&word))
        };
        let is_sure = is_private || has_label(&STAGES);
        if is_sure || has_label(&PERHAPS) {
            let message = MESSAGE.with("host", excerpt(host.as_bytes()));
            report
                .add(Spot::Value(record.line), message, HELP)
                .worth_a_look_if(!is_sure && fetched_from.is_none());
        }
    }
}
