//! A slow, plain reading of every dialect, which the compiled matcher must equal.

use doorsign::layers::LayerCache;
use doorsign::syntax::{Change, Outline};
use doorsign::{Access, Agent, Dialect, Policy, Robots};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::generate::{AGENTS, file, pattern, rubble, seeded, url};

#[derive(Default)]
struct Group {
    agents: Vec<String>,
    /// Line, whether it allows, and pattern.
    rules: Vec<(u32, bool, String)>,
}

fn groups(file: &str, dialect: Dialect) -> Vec<Group> {
    let mut groups = vec![Group::default()];
    for (line, text) in (1..).zip(file.replace("\r\n", "\n").split(['\r', '\n'])) {
        let (key, value) = text.split('#').next().unwrap().split_once(':').unwrap_or_default();
        let (key, value) = (key.trim().to_lowercase(), value.trim().to_owned());
        let original = dialect == Dialect::Original;
        if (original && text.is_empty())
            || (key == "user-agent" && !groups.last().unwrap().rules.is_empty())
        {
            groups.push(Group::default());
        }
        let group = groups.last_mut().unwrap();
        match key.as_str() {
            "user-agent" => group.agents.push(value.to_lowercase()),
            "disallow" => group.rules.push((line, false, value)),
            "allow" if !original => group.rules.push((line, true, value)),
            _ => {}
        }
    }
    groups
}

fn names(value: &str, name: &str, dialect: Dialect) -> bool {
    let product = value.split('/').next().unwrap();
    match dialect {
        _ if value == "*" || name == "*" => value == name,
        Dialect::Google => {
            value.split(|c: char| !c.is_alphabetic() && c != '-').next() == Some(name)
        }
        Dialect::Original => product.contains(name) || name.contains(product),
        _ => product == name,
    }
}

fn escape(text: &str, decode: bool, also: &str) -> String {
    let (mut out, mut rest) = (String::new(), text.as_bytes());
    while let Some(&first) = rest.first() {
        let hex =
            rest.get(1..3).filter(|hex| first == b'%' && hex.iter().all(u8::is_ascii_hexdigit));
        let escaped =
            hex.map(|hex| u8::from_str_radix(std::str::from_utf8(hex).unwrap(), 16).unwrap());
        match escaped {
            Some(byte) if decode && (byte.is_ascii_alphanumeric() || b"-._~".contains(&byte)) => {
                out.push(byte.into())
            }
            Some(byte) => out += &format!("%{byte:02X}"),
            None if first > 127 || also.contains(first as char) => out += &format!("%{first:02X}"),
            None => out.push(first.into()),
        }
        rest = &rest[if escaped.is_some() { 3 } else { 1 }..];
    }
    out
}

fn resolve_dots(path: &str) -> String {
    let (path, query) = path.split_at(path.find('?').unwrap_or(path.len()));
    let mut kept = Vec::new();
    let mut ends_in_dots = false;
    for segment in path.split('/').skip(1) {
        let dots = segment.replace("%2E", ".");
        ends_in_dots = dots == "." || dots == "..";
        if dots == ".." {
            kept.pop();
        } else if !ends_in_dots {
            kept.push(segment);
        }
    }
    kept.extend(ends_in_dots.then_some(""));
    format!("/{}{query}", kept.join("/"))
}

fn matches(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skip| matches(rest, &path[skip..])),
        [first, rest @ ..] => path.first() == Some(first) && matches(rest, &path[1..]),
    }
}

/// Whether the URL is allowed, and by which line.
fn check(file: &str, agent: &Agent, asked: Dialect, url: &str) -> (bool, Option<u32>) {
    let dialect = asked.for_agent(agent);
    let url = url.split('#').next().unwrap();
    let authority = match url.find("://") {
        Some(scheme) => scheme + 3,
        None if asked == Dialect::Google && url.starts_with("//") => 2,
        None => 0,
    };
    let path = &url[authority..]
        [url[authority..].find(['/', '?', ';']).unwrap_or(url.len() - authority)..];
    let path = if path.starts_with('/') { path.to_owned() } else { format!("/{path}") };
    let path = match (asked, dialect) {
        (Dialect::Google, _) => path,
        (_, Dialect::Google) => resolve_dots(&escape(&path, false, "")),
        _ => resolve_dots(&escape(&path, true, "|*$")),
    };
    if path == "/robots.txt" && dialect != Dialect::Google {
        return (true, None);
    }

    let groups = groups(file, dialect);
    let star = (agent.name() != "AdsBot-Google").then_some("*");
    let chosen = agent.names().chain(star).map(str::to_lowercase).find_map(|name| {
        let named = |group: &&Group| group.agents.iter().any(|value| names(value, &name, dialect));
        Some(groups.iter().filter(named).collect::<Vec<_>>()).filter(|chosen| !chosen.is_empty())
    });
    let mut matching = Vec::new();
    for (line, allow, written) in chosen.iter().flatten().flat_map(|group| &group.rules) {
        let body = written.strip_suffix('$').unwrap_or(written);
        let mut patterns = vec![match dialect {
            Dialect::Google => escape(written, false, ""),
            Dialect::Original => escape(written, true, "|*$"),
            _ => escape(body, true, "|$") + &written[body.len()..],
        }];
        let is_yandex = dialect == Dialect::Yandex;
        let lifts = is_yandex && !allow && written.is_empty();
        if lifts {
            patterns = vec!["/".to_owned()];
        }
        let length = |pattern: &String| match is_yandex {
            true => pattern.replace(['*', '$'], "").len(),
            false => pattern.len(),
        };
        if let (Dialect::Google, true, Some((folder, page))) =
            (dialect, allow, patterns[0].rsplit_once('/'))
            && page.starts_with("index.htm")
        {
            patterns.push(format!("{folder}/$"));
        }
        let hits = patterns
            .iter()
            .filter(|pattern| !pattern.is_empty() && matches(pattern.as_bytes(), path.as_bytes()));
        matching.extend(
            hits.map(|pattern| (length(pattern), *allow || lifts, std::cmp::Reverse(*line))),
        );
    }
    let winner = match dialect {
        Dialect::Baidu | Dialect::Original => matching.first(),
        _ => matching.iter().max(),
    };
    winner.map_or((true, None), |&(_, allow, line)| (allow, Some(line.0)))
}

/// The file with the lenient repairs written out, and for each new line the old line's number.
fn mended(file: &str) -> (String, Vec<u32>) {
    let mends = Outline::read(file.as_bytes(), Dialect::Lenient).mends;
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(file.replace("\r\n", "\n").split(['\r', '\n'])) {
        let text = |change| {
            let mend = mends.iter().find(|mend| mend.line == number && mend.change == change);
            mend.map(|mend| String::from_utf8(mend.text.clone()).unwrap())
        };
        let parts = [
            text(Change::InsertAbove),
            text(Change::Replace).or(Some(line.into())),
            text(Change::InsertBelow),
        ];
        lines.extend(parts.into_iter().flatten().map(|text| (text, number)));
    }
    let (texts, numbers): (Vec<String>, Vec<u32>) = lines.into_iter().unzip();
    (texts.join("\n"), numbers)
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn the_compiled_matcher_equals_the_naive_one(file in file(), agent in select(AGENTS), urls in vec(url(), 20)) {
        let agent = Agent::new(agent);
        let (mended, old_lines) = mended(&file);
        for &dialect in Dialect::ALL {
            let policy = Policy::parse_as(&file, &agent, dialect);
            prop_assert_eq!(&policy, &Robots::parse_as(&file, dialect).for_agent(&agent));
            for url in &urls {
                let expected = if dialect == Dialect::Lenient {
                    let (allowed, line) = check(&mended, &agent, Dialect::Rfc9309, url);
                    (allowed, line.map(|line| old_lines[line as usize - 1]))
                } else {
                    check(&file, &agent, dialect, url)
                };
                let decision = policy.check(url);
                prop_assert_eq!((decision.allowed(), decision.line()), expected, "{} in {}", url, dialect);
                prop_assert_eq!(policy.allows(url), expected.0);
                // A policy's first URL meets its rules unsorted.
                prop_assert_eq!(Policy::parse_as(&file, &agent, dialect).check(url).line(), expected.1);
            }
        }
    }

    #[test]
    fn access_agrees_with_every_url(rules in vec((any::<bool>(), pattern()), 0..4), urls in vec(url(), 40)) {
        let lines = rules.iter().map(|(allow, pattern)| format!("{}llow: {pattern}\n", if *allow { "A" } else { "Disa" }));
        let policy = Policy::parse(format!("User-agent: *\n{}", lines.collect::<String>()), "Foo");
        for url in urls.iter().filter(|url| !url.contains("robots.txt")) {
            prop_assert_ne!(policy.access(), if policy.allows(url) { Access::Closed } else { Access::Open }, "{}", url);
        }
    }

    #[test]
    fn broken_input_never_panics(file in rubble(), url in vec(any::<u8>(), 0..40), agent in "\\PC{0,20}") {
        for &dialect in Dialect::ALL {
            let robots = Robots::parse_as(&file, dialect);
            let policy = robots.for_agent(&agent);
            prop_assert!(policy.check([b"/", &url[..]].concat()).reason().ends_with('.'));
            prop_assert!(robots.notices(&agent).is_sorted_by_key(|notice| notice.line));
            prop_assert_eq!(robots.effects()[0].access, robots.for_agent(Agent::unnamed()).access());
        }
    }
}

/// Wildcard rules with pieces long enough to be filed, and a few with none.
fn wild_rules(most: usize) -> impl Strategy<Value = String> {
    const PIECES: &[&str] =
        &["aaaa", "abab", "/a/b", "b?a.", "aaaaaaab", "bbbb", "a", "b", "*a", "*b", "b*/a/b"];
    let rule = (any::<bool>(), vec(select(PIECES), 2..6), select(&["", "", "$"][..])).prop_map(
        |(allow, pieces, end)| {
            format!("{}llow: /{}{end}\n", if allow { "A" } else { "Disa" }, pieces.concat())
        },
    );
    vec(rule, 0..most).prop_map(|rules| rules.concat())
}

fn wild_url() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &["aaaa", "abab", "/a/b", "b?a.", "aaaaaaab", "bbbb", "a", "b"];
    (vec(select(PIECES), 0..6), select(&[0, 0, 0, 130, 600][..])).prop_map(|(pieces, padding)| {
        format!("https://a.b/{}{}", "c".repeat(padding), pieces.concat())
    })
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn so_it_does_with_many_wildcards(rules in wild_rules(200), urls in vec(wild_url(), 30)) {
        let (file, agent) = (format!("User-agent: *\n{rules}"), Agent::new("Foo"));
        for dialect in [Dialect::Standard, Dialect::Baidu, Dialect::Yandex] {
            let policy = Policy::parse_as(&file, &agent, dialect);
            let expected: Vec<_> = urls.iter().map(|url| check(&file, &agent, dialect, url)).collect();
            prop_assert!(urls.iter().map(|url| policy.check(url).line()).eq(expected.iter().map(|it| it.1)));
            prop_assert!(policy.allows_many(&urls).eq(expected.iter().map(|it| it.0)));
        }
    }

    #[test]
    fn layers_answer_as_one_policy_does(
        groups in vec((select(&["A", "B", "A\nUser-agent: B", "*"][..]), wild_rules(130)), 1..6),
        urls in vec(wild_url(), 30),
    ) {
        let groups = groups.iter().map(|(names, rules)| format!("User-agent: {names}\n{rules}Disallow:\n"));
        let file = groups.collect::<String>() + "Visit-time: 0100-0200";
        for dialect in [Dialect::Standard, Dialect::Baidu, Dialect::Yandex] {
            let (robots, mut cache) = (Robots::parse_as(&file, dialect), LayerCache::default());
            let effects = robots.effects();
            for effect in effects.iter().filter(|effect| effect.agent.name().len() == 1) {
                let (policy, layers) = (robots.for_agent(&effect.agent), cache.layers(&robots, &effect.agent));
                prop_assert_eq!(effect.access, policy.access());
                for url in urls.iter().map(String::as_str).chain(["/robots.txt", "no url"]) {
                    prop_assert_eq!(layers.check(url).reason(), policy.check(url).reason());
                    let time = std::time::UNIX_EPOCH;
                    prop_assert_eq!(layers.check_at(url, time).reason(), policy.check_at(url, time).reason());
                }
            }
        }
    }
}
