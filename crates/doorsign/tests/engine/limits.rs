//! Input at and past the limits, and shapes that break other parsers.

use doorsign::{Access, Cause, Dialect, MAX_ROBOTS_BYTES, MAX_URL_BYTES, Notice, Policy, Robots};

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

#[test]
fn robots_with_groups_of_their_own_share_the_large_one() {
    let agents: String = (0..5000).map(|n| format!("User-agent: bot{n}\n")).collect();
    let rules: String = (0..20_000).map(|n| format!("Disallow: /p{n}/\n")).collect();
    let own = |n: usize| format!("User-agent: bot{n}\n{}\n", ["Disallow: /", "Allow: /own"][n % 2]);
    let robots = Robots::parse(agents + &rules + &(0..5000).map(own).collect::<String>());
    let effects = robots.effects();
    let count = |access| effects.iter().filter(|effect| effect.access == access).count();
    assert_eq!((count(Access::Closed), count(Access::Partial)), (2500, 2500));

    let mut cache = doorsign::layers::LayerCache::default();
    let all: Vec<_> = effects.iter().map(|effect| cache.layers(&robots, &effect.agent)).collect();
    assert_eq!(all[all.len() - 1].check("/p7/").line(), Some(5008));
    assert!(cache.memory_bytes() < 4 << 20);
}

#[test]
fn wildcards_that_never_decide_leave_a_site_open() {
    let rules: String = (0..30_000).map(|n| format!("Disallow: /*p{n}*.x$\n")).collect();
    let file = format!("User-agent: *\n{rules}Allow: /{}\n", "*".repeat(20));
    assert_eq!(Robots::parse(file).effects()[0].access, Access::Open);
}

#[test]
fn robots_of_one_group_do_not_each_spend_work_on_it() {
    let agents: String = (0..1000).map(|n| format!("User-agent: bot{n}\n")).collect();
    let path = "a".repeat(400_000);
    let effects = Robots::parse(format!("{agents}Disallow: /{path}\nAllow: /{path}\n")).effects();
    assert!(effects.iter().all(|effect| effect.access == Access::Open));
}

#[test]
fn a_rule_far_down_or_very_long_keeps_its_line() {
    let long = "a".repeat(300);
    let file = format!("User-agent: *\nDisallow: /{long}\n{}Disallow: /é\n", "\n".repeat(300_000));
    let policy = Policy::parse(file, "Foo");
    for _ in 0..3 {
        assert_eq!(policy.check(format!("/{long}")).line(), Some(2));
        assert_eq!(policy.check("/é").reason(), "Line 300003 disallows it (Disallow: /é).");
    }
}

#[test]
fn the_list_of_notices_says_where_it_ends() {
    let notices =
        |lines| Robots::parse(format!("User-agent: *\n{}", "x\n".repeat(lines))).notices("Foo");
    assert!(notices(Notice::MOST).iter().all(|notice| notice.message.contains("\"x\"")));
    let many = notices(3 * Notice::MOST);
    assert_eq!(many.len(), Notice::MOST + 1);
    assert!(many[Notice::MOST].message.contains("no later one is listed"));
}
