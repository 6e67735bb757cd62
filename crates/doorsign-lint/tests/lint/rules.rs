use std::fmt::Write;

use doorsign_lint::{Finding, Fixes, Linter, Rule};
use doorsign_testkit::project;

use crate::{failures, utf16};

/// An example's bytes, stored as its first line says if that is in brackets, and its linter.
pub fn stored(example: &str) -> (Linter, Vec<u8>) {
    let (how, file) =
        example.strip_prefix('(').and_then(|rest| rest.split_once(")\n")).unwrap_or(("", example));
    let bytes = match how.split(' ').collect::<Vec<_>>()[..] {
        ["at", location] => return (Linter::new().location(location), file.into()),
        ["padded", "to", size, "KiB"] => {
            format!("{file}{}", "#".repeat(size.parse::<usize>().unwrap() * 1024)).into()
        }
        [.., "Latin-1"] => file.chars().map(|letter| letter as u8).collect(),
        ["saved", ..] => utf16(file, u16::to_le_bytes),
        _ => file.into(),
    };
    (Linter::new(), bytes)
}

fn lint_example(example: &str) -> Vec<Finding> {
    let (linter, file) = stored(example);
    linter.lint(file)
}

#[test]
fn each_rule_finds_its_bad_example_and_passes_its_good_one() {
    for rule in Rule::all() {
        let bad = lint_example(rule.bad);
        let found = bad
            .iter()
            .find(|finding| finding.code == rule.code)
            .unwrap_or_else(|| panic!("{}", rule.code));
        assert!(found.severity == rule.severity && !found.help.is_empty(), "{found:?}");
        assert!(
            bad.iter().all(|other| other.code == rule.code
                || !other.fails()
                || rule.code.ends_with("match")),
            "{bad:?}"
        );
        assert!(
            lint_example(rule.good)
                .iter()
                .all(|finding| finding.code != rule.code && !finding.fails()),
            "{}",
            rule.code
        );
        if let Some(fixes) = rule.fix().filter(|_| !rule.bad.starts_with('(')) {
            assert_eq!(crate::text(Linter::new().fix(rule.bad, fixes).unwrap()), rule.good);
            assert_eq!(
                Linter::new().ignore(rule.code).unwrap().fix(rule.bad, Fixes::Certain).unwrap(),
                rule.bad.as_bytes()
            );
        }
    }
}

#[test]
fn the_docs_page_is_made_from_the_rules() {
    let mut page = "# Lint rules\n\n<!-- Made from the rules by their test. To update it, run the test with UPDATE_DOCS=1. -->\n\n\
        When `doorsign lint` names a rule, look up here what is wrong and how to write it instead, or ask:\n\n\
        ```sh\ndoorsign lint --explain misspelt-key\n```\n\n\
        Errors and warnings fail a run; notes do not.\n"
        .to_owned();
    for rule in Rule::all() {
        let Rule { code, severity, what, why, bad, good, .. } = rule;
        let fix = rule.fix().map_or("", |fixes| {
            if fixes == Fixes::Certain { ", fixed by `--fix`" } else { ", fixed by `--fix-all`" }
        });
        write!(
            page,
            "\n## {code}\n\n*{}{fix}.* {what} {why}\n\n```text\n# Bad\n{bad}\n# Good\n{good}```\n",
            severity.as_str()
        )
        .unwrap();
    }
    assert_is_stored("docs/lint-rules.md", &page);
}

fn assert_is_stored(path: &str, text: &str) {
    let path = project(path);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap();
    let differing = stored.lines().zip(text.lines()).find(|(old, new)| old != new);
    assert!(stored == text, "{differing:?}; if that is meant, run this test with UPDATE_DOCS=1");
}

#[test]
fn each_rules_findings_equal_their_snapshot() {
    let mut all = String::new();
    for rule in Rule::all() {
        let (linter, file) = stored(rule.bad);
        for finding in linter.lint(&file).iter().filter(|finding| finding.code == rule.code) {
            let minor = if finding.minor { "minor " } else { "" };
            writeln!(
                all,
                "{minor}{}[{}]: {}",
                finding.severity.as_str(),
                rule.code,
                finding.message
            )
            .unwrap();
            if let (Some(line), Some(source), Some(mark)) =
                (finding.line, &finding.source, finding.underline.clone())
            {
                let (before, after) = (&source[..mark.start], &source[mark.end..]);
                writeln!(all, "  line {line}: {before}«{}»{after}", &source[mark]).unwrap();
            }
            writeln!(all, "  help: {}", finding.help).unwrap();
            if let Some(edit) = &finding.edit {
                writeln!(all, "  fixed: {:?}", crate::text(edit.apply(&file).unwrap())).unwrap();
            }
        }
        all.push('\n');
    }
    assert_is_stored("crates/doorsign-lint/tests/findings.snapshot", &all);
}

#[test]
fn correct_ordinary_files_are_clean() {
    assert_eq!(
        Linter::new().lint(
            "User-agent: *\nDisallow: /admin/\nDisallow: /private/\n\nSitemap: https://a.b/s.xml\n"
        ),
        []
    );
    for file in [
        "",
        include_str!("../../../../examples/robots.txt").split("# The archive").next().unwrap(),
        "User-agent: *\nDisallow: /wp-admin/\nAllow: /wp-admin/admin-ajax.php\nDisallow: /user/password/\n",
        "User-agent: Googlebot\nAllow: /\n\nUser-agent: *\nDisallow: /\n",
        "User-agent: *\nAllow: /\nDisallow:\n\nUser-agent: Mediapartners-Google*\nUser-agent: msrbot\nUser-agent: Pinterest\nDisallow: /\n",
        "User-agent: MJ12bot\nUser-agent: Sogou web spider\nUser-agent: HotBot\nDisallow: /\n",
        "User-agent: *\nDisallow: /a\n\nUser-agent: Mediapartners-Google\nDisallow:\n\nUser-agent: Foo\nAllow: /a\n",
        "User-agent: *\nDisallow:\n\nUser-agent: A\nCrawl-delay: 1\n\nUser-agent: B\nCrawl-delay: 2\n",
    ] {
        assert_eq!(failures(file), [""; 0], "{file}");
    }
}

#[test]
fn mistakes_that_other_linters_miss_are_caught() {
    assert_eq!(
        failures("User-agent: *\nDisallow: /admin/\n\nUser-agent: Googlebot\nAllow: /\n"),
        ["dropped-star-rules"]
    );
    let findings =
        Linter::new().lint("User-agent: *\nCrawl-delay: 5\n\nUser-agent: GPTBot\nDisallow: /\n");
    assert!(findings.iter().any(|finding| finding.fails()
        && finding.line == Some(2)
        && finding.message.contains("whole site")));
    for name in [
        "GoogelBot",
        "GPT-Bot",
        "GTPBot",
        "*;",
        "Bing",
        "Baidubot",
        "Perplexity‑User",
        "Mozilla/5.0 (compatible; bingbot/2.0)",
    ] {
        assert_eq!(
            failures(format!("User-agent: {name}\nDisallow: /\n")),
            ["misspelt-agent"],
            "{name}"
        );
    }
}

#[test]
fn findings_and_work_are_bounded_and_say_so() {
    let findings = Linter::new().lint("x\n".repeat(10_005));
    assert_eq!(findings.len(), 10_000);
    assert!(findings[9_999].message.ends_with("(5 more like it are not listed)"));

    let rules: String = (0..12_000).map(|number| format!("Disallow: /*p{number}q\n")).collect();
    let findings = Linter::new().lint(format!("User-agent: *\n{rules}"));
    let gave_up = |findings: &[doorsign_lint::Finding], code: &str| {
        findings.iter().any(|found| {
            found.code == code && !found.minor && found.message.contains("too many rules")
        })
    };
    assert!(gave_up(&findings, "dead-rule"));
    let maps = "Sitemap: https://example.com/a.xml\n".repeat(9000);
    let delays = "Crawl-delay: 1\n".repeat(101);
    let file = format!("User-agent: *\n{delays}{rules}\nUser-agent: bingbot\n{rules}{maps}");
    let findings = Linter::new().lint(file);
    for code in ["blocked-sitemap", "overlapping-schedule", "dropped-star-rules"] {
        assert!(gave_up(&findings, code), "{code}");
    }
}
