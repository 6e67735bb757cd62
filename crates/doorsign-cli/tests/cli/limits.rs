//! Input at the limits, and what a kill leaves.

use std::fs;

use doorsign::MAX_ROBOTS_BYTES;

use crate::{File, doorsign, doorsign_with};

#[test]
fn no_change_takes_a_file_past_the_limit() {
    let start = "User-agent: *\nDisalow: /a\n#";
    let full = format!("{start}{}\n", "x".repeat(MAX_ROBOTS_BYTES - start.len() - 1));
    let file = File::with(&full);
    doorsign(&["edit", file.path(), "--disallow", "/b"])
        .assert_refused("would make the file larger");
    let fixed = doorsign(&["lint", file.path(), "--fix"]);
    assert!(fixed.status == 2 && fixed.stderr.contains("would make the file larger"), "{fixed:?}");
    assert!(fs::read(file.path()).unwrap() == full.as_bytes());
}

#[test]
fn a_stream_gets_the_same_rows_as_each_url_alone() {
    let robots = File::with(
        "User-agent: *\nDisallow: /a /b\nAllow: /c\nCrawl-delay: 2\nContent-Usage: /c/d train-ai=n\n",
    );
    let urls = ["/a", "/b", "/a/2", "/c", "/c/d", "/c", "/e\"\u{202E}", "?", "https://u:p@a.b/x"];
    let line = ["check", "--robots", robots.path(), "--dialect", "lenient", "--format", "json"];
    let alone: String = urls.iter().map(|url| doorsign_with(&line, url).stdout).collect();
    let together = doorsign_with(&line, urls.join("\n"));
    assert_eq!(together.stdout, alone);
    assert_eq!(together.column("rule")[..2], ["Disallow: /a", "Disallow: /b"]);
    assert_eq!(together.column("usage")[4]["train-ai"], "disallow");
    assert!(alone.contains("\\u202e") && alone.contains("\"https://a.b/x\""));
}

#[cfg(unix)]
#[test]
fn the_next_run_clears_what_a_killed_one_left() {
    use std::process::{Command, Stdio};

    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let hidden = || {
        let names = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
        names
            .filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with('.'))
            .collect::<Vec<_>>()
    };
    fs::create_dir(at("captures")).unwrap();
    fs::write(at("captures/a.b.txt"), "User-agent: *\nDisallow: /x\n").unwrap();
    let line = ["filter", "-", "--robots", &at("captures"), "--agent", "Bot", "-o", &at("out.txt")];
    let mut waiting = Command::new(crate::BINARY).args(line).stdin(Stdio::piped()).spawn().unwrap();
    while !hidden().iter().any(|draft| draft.join("draft").exists()) {
        assert!(waiting.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    assert_eq!(
        (doorsign_with(&line, "https://a.b/\n").status, hidden().len()),
        (0, 1),
        "it is alive"
    );
    waiting.kill().and_then(|()| waiting.wait()).unwrap();
    assert_eq!((doorsign_with(&line, "https://a.b/\n").status, hidden().len()), (0, 0));

    fs::create_dir(at(".doorsign-a.txt-left")).unwrap();
    fs::write(at(".doorsign-a.txt-left/lock"), "").unwrap();
    fs::write(at("a.txt"), "User-agent: *\nDisallow: /x\n").unwrap();
    assert_eq!(
        (doorsign(&["edit", &at("a.txt"), "--disallow", "/y"]).status, hidden().len()),
        (0, 0)
    );
}

#[test]
fn a_name_that_is_nearly_a_known_crawlers_gets_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let filter = ["filter", "-", "--robots", folder.path().to_str().unwrap(), "-o", "-", "--agent"];
    fs::write(folder.path().join("a.b.txt"), "User-agent: GPTBot\nDisallow: /\n").unwrap();
    for line in [&filter[..], &["new", "--block"]] {
        let warning = |name| doorsign_with(&[line, &[name]].concat(), "https://a.b/\n").stderr;
        assert!(
            warning("GPTBott").contains("write GPTBot") && !warning("GPTBot").contains("write")
        );
    }
}

#[test]
fn logs_says_when_a_flag_leaves_nothing_judged_or_nothing_out() {
    let line = ["logs", "examples/access.log", "--robots", "examples/robots.txt"];
    let warnings = |flags: &[&str]| doorsign(&[&line, flags].concat()).stderr;
    assert!(warnings(&["--since", "2100-01-01"]).contains("so nothing was judged"));
    assert_eq!(doorsign(&[&line[..], &["--since", "2100-01-01"]].concat()).status, 2);
    assert!(warnings(&["--host", "a.example"]).contains("the log names no host"));
    let violations = |by| {
        let rows = doorsign(&[&line[..], &["--by", by, "--format", "json"]].concat());
        rows.column("violations").iter().map(|count| count.as_u64().unwrap()).sum::<u64>()
    };
    assert!(violations("day") > 0 && violations("day") == violations("purpose"));
}
