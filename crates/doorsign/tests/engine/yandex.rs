//! Yandex's dialect, against what its own tester answered.

use doorsign::{Dialect, Policy};
use doorsign_testkit::{read_cases, shared};

#[test]
fn every_recorded_case_holds() {
    let Some(path) = shared("data/vectors/yandex/cases.jsonl") else { return };
    let cases = read_cases(&path);
    assert_eq!(cases.len(), 140);
    for case in cases {
        let text = |field: &str| case[field].as_str().unwrap();
        let policy = Policy::parse_as(text("robots"), text("agent"), Dialect::Auto);
        let decision = policy.check(text("url"));
        assert_eq!(decision.verdict().as_str(), text("verdict"), "{}", case["id"]);
        assert_eq!(decision.line().map(u64::from), case["line"].as_u64(), "{}", case["id"]);
    }
}

#[test]
fn an_empty_disallow_opens_the_site_and_is_quoted_as_written() {
    let file = "User-agent: *\nDisallow: /\nDisallow:\nDisallow: /a\n";
    let policy = Policy::parse_as(file, "YandexBot", Dialect::Auto);
    assert_eq!([policy.allows("/b"), policy.allows("/a")], [true, false]);
    assert_eq!(policy.check("/b").rule().unwrap().to_string().trim_end(), "Disallow:");
    assert!(!Policy::parse(file, "YandexBot").allows("/b"));
}
