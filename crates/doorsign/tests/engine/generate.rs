//! Seeded random files and URLs over small alphabets, so that rules often overlap.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(9309), failure_persistence: None, ..Config::default() }
}

fn joined(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces), 0..=most).prop_map(|pieces| pieces.concat())
}

pub fn pattern() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a",
        "a",
        "b",
        "b",
        "/",
        "/",
        "*",
        "*",
        "$",
        "?",
        ".",
        "aaaaaaa",
        "%61",
        "%2f",
        "%2A",
        "%24",
        "é",
        "%c3%A9",
        "|",
        "~",
        "%",
        "/index.html",
        "robots.txt",
    ];
    (select(&["/", "/", "/", "/", "*", ""][..]), joined(PIECES, 4), select(&["", "", "$", "*"][..]))
        .prop_map(|(start, middle, end)| format!("{start}{middle}{end}"))
        // `.a$` is a repair's business.
        .prop_filter("needs no repair", |pattern| !pattern.starts_with('.'))
}

pub fn url() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a",
        "a",
        "a",
        "b",
        "b",
        "/",
        "/",
        "*",
        "$",
        "?",
        ".",
        "..",
        "aaaaaaa",
        "%61",
        "%2F",
        "%2a",
        "%2e",
        "é",
        "%C3%A9",
        "%7C",
        "|",
        "~",
        "#",
        ";",
        "index.html",
        "robots.txt",
        "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb",
    ];
    const SITES: &[&str] =
        &["", "https://example.com", "http://a.b:8080", "HTTP://u:p@example.com"];
    (select(SITES), joined(PIECES, 6)).prop_map(|(site, path)| format!("{site}/{path}"))
}

pub const AGENTS: &[&str] =
    &["Foo", "FooBot", "MJ12bot", "Googlebot-News", "AdsBot-Google", "Baiduspider"];

/// A file whose lines are all well formed.
pub fn file() -> impl Strategy<Value = String> {
    const NAMES: &[&str] =
        &["*", "*", "foo", "FooBot/2.1", "MJ12bot", "Googlebot", "googlebot-news", "Baiduspider"];
    let agent = || select(NAMES).prop_map(|name| format!("User-agent: {name}"));
    let rule = (
        select(&["Allow: ", "Disallow: ", "disallow:", " DISALLOW : "][..]),
        pattern(),
        select(&["", "", " # why"][..]),
    )
        .prop_map(|(key, pattern, comment)| format!("{key}{pattern}{comment}"));
    let other = select(&["", "# note", "Crawl-delay: 1", "Sitemap: https://example.com/s.xml"][..])
        .prop_map(String::from);
    let lines = vec(prop_oneof![1 => agent(), 12 => rule, 1 => other], 0..70);
    (agent(), lines, select(&["\n", "\r\n", "\r"][..]))
        .prop_map(|(first, lines, end)| first + end + &lines.join(end))
}

/// A file of broken and half-broken lines.
pub fn rubble() -> impl Strategy<Value = Vec<u8>> {
    const KEYS: &[&[u8]] = &[
        b"User-agent",
        b"user agent",
        b"User-agents",
        b"Allow",
        b"Allowed",
        b"Disallow",
        b"Disallow",
        b"disalow",
        b"Crawl-delay",
        b"Request-rate",
        b"Visit-time",
        b"Sitemap",
        b"Clean-param",
        b"Content-Usage",
        b"",
        b"\xEF\xBB\xBFAllow",
        b" \x0BDisallow",
    ];
    const SEPARATORS: &[&[u8]] = &[b": ", b": ", b":", b" ", b" :\t", b"", "：".as_bytes()];
    const PIECES: &[&[u8]] = &[
        b"/",
        b"/",
        b"*",
        b"*",
        b"a",
        b"b",
        b"Foo",
        b"FooBot",
        b"MJ12bot",
        b" ",
        b" ",
        b"$",
        b"#",
        b"\0",
        b"\x0C",
        b":",
        b",",
        b"?",
        b".",
        b"%2f",
        b"\xFF",
        b"\xA0",
        b"1",
        b"-",
        b"0100",
        b"/index.htm",
        b".jpg",
        b"Allow:",
        b"http://a.b",
        "é".as_bytes(),
        "\u{3000}".as_bytes(),
        "\u{200B}".as_bytes(),
    ];
    let line = (
        select(KEYS),
        select(SEPARATORS),
        vec(select(PIECES), 0..5),
        select(&["\n", "\r\n", "\r"][..]),
    )
        .prop_map(|(key, separator, value, end)| {
            [key, separator, &value.concat(), end.as_bytes()].concat()
        });
    let start = select(vec![&b""[..], b"User-agent: *\n", b"\xEF\xBBUser-agent: Foo\n"]);
    (start, vec(line, 0..14)).prop_map(|(start, lines)| [start, &lines.concat()].concat())
}
