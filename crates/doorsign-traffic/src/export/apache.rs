//! The rules as Apache's `<If>` sections.
//!
//! mod_rewrite is switched on only inside the section of a refused request. Outside one, it would
//! replace the rules that the folder inherits, wake those that the owner switched off, and refuse
//! everyone where `FollowSymLinks` is off.

use doorsign_guard::client::Place;
use doorsign_guard::{Error, path};

use super::paths::{self, Test};
use super::plan::Plan;
use super::{ExportOptions, MOST_BYTES, clients, impostors, too_large};

/// `.htaccess` is read again for each request.
const LARGE_BYTES: usize = 256 << 10;
/// A line of `.htaccess` holds 8 KiB: one search, and the names of one class.
const SEARCH_BYTES: usize = 6000;
const OWN_SEARCH_BYTES: usize = 4500;
const CLASS_BYTES: usize = 1800;
/// Or the steps that resolve a path, and some rules.
const RULES_BYTES: usize = 4000;
/// In a list with more rules, a refusal does not name its line.
const MOST_NAMED_LINES: usize = 300;
/// Unlike `HTTP_USER_AGENT`, this adds no `Vary` to the site's answers.
const HEADER: &str = "req_novary('User-Agent')";
/// Here and below, the path is `$1/$2`.
const SENT: &str = r"%{THE_REQUEST} =~ m#^\S+\s+(?:https?://[^/\s]*)?()/([^\s\x23]*)#";
const PATH: &str = "'$1/$2'";

/// Conditions, of which the first that holds chooses its text, or else `otherwise` is chosen.
fn choice(branches: impl IntoIterator<Item = (String, String)>, otherwise: &str) -> String {
    let mut text = String::new();
    for (condition, inside) in branches {
        let tag = if text.is_empty() { "If" } else { "ElseIf" };
        text += &format!("<{tag} \"{condition}\">\n{inside}</{tag}>\n");
    }
    match (&*text, otherwise) {
        ("", _) => otherwise.to_owned(),
        (_, "") => text,
        _ => format!("{text}<Else>\n{otherwise}</Else>\n"),
    }
}

fn resolving() -> String {
    let step = format!("{PATH} =~ m#^(?|{}|()/(.*))#", paths::step());
    vec![step; path::STEPS].join(" && ")
}

/// Of the Disallow rules among `tests`, the first that matches is named.
fn refusal(tests: &[Test], variable: &str) -> String {
    let lines = tests.iter().filter(|test| !test.allows).filter_map(|test| {
        let (line, regex) = (test.line?, &test.regex);
        Some(format!("RewriteCond %1 ^{regex}\nRewriteRule ^ - [F,E={variable}:{line}]\n"))
    });
    let lines: String =
        lines.map(|line| format!("RewriteCond %{{THE_REQUEST}} ^\\S+\\s+(\\S+)\n{line}")).collect();
    format!(
        "RewriteEngine On\n{lines}RewriteRule ^ - [F]\n\
         ErrorDocument 403 \"This site's /robots.txt does not admit this request.\"\n\
         <IfModule mod_headers.c>\n\
         Header always set Cache-Control no-store\n\
         Header always set Doorsign-Verdict disallow\n\
         Header always set Doorsign-Line %{{{variable}}}e env={variable}\n\
         </IfModule>\n"
    )
}

/// The sections that refuse what one list of tests disallows.
fn sections(tests: &[Test], plan: &Plan, variable: &str) -> String {
    let dotted = paths::dotted();
    let odd = plan.odd.iter().map(|odd| format!("{PATH} =~ m#^(?!{dotted}){odd}# || "));
    let target = format!("{SENT} && ({}{})", odd.collect::<String>(), resolving());
    let matches = |regex: &str| format!("{target} && {PATH} =~ m#^(?:{regex})#");
    let (mut branches, mut rest) = (Vec::new(), tests);
    while !rest.is_empty() {
        let ends = rest.iter().scan(0, |bytes, test| {
            *bytes += test.regex.len() + 15;
            Some(*bytes)
        });
        let some;
        (some, rest) = rest.split_at(ends.take_while(|&end| end <= RULES_BYTES).count().max(1));
        // An Allow that matches first makes the whole expression fail.
        let verdict = |test: &Test| {
            format!("{}{}", test.regex, if test.allows { "(*COMMIT)(*F)" } else { "" })
        };
        let first = branches.is_empty().then(|| dotted.clone());
        let refuses: Vec<String> = first.into_iter().chain(some.iter().map(verdict)).collect();
        let named = if tests.len() > MOST_NAMED_LINES { &[] } else { some };
        branches.push((matches(&refuses.join("|")), refusal(named, variable)));
        let allows: Vec<&str> =
            some.iter().filter(|test| test.allows).map(|test| &*test.regex).collect();
        if !allows.is_empty() && !rest.is_empty() {
            branches.push((matches(&allows.join("|")), String::new()));
        }
    }
    choice(branches, "")
}

/// The conditions under which a request always passes.
fn exemptions(plan: &Plan, options: &ExportOptions) -> Vec<String> {
    let settings = &options.settings;
    let agents = clients::searches(settings.exempt_agents(), OWN_SEARCH_BYTES).into_iter();
    let (dotted, resolving) = (paths::dotted(), resolving());
    let paths = plan
        .exempt
        .iter()
        .map(|path| format!("{SENT} && {resolving} && {PATH} =~ m#^(?!{dotted}){path}#"));
    [format!("{HEADER} =~ m#{}#", clients::usual_browser())]
        .into_iter()
        .chain(agents.map(|search| format!("{HEADER} =~ m#{search}#i")))
        .chain(settings.exempt_addresses().iter().map(|network| format!("-R '{network}'")))
        .chain(paths)
        .collect()
}

pub(super) fn write(plan: &mut Plan, options: &ExportOptions) -> Result<String, Error> {
    let variable = format!("{}_LINE", options.prefix.to_ascii_uppercase());
    let lists: Vec<String> =
        plan.lists.iter().map(|tests| sections(tests, plan, &variable)).collect();
    let mut branches: Vec<_> =
        exemptions(plan, options).into_iter().map(|exempt| (exempt, String::new())).collect();
    let mut bytes = 0;
    for set in plan.names.sets() {
        // The names of this set that have each list, or none.
        let mut by_list = std::collections::BTreeMap::<&str, Vec<String>>::new();
        let classes = plan.classes.iter().map(|(class, names)| (&*lists[class.list], names));
        for (list, names) in classes.chain([("", &plan.unbound)]) {
            for name in names.iter().filter(|name| set.contains(name)) {
                by_list.entry(list).or_default().push(name.clone());
            }
        }
        let largest =
            by_list.iter().max_by_key(|(_, names)| names.len()).map_or("", |(list, _)| *list);
        by_list.remove(largest);
        let room = if set.place == Place::Anywhere { SEARCH_BYTES } else { OWN_SEARCH_BYTES };
        for search in clients::searches(set, room) {
            let found = format!("{HEADER} =~ m#{search}#i");
            let listed = by_list.iter().flat_map(|(list, names)| {
                let is_one = |names| (format!("{found} && $1 =~ m#{names}#i"), (*list).to_owned());
                clients::exactly(names, CLASS_BYTES).map(is_one).collect::<Vec<_>>()
            });
            let inside = choice(listed, largest);
            bytes += inside.len();
            if bytes > MOST_BYTES {
                return Err(too_large("it has too many rules"));
            }
            branches.push((found, inside));
        }
    }
    let crawls = format!(
        "%{{REQUEST_METHOD}} in {{'GET', 'HEAD'}} && {HEADER} =~ m#^{}#i",
        clients::says_crawler()
    );
    branches.push((crawls, lists[plan.classes[0].0.list].clone()));

    let text = "# Made by doorsign export from a robots.txt. Put it in the virtual host, or in .htaccess.\n\
        # It finds the robot's name, then its list of rules, of which the first match decides.\n"
        .to_owned()
        + &choice(branches, "");
    if text.lines().any(|line| line.len() > 8100) {
        plan.notes
            .push("a line is too long for .htaccess; put the rules in the virtual host".into());
    } else if text.len() > LARGE_BYTES {
        plan.notes.push(
            "rules this long slow each request in .htaccess; put them in the virtual host".into(),
        );
    }
    if plan.classes.iter().any(|(class, _)| !class.timetable.is_empty()) {
        plan.notes.push("Apache cannot keep Crawl-delay, Request-rate or Visit-time".into());
    }
    if !impostors::fleets(plan, &options.proofs).is_empty() {
        plan.notes.push("the rules for Apache do not refuse impostors".into());
    }
    Ok(text)
}
