//! doorsign against Google's own suite and Google's own parser.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use doorsign::syntax::Outline;
use doorsign::{Agent, Cause, Dialect, Policy};
use doorsign_testkit::{project, python_tool, read_cases, robots_of, shared};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::generate;

/// Google's parser knows neither fall-back names nor exemptions from `*`.
fn bare_policy(file: &[u8], name: &str, dialect: Dialect) -> Policy {
    let policy = Policy::parse_as(file, Agent::new(name).with_fallbacks([""; 0]), dialect);
    if policy.check("/").cause() == Cause::ExemptFromStar {
        Policy::parse_as(file, Agent::unnamed(), dialect)
    } else {
        policy
    }
}

/// The suite's files in which `dialect` answers otherwise, with the number of cases.
fn suite_differences(dialect: Dialect) -> Option<BTreeMap<String, usize>> {
    let cases = read_cases(&shared("data/google-suite.jsonl")?);
    assert_eq!(cases.len(), 146);
    let mut differences = BTreeMap::new();
    for case in cases {
        let policy = Policy::parse_as(robots_of(&case), case["agent"].as_str().unwrap(), dialect);
        if case["allowed"] != policy.allows(case["url"].as_str().unwrap()) {
            *differences
                .entry(case["file"].as_str().unwrap().replace(".textproto", ""))
                .or_default() += 1;
        }
    }
    Some(differences)
}

#[test]
fn the_google_dialect_passes_googles_suite() {
    let Some(differences) = suite_differences(Dialect::Google) else { return };
    assert_eq!(differences, BTreeMap::new());
}

#[test]
fn standard_departs_from_the_suite_only_where_documented() {
    let Some(differences) = suite_differences(Dialect::Standard) else { return };
    let expected = [
        ("BOM-characters", 1),
        ("empty-string", 3),
        ("index-page", 1),
        ("non-ascii-paths", 3),
        ("user-agent-name", 1),
    ];
    assert_eq!(differences, expected.map(|(file, count)| (file.to_owned(), count)).into());
}

/// Calls `each` with a file, an agent, and the URLs with Google's answers.
fn ask_google(python: &Path, queries: &str, mut each: impl FnMut(&[u8], &str, &[(&str, bool)])) {
    let table = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&table, queries).unwrap();
    let output = Command::new(python)
        .arg(project("tests/oracles/google.py"))
        .arg(table.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(output.stdout.len(), queries.lines().count());
    let rows: Vec<(Vec<&str>, u8)> =
        queries.lines().map(|row| row.split('\t').collect()).zip(output.stdout).collect();
    for rows in rows.chunk_by(|left, right| left.0[..2] == right.0[..2]) {
        let answers: Vec<_> = rows.iter().map(|(row, answer)| (row[2], *answer == b'1')).collect();
        each(&std::fs::read(rows[0].0[0]).unwrap(), rows[0].0[1], &answers);
    }
}

#[test]
fn the_google_dialect_equals_googles_parser_on_broken_files() {
    let Some(python) = python_tool("python") else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut runner = TestRunner::new(generate::seeded(0));
    let long_line = format!("User-agent: *\nDisallow: /{}ab\n", "*".repeat(16_663 - 12));
    let files = prop_oneof![60 => generate::rubble(), 20 => generate::file().prop_map(String::into_bytes), 1 => Just(long_line.into_bytes())];
    let mut queries = String::new();
    for number in 0..3000 {
        let path = folder.path().join(number.to_string());
        std::fs::write(&path, files.new_tree(&mut runner).unwrap().current()).unwrap();
        for agent in ["Foo", "MJ", ""] {
            for _ in 0..6 {
                let url = generate::url().new_tree(&mut runner).unwrap().current();
                queries += &format!("{}\t{agent}\t{url}\n", path.display());
            }
        }
    }
    ask_google(&python, &queries, |file, agent, answers| {
        let policy = bare_policy(file, agent, Dialect::Google);
        for &(url, allowed) in answers {
            assert_eq!(
                policy.allows(url),
                allowed,
                "{agent:?} on {url} in {}",
                file.escape_ascii()
            );
        }
    });
}

/// The reason, among those in docs/protocol.md, for which `standard` answers otherwise.
fn reason(file: &[u8], name: &str, url: &str) -> Option<&'static str> {
    let [standard, strict, google] = [Dialect::Standard, Dialect::Rfc9309, Dialect::Google]
        .map(|dialect| bare_policy(file, name, dialect));
    let rules = [standard.check(url).rule(), google.check(url).rule()];
    let is_respelt =
        |pattern: &str| pattern.trim_end_matches('$').contains(|c| " \t%$\"<>\\^`{|}".contains(c));
    let rule_lines = |dialect| {
        let outline = Outline::read(file, dialect);
        let selection = outline.select(&Agent::new(name).with_fallbacks([""; 0]));
        outline.rules(&selection).map(|rule| rule.line).collect::<Vec<_>>()
    };
    let reasons = [
        ("/robots.txt", standard.check(url).cause() == Cause::RobotsTxt),
        ("size", google.is_truncated()),
        ("UTF-16", file.starts_with(b"\xFF\xFE") || file.starts_with(b"\xFE\xFF")),
        ("repairs", strict.allows(url) == google.allows(url)),
        ("names", rule_lines(Dialect::Standard) != rule_lines(Dialect::Google)),
        (
            "index pages",
            rules[1].is_some_and(|rule| {
                rule.to_string().starts_with("Allow") && rule.value().contains("/index.htm")
            }),
        ),
        (
            "escapes",
            rules.iter().flatten().any(|rule| is_respelt(&rule.value()) || url.contains('%')),
        ),
    ];
    reasons.into_iter().find_map(|(reason, holds)| holds.then_some(reason))
}

#[test]
fn on_real_files_google_is_equal_and_standard_differs_only_as_documented() {
    let Some(python) = python_tool("python") else { return };
    let (Some(script), Some(corpus)) = (shared("tools/workload.py"), shared("data/robots")) else {
        return;
    };
    let workload =
        Command::new(&python).arg(script).arg(corpus).args(["--agents", "3"]).output().unwrap();
    let queries = String::from_utf8(workload.stdout).unwrap();
    let total = queries.lines().count();
    assert!(total > 1_000_000);

    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    ask_google(&python, &queries, |file, agent, answers| {
        let [google, standard] =
            [Dialect::Google, Dialect::Standard].map(|dialect| bare_policy(file, agent, dialect));
        for &(url, allowed) in answers {
            assert_eq!(google.allows(url), allowed, "{agent} on {url}");
            if standard.allows(url) != allowed {
                let found = reason(file, agent, url);
                *reasons
                    .entry(
                        found.unwrap_or_else(|| panic!("no documented reason: {agent} on {url}")),
                    )
                    .or_default() += 1;
            }
        }
    });
    let differing: usize = reasons.values().sum();
    println!("standard differs on {differing} of {total} queries: {reasons:?}");
    assert!(differing * 500 < total);
}
