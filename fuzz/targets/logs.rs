//! An access log. Each line is counted once, as a request or as damaged.

#![no_main]

use doorsign::Robots;
use doorsign_bulk::internal::Logs;

const ROBOTS: &str = "User-agent: *\nDisallow: /a\nCrawl-delay: 5\nVisit-time: 0100-0559\n";

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    // The blank line keeps the input from being taken for a compressed or UTF-16 file.
    let (log, mut logs) = ([b"\n", log].concat(), Logs::new(Robots::parse(ROBOTS)));
    logs.read(&log[..], "log").unwrap();
    let report = logs.finish();
    let lines =
        log.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.trim_ascii().is_empty());
    assert_eq!(report.requests + report.damaged.count, lines.count() as u64);

    let of_robots: u64 = report.robots.iter().map(|robot| robot.requests).sum();
    assert!(of_robots + report.without_user_agent <= report.requests);
    for robot in &report.robots {
        assert_eq!(robot.days.iter().map(|day| day.requests).sum::<u64>(), robot.requests);
        assert!(robot.disallowed.max(robot.too_fast).max(robot.outside_hours) <= robot.requests);
    }
});
