use doorsign::{Dialect, Robots};
use doorsign_guard::{Proofs, Rules};
use doorsign_testkit::server::gzip;
use doorsign_testkit::shared;
use doorsign_traffic::{LogReport, Logs, read_networks};
use serde_json::json;

use crate::report;

const ROBOTS: &str = "User-agent: *\nDisallow: /x\nCrawl-delay: 5\nVisit-time: 0000-1159\n\nUser-agent: QuickBot\nCrawl-delay: 0.25\nDisallow:";
const MIDNIGHT: i64 = 1_714_521_600;
const GOOGLEBOT: &str = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";
const BROWSER: &str = "Mozilla/5.0 (Linux; Android 9; CUBOT X19) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36";

/// One request in each of the formats.
fn lines(second: i64, address: &str, path: &str, agent: &str) -> [String; 3] {
    let moment = jiff::Timestamp::from_second(MIDNIGHT + second).unwrap();
    let local = moment
        .to_zoned_datetime(jiff::tz::TimeZone::fixed(jiff::tz::offset(8)))
        .strftime("%d/%b/%Y:%H:%M:%S %z")
        .to_string();
    [
        format!(
            "example.com:443 {address} - - [{local}] \"GET {path} HTTP/1.1\" 200 5 \"a \\\"b\\\"\" \"{agent}\"\n"
        ),
        format!(
            "{}\n",
            json!({"time_iso8601": moment.to_string(), "remote_addr": address, "request": format!("GET {path} HTTP/1.1"), "http_user_agent": agent})
        ),
        format!(
            "{}\n",
            json!({"ts": (MIDNIGHT + second) as f64 + 0.5, "request": {"remote_ip": address, "uri": path, "headers": {"User-Agent": [agent]}}})
        ),
    ]
}

fn brief(report: &LogReport) -> Vec<(&str, [u64; 4], bool)> {
    report
        .robots
        .iter()
        .map(|robot| {
            (
                &*robot.agent,
                [robot.volume.requests, robot.disallowed, robot.too_fast, robot.outside_hours],
                robot.read_robots,
            )
        })
        .collect()
}

#[test]
fn exactly_the_planted_violations_are_found() {
    let mut requests = vec![(0, "/robots.txt", GOOGLEBOT)];
    for turn in 0..100 {
        requests.push((turn * 5, "/a", GOOGLEBOT));
        requests.push((turn * 5, if turn % 10 == 0 { "/x/1" } else { "/a" }, "GPTBot/1.2"));
        requests.push((turn * 5 - i64::from(turn >= 30) - i64::from(turn >= 60), "/a", "HastyBot"));
        requests.push((43_200 - 485 + turn * 5, "/a", "LateBot"));
        requests.push((43_200 + turn, "/x", "python-requests/2.3"));
        requests.push((turn / 4 + if turn < 96 { 0 } else { -1 }, "/a", "QuickBot"));
        requests.push((turn, "/x", BROWSER));
    }
    fastrand::Rng::with_seed(1).shuffle(&mut requests);
    for format in 0..3 {
        let log: String = requests
            .iter()
            .map(|&(second, path, agent)| lines(second, "192.0.2.1", path, agent)[format].clone())
            .collect();
        let report =
            report(Logs::new(Rules::new(Robots::parse(ROBOTS))), gzip(format!("{log}garbage\n")));
        let expected = [
            ("GPTBot", [100, 10, 0, 0], false),
            ("QuickBot", [100, 0, 4, 0], false),
            ("LateBot", [100, 0, 0, 3], false),
            ("HastyBot", [100, 0, 2, 0], false),
            ("Googlebot", [101, 0, 0, 0], true),
            ("python-requests", [100, 0, 0, 0], false),
        ];
        let mut found = brief(&report);
        found.sort_by_key(|row| expected.iter().position(|known| known.0 == row.0));
        assert_eq!(found, expected);
        let offender = report.robots.iter().find(|robot| robot.agent == "GPTBot").unwrap();
        assert_eq!(
            (&offender.examples[..], report.files[0].first_damaged),
            (&["/x/1".to_owned()][..], Some(702))
        );
    }
}

#[test]
fn real_logs_are_read() {
    let Some(folder) = shared("data/logs") else { return };
    let read = |name| {
        report(Logs::new(Rules::new(Robots::parse(""))), std::fs::read(folder.join(name)).unwrap())
    };
    let (large, small) =
        (read("semicomplete.com-2015-05.access.log.gz"), read("dreamhost-2023-04.access.log.gz"));
    assert_eq!(
        [
            large.volume.requests,
            large.files[0].damaged,
            small.volume.requests,
            small.files[0].damaged
        ],
        [10_000, 0, 129, 0]
    );
    assert!(large.robots.iter().any(|robot| robot.agent == "Googlebot"
        && robot.volume.requests > 400
        && robot.read_robots));
    assert!(large.robots.iter().all(|robot| {
        !["Mozilla", "MSIE", "Chrome", "Opera", "Safari", "Lynx", "Midori"].contains(&&*robot.agent)
    }));
}

fn log_of(requests: &[(i64, &str, &str, &str)]) -> String {
    requests
        .iter()
        .map(|&(second, address, path, agent)| lines(second, address, path, agent)[0].clone())
        .collect()
}

#[test]
fn a_request_is_judged_by_every_file_that_the_robot_may_know() {
    const DAY: i64 = 86_400;
    let file = |path| Robots::parse(format!("User-agent: *\nDisallow: {path}"));
    let history = || Rules::history([(MIDNIGHT, file("/old")), (MIDNIGHT + 5 * DAY, file("/new"))]);
    let cases = [
        (-1, "/old", (0, 1)),
        (DAY - 1, "/old", (0, 1)),
        (DAY, "/old", (1, 0)),
        (4 * DAY, "/new", (0, 0)),
        (5 * DAY, "/old", (0, 0)),
        (6 * DAY - 1, "/new", (0, 0)),
        (6 * DAY, "/new", (1, 0)),
    ];
    for (second, path, expected) in cases {
        let report = report(Logs::new(history()), log_of(&[(second, "192.0.2.1", path, "MyBot")]));
        assert_eq!((report.robots[0].disallowed, report.unjudged), expected, "{second} {path}");
    }
}

#[test]
fn only_evidence_makes_an_impostor() {
    const ADS: &str = "AdsBot-Google (+http://www.google.com/adsbot.html)";
    let cases = [
        ("googlebot", GOOGLEBOT, "192.0.2.1", "-", Some(true)),
        ("googlebot", GOOGLEBOT, "::ffff:192.0.2.1", "-", Some(true)),
        ("googlebot", GOOGLEBOT, "198.51.100.1", "-", Some(false)),
        ("googlebot", ADS, "198.51.100.1", "-", None),
        ("special-crawlers", ADS, "198.51.100.1", "-", Some(false)),
        ("special-crawlers", GOOGLEBOT, "198.51.100.1", "-", None),
        ("googlebot", "Applebot/0.1", "198.51.100.1", "-", None),
        // A private proxy, and Cloudflare.
        ("googlebot", GOOGLEBOT, "10.0.0.1", "-", None),
        ("googlebot", GOOGLEBOT, "162.158.0.1", "-", None),
        ("googlebot", GOOGLEBOT, "10.0.0.1", "192.0.2.1, 162.158.0.1", Some(true)),
        // Google's load balancer, which adds its own public address.
        ("googlebot", GOOGLEBOT, "35.191.0.1", "192.0.2.1, 198.51.100.1", Some(true)),
        // The client itself wrote Google's address.
        ("googlebot", GOOGLEBOT, "10.0.0.1", "192.0.2.1, 198.51.100.1", Some(false)),
        ("googlebot", GOOGLEBOT, "198.51.100.1", "192.0.2.1", Some(false)),
    ];
    for (stem, agent, peer, forwarded, expected) in cases {
        let mut proofs = Proofs::default();
        let list = read_networks(br#"{"prefixes": [{"ipv4Prefix": "192.0.2.0/27"}]}"#).unwrap();
        proofs.give(Some("Google"), stem, list).unwrap();
        let log = format!("{} \"{forwarded}\"\n", log_of(&[(0, peer, "/", agent)]).trim_end());
        let report = report(Logs::new(Rules::new(Robots::parse(""))).proofs(proofs), &log);
        assert_eq!(report.robots[0].verified, expected, "{stem}: {log}");
    }
    assert!(read_networks(br#"{"prefixes": [{"ipv4Prefix": "192.0.2.0/27"}, {"ip"#).is_err());
}

#[test]
fn a_delay_that_a_crawler_does_not_read_is_no_violation() {
    for (agent, expected) in
        [(GOOGLEBOT, (0, 1)), ("YandexBot/3.0", (0, 1)), ("bingbot/2.0", (1, 0))]
    {
        let rules = Rules::new(Robots::parse_as(ROBOTS, Dialect::Auto));
        let report = report(Logs::new(rules), log_of(&[(0, "192.0.2.1", "/a", agent); 2]));
        assert_eq!(
            (report.robots[0].violations(), report.robots[0].unread_delay),
            expected,
            "{agent}"
        );
    }
}

#[test]
fn a_browser_that_takes_only_pages_is_a_suspect() {
    let mut log = String::new();
    for page in 0..60 {
        let (path, picture) = (format!("/page/{page}"), format!("/{page}.png"));
        let requests = [("1", &*path), ("2", &path), ("2", &picture), ("3", "/feed")];
        for (host, path) in requests {
            log += &log_of(&[(page, &format!("192.0.2.{host}"), path, BROWSER)])
                .replace(r#"a \"b\""#, "-");
        }
    }
    let report = report(Logs::new(Rules::new(Robots::parse(""))), log);
    let suspects: Vec<_> =
        report.suspects.iter().map(|suspect| suspect.address.to_string()).collect();
    assert_eq!((suspects, report.robots.len()), (vec!["192.0.2.1".to_owned()], 0));
}
