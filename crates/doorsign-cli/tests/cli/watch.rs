use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use doorsign_testkit::server::{Reply, Server};
use serde_json::Value;

use crate::{BINARY, File, Ran, doorsign};

const CART: &str = "User-agent: *\nDisallow: /cart\n";

/// Redirects to a file that is each of `answers` in turn, and then the last. A number is that status.
fn site(answers: &'static [&str]) -> Server {
    Server::start(|seen| {
        let answer = answers[seen.earlier.min(answers.len() - 1)];
        match (seen.path.as_str(), answer.parse()) {
            ("/robots.txt", _) => Reply::redirect("/moved.txt"),
            (_, Ok(status)) => Reply::status(status),
            _ => Reply::ok(answer),
        }
    })
}

fn watch(site: &Server, history: &str, more: &[&str]) -> Ran {
    doorsign(&[&["watch", &site.url(""), "--history", history, "--format", "json"], more].concat())
}

/// The exit status, and the rows for any robot.
fn brief(ran: &Ran) -> (i32, String) {
    let rows = ran.json().into_iter().filter(|row| row["agent"] == "*");
    let rows: Vec<_> =
        rows.map(|row| format!("{} {} {}", row["kind"], row["old"], row["new"])).collect();
    (ran.status, rows.join(", ").replace('"', ""))
}

#[test]
fn changes_in_effect_and_faults_are_news_and_rewording_is_not() {
    let site = site(&[
        CART,
        "# new\nuser-agent: *\nDisallow: /cart*",
        "503",
        "503",
        CART,
        "<html>",
        "404",
        "User-agent: *\nDisallow:",
    ]);
    let folder = tempfile::tempdir().unwrap();
    let history = folder.path().join("h.warc.gz");
    let history = history.to_str().unwrap();
    for expected in [
        (0, ""),
        (0, ""),
        (1, "availability file unreachable"),
        (0, ""),
        (1, "availability unreachable file"),
        (1, "availability file html, rule disallow allow"),
        (1, "availability html missing"),
        (0, ""),
    ] {
        let ran = watch(&site, history, &[]);
        assert_eq!(brief(&ran), (expected.0, expected.1.to_owned()), "{ran:?}");
        assert!(ran.column("origin").iter().all(|origin| *origin == site.url("")));
    }
    let list = doorsign(&["watch", "--list", "--history", history, "--format", "json"]);
    assert_eq!(
        list.column("state"),
        ["file", "file", "unreachable", "file", "html", "missing", "file"]
    );
    assert_eq!(list.column("looks"), [1, 1, 2, 1, 1, 1, 1]);

    let rows = list
        .column("first")
        .iter()
        .map(|time| format!("{},{}\n", site.url("/cart"), time.as_str().unwrap()))
        .collect::<String>();
    let table = folder.path().join("rows.csv");
    std::fs::write(&table, format!("url,time\n{rows}")).unwrap();
    let kept = folder.path().join("kept.csv");
    let ran = doorsign(&[
        "filter",
        table.to_str().unwrap(),
        "--robots",
        history,
        "--agent",
        "Foo",
        "--time-column",
        "time",
        "-o",
        kept.to_str().unwrap(),
    ]);
    // The HTML page lifts no refusal; the 404 and the open file do.
    assert_eq!(std::fs::read_to_string(kept).unwrap_or(ran.stderr).matches("/cart").count(), 2);
}

#[test]
fn expectations_fail_for_as_long_as_they_do_not_hold() {
    let (site, history) = (site(&[CART, ""]), File::with(""));
    let table = File::with("*,/cart,disallow\n");
    let look = || brief(&watch(&site, history.path(), &["--expect", table.path()]));
    assert_eq!(look(), (0, String::new()));
    assert_eq!(look(), (1, "rule disallow allow, expectation disallow allow".to_owned()));
    assert_eq!(look(), (1, "expectation disallow allow".to_owned()));
}

#[test]
fn overlapping_runs_tell_a_change_once_and_a_torn_history_is_mended() {
    let (site, history) = (site(&["", CART]), File::with(""));
    let mut statuses: Vec<i32> = std::thread::scope(|scope| {
        let runs = [(); 3].map(|()| scope.spawn(|| watch(&site, history.path(), &[]).status));
        runs.map(|run| run.join().unwrap()).into()
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [0, 0, 1]);
    let torn = [
        std::fs::read(history.path()).unwrap(),
        b"WARC/1.1\r\nContent-Length: 900\r\n\r\nHT".into(),
    ];
    std::fs::write(history.path(), torn.concat()).unwrap();
    assert_eq!(watch(&site, history.path(), &[]).status, 0);
    let list = watch(&site, history.path(), &["--list"]);
    assert_eq!((list.column("looks"), &*list.stderr), (vec![1.into(), 3.into()], ""));
}

#[test]
fn every_keeps_looking_and_a_kill_leaves_the_history_whole() {
    let (site, history) = (site(&["", CART]), File::with(""));
    let mut child = Command::new(BINARY)
        .args([
            "watch",
            &site.url(""),
            "--history",
            history.path(),
            "--every",
            "10ms",
            "--format",
            "json",
        ])
        .env("NO_PROXY", "*")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&line.unwrap().unwrap()).unwrap()["new"], "disallow");
    let list = watch(&site, history.path(), &["--list"]);
    assert_eq!((list.status, &*list.stderr), (0, ""));
}

#[test]
fn a_first_look_at_a_fault_is_news_and_another_file_is_left_alone() {
    let (site, history) = (site(&["500"]), File::with(""));
    assert_eq!(
        brief(&watch(&site, history.path(), &[])),
        (1, "availability null unreachable".to_owned())
    );
    let other = File::with(CART);
    watch(&site, other.path(), &[]).assert_refused("no WARC");
    assert_eq!(std::fs::read_to_string(other.path()).unwrap(), CART);
}

#[test]
fn a_status_that_hides_the_file_is_named_and_is_never_enforced() {
    let (folder, empty) = (tempfile::tempdir().unwrap(), File::with(""));
    let history = folder.path().join("h.warc");
    let log = File::with(
        "192.0.2.1 - - [01/Mar/2026:13:00:00 +0000] \"GET /a HTTP/1.1\" 200 1 \"-\" \"MyBot/1.0\"\n",
    );
    let endless = Server::start(|_| Reply::redirect("/robots.txt"));
    for (site, hides) in [(site(&["403"]), true), (endless, true), (site(&["404"]), false)] {
        let url = &site.url("");
        for line in [
            &["lint", url][..],
            &["diff", url, empty.path()],
            &["logs", log.path(), "--robots", url],
            &["watch", url, "--history", history.to_str().unwrap()],
        ] {
            let ran = doorsign(line);
            assert_eq!(ran.stderr.contains("ends in HTTP"), hides, "{ran:?}");
        }
        assert_eq!(doorsign(&["logs", log.path(), "--robots", url]).status == 2, hides);
        let export = doorsign(&["export", "nginx", "--robots", url]);
        if hides {
            export.assert_refused("ends in HTTP");
            doorsign(&["guard", "--robots", url, "--listen", "127.0.0.1:0"])
                .assert_refused("ends in HTTP");
        } else {
            assert_eq!(export.status, 0, "{export:?}");
        }
    }
    let page = File::with("<html>Gone</html>");
    assert_eq!(doorsign(&["logs", log.path(), "--robots", page.path()]).status, 2);
}
