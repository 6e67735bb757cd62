use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::context::is_shut;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "search-engine-blocked",
    severity: Severity::Warning,
    what: "Googlebot or bingbot is blocked from the whole site, or from all but a file or two. For Baidu and Yandex it is a note, unless the site's domain is in their country.",
    why: "The site drops out of that search engine.",
    templates: TEMPLATES,
    bad: "User-agent: Googlebot\nDisallow: /\n",
    good: "User-agent: Google-Extended\nDisallow: /\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "search-engine-blocked": "{name} is blocked from the site, which will drop out of its search results";
    HELP = "search-engine-blocked.help": "let it in, or if this is meant, add \"# doorsign: ignore search-engine-blocked\"";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    /// Each engine's crawler, and the domains where it is a main one.
    const ENGINES: [(&str, &[&str]); 4] = [
        ("Googlebot", &[""]),
        ("bingbot", &[""]),
        ("Baiduspider", &[".cn"]),
        ("YandexBot", &[".ru", ".by", ".kz", ".рф", ".xn--p1ai"]),
    ];

    if super::whole_site_blocked::applies(context) {
        return;
    }
    let host = context.own_host().unwrap_or_default();
    for (name, domains) in ENGINES {
        let policy = context.robots.for_agent(name);
        // A list of admitted robots that starts with Googlebot has its own note.
        let is_unnamed = policy.group_line() == context.star.group_line();
        if is_shut(&policy)
            && (name == "Googlebot" || !is_unnamed)
            && let Some(line) = policy.check("/zq").line()
        {
            report
                .add(Spot::Directive(line), MESSAGE.with("name", name), HELP)
                .worth_a_look_if(!domains.iter().any(|domain| host.ends_with(domain)));
        }
    }
}
