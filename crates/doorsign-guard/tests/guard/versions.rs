use std::time::{Duration, UNIX_EPOCH};

use doorsign_guard::{Request, Settings, Treatment, Versions};

const DAY: i64 = 86_400;
const OLD: &str = "User-agent: *\nDisallow: /kept\nDisallow: /old\n";
const NEW: &str = "User-agent: *\nDisallow: /kept\nDisallow: /new\n";

/// After each text was offered at its second, whether `/kept`, `/old` and `/new` are refused at `second`.
fn refused(grace: i64, texts: &[(i64, &str)], second: i64) -> [bool; 3] {
    let mut versions =
        Versions::new(Duration::from_secs(grace.unsigned_abs()), vec![(0, OLD.into())]);
    texts.iter().for_each(|&(time, text)| drop(versions.offer(text.as_bytes(), time, time)));
    let (rules, now) =
        (versions.rules().unwrap(), UNIX_EPOCH + Duration::from_secs(second.unsigned_abs()));
    let robot = rules.names().identify("MyBot").unwrap();
    ["/kept", "/old", "/new"].map(|target| {
        let request = Request { method: "GET", target, user_agent: "MyBot", address: None };
        rules.treat(&robot, &request, false, now, &Settings::default()) != Treatment::Pass
    })
}

#[test]
fn a_new_rule_waits_for_its_grace_and_a_dropped_one_ends_at_once() {
    let at = |second| refused(100, &[(1000, NEW)], second);
    assert_eq!([at(1099), at(1100)], [[true, false, false], [true, false, true]]);
}

#[test]
fn an_accident_lifts_no_rule_until_it_has_lasted_a_day() {
    for accident in ["", "# Moved\n", "User-agent: *\nDisallow: /kept\nDisa"] {
        let after =
            |seconds| refused(0, &[(DAY, accident), (DAY + seconds, accident)], DAY + seconds)[1];
        assert_eq!([after(DAY - 1), after(DAY)], [true, false], "{accident}");
    }
    assert_eq!(refused(0, &[(DAY, "User-agent: *\nDisallow: /kept")], DAY), [true, false, false]);
}

#[test]
fn a_rule_that_was_gone_for_a_moment_gets_no_new_grace() {
    let back_after =
        |seconds| refused(DAY, &[(9 * DAY, NEW), (9 * DAY + seconds, OLD)], 9 * DAY + seconds);
    assert_eq!([back_after(30), back_after(3600)], [[true, true, false], [true, false, false]]);
}
