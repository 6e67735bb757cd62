use std::collections::BTreeSet;

use doorsign::{Dialect, Policy, Preference, Use, Verdict};
use doorsign_lint::{ChangeKind, ChangeValue, Differ};
use fastrand::Rng;

const STAR: &str = "User-agent: *\n";

/// Each change for one robot as "kind path old>new".
fn changes(agent: &str, old: &str, new: &str) -> Vec<String> {
    let diff = Differ::new().agents([agent]).diff(format!("{STAR}{old}"), format!("{STAR}{new}"));
    assert_eq!(diff.undecided, [""; 0]);
    let brief = diff.changes.into_iter().map(|change| {
        let [path, old, new] = [change.path, change.old, change.new].map(Option::unwrap_or_default);
        format!("{} {path} {old}>{new}", change.kind.as_str())
    });
    brief.collect()
}

#[test]
fn three_ordinary_mistakes_are_caught() {
    let admin = "Disallow: /admin/\n";
    assert_eq!(
        changes("Googlebot", admin, &format!("{admin}\nUser-agent: Googlebot\nAllow: /\n")),
        ["rule /admin/ disallow>allow"]
    );
    assert_eq!(changes("Googlebot", "Disallow: /cart", "Disallow: /c"), ["rule /c allow>disallow"]);
    assert_eq!(
        changes(
            "Googlebot",
            "Crawl-delay: 5\n",
            "Crawl-delay: 5\n\nUser-agent: GPTBot\nDisallow: /\n"
        ),
        ["rule / allow>disallow"]
    );
}

#[test]
fn robots_with_the_same_change_share_it() {
    let diff = Differ::new()
        .urls(["/a/page", "/b"])
        .diff("", "User-agent: Googlebot\nUser-agent: Foo\nDisallow: /a\n");
    assert_eq!(
        diff.changes.iter().map(|change| change.kind).collect::<Vec<_>>(),
        [ChangeKind::Rule, ChangeKind::Url]
    );
    let has = |name| diff.changes[0].agents.iter().any(|agent| agent == name);
    assert!(has("Foo") && has("Googlebot-News") && has("Applebot") && !has("*") && !has("bingbot"));
    assert_eq!(
        (&diff.changes[1].path, &diff.changes[1].new_rule),
        (&Some("/a/page".into()), &Some((3, "Disallow: /a".into())))
    );
}

#[test]
fn rewording_is_no_change_and_reordering_is_one_only_for_first_match_robots() {
    let (old, new) = (
        "Disallow: /a\nAllow: /a/b\nRequest-rate: 1/5\n",
        "# new\nallow:/%61/b\ncrawl-delay: 5\nDISALLOW: /a*\nDisallow: /a/c\n",
    );
    assert_eq!(changes("Foo", old, new), [""; 0]);
    assert_eq!(changes("Baiduspider", old, new), ["rule /a/b disallow>allow"]);
    assert_eq!(changes("Foo", "", "Disallow: /robots.txt$\nDisallow: /../a\n"), [""; 0]);
}

#[test]
fn schedules_signals_and_sitemaps_are_compared() {
    assert_eq!(
        changes(
            "Foo",
            "Crawl-delay: 5\nSitemap: https://a.b/1\n",
            "Visit-time: 0100-0200\nContent-Usage: train-ai=n\n"
        ),
        [
            "schedule  Crawl-delay 5 s>Visit-time 0100-0200",
            "signal  >train-ai disallow on /",
            "sitemap  https://a.b/1>"
        ]
    );
}

#[test]
fn too_hard_a_comparison_is_undecided_and_never_the_same() {
    let stars = |letter: &str| format!("/{}", format!("*{letter}").repeat(40));
    // The new rule changes nothing, but only trying every way to interleave the stars could show that.
    let old = format!("{STAR}Allow: {}\nDisallow: {}\n", stars("b"), stars("a") + "**");
    let diff =
        Differ::new().agents(["Foo"]).diff(&old, format!("{old}Disallow: {}***\n", stars("a")));
    assert_eq!((diff.undecided, diff.changes), (vec!["Foo".to_owned()], vec![]));
}

fn random_rule(rng: &mut Rng) -> String {
    let middle: String =
        (0..rng.usize(0..4)).map(|_| ['a', 'b', '*', '/'][rng.usize(..4)]).collect();
    format!(
        "{}llow: {}{middle}{}\n",
        ["A", "Disa"][rng.usize(..2)],
        ["/", "/", "*"][rng.usize(..3)],
        ["", "", "$"][rng.usize(..3)]
    )
}

#[test]
fn against_brute_force_no_difference_is_missed_or_invented() {
    let mut paths = vec!["/".to_owned()];
    for at in 0..1365 {
        paths.extend(['a', 'b', '/', 'c'].map(|letter| format!("{}{letter}", paths[at])));
    }
    let (mut rng, mut differing) = (Rng::with_seed(2), 0);
    for round in 0..1200 {
        let old: Vec<String> = (0..rng.usize(0..6)).map(|_| random_rule(&mut rng)).collect();
        let mut new = old.clone();
        new.retain(|_| rng.u8(..5) > 0);
        new.extend((0..rng.usize(0..2)).map(|_| random_rule(&mut rng)));
        if rng.bool() {
            rng.shuffle(&mut new);
        }
        let [old, new] = [old, new].map(|rules| format!("{STAR}{}", rules.concat()));
        let dialect =
            [Dialect::Standard, Dialect::Google, Dialect::Baidu, Dialect::Original][round % 4];
        let [before, after] = [&old, &new].map(|file| Policy::parse_as(file, "Foo", dialect));
        let newly_allowed = |path: &str| {
            let url = format!("https://example.com{path}");
            Some(after.allows(&url)).filter(|&allowed| allowed != before.allows(&url))
        };
        let diff = Differ::new().dialect(dialect).agents(["Foo"]).diff(&old, &new);
        assert!(diff.undecided.is_empty());
        let reported = diff.changes.iter().map(|change| {
            let allowed = change.new.as_deref() == Some("allow");
            assert_eq!(
                newly_allowed(change.path.as_ref().unwrap()),
                Some(allowed),
                "invented in {dialect}:\n{old}\n{new}"
            );
            allowed
        });
        let found: BTreeSet<bool> = paths.iter().filter_map(|path| newly_allowed(path)).collect();
        assert!(found.is_subset(&reported.collect()), "missed in {dialect}:\n{old}\n{new}");
        differing += usize::from(!found.is_empty());
    }
    assert!((200..1000).contains(&differing));
}

#[test]
fn a_result_of_robots_times_rules_is_cut_short_and_says_so() {
    let agents: String = (0..5000).map(|number| format!("User-agent: bot{number}\n")).collect();
    let rules: String = (0..1000).map(|number| format!("Disallow: /{number}/\n")).collect();
    let diff = Differ::new().dialect(doorsign::Dialect::Standard).diff("", agents + &rules);
    assert!((100..1000).contains(&diff.changes.len()) && diff.undecided.len() == 5000);
}

#[test]
fn changes_have_typed_values_and_equal_schedules_are_listed_once() {
    let group = |name| {
        format!(
            "User-agent: {name}\nDisallow: /a\nVisit-time: 0100-0200\nContent-Usage: /b train-ai=n\n"
        )
    };
    let diff = Differ::new().agents(["A", "B"]).diff(group("A") + &group("B"), "");
    let (paths, others): (Vec<_>, Vec<_>) =
        diff.changes.iter().partition(|change| change.path.is_some());
    assert!(matches!(
        paths[0].value,
        ChangeValue::Verdict { old: Verdict::Disallow, new: Verdict::Allow, .. }
    ));
    let [schedule, signal, of_b] = others[..] else { panic!("{others:?}") };
    assert_eq!([signal, of_b].map(|change| change.old_rule.as_ref().unwrap().0), [4, 8]);
    assert_eq!(schedule.agents, ["A", "B"]);
    let ChangeValue::Schedule { old, new, .. } = &schedule.value else { panic!("{schedule:?}") };
    assert!(old.visit_times().len() == 1 && new.is_empty());
    let ChangeValue::Signal { added, purpose, preference, path, .. } = &signal.value else {
        panic!("{signal:?}")
    };
    assert_eq!(
        (*added, *purpose, *preference, &**path),
        (false, Use::TrainAi, Preference::Disallow, "/b")
    );
}
