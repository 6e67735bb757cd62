use std::time::{Duration, UNIX_EPOCH};

use doorsign::Robots;
use doorsign_bulk::internal::{AddressRanges, LogReport, Logs};
use doorsign_testkit::server::gzip;
use doorsign_testkit::shared;
use serde_json::json;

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

fn report(mut logs: Logs, log: impl AsRef<[u8]>) -> LogReport {
    logs.read(log.as_ref(), "log").unwrap();
    logs.finish()
}

fn brief(report: &LogReport) -> Vec<(&str, [u64; 4], bool)> {
    report
        .robots
        .iter()
        .map(|robot| {
            (
                &*robot.agent,
                [robot.requests, robot.disallowed, robot.too_fast, robot.outside_hours],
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
        requests.push((43_200 - 485 + turn * 5, "/a", "python-requests/2.3"));
        requests.push((turn / 4 + if turn < 96 { 0 } else { -1 }, "/a", "QuickBot"));
        requests.push((turn, "/x", BROWSER));
    }
    fastrand::Rng::with_seed(1).shuffle(&mut requests);
    for format in 0..3 {
        let log: String = requests
            .iter()
            .map(|&(second, path, agent)| lines(second, "192.0.2.1", path, agent)[format].clone())
            .collect();
        let report = report(Logs::new(Robots::parse(ROBOTS)), gzip(format!("{log}garbage\n")));
        let expected = [
            ("GPTBot", [100, 10, 0, 0], false),
            ("QuickBot", [100, 0, 4, 0], false),
            ("python-requests", [100, 0, 0, 3], false),
            ("HastyBot", [100, 0, 2, 0], false),
            ("Googlebot", [101, 0, 0, 0], true),
        ];
        assert_eq!(brief(&report), expected);
        assert_eq!(
            (&report.robots[0].examples[..], report.damaged.first.as_deref()),
            (&["/x/1".to_owned()][..], Some("log, line 602"))
        );
    }
}

#[test]
fn robots_get_a_day_to_notice_and_impostors_are_told_apart() {
    let log = [(0, "192.0.2.1"), (86_400, "192.0.2.1"), (86_500, "198.51.100.1")]
        .map(|(second, address)| lines(second, address, "/x", GOOGLEBOT)[0].clone());
    let ranges =
        AddressRanges::parse("Google", br#"{"prefixes": [{"ipv4Prefix": "192.0.2.0/27"}]}"#)
            .unwrap();
    let logs = Logs::new(Robots::parse(ROBOTS))
        .since(UNIX_EPOCH + Duration::from_secs(MIDNIGHT as u64))
        .ranges(ranges);
    let found: Vec<_> = report(logs, log.concat())
        .robots
        .iter()
        .map(|robot| (robot.verified, robot.requests, robot.disallowed))
        .collect();
    assert_eq!(found, [(Some(true), 2, 1), (Some(false), 1, 1)]);
}

#[test]
fn real_logs_are_read() {
    let Some(folder) = shared("data/logs") else { return };
    let read =
        |name| report(Logs::new(Robots::parse("")), std::fs::read(folder.join(name)).unwrap());
    let (large, small) =
        (read("semicomplete.com-2015-05.access.log.gz"), read("dreamhost-2023-04.access.log.gz"));
    assert_eq!(
        [large.requests, large.damaged.count, small.requests, small.damaged.count],
        [10_000, 0, 129, 0]
    );
    assert!(
        large
            .robots
            .iter()
            .any(|robot| robot.agent == "Googlebot" && robot.requests > 400 && robot.read_robots)
    );
    assert!(large.robots.iter().all(|robot| {
        !["Mozilla", "MSIE", "Chrome", "Opera", "Safari", "Lynx", "Midori"].contains(&&*robot.agent)
    }));
}
