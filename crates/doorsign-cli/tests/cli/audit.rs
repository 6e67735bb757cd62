use doorsign_testkit::server::{Reply, Seen, Server};

use crate::{File, Ran, doorsign};

/// A site of these paths and bodies, in which `$` is its origin. A body that is a number is that
/// status, and one that starts with `>` a redirect.
fn site(pages: &'static [(&str, &str)]) -> Server {
    Server::start(|seen: &Seen| {
        let Some((_, body)) = pages.iter().find(|(path, _)| *path == seen.path) else {
            return Reply::status(404);
        };
        let body = body.replace('$', &format!("http://{}", seen.header("host").unwrap()));
        let kind = if seen.path.ends_with(".txt") { "text/plain" } else { "text/html" };
        match (body.parse(), body.strip_prefix('>')) {
            (Ok(status), _) => Reply::status(status),
            (_, Some(location)) => Reply::redirect(location),
            _ => Reply::ok(body).header("Content-Type", kind),
        }
    })
}

fn audit(site: &Server, more: &[&str]) -> Ran {
    doorsign(&[&["audit", &site.url(""), "--delay", "0"], more].concat())
}

/// The exit status, and each finding's code and URL, sorted.
fn findings(site: &Server, more: &[&str]) -> (i32, String) {
    let ran = audit(site, &[more, &["--format", "json"]].concat());
    let brief = |row: &serde_json::Value| format!("{} {}", row["code"], row["url"]);
    let mut rows: Vec<_> = ran.json().iter().map(brief).collect();
    rows.sort();
    (ran.status, rows.join(", ").replace('"', "").replace(&site.url(""), ""))
}

#[test]
fn audit_finds_conflicts_and_fetches_blocked_pages_only_for_the_owner() {
    let site = Server::start(|seen| match seen.path.as_str() {
        "/robots.txt" => Reply::ok("User-agent: *\nDisallow: /x\nSitemap: /map\n")
            .header("Content-Type", "text/html"),
        "/map" => Reply::ok(
            "<urlset><url><loc>/x1</loc></url><url><loc>/a</loc></url><url><loc>/</loc></url></urlset>",
        ),
        "/" => {
            Reply::ok("<link rel=stylesheet href=/x.css><script src=/ok.js></script><a href=/x2>")
        }
        "/x1" => Reply::ok(""),
        _ => Reply::ok("<meta name=robots content=noindex>"),
    });
    let audit = |more: &[&str]| {
        let ran = doorsign(
            &[&["audit", &site.url(""), "--delay", "0", "--format", "json"], more].concat(),
        );
        let rows = ran.json().into_iter().map(|row| {
            format!("{} {}", row["code"], row["url"]).replace('"', "").replace(&site.url(""), "")
        });
        rows.collect::<Vec<_>>()
    };
    let mut expected = vec![
        "robots-type /robots.txt",
        "blocked-resource /x.css",
        "sitemap-bad-url /map",
        "sitemap-blocked /x1",
        "sitemap-noindex /a",
    ];
    let sorted = |mut rows: Vec<String>| {
        rows.sort();
        rows
    };
    expected.sort();
    assert_eq!(sorted(audit(&[])), expected);
    assert!(!site.paths().iter().any(|path| path.starts_with("/x")));
    expected.insert(1, "hidden-noindex /x2");
    assert_eq!(sorted(audit(&["--own-site"])), expected);
    let forbidden = Server::with_robots(Reply::status(403));
    assert_eq!(
        doorsign(&["audit", &forbidden.url(""), "--delay", "0", "--format", "json"]).column("code"),
        ["robots-status"]
    );
}

#[test]
fn the_start_page_is_judged_where_it_leads() {
    const CLOSED: (&str, &str) = ("/robots.txt", "User-agent: Googlebot\nDisallow: /en");
    for (pages, expected) in [
        (&[("/", "<p>")][..], (0, "")),
        (&[("/", "500")], (1, "start-status /")),
        (&[("/", ">/gone")], (1, "start-status /")),
        (&[("/", ">/en"), ("/en", "<p>"), CLOSED], (1, "start-blocked /")),
        (&[("/", ">/en"), ("/en", "<meta name=googlebot content=none>")], (1, "start-noindex /")),
        (&[("/", "<meta name=robots content=nofollow>")], (1, "start-nofollow /")),
        // Neither a bot wall nor a page that failed is a clean bill.
        (&[("/", "202")], (2, "")),
        (&[("/", "<a href=/a>"), ("/a", "500")], (2, "")),
    ] {
        let (status, found) = findings(&site(pages), &[]);
        assert_eq!((status, &*found), expected, "{pages:?}");
    }
}

#[test]
fn an_unannounced_sitemaps_entries_are_judged() {
    let site = site(&[
        ("/robots.txt", "User-agent: *\nDisallow: /x"),
        ("/", "<p>"),
        ("/moved", ">/"),
        ("/detour", ">/x1"),
        ("/more.xml", "<urlset><url><loc>$/</loc></url></urlset>"),
        (
            "/sitemap.xml",
            "<urlset><url><loc>$/</loc></url><url><loc>$/gone?a&b</loc></url><url><loc>$/moved</loc></url>\
            <url><loc>$/detour</loc></url><url><loc>$/x2</loc></url><url><loc>$/more.xml</loc></url>\
            <url><loc>https://other.invalid/</loc></url><url><loc>None</loc></url></urlset>",
        ),
    ]);
    let expected = "sitemap-as-page /more.xml, sitemap-bad-url /sitemap.xml, sitemap-blocked /detour, \
        sitemap-blocked /x2, sitemap-other-host https://other.invalid/, sitemap-redirect /moved, \
        sitemap-status /gone?a&b, sitemap-unreadable /sitemap.xml";
    assert_eq!(findings(&site, &[]), (1, expected.to_owned()));
    assert_eq!(findings(&site, &["--fail-on", "never"]).0, 0);
}

#[test]
fn what_a_page_needs_is_judged_as_the_robot_that_fetches_it() {
    let site = site(&[
        ("/robots.txt", "User-agent: *\nDisallow: /x\n\nUser-agent: Googlebot-Image\nDisallow: /i"),
        (
            "/",
            "<link rel=canonical href=/x1><link rel=alternate hreflang=de href=/x2><img src=/i.png><img src=/x.png>",
        ),
    ]);
    assert_eq!(
        findings(&site, &[]).1,
        "blocked-alternate /x2, blocked-canonical /x1, blocked-image /i.png"
    );
}

#[test]
fn endless_filters_come_with_rules_that_close_them() {
    let shop = Server::start(|seen| {
        let (path, query) = seen.path.split_once('?').unwrap_or((&seen.path, ""));
        let links = |added: &[&str]| -> String {
            let new = added.iter().filter(|pair| !query.contains(**pair));
            new.map(|pair| format!("<a href='?{}'>", format!("{query}&{pair}").trim_matches('&')))
                .collect()
        };
        match path {
            "/" => Reply::ok(
                (0..8).map(|id| format!("<a href=/item?id={id}>")).collect::<String>()
                    + "<a href=/shop>",
            ),
            "/item" => Reply::ok(links(&["print=1"])),
            "/shop" => Reply::ok(links(&["colour=red", "colour=tan", "s=1", "page=2"])),
            _ => Reply::status(404),
        }
    });
    let ran = audit(&shop, &["--max-pages", "40", "--format", "json"]);
    let rules = "Disallow: /shop?*colour=\nDisallow: /shop?s=\nDisallow: /shop?*&s=";
    assert_eq!(ran.column("cause"), [rules]);
    let draft = File::with(format!("User-agent: *\n{rules}"));
    assert_eq!(
        findings(&shop, &["--max-pages", "40", "--robots", draft.path()]),
        (0, String::new())
    );
}

#[test]
fn the_owner_sees_behind_the_rules_but_sets_nothing_off() {
    let site = site(&[
        ("/robots.txt", "User-agent: *\nDisallow: /"),
        (
            "/",
            "<a href=/cart?add=1><a href=/user/Log-Out><a href=/addToCart/7><a href=/a?_wpnonce=1>\
            <a href=/korb?loeschen=1><a href=/private/1><a href=/hop><a href=/blog/how-to-add-a-page>",
        ),
        ("/hop", ">/logout"),
        ("/blog/how-to-add-a-page", "<meta name=robots content=noindex>"),
    ]);
    let draft = File::with("User-agent: *\nDisallow: /blog/");
    let found =
        findings(&site, &["--own-site", "--exclude", "/private/", "--robots", draft.path()]);
    assert_eq!(found.1, "hidden-noindex /blog/how-to-add-a-page");
    let mut asked = site.paths();
    asked.retain(|path| !path.contains('.'));
    assert_eq!(asked, ["/", "/hop", "/blog/how-to-add-a-page"]);
}

#[test]
fn a_draft_is_judged_with_its_own_sitemaps_while_the_live_file_is_obeyed() {
    let site = site(&[
        ("/robots.txt", "User-agent: *\nDisallow: /old"),
        ("/", "<p>"),
        ("/new", "<p>"),
        ("/map", "$/new\n$/old\n$/gone"),
    ]);
    let draft = File::with(format!("User-agent: *\nDisallow: /new\nSitemap: {}", site.url("/map")));
    assert_eq!(
        findings(&site, &["--robots", draft.path()]).1,
        "sitemap-blocked /new, sitemap-status /gone"
    );
    assert!(!site.paths().contains(&"/old".to_owned()));
}

#[test]
fn reports_group_by_cause_and_keep_a_sites_text_text() {
    let site = site(&[
        ("/robots.txt", "User-agent: *\nDisallow: /x"),
        ("/", "<img src=/x1><img src=/x2><meta name=robots content='noindex <script>\x1B'>"),
    ]);
    let report = File::with("");
    let ran = audit(&site, &["--html", report.path()]);
    assert!(
        ran.stderr.contains("3 findings with 2 causes") && !ran.stdout.contains('\x1B'),
        "{ran:?}"
    );
    assert_eq!(ran.stdout.matches("warning[blocked-image]").count(), 1);
    let page = std::fs::read_to_string(report.path()).unwrap();
    assert!(page.contains("noindex &lt;script&gt;") && !page.contains("<script"));
    audit(&site, &["--html", "no/such/report.html"]).assert_refused("cannot write");
    audit(&site, &["--exclude", "private"]).assert_refused("no pattern");
}

#[test]
fn a_blocked_sitemap_is_a_finding_only_if_it_is_closed_to_the_robot() {
    let to_it = site(&[
        ("/robots.txt", "User-agent: Googlebot\nDisallow: /map\nSitemap: $/map"),
        ("/", "<p>"),
        ("/map", "$/"),
    ]);
    assert_eq!(findings(&to_it, &[]), (1, "sitemap-unreadable /map".to_owned()));
    let to_us = site(&[
        ("/robots.txt", "User-agent: doorsign\nDisallow: /map\nSitemap: $/map"),
        ("/", "<p>"),
        ("/map", "$/gone"),
    ]);
    assert_eq!(findings(&to_us, &[]), (2, String::new()));
    assert_eq!(findings(&to_us, &["--own-site"]), (1, "sitemap-status /gone".to_owned()));
}

#[test]
fn a_blocked_page_that_the_owners_guard_refuses_is_not_clean() {
    let site = Server::start(|seen| match &*seen.path {
        "/robots.txt" => {
            Reply::ok("User-agent: *\nDisallow: /x").header("Content-Type", "text/plain")
        }
        "/" => Reply::ok("<a href=/x>"),
        "/x" => Reply::status(403),
        _ => Reply::status(404),
    });
    let ran =
        doorsign(&["audit", &site.url(""), "--delay", "0", "--own-site", "--fail-on", "error"]);
    assert!(ran.status == 2 && ran.stderr.contains("refused 1 blocked page"), "{ran:?}");
}
