//! The audit as one page that loads nothing and runs nothing.

use doorsign_audit::Conflict;

use super::report::{Report, SEVERITIES};
use crate::terminal::{count, escape_html};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 56rem; margin: 2.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin: 0; line-height: 1.2 }
h2 { margin: 0 0 .5rem; font-size: 1.15rem }
a { color: inherit }
small, .quiet { opacity: .72 }
.error { --tone: #c9372c } .warning { --tone: #b26a00 } .note { --tone: #4a72a8 } .none { --tone: #888 }
.totals { display: flex; gap: .75rem; margin: 1.5rem 0 }
.totals p { flex: 1; margin: 0; padding: .6rem .9rem; border-top: 4px solid var(--tone); background: #8881 }
.totals b { display: block; font-size: 1.8rem; line-height: 1.2 }
.badge { padding: .1rem .5rem; border-radius: 1rem; background: var(--tone); color: #fff; font-size: .75rem; font-weight: 600; white-space: nowrap; vertical-align: middle; print-color-adjust: exact }
table { width: 100%; border-collapse: collapse }
th, td { padding: .4rem .5rem; border-bottom: 1px solid #8884; text-align: left }
tr > :first-child, tr > :last-child { width: 1%; white-space: nowrap }
tr > :last-child { text-align: right }
section { margin: 2rem 0; padding-left: 1rem; border-left: 4px solid var(--tone, #888); break-inside: avoid }
pre { margin: .5rem 0; padding: .5rem .75rem; background: #8881; white-space: pre-wrap }
ul { padding-left: 1.1rem } li { margin: .35rem 0 } li small { display: block }
</style>
"#;

/// URLs in view, and in all, for one cause.
const SHOWN: usize = 5;
const LISTED: usize = 500;

pub(super) fn page(report: &Report) -> String {
    let (groups, site) = (report.groups(), escape_html(&report.site));
    let draft = report.draft.as_ref().map_or_else(String::new, |name| {
        format!(", with the draft {} as its robots.txt", escape_html(name))
    });
    let totals = SEVERITIES.map(|severity| {
        let (name, number) = (
            severity.as_str(),
            groups.iter().filter(|group| group[0].severity == severity).count(),
        );
        let (tone, plural) =
            (if number > 0 { name } else { "none" }, if number == 1 { "" } else { "s" });
        format!("<p class={tone}><b>{number}</b>{name}{plural}")
    });
    let gaps: String = report
        .gaps
        .iter()
        .map(|gap| format!("<p><b>Incomplete:</b> {}.\n", escape_html(gap)))
        .collect();
    let overview = if groups.is_empty() {
        "<p>No conflict was found in what was read.\n".to_owned()
    } else {
        let rows: String = (1..).zip(&groups).map(|(number, group)| row(number, group)).collect();
        format!("<table>\n<tr><th>Severity<th>Problem<th>URLs\n{rows}</table>\n")
    };
    let sections: String =
        (1..).zip(&groups).map(|(number, group)| section(number, group)).collect();
    let limits: String =
        report.limits.iter().map(|limit| format!("<li>{}", escape_html(limit))).collect();
    format!(
        "{HEAD}<title>Crawl audit of {site}</title>\n<h1>Crawl audit of {site}</h1>\n\
        <p class=quiet>As {agent} sees it{draft}. {seen} read on {date}.\n\
        <div class=totals>{totals}</div>\n{gaps}{overview}{sections}\
        <section><h2>Scope</h2><p>This audit compares robots.txt, sitemaps, and the robots tags and \
        headers of pages. It runs no scripts and does not judge content.<ul>{limits}</ul></section>\n",
        agent = escape_html(&report.agent),
        seen = count(report.seen, "URL"),
        date = doorsign_gate::time::timestamp(std::time::SystemTime::now()).strftime("%F"),
        totals = totals.concat(),
    )
}

fn badge(conflict: &Conflict) -> String {
    format!("<span class=\"badge {0}\">{0}</span>", conflict.severity.as_str())
}

fn row(number: usize, group: &[&Conflict]) -> String {
    let (first, urls) = (group[0], group.len());
    format!("<tr><td>{}<td><a href=#cause-{number}>{}</a><td>{urls}\n", badge(first), first.title)
}

fn section(number: usize, group: &[&Conflict]) -> String {
    let Conflict { code, severity, title, cause, help, .. } = group[0];
    let list = |conflicts: &[&Conflict]| -> String {
        let item = |found: &&Conflict| {
            format!(
                "<li><code>{}</code><small>{}</small>\n",
                escape_html(&found.url),
                escape_html(&found.message)
            )
        };
        format!("<ul>{}</ul>", conflicts.iter().take(LISTED - SHOWN).map(item).collect::<String>())
    };
    let (shown, rest) = group.split_at(group.len().min(SHOWN));
    let cut = if group.len() > LISTED {
        format!(", of which {} are listed", LISTED - SHOWN)
    } else {
        String::new()
    };
    let rest = match rest.len() {
        0 => String::new(),
        more => format!("<details><summary>{more} more{cut}</summary>{}</details>", list(rest)),
    };
    format!(
        "<section id=cause-{number} class={}><h2>{} {title} <small><code>{code}</code></small></h2>\n\
        <pre>{}</pre><p><b>What to do:</b> {}\n{}{rest}</section>\n",
        severity.as_str(),
        badge(group[0]),
        cause.lines().map(escape_html).collect::<Vec<_>>().join("\n"),
        escape_html(help),
        list(shown),
    )
}
