//! lint, diff, new, edit, test and audit.

use serde_json::json;

use crate::{File, doorsign, doorsign_with};

const EXAMPLE: &str = "examples/robots.txt";
const MISTAKES: &str = "examples/mistakes.txt";

fn content(file: &File) -> String {
    std::fs::read_to_string(file.path()).unwrap()
}

#[test]
fn lint_reports_in_each_format_and_only_notes_pass() {
    let ran = doorsign(&["lint", MISTAKES, "--format", "json"]);
    assert_eq!(
        (ran.status, ran.column("code"), ran.column("line")),
        (1, vec![json!("misspelt-key"), json!("dropped-star-rules")], vec![json!(3), json!(5)])
    );
    let result =
        &doorsign(&["lint", MISTAKES, "--format", "sarif"]).json()[0]["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": MISTAKES}, "region": {"startLine": 3, "startColumn": 1, "endColumn": 8}})
    );
    assert!(
        doorsign(&["lint", MISTAKES, "--format", "github"])
            .stdout
            .starts_with("::error file=examples/mistakes.txt,line=3,title=misspelt-key::")
    );
    assert_eq!(
        doorsign(&["lint", MISTAKES, "--ignore", "misspelt-key,dropped-star-rules"]).status,
        0
    );
    assert_eq!(doorsign(&["lint", EXAMPLE]).status, 0);
    doorsign(&["lint", EXAMPLE, "--ignore", "nothing"]).assert_refused("no lint rule");
    let both = doorsign(&["lint", "missing.txt", MISTAKES]);
    assert!(both.status == 2 && both.stdout.contains("misspelt-key"));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let file = File::with(
        "User-agent: \u{1B}[2JFoo\nDisalow: /\u{1B}]0;x\u{7}\u{9B}\n\u{1B}\nSitemap: \u{1B}c\n",
    );
    for command in
        [&["lint"][..], &["lint", "--format", "github"], &["diff", EXAMPLE], &["lint", "--fix"]]
    {
        let ran = doorsign(&[command, &[file.path()]].concat());
        assert!(!(ran.stdout + &ran.stderr).contains(['\u{1B}', '\u{7}', '\u{9B}']), "{command:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_fix_is_written_in_place_and_its_effect_is_shown() {
    use std::os::unix::fs::PermissionsExt;

    let (file, folder) =
        (File::with("User-agent: *\r\nDisllow: /a # why\r\n"), tempfile::tempdir().unwrap());
    let link = folder.path().join("robots.txt");
    std::os::unix::fs::symlink(file.path(), &link).unwrap();
    std::fs::set_permissions(file.path(), PermissionsExt::from_mode(0o444)).unwrap();
    doorsign(&["lint", "--fix", link.to_str().unwrap()]).assert_refused("unchanged");
    std::fs::set_permissions(file.path(), PermissionsExt::from_mode(0o664)).unwrap();
    let ran = doorsign(&["lint", "--fix", link.to_str().unwrap()]);
    assert!(
        ran.status == 0
            && ran.stderr.contains("For Googlebot")
            && ran.stderr.contains("now blocked"),
        "{ran:?}"
    );
    assert_eq!(content(&file), "User-agent: *\r\nDisallow: /a # why\r\n");
    assert_eq!(
        (link.is_symlink(), link.metadata().unwrap().permissions().mode() & 0o777),
        (true, 0o664)
    );
}

#[test]
fn diff_names_the_pages_that_are_lost() {
    let (old, new) = (
        File::with("User-agent: *\nDisallow: /cart\n"),
        File::with("User-agent: *\nDisallow: /c\n"),
    );
    let ran = doorsign_with(
        &["diff", old.path(), new.path(), "--agent", "Foo", "--urls", "-", "--format", "json"],
        "/about\nexample.com/contact\n/cart\n",
    );
    assert_eq!(
        (ran.status, ran.column("path")),
        (1, vec![json!("/c"), json!("https://example.com/contact")])
    );
    assert_eq!(doorsign(&["diff", old.path(), old.path()]).status, 0);
}

#[test]
fn new_and_edit_write_what_was_asked() {
    let ran = doorsign(&[
        "new",
        "--disallow",
        "/a",
        "--visit-time",
        "01:00-05:59",
        "--timezone",
        "UTC+8",
        "--noindex",
        "/a/b",
    ]);
    assert_eq!(ran.stdout, "User-agent: *\nDisallow: /a\nVisit-time: 1700-2159\n");
    assert!(
        ran.stderr.contains("<meta name=\"robots\" content=\"noindex\">")
            && ran.stderr.contains("--allow /a/b")
    );
    let file = File::with(&ran.stdout);
    let edit =
        |more: &[&str]| doorsign(&[&["edit", file.path(), "--block", "GPTBot"], more].concat());
    assert!(edit(&["--dry-run"]).stdout.contains("now blocked") && content(&file) == ran.stdout);
    edit(&["--allow", "/a\nDisallow: /"]).assert_refused("line break");
    assert!(
        edit(&[]).stdout.contains("For GPTBot") && edit(&[]).stdout.contains("Nothing changes")
    );
    assert_eq!(content(&file), format!("{}\nUser-agent: GPTBot\nDisallow: /\n", ran.stdout));
}

#[test]
fn test_reads_the_table_as_it_was_saved() {
    let run = |table: &[u8]| {
        doorsign_with(&["test", "-", "--robots", EXAMPLE, "--format", "json"], table)
    };
    let titled = "\u{FEFF}sep=;\r\nOur rules;;\r\n\r\nURL;Note;User-Agent;Expected\r\n/cart;\"a; b\";Googlebot;Blocked\r\n;;;\r\n/a;;GPTBot; ALLOW \r\n";
    for table in [
        b"agent,url,verdict\nGooglebot,/cart,disallow\nGPTBot,/a,allow".to_vec(),
        b"# ours\nGooglebot   /cart  disallow\nGPTBot      /a     allow\n".to_vec(),
        titled.into(),
        titled.replace(';', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let ran = run(&table);
        assert_eq!(
            (ran.status, ran.column("passed")),
            (1, vec![json!(true), json!(false)]),
            "{ran:?}"
        );
    }
    assert_eq!(run(titled.as_bytes()).column("row"), [5, 7]);
    run(b"agent,url,verdict\n*,/a,perhaps\n").assert_refused("line 2: the verdict is \"perhaps\"");
    run(b"agent,url,verdict\n").assert_refused("no rows");
    run(b"name,age\n").assert_refused("agent, url and verdict");
}

#[test]
fn minor_notes_are_shown_on_request_and_the_failing_severity_is_a_choice() {
    let lint = |file: &str, more: &[&str]| doorsign_with(&[&["lint", "-"], more].concat(), file);
    let minor = "User-agent: *\nDisallow: /*.pdf$\n";
    assert_eq!(lint(minor, &[]).stdout, "No findings. --all shows 1 minor note.\n");
    assert!(lint(minor, &["--all"]).stdout.contains("modern-syntax"));
    assert_eq!(lint(minor, &["--format", "json"]).column("minor"), [true]);
    let (note, warning) = ("User-agent: *\nCrawl-delay: 1\n", "User-agent: *\nDisallow: a\n");
    for (level, statuses) in [("note", [0, 1, 1, 1]), ("error", [0, 0, 0, 1]), ("never", [0; 4])] {
        let files = [minor, note, warning, "User-agent: *\nDisalow: /a\n"];
        assert_eq!(files.map(|file| lint(file, &["--fail-on", level]).status), statuses, "{level}");
    }
}

#[test]
fn test_and_diff_do_not_pass_on_what_they_cannot_judge() {
    let (robots, page) = (File::with("User-agent: Googlebot\nDisallow: /\n"), File::with("<html>"));
    let test =
        |table, robots: &File| doorsign_with(&["test", "-", "--robots", robots.path()], table);
    test("Googlbot,/a,allow", &robots).assert_refused("write Googlebot");
    test("Googlebot,/a,allow", &page).assert_refused("HTML page");
    assert_eq!(
        test("Googlbot,/a,disallow", &File::with("User-agent: Googlbot\nDisallow: /")).status,
        0
    );
    doorsign(&["diff", robots.path(), robots.path(), "--agent", "GPT-Bot"])
        .assert_refused("write GPTBot");
    doorsign(&["diff", page.path(), page.path()]).assert_refused("HTML page");
    let ran = doorsign(&["diff", robots.path(), page.path()]);
    assert!(ran.status == 1 && ran.stderr.contains("HTML page"));

    let (old, new) = (File::with(""), File::with("User-agent: *\nDisallow: /*.pdf$\n"));
    let diff = |urls| doorsign_with(&["diff", old.path(), new.path(), "--urls", "-"], urls);
    assert!(
        diff("Top pages,Clicks\nhttps://a.b/a.pdf,500\n")
            .stdout
            .contains("page lost    https://a.b/a.pdf ")
    );
    diff("Query,Clicks\nshoes,500\n").assert_refused("no URL");
    diff("<urlset></urlset>").assert_refused("no URL");
}

#[test]
fn edits_at_the_same_time_all_take_effect() {
    let file = File::with("User-agent: *\nDisallow:\n\nUser-agent: A\nDisallow: /a\n");
    std::thread::scope(|scope| {
        for number in 0..12 {
            let (path, rule) = (file.path(), format!("/new{number}/"));
            scope.spawn(move || {
                doorsign(&[
                    "edit",
                    path,
                    "--every-group",
                    "--disallow",
                    &rule,
                    "--clean-param",
                    "ref",
                ])
            });
        }
    });
    let edited = std::fs::read_to_string(file.path()).unwrap();
    assert_eq!(["/new", "Clean-param: ref"].map(|text| edited.matches(text).count()), [24, 1]);
}

#[test]
fn a_change_for_nearly_every_robot_leads_with_the_main_crawlers() {
    let old = crate::File::with("User-agent: Google-Extended\nDisallow: /\n");
    let new = crate::File::with("User-agent: *\nDisallow: /\n");
    let ran = crate::doorsign(&["diff", old.path(), new.path()]);
    assert!(ran.stdout.starts_with("For Googlebot, bingbot and every other robot but "), "{ran:?}");
}
