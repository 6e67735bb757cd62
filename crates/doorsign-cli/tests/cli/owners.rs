//! lint, diff, new, edit, test and audit.

use doorsign_testkit::server::{Reply, Server};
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
        json!({"artifactLocation": {"uri": MISTAKES}, "region": {"startLine": 3}})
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
fn audit_finds_conflicts_and_fetches_blocked_pages_only_for_the_owner() {
    let site = Server::start(|seen| match seen.path.as_str() {
        "/robots.txt" => Reply::ok("User-agent: *\nDisallow: /x\nSitemap: /map\n")
            .header("Content-Type", "text/html"),
        "/map" => Reply::ok(
            "<urlset><url><loc>/x1</loc></url><url><loc>/a</loc></url><url><loc>/</loc></url></urlset>",
        ),
        "/" => {
            Reply::ok("<link rel=stylesheet href=/x.css><script src=/ok.js></script><a href=/x2>")
        }
        "/x1" => Reply::ok(""),
        _ => Reply::ok("<meta name=robots content=noindex>"),
    });
    let audit = |more: &[&str]| {
        let ran = doorsign(
            &[&["audit", &site.url(""), "--delay", "0", "--format", "json"], more].concat(),
        );
        let rows = ran.json().into_iter().map(|row| {
            format!("{} {}", row["code"], row["url"]).replace('"', "").replace(&site.url(""), "")
        });
        rows.collect::<Vec<_>>()
    };
    let mut expected = vec![
        "robots-type /robots.txt",
        "blocked-resource /x.css",
        "sitemap-blocked /x1",
        "sitemap-noindex /a",
    ];
    assert_eq!(audit(&[]), expected);
    assert!(!site.paths().iter().any(|path| path.starts_with("/x")));
    expected.insert(2, "hidden-noindex /x2");
    assert_eq!(audit(&["--own-site"]), expected);
    let forbidden = Server::with_robots(Reply::status(403));
    assert_eq!(
        doorsign(&["audit", &forbidden.url(""), "--delay", "0", "--format", "json"]).column("code"),
        ["robots-status"]
    );
}
