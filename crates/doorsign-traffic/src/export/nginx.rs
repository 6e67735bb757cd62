//! The rules as nginx's `map`s, which are worked out only when they are needed.
//!
//! Nothing here may change what the owner's own directives do. So it has no `auth_request`, no
//! `error_page` and no `limit_req_status`. `limit_req` and `add_header` stand in the `http` block,
//! where they cancel no inherited ones. They read named captures, which only the site's own `if`
//! sets, so they do nothing on any other site.

use std::time::Duration;

use doorsign_guard::client::{NameSet, Place};
use doorsign_guard::{Networks, path};

use super::clients::{self, WORD_END, WORD_START, WORDS};
use super::plan::Plan;
use super::timetable::{self, Limit};
use super::{ExportOptions, impostors, paths};

const MOST_ZONES: usize = 30;
/// With the rest of its expression, a list of names must fit in one of nginx's words.
const NAMES_BYTES: usize = 3200;
/// Up to this many rules each has an expression of its own, so that a refusal can name its line.
const MOST_SINGLE_RULES: usize = 2000;
const EMPTY: &str = "\"\"";

/// The text for the site's `server` block, which does not depend on the file.
pub fn nginx_server_part(prefix: &str) -> String {
    include_str!("nginx-server.conf").replace("PREFIX", prefix)
}

/// The configuration so far. In what it is given, `$_` starts one of our variables and `<_` one of
/// our named captures.
struct Writer<'a> {
    text: String,
    prefix: &'a str,
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        let p = self.prefix;
        self.text += &line.replace("$_", &format!("${p}_")).replace("(?<_", &format!("(?<{p}_"));
        self.text.push('\n');
    }

    fn comment(&mut self, comment: &str) {
        self.line(&format!("\n# {comment}"));
    }

    fn map(
        &mut self,
        source: &str,
        target: &str,
        entries: impl IntoIterator<Item = (String, impl AsRef<str>)>,
        default: &str,
    ) {
        self.line(&format!("map \"{source}\" {target} {{"));
        for (key, value) in entries {
            self.line(&format!("    \"{key}\" {};", value.as_ref()));
        }
        self.line(&format!("    default {default};\n}}"));
    }

    /// 1 for a client in `networks`, going by the word of `proxies`.
    fn geo(&mut self, variables: &str, networks: &Networks, proxies: &Networks) {
        self.line(&format!("geo {variables} {{\n    default 0;"));
        proxies.iter().for_each(|proxy| self.line(&format!("    proxy {proxy};")));
        proxies.iter().take(1).for_each(|_| self.line("    proxy_recursive;"));
        networks.iter().for_each(|network| self.line(&format!("    {network} 1;")));
        self.line("}");
    }
}

pub(super) fn write(plan: &mut Plan, options: &ExportOptions) -> String {
    let out = &mut Writer { text: String::new(), prefix: &options.prefix };
    out.line(
        "# Made by doorsign export from a robots.txt. Include it in the http block. Then put the output\n\
         # of \"doorsign export nginx --part server\" in the site's server block, or just this line:\n\
         #\n#     if ($_refused) { return 403; }",
    );
    find_robot(out, plan);
    resolve_path(out, plan);
    exempt(out, plan, options);
    refuse_impostors(out, plan, options);
    match_rules(out, plan);
    let zones = keep_time(out, plan);
    answer(out, &zones);
    std::mem::take(&mut out.text)
}

/// Sets `$_robot` to a name, to `*` for an unknown crawler, or to nothing, and then `$_class`.
fn find_robot(out: &mut Writer<'_>, plan: &Plan) {
    out.comment("The robot's name. Of the known names, the first in the header counts.");
    let (known, own): (Vec<&NameSet>, _) =
        plan.names.sets().partition(|set| set.place == Place::Anywhere);
    let mut header = "$http_user_agent".to_owned();
    for (step, names) in
        known.iter().flat_map(|set| clients::by_initial(set, NAMES_BYTES)).enumerate()
    {
        let (cut, found) =
            (format!("$_cut{step}"), format!("~*^({WORDS}){WORD_START}({names}){WORD_END}"));
        out.map(&header, &cut, [(found, r#""$1\n$2""#)], &header);
        header = cut;
    }
    let searches = own.iter().flat_map(|set| clients::searches(set, NAMES_BYTES));
    let searches = searches.map(|search| (format!("~*{search}"), "$1"));
    let known = [(r"~\n(.*)".to_owned(), "$1")];
    out.map(&header, "$_named", known.into_iter().chain(searches), "$_unnamed");
    out.map(
        "$http_user_agent",
        "$_robot",
        [(format!("~{}", clients::usual_browser()), EMPTY)],
        "$_named",
    );
    out.map(
        "$http_user_agent",
        "$_crawls",
        [(format!("~*^{}", clients::says_crawler()), "1")],
        "0",
    );
    out.map(
        "$request_method$_crawls",
        "$_unnamed",
        ["GET1", "HEAD1"].map(|key| (key.into(), "*")),
        EMPTY,
    );

    out.comment("Its class. People have none, and nor have the tools that the file does not name.");
    let largest = plan.largest_class();
    let listed = plan.classes.iter().enumerate().filter(|(place, _)| *place != largest);
    let listed = listed.map(|(place, (_, names))| (names, place.to_string()));
    let entries = listed.chain([(&plan.unbound, EMPTY.into())]).flat_map(|(names, class)| {
        clients::exactly(names, NAMES_BYTES).map(move |names| (format!("~*{names}"), class.clone()))
    });
    let nobody = [(String::new(), EMPTY.to_owned())];
    out.map("$_robot", "$_class", nobody.into_iter().chain(entries), &largest.to_string());
}

/// Sets `$_path` to the path and query as resolved, and `$_target` to what the rules are put to.
fn resolve_path(out: &mut Writer<'_>, plan: &Plan) {
    out.comment("The path and query, with doubled or escaped slashes and with . and .. resolved.");
    out.map("$request_uri", "$_path0", [(r"~^([^\x23]*)".to_owned(), "$1")], EMPTY);
    for step in 1..=path::STEPS {
        let last = format!("$_path{}", step - 1);
        let next = if step == path::STEPS { "$_path".into() } else { format!("$_path{step}") };
        out.map(&last, &next, [(format!("~^{}", paths::step()), "$1/$2")], &last);
    }
    let odd = plan.odd.iter().map(|odd| (format!("~^{odd}"), "$_path0"));
    out.map(
        "$_path0",
        "$_target",
        [(format!("~^{}", paths::dotted()), "$_path")].into_iter().chain(odd),
        "$_path",
    );
}

/// Sets `$_ruling`, which is empty for a request that passes.
fn exempt(out: &mut Writer<'_>, plan: &Plan, options: &ExportOptions) {
    out.comment("The requests that always pass.");
    let (agents, addresses) =
        (options.settings.exempt_agents(), options.settings.exempt_addresses());
    let paths = plan.exempt.iter().map(|path| (format!("~^(?!{}){path}", paths::dotted()), EMPTY));
    let mut next = "$_by_path";
    out.map("$_path", next, paths, "$_by_fleet");
    if agents.iter().next().is_some() {
        let agents = clients::searches(agents, NAMES_BYTES).into_iter();
        out.map(
            "$http_user_agent",
            "$_by_agent",
            agents.map(|name| (format!("~*{name}"), EMPTY)),
            next,
        );
        next = "$_by_agent";
    }
    if addresses.iter().next().is_some() {
        out.geo("$_exempt", addresses, options.proofs.proxies.all());
        out.map("$_exempt", "$_by_address", [("1".to_owned(), EMPTY)], next);
        next = "$_by_address";
    }
    out.map("$_class", "$_ruling", [(String::new(), EMPTY)], next);
}

fn refuse_impostors(out: &mut Writer<'_>, plan: &mut Plan, options: &ExportOptions) {
    let (fleets, proxies) = (impostors::fleets(plan, &options.proofs), &options.proofs.proxies);
    let mut entries = Vec::new();
    if !fleets.is_empty() {
        out.comment(
            "Impostors. Neither the sender nor the first forwarded address may be the robot's or a\n\
             # proxy's, and no header may hint at a proxy that does not forward addresses.",
        );
        out.map(
            "$http_x_forwarded_for",
            "$_first",
            [(r"~^\s*([^\s,]+)".to_owned(), "$1")],
            "$remote_addr",
        );
        let hints = "$http_via$http_forwarded$http_cdn_loop$http_x_real_ip$http_true_client_ip$http_cf_connecting_ip";
        let dates = options.fetched_at.map(impostors::fresh_dates).unwrap_or_default();
        let is_sure = format!(r"~^{dates}.*\n(?:.+\n|\n$)");
        let source = format!(r"$time_iso8601\n$http_x_forwarded_for\n{hints}");
        out.map(&source, "$_sure", [(is_sure, "1")], "0");
    }
    for (place, (mut list, names)) in fleets.into_iter().enumerate() {
        list.add(proxies.all());
        out.geo(&format!("$_near{place}"), &list, proxies.named());
        out.geo(&format!("$_first $_far{place}"), &list, &Networks::default());
        let (source, fleet) =
            (format!("$_sure$_near{place}$_far{place}"), format!("$_fleet{place}"));
        out.map(&source, &fleet, [("100".to_owned(), "impostor")], "$_by_rules");
        entries.extend(
            clients::exactly(&names, NAMES_BYTES)
                .map(|names| (format!("~*{names}"), fleet.clone())),
        );
    }
    if options.fetched_at.is_some() && !entries.is_empty() {
        let days = impostors::FRESH_DAYS;
        plan.notes.push(format!("operators' addresses change, so impostors are refused for {days} days; export again each day"));
    }
    out.map("$_robot", "$_by_fleet", entries, "$_by_rules");
}

fn match_rules(out: &mut Writer<'_>, plan: &Plan) {
    out.comment(
        "The first match decides. Each letter may also be sent as an escape, such as %61 for a.",
    );
    let lists = plan
        .classes
        .iter()
        .enumerate()
        .map(|(place, (class, _))| (place.to_string(), class.list.to_string()));
    out.map("$_class", "$_list", lists, EMPTY);
    let is_large = plan.lists.iter().map(Vec::len).sum::<usize>() > MOST_SINGLE_RULES;
    let mut entries = Vec::new();
    for (place, tests) in plan.lists.iter().enumerate().filter(|(_, tests)| !tests.is_empty()) {
        entries.push((format!("~^{place}:{}", paths::dotted()), "disallow".to_owned()));
        for test in if is_large { paths::merged(tests) } else { tests.clone() } {
            let line = test.line.map(|line| line.to_string()).unwrap_or_default();
            let ruling = if test.allows { "$_by_time".into() } else { format!("disallow{line}") };
            entries.push((format!("~^{place}:{}", test.regex), ruling));
        }
    }
    out.map("$_list:$_target", "$_by_rules", entries, "$_by_time");
}

/// Sets `$_by_time`, and gives each zone's requests a minute.
fn keep_time(out: &mut Writer<'_>, plan: &mut Plan) -> Vec<u32> {
    let (mut zones, mut entries, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    let (mut header, mut clock) = ("", "");
    for (place, (class, _)) in plan.classes.iter().enumerate() {
        for (limit, minutes) in &class.timetable {
            let ruling = match *limit {
                Limit::Closed => {
                    notes.push(
                        "Visit-time needs the output of --part server in the site's server block"
                            .into(),
                    );
                    "wait".to_owned()
                }
                Limit::Interval(interval) => {
                    notes.push("a crawler that is too fast gets your limit_req_status, which is 503 unless you set it to 429".into());
                    if interval > Duration::from_secs(63) {
                        notes.push("nginx's slowest rate is one request a minute, so longer delays are cut to that".into());
                    }
                    let rate = rate_of(interval);
                    if !zones.contains(&rate) && zones.len() < MOST_ZONES {
                        zones.push(rate);
                    }
                    let Some(zone) = zones.iter().position(|&known| known == rate) else {
                        notes.push(format!("only {MOST_ZONES} different delays are kept"));
                        continue;
                    };
                    format!("pace{zone}")
                }
            };
            let crawls = if class.is_unlisted { "1" } else { ".?" };
            header = if class.is_unlisted { "$_crawls" } else { header };
            let mut regex = format!("~^{place}:{crawls}:");
            if !minutes.is_empty() {
                regex += &format!(r".*\x20{}", timetable::regex(minutes));
                clock = "$date_gmt";
            }
            entries.push((regex, ruling));
        }
    }
    notes.sort();
    notes.dedup();
    plan.notes.extend(notes);
    out.comment("Visit-time, Crawl-delay and Request-rate.");
    out.map(&format!("$_class:{header}:{clock}"), "$_by_time", entries, EMPTY);
    zones
}

/// Requests a minute. nginx rounds them down to thousandths a second, and a robot that keeps the
/// interval must never be refused.
fn rate_of(interval: Duration) -> u32 {
    let thousandths = (1000.0 / interval.as_secs_f64()).ceil();
    (thousandths * 60.0 / 1000.0).ceil().min(1e6) as u32
}

/// Sets `$_refused`, and the captures that the limits and headers read.
fn answer(out: &mut Writer<'_>, zones: &[u32]) {
    out.comment("The answer. Each crawler has its own pace on each host.");
    out.map("$_robot", "$_who", [("*".to_owned(), "$http_user_agent")], "$_robot");
    let refusal = r"~^(?<_verdict>disallow|impostor)(?<_line>\d*):(?<_cache>no-store)".to_owned();
    let paces = (0..zones.len())
        .map(|zone| (format!("~^pace{zone}:no-store:(?<_key{zone}>.{{1,200}})"), "0"));
    let entries = [(refusal, "1"), ("~^wait:".into(), "wait")].into_iter().chain(paces);
    out.map("$_ruling:no-store:$host:$_who", "$_noted", entries, "0");

    out.comment("A match overwrites $1 to $9, so a last one puts back what your own expressions left there.");
    let captures: Vec<String> = (1..=9).map(|number| format!("${number}")).collect();
    out.map("", "$_saved", None::<(String, &str)>, &format!("\"{}\"", captures.join(r"\n")));
    let restore = format!("~^{}", r"(.*)\n".repeat(9));
    out.map(r"$_saved\n$_noted", "$_restored", [(restore, "$_noted")], "$_noted");
    out.map(
        "$http_user_agent",
        "$_quick",
        [clients::COMMON_BROWSER.into(), clients::usual_browser()]
            .map(|browser| (format!("~{browser}"), "0")),
        "$_restored",
    );
    out.map(&captures.concat(), "$_answer", [(String::new(), "$_quick")], "$_restored");
    out.map("$_answer", "$_refused", [("1".to_owned(), "1")], "0");

    out.line("\nadd_header Cache-Control $_cache always;");
    out.line(
        "add_header Doorsign-Verdict $_verdict always;\nadd_header Doorsign-Line $_line always;",
    );
    for (zone, rate) in zones.iter().enumerate() {
        let name = format!("{}{zone}", out.prefix);
        out.line(&format!("limit_req_zone $_key{zone} zone={name}:1m rate={rate}r/m;"));
        out.line(&format!("limit_req zone={name} burst=2 nodelay;"));
    }
}
