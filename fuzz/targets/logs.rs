//! An access log, whose first line may be its format. No request is counted twice.

#![no_main]

use doorsign::Robots;
use doorsign_guard::Rules;
use doorsign_traffic::Logs;

const ROBOTS: &str = "User-agent: *\nDisallow: /a\nCrawl-delay: 5\nVisit-time: 0100-0559\n";

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let first = String::from_utf8_lossy(log.split(|&byte| byte == b'\n').next().unwrap_or(log));
    let logs = Logs::new(Rules::new(Robots::parse(ROBOTS)));
    let mut logs = first.parse().into_iter().fold(logs, Logs::format);
    // The heading keeps the input from being taken for a compressed or UTF-16 file, or an array.
    let log = [b"#\n", log, b"\n"].concat();
    logs.read(&log[..], "log");
    let report = logs.finish();
    let file = &report.files[0];
    let ends = log.iter().filter(|byte| b"\r\n".contains(byte)).count();
    let lines = ends - log.windows(2).filter(|pair| pair == b"\r\n").count();
    assert_eq!(file.requests + file.damaged + file.notices, lines as u64);
    assert_eq!(report.volume.requests + file.without_user_agent, file.requests);

    let of_robots: u64 = report.robots.iter().map(|robot| robot.volume.requests).sum();
    assert!(of_robots <= report.volume.requests);
    for robot in &report.robots {
        let requests = robot.volume.requests;
        assert_eq!(robot.days.iter().map(|day| day.volume.requests).sum::<u64>(), requests);
        assert!(robot.disallowed.max(robot.too_fast).max(robot.outside_hours) <= requests);
    }
});
