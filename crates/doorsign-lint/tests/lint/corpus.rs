//! Over every real file.

use std::collections::{BTreeMap, BTreeSet};

use doorsign::syntax::{Key, Outline};
use doorsign::{Agent, Dialect, Policy, Preference, Robots, Use};
use doorsign_lint::{ChangeKind, Differ, Edited, Editor, Fixes, Linter};
use doorsign_testkit::{files_in, shared};
use std::collections::HashSet;

/// Every record that a dialect reads, in order. Groups and verdicts follow from these alone.
fn reading(file: &[u8], dialect: Dialect) -> Vec<(Key, Vec<u8>)> {
    let outline = Outline::read(file, dialect);
    outline.records.iter().map(|record| (record.key, outline.value(record).to_vec())).collect()
}

pub fn assert_fixes_are_sound(file: &[u8], name: &str) {
    for (fixes, dialect) in [(Fixes::Certain, Dialect::Standard), (Fixes::All, Dialect::Lenient)] {
        let fixed = Linter::new().fix(file, fixes).unwrap();
        assert!(
            Linter::new().fix(&fixed, fixes).unwrap() == fixed,
            "{fixes:?} is not idempotent on {name}"
        );
        let is_open =
            |file, dialect| Policy::parse_as(file, Agent::new("Googlebot"), dialect).allows("/z/z");
        if is_open(file, Dialect::Google) {
            assert!(is_open(&fixed, Dialect::Google), "{fixes:?} shuts {name}");
            // What the dialect would have made of it is then withheld.
            let is_withheld =
                |found: &doorsign_lint::Finding| found.help.contains("block Googlebot");
            if !is_open(file, dialect) || Linter::new().lint(&fixed).iter().any(is_withheld) {
                continue;
            }
        }
        let (mut before, mut after) = (reading(file, dialect), reading(&fixed, Dialect::Rfc9309));
        // The rule that ends a group goes directly below its schedule, above any sitemap.
        for records in [&mut before, &mut after] {
            records.sort_by_key(|(key, _)| {
                !(*key == Key::UserAgent || key.is_rule() || key.binds_agents_above())
            });
        }
        assert!(before == after, "{dialect} is not rfc9309 of the fixed {name}");
    }
}

#[test]
fn lint_never_panics_and_fixes_equal_their_dialects() {
    let Some(folder) = shared("data/robots") else { return };
    let (files, mut clean, mut codes) = (files_in(&folder), 0, BTreeMap::<_, usize>::new());
    let mut notes = 0;
    for path in &files {
        let file = std::fs::read(path).unwrap();
        assert_fixes_are_sound(&file, &path.display().to_string());
        crate::spans::assert_findings_are_sound(&Linter::new(), &file, &path.display().to_string());
        let (failing, rest): (Vec<_>, Vec<_>) =
            Linter::new().lint(&file).into_iter().partition(|finding| finding.fails());
        // Text shows one note of a kind.
        let shown = rest.iter().filter(|note| !note.minor).map(|note| note.code);
        notes += shown.collect::<BTreeSet<_>>().len();
        let mut failures: Vec<_> = failing.iter().map(|finding| finding.code).collect();
        clean += usize::from(failures.is_empty());
        failures.sort_unstable();
        failures.dedup();
        failures.into_iter().for_each(|code| *codes.entry(code).or_default() += 1);
    }
    println!("{clean} of {} files are clean; files by code: {codes:?}", files.len());
    assert!(notes * 10 <= files.len() * 3, "{notes} notes");
    assert!(clean * 4 > files.len() * 3);
}

#[test]
fn an_edit_changes_only_what_was_asked_and_only_once() {
    let Some(folder) = shared("data/robots") else { return };
    let editor = Editor::new()
        .block("GPTBot")
        .unwrap()
        .agent("Slurp")
        .unwrap()
        .disallow("/zq/")
        .unwrap()
        .crawl_delay("7")
        .unwrap();
    for path in files_in(&folder).iter().step_by(10) {
        let (file, name) = (std::fs::read(path).unwrap(), path.display());
        let Ok(edited) = editor.apply(&file).map(|edited| edited.file) else { continue };
        assert!(editor.apply(&edited).unwrap().file == edited, "{name}");
        assert!(!Policy::parse(&edited, Agent::new("GPTBot")).allows("/a"), "{name}");
        for change in Differ::new().dialect(Dialect::Standard).diff(&file, &edited).changes {
            let is_asked = |agent: &String| {
                agent == "GPTBot"
                    || (agent == "Slurp"
                        && change.path.as_ref().is_none_or(|path| path.starts_with("/zq/")))
            };
            assert!(change.agents.iter().all(is_asked), "{name}: {change:?}");
        }
    }
}

#[test]
fn refusing_training_changes_nobodys_access() {
    let Some(folder) = shared("data/robots") else { return };
    let refuse = Editor::new().usage(Use::TrainAi, false);
    let block = Editor::new().block(doorsign::TRAINING_TOKEN).unwrap().block("GPTBot").unwrap();
    let known = ["Googlebot", "bingbot", "Baiduspider", "YandexBot", "Applebot", "AdsBot-Google"];
    let mut edited_files = 0;
    for path in files_in(&folder) {
        let (file, name) = (std::fs::read(&path).unwrap(), path.display());
        let before = Robots::parse_as(&file, Dialect::Auto);
        let agents =
            known.map(Agent::new).into_iter().chain([Agent::unnamed()]).chain(before.agents());
        let mut seen = HashSet::new();
        let agents: Vec<_> = agents
            .filter(|agent| agent.name() != "GPTBot" && seen.insert(before.groups_of(agent)))
            .collect();
        for editor in [&refuse, &block] {
            let Ok(Edited { file: edited, notes, .. }) = editor.apply(&file) else { continue };
            // Then crawlers read the old rules for the first time, and the owner is told.
            let was_utf_16 = notes.iter().any(|note| note.to_string().contains("UTF-16"));
            let dialect = if was_utf_16 { Dialect::Standard } else { Dialect::Auto };
            let usage = Policy::parse(&edited, "ExampleBot").usage("/zq").get(Use::TrainAi);
            assert_eq!(usage, Preference::Disallow, "{name}");
            for change in
                Differ::new().dialect(dialect).agents(&agents).diff(&file, &edited).changes
            {
                assert_eq!(change.kind, ChangeKind::Signal, "{name}: {change:?}");
            }
            edited_files += 1;
        }
    }
    assert!(edited_files > 2 * 11_000, "{edited_files}");
}

#[test]
fn a_fix_that_would_shut_the_site_is_reported_and_the_others_are_made() {
    let file = "User-agent: *\nDisalow: /a\nDisallow: / and 1=1/x\nDisalow: /b\n";
    let fixed = Linter::new().fix(file, Fixes::All).unwrap();
    assert_eq!(fixed, file.replace("Disalow", "Disallow").as_bytes());
    let left = Linter::new().lint(fixed).into_iter().find(|found| found.line == Some(3)).unwrap();
    assert_eq!((left.fix, left.edit), (None, None));
    assert!(left.help.contains("block Googlebot") && left.help.contains("Disallow: / #"));
    assert!(Editor::new().disallow("/admin, /login").is_err());
}
