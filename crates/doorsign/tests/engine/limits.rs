//! Input at and past the limits, and shapes that break other parsers.

use doorsign::{Access, Cause, Dialect, MAX_ROBOTS_BYTES, MAX_URL_BYTES, Policy, Robots};

/// A file of `size` bytes that ends with `tail`.
fn padded(size: usize, tail: &str) -> String {
    let head = "User-agent: *\n#";
    format!("{head}{}\n{tail}", "x".repeat(size - head.len() - 1 - tail.len()))
}

#[test]
fn a_long_file_is_read_to_its_last_whole_line() {
    let tail = "Disallow: /a\nDisallow: /bc";
    let whole = Policy::parse(padded(MAX_ROBOTS_BYTES, tail), "Foo");
    assert_eq!((whole.is_truncated(), whole.allows("/bc")), (false, false));
    let file = padded(MAX_ROBOTS_BYTES + 1, tail);
    for cut in [Policy::parse(&file, "Foo"), Robots::parse(&file).for_agent("Foo")] {
        assert_eq!((cut.is_truncated(), cut.allows("/a"), cut.allows("/bc")), (true, false, true));
    }
}

#[test]
fn google_cuts_in_mid_line() {
    let policy = Policy::parse_as(padded(512_001, "Disallow: /ab"), "Foo", Dialect::Google);
    assert_eq!((policy.is_truncated(), policy.allows("/ax")), (true, false));
}

#[test]
fn a_url_past_the_limit_is_refused() {
    let policy = Policy::parse("", "Foo");
    assert!(policy.allows(format!("/{}", "a".repeat(MAX_URL_BYTES - 1))));
    assert_eq!(policy.check(format!("/{}", "a".repeat(MAX_URL_BYTES))).cause(), Cause::UrlTooLong);
}

#[test]
fn many_stars_need_no_backtracking() {
    let rules: String =
        (0..1800).map(|n| format!("Disallow: /{}*b{n}$\n", "*a".repeat(128))).collect();
    let policy = Policy::parse(format!("User-agent: *\n{rules}"), "Foo");
    let path = format!("/{}b0123456789", "a".repeat(8000));
    assert!(policy.allows(&path));
    assert_eq!(policy.check(path + "b7").line(), Some(9));
}

#[test]
fn rules_after_a_huge_line_count() {
    for filler in ["a", "*", " /a", "é "] {
        let file = format!("User-agent: *\nDisallow: /x{}\nDisallow: /b\n", filler.repeat(160_000));
        for &dialect in Dialect::ALL {
            assert_eq!(
                Policy::parse_as(&file, "Foo", dialect).check("/b").line(),
                Some(3),
                "{filler} in {dialect}"
            );
        }
    }
}

#[test]
fn many_agents_share_many_rules() {
    let agents: String = (0..10_000).map(|n| format!("User-agent: bot{n}\n")).collect();
    let rules: String = (0..10_000).map(|n| format!("Disallow: /p{n}/\n")).collect();
    let effects = Robots::parse(agents + &rules).effects();
    assert_eq!(effects.iter().filter(|effect| effect.access == Access::Partial).count(), 10_000);
}
