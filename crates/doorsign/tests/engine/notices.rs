//! What is said about lines that were not understood.

use doorsign::{Dialect, Robots};

fn notices(file: &str, dialect: Dialect) -> Vec<String> {
    Robots::parse_as(file, dialect).notices("Foo").iter().map(ToString::to_string).collect()
}

#[test]
fn each_cause_is_named_with_its_line() {
    for (file, start) in [
        ("\n<!DOCTYPE html>\n<html><p>Not found", "line 2: this is an HTML page"),
        ("User-agent: *\nkeep out", "line 2: \"keep out\" is not a"),
        ("User-agent: *\nNoindex: /a", "line 2: the key \"Noindex\" is unknown"),
        ("User-agent: *\nDisallow: /a/ /b/", "line 2: several paths"),
        (
            "User-agent: *\nDisallow: https://a.b/",
            "line 2: the pattern \"https://a.b/\" matches nothing",
        ),
        ("User-agent: *\nCrawl-delay: inf", "line 2: \"inf\" makes no sense as a Crawl-delay"),
        ("Disallow: /\nUser-agent: Foo\nDisallow: /a", "line 1: no User-agent line"),
        ("User-agent: Bar, Foo\nDisallow: /", "line 1: several robots"),
        ("User-agent: Bar\nDisallow: /a\nRobot: Foo\nDisallow: /", "line 3: the key \"Robot\""),
        ("User-agent: *<br>\nDisallow: /", "line 1: \"*<br>\" does not name every robot"),
        (
            "User-agent: Mozilla/5.0 (compatible; Foo/1)\nDisallow: /",
            "line 1: \"Mozilla/5.0 (compatible; Foo/1)\" does not name Foo",
        ),
        ("User-agent: 'Foo';\nDisallow: /", "line 1: \"'Foo';\" does not name Foo"),
        ("U\0s\0e\0r\0", "line 1: this is binary data, or UTF-16"),
    ] {
        let found = notices(file, Dialect::Standard);
        assert!(found.len() == 1 && found[0].starts_with(start), "{file:?}: {found:?}");
    }
}

#[test]
fn repaired_lines_and_other_robots_lines_need_no_notice() {
    assert_eq!(
        notices(
            "User-agent: Bar\nnonsense\nDisallow: x\nUser-agnet: *\nDisalow /a\n",
            Dialect::Standard
        ),
        [""; 0]
    );
    assert_eq!(notices("User-agent: *\nDisalow /a\nCrawl-delay: 5\n", Dialect::Google), [""; 0]);
    assert_eq!(notices("User-agent: *\nDisalow: /a\n", Dialect::Rfc9309).len(), 1);
}
