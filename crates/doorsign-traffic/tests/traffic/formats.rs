use doorsign::Robots;
use doorsign_guard::Rules;
use doorsign_traffic::{LogReport, Logs};
use serde_json::json;

use crate::report;

const HEADER: &str = "Mozilla/5.0 (compatible; MyBot/1.0; +https://my.example/bot)";

fn logs() -> Logs {
    Logs::new(Rules::new(Robots::parse("User-agent: *\nDisallow: /a?b=1$\nVisit-time: 1000-1000")))
}

fn samples() -> impl Iterator<Item = Vec<String>> {
    let cases = include_str!("layouts.txt").lines().skip(1);
    cases.map(|case| {
        let case = case
            .replace("UA+", &HEADER.replace(' ', "+"))
            .replace("UA%", &HEADER.replace(' ', "%20"));
        case.replace("UA", HEADER)
            .replace('→', "\t")
            .split('|')
            .map(|line| line.replace('¦', "|"))
            .collect()
    })
}

#[track_caller]
fn assert_is_the_request(report: &LogReport, log: &str) {
    let [robot] = &report.robots[..] else { panic!("{log}\n{report:?}") };
    let addresses: Vec<_> =
        robot.addresses.iter().map(|(address, _)| address.to_string()).collect();
    assert_eq!(
        (
            &*robot.agent,
            robot.disallowed,
            robot.outside_hours,
            robot.days[0].start,
            robot.volume.bytes
        ),
        ("MyBot", 1, 0, 1_777_593_600, 512),
        "{log}"
    );
    assert_eq!((robot.statuses.get(&200), &*addresses.concat()), (Some(&1), "192.0.2.7"), "{log}");
    assert_eq!((report.files[0].damaged, &report.files[0].failure), (0, &None), "{log}");
    let hosts: Vec<_> = report.hosts.iter().map(|(host, _)| &**host).collect();
    assert_eq!(
        hosts.concat(),
        if log.contains("shop.example") { "shop.example" } else { "" },
        "{log}"
    );
}

#[test]
fn every_layout_is_read_in_every_wrapping() {
    let wrappings: [fn(&str) -> String; 5] = [
        |line| format!("{line}\n"),
        |line| format!("\u{FEFF}{line}\r\n"),
        |line| format!("\x1B[36mweb-1  | \x1B[0m{line}\n"),
        |line| format!("2026-05-02T00:00:00.1Z stdout F {line}\n"),
        |line| {
            format!(
                "{}\n",
                json!({"log": format!("{line}\n"), "stream": "stdout", "time": "2026-05-02T00:00:00Z"})
            )
        },
    ];
    for (lines, wrap) in samples().flat_map(|lines| wrappings.map(|wrap| (lines.clone(), wrap))) {
        let log: String = lines.iter().map(|line| wrap(line)).collect();
        assert_is_the_request(&report(logs(), &log), &log);
    }
}

#[test]
fn a_format_reads_any_other_layout() {
    let cases = [
        (
            "log_format main '$time_local $http_x_forwarded_for $remote_addr '\n '$scheme://$host$request_uri|$status|$bytes_sent|$http_user_agent';",
            "01/May/2026:10:00:00 +0000 192.0.2.7, 10.0.0.2 10.0.0.1 https://shop.example/a?b=1|200|512|UA",
        ),
        (
            r#"LogFormat "%{msec}t\t%a %U%q \"%{User-agent}i\" %>s %O" mine"#,
            "1777629600123\t192.0.2.7 /a?b=1 \"UA\" 200 512",
        ),
        (
            "%t %h %r %s %b %{User-Agent}i",
            "[01/May/2026:10:00:00 +0000] 192.0.2.7 GET /a?b=1 HTTP/1.1 200 512 UA",
        ),
    ];
    for (format, line) in cases {
        let log = line.replace("UA", HEADER);
        assert_eq!(report(logs(), &log).files[0].damaged, 1, "{line}");
        assert_is_the_request(&report(logs().format(format.parse().unwrap()), &log), &log);
    }
}

#[test]
fn a_user_agent_in_another_place_is_never_taken_for_none() {
    let line = format!(
        r#"192.0.2.7 - - [01/May/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "x" "-" "{HEADER}""#
    );
    assert_eq!(report(logs(), line).files[0].damaged, 1);

    let [without, with] = [json!(null), json!(HEADER)].map(|header| {
        format!("{}\n", json!({"time": 1_777_629_600, "path": "/", "request_User-Agent": header}))
    });
    let unkept = report(logs(), without.repeat(2));
    assert_eq!((unkept.files[0].without_user_agent, unkept.robots.len()), (2, 0));
    let kept = report(logs(), without + &with);
    assert_eq!((kept.files[0].without_user_agent, &*kept.robots[1].agent), (0, "(no User-Agent)"));
}

#[test]
fn compressed_logs_are_read_and_a_cut_one_says_so() {
    use niffler::{Format, Level};

    let log = format!("{}\n", samples().next().unwrap()[0]);
    let extra = if cfg!(feature = "compression") {
        &[Format::Zstd, Format::Bzip, Format::Lzma][..]
    } else {
        &[]
    };
    for &format in [Format::Gzip].iter().chain(extra) {
        let mut packed = Vec::new();
        niffler::get_writer(Box::new(&mut packed), format, Level::One)
            .unwrap()
            .write_all(log.as_bytes())
            .unwrap();
        assert_is_the_request(&report(logs(), &packed), &log);
        assert!(
            report(logs(), &packed[..packed.len() - 6]).files[0].failure.is_some(),
            "{format:?}"
        );
    }
}

#[test]
fn an_array_is_read_and_a_cut_one_says_so() {
    let object =
        samples().map(|lines| lines.concat()).find(|line| line.contains("httpRequest")).unwrap();
    assert_is_the_request(&report(logs(), format!("[\n {object}\n]")), &object);
    assert!(report(logs(), format!("[\n {object},")).files[0].failure.is_some());
}

#[test]
fn every_damaged_line_is_counted_once() {
    let (mut random, mut log, mut lines) = (fastrand::Rng::with_seed(1), String::from("#\n"), 1);
    for line in samples().flatten() {
        for _ in 0..150 {
            let mut characters: Vec<char> = line.chars().collect();
            for _ in 0..3 {
                let at = random.usize(..characters.len());
                characters[at] =
                    random.choice("é\"\\ ,[]{}|:/-\t\x1B9".chars().collect::<Vec<_>>()).unwrap();
            }
            characters.truncate(random.usize(..2 * characters.len()));
            log.extend(characters.into_iter().chain(['\n']));
            lines += 1;
        }
    }
    let file = report(logs(), log).files.remove(0);
    assert_eq!(file.requests + file.damaged + file.notices, lines);
}

#[test]
fn bars_a_hole_and_a_line_without_status_are_read() {
    let bunny = format!(
        "HIT|200|1777629600017|512|5|192.0.2.7|-|https://shop.example/a?b=1|DE|{HEADER}|c4|NL\n"
    );
    let after_hole = "\0".repeat(3 << 20) + &samples().next().unwrap()[0];
    for log in [bunny, after_hole] {
        assert_is_the_request(&report(logs(), &log), log.trim_start_matches('\0'));
    }
    let bare = format!(
        r#"192.0.2.7 - - [01/May/2026:10:00:00 +0000] "GET /a?b=1 HTTP/1.1" "-" "{HEADER}""#
    );
    assert_eq!(report(logs(), bare).robots[0].disallowed, 1);
}

#[test]
fn a_line_that_is_cut_or_glued_is_damaged_wherever_that_happens() {
    let line = &samples().next().unwrap()[0];
    for end in line.find(']').unwrap()..=line.len() {
        let glued = report(logs(), format!("{line}\n{}{line}\n", &line[..end]));
        assert!(
            glued.files[0].hides_requests || glued.robots[0].disallowed == 2,
            "{}",
            &line[..end]
        );
        let cut = report(logs(), format!("{line}\n{}", &line[..end]));
        assert_eq!(cut.files[0].damaged, u64::from(end < line.len()), "{}", &line[..end]);
    }
}

#[test]
fn a_quoted_host_is_never_taken_for_the_request() {
    let start = r#"192.0.2.7 - - [01/May/2026:10:00:00 +0000] "shop.example" "GET / HTTP/1.1""#;
    let line = format!(r#"{start} 200 5 0.1 0.1 "-" "{HEADER}""#);
    assert!(report(logs(), line).files[0].hides_requests);
}
