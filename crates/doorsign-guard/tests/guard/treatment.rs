use std::time::{Duration, UNIX_EPOCH};

use doorsign::{Dialect, Robots};
use doorsign_guard::{Request, Rules, Settings, Treatment};

fn file(rules: &str) -> Robots {
    Robots::parse_as(format!("User-agent: *\n{rules}"), Dialect::Auto)
}

fn treat(rules: &Rules, robot: &str, target: &str, second: u64, pace_all: bool) -> Treatment {
    let mut settings = Settings::default();
    settings.pace_all = pace_all;
    let request = Request { method: "GET", target, user_agent: robot, address: None };
    let now = UNIX_EPOCH + Duration::from_secs(second);
    rules
        .names()
        .identify(robot)
        .map_or(Treatment::Pass, |robot| rules.treat(&robot, &request, false, now, &settings))
}

#[test]
fn a_path_is_judged_however_it_is_spelt() {
    let rules = Rules::new(file("Disallow: /a/b\nAllow: /a/b%2Fopen\nDisallow: /robots"));
    let padded = format!("/a/b?{}", "x".repeat(100_000));
    let behind_dots = format!("{}/a/b", "/.".repeat(50_000));
    let closed = [
        "/a/b",
        "//a//b",
        "/x/../a/b",
        "/a%2fb",
        "/x%2F%2e%2e%2Fa/b",
        "/a\\b",
        "http://h/a/b",
        "/a/b%2Fopen/..%2Fc",
        &padded,
        &behind_dots,
        "/.well-known/../a/b",
    ];
    // Google's parser decodes nothing, so by its own reading Googlebot may fetch this.
    let escaped = ["MyBot", "Googlebot"].map(|robot| treat(&rules, robot, "/%61/b", 0, false));
    assert_eq!(escaped, [Treatment::Disallow(Some(2)), Treatment::Pass]);
    for robot in ["MyBot", "Googlebot"] {
        for target in closed {
            assert_eq!(
                treat(&rules, robot, target, 0, false),
                Treatment::Disallow(Some(2)),
                "{robot} {target}"
            );
        }
        for target in ["/a/c", "/x?/../a/b", "/a/b%2Fopen", "/robots.txt", "/robots.txt?1"] {
            assert_eq!(treat(&rules, robot, target, 0, false), Treatment::Pass, "{robot} {target}");
        }
    }
}

#[test]
fn search_crawlers_that_read_no_delay_are_slowed_only_on_request() {
    let (rules, paced) = (
        Rules::new(file("Crawl-delay: 2\nVisit-time: 0000-0059")),
        Treatment::Pace(Duration::from_secs(2)),
    );
    for (robot, usual) in [
        ("Googlebot", Treatment::Pass),
        ("YandexBot", Treatment::Pass),
        ("Amazonbot", paced),
        ("bingbot", paced),
    ] {
        assert_eq!(
            [false, true].map(|all| treat(&rules, robot, "/", 0, all)),
            [usual, paced],
            "{robot}"
        );
    }
    assert_eq!(
        treat(&rules, "MyBot", "/", 23 * 3600, false),
        Treatment::Closed(Duration::from_secs(3600))
    );
}

#[test]
fn crawlers_are_bound_and_tools_only_by_name() {
    let rules = Rules::new(file(
        "Disallow: /a\nCrawl-delay: 2\n\nUser-agent: Wget\nUser-agent: git\nDisallow: /b\nCrawl-delay: 2",
    ));
    let (paced, pass) = (Treatment::Pace(Duration::from_secs(2)), Treatment::Pass);
    let [first, second] = [2, 7].map(|line| Treatment::Disallow(Some(line)));
    let cases = [
        ("GPTBot/1.2", "POST", false, [first, paced]),
        ("Medlar/1.0 Scrapy/2.11", "HEAD", false, [first, paced]),
        ("MyBot/1.0", "POST", false, [pass, pass]),
        ("MyBot/1.0", "POST", true, [first, paced]),
        ("ChatGPT-User/1.0", "GET", false, [pass, pass]),
        ("curl/8.5", "GET", true, [first, pass]),
        ("WordPress/6.7; https://spider-shop.example", "GET", false, [pass, pass]),
        ("Wget/1.21", "GET", false, [pass, second]),
        ("git/2.54.0", "POST", false, [pass, second]),
    ];
    for (user_agent, method, strict, expected) in cases {
        let (robot, mut settings) =
            (rules.names().identify(user_agent).unwrap(), Settings::default());
        settings.strict = strict;
        let treat = |target| {
            rules.treat(
                &robot,
                &Request { method, target, user_agent, address: None },
                false,
                UNIX_EPOCH,
                &settings,
            )
        };
        assert_eq!(["/a", "/b"].map(treat), expected, "{user_agent} {method} {strict}");
    }
}

#[test]
fn a_closed_site_refuses_crawlers_and_few_others() {
    let Some(headers) = doorsign_testkit::public_headers() else { return };
    let rules = Rules::new(file("Disallow: /"));
    let bounds = [
        ("browser", 0.0..=0.0),
        ("app", 0.0..=0.5),
        ("service", 0.0..=15.0),
        ("tagged service", 0.0..=15.0),
        ("library", 0.0..=10.0),
        ("tagged library", 0.0..=10.0),
        ("ai", 90.0..=100.0),
        ("crawler", 65.0..=100.0),
        ("tagged crawler", 65.0..=100.0),
    ];
    for (kind, bounds) in bounds {
        let own: Vec<_> =
            headers.iter().filter(|(own, _)| own == kind).map(|(_, header)| header).collect();
        let refused: Vec<_> = own
            .iter()
            .filter(|header| treat(&rules, header, "/", 0, false) != Treatment::Pass)
            .collect();
        let share = 100.0 * refused.len() as f64 / own.len() as f64;
        println!("{kind}: {} of {}, {share:.1}%", refused.len(), own.len());
        assert!(bounds.contains(&share), "{kind}: {refused:#?}");
    }
}
