//! A URL on the first line, then a robots.txt. The compiled matcher must equal a plain search.

#![no_main]

use doorsign::syntax::{Key, Outline, Record};
use doorsign::{Agent, Dialect, Pattern, Policy, Robots};

/// Tries every place for every star.
fn matches(pattern: &[u8], path: &[u8]) -> bool {
    let body = pattern.strip_suffix(b"$").unwrap_or(pattern);
    let mut ends = vec![0];
    for &byte in body {
        ends = match (byte, ends.first()) {
            (_, None) => return false,
            (b'*', Some(&first)) => (first..=path.len()).collect(),
            _ => ends
                .iter()
                .filter(|&&end| path.get(end) == Some(&byte))
                .map(|end| end + 1)
                .collect(),
        };
    }
    if body == pattern { !ends.is_empty() } else { ends.contains(&path.len()) }
}

/// The line that decides for a path that is canonical already.
fn deciding_line(file: &[u8], agent: &Agent, dialect: Dialect, path: &[u8]) -> Option<u32> {
    let outline = Outline::read(file, dialect);
    let selection = outline.select(agent);
    let canonical = |written| Pattern::new(written).as_str().as_bytes().to_vec();
    let is_yandex = dialect == Dialect::Yandex;
    let lifts =
        |rule: &Record| is_yandex && rule.key == Key::Disallow && outline.value(rule).is_empty();
    let rules = outline
        .rules(&selection)
        .map(|rule| (canonical(if lifts(rule) { b"/" } else { outline.value(rule) }), rule));
    let matching = rules
        .filter(|(pattern, _)| matches!(pattern[..], [b'/' | b'*', ..]) && matches(pattern, path));
    let strength = |pattern: &[u8], rule: &Record| {
        let length = pattern.iter().filter(|byte| !(is_yandex && b"*$".contains(byte))).count();
        (dialect != Dialect::Baidu).then_some((length, rule.key == Key::Allow || lifts(rule)))
    };
    let best = matching.max_by_key(|(pattern, rule)| (strength(pattern, rule), !rule.line));
    best.map(|(_, rule)| rule.line)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (url, file) = input.split_at(input.iter().position(|&byte| byte == b'\n').unwrap_or(0));
    let agent = Agent::new(["Googlebot-Image", "a", "*"][input.len() % 3]);
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/.?=&_-".contains(byte);
    let plain: Vec<u8> = b"/".iter().chain(url).copied().filter(is_plain).collect();
    let is_canonical = !plain.windows(2).any(|pair| pair == b"/.") && plain != b"/robots.txt";

    for &dialect in Dialect::ALL {
        let (policy, robots) =
            (Policy::parse_as(file, &agent, dialect), Robots::parse_as(file, dialect));
        assert_eq!(policy, robots.for_agent(&agent), "{dialect}");
        assert!(robots.notices(&agent).iter().all(|notice| notice.line as usize <= file.len()));
        for url in [url.to_vec(), [b"https://example.com/", url].concat()] {
            // A fragment changes nothing, but forces the slow way through the URL.
            let (quick, slow) = (policy.check(&url), policy.check([&url[..], b"#"].concat()));
            assert!(url.is_empty() || quick.reason() == slow.reason(), "{dialect}");
        }
        if is_canonical && !matches!(dialect, Dialect::Google | Dialect::Original | Dialect::Auto) {
            let line = policy.check([b"https://example.com", &plain[..]].concat()).line();
            assert_eq!(line, deciding_line(file, &agent, dialect, &plain), "{dialect}");
        }
    }
});
