//! fetch, filter and logs.

use std::time::Instant;

use doorsign_testkit::server::{Fault, Reply, Server};
use serde_json::json;

use crate::{File, doorsign, doorsign_with};

#[test]
fn fetch_makes_the_captures_that_filter_reads_and_resumes() {
    let target = Server::start(|_| Reply::ok("User-agent: GPTBot\nDisallow: /x\n"));
    let sites = [
        Reply::redirect(&target.url("/r")),
        Reply::ok("").fault(Fault::Dropped),
        Reply::status(404),
    ]
    .map(Server::with_robots);
    let urls = sites.each_ref().map(|site| format!("{}\n{}\n", site.url("/x"), site.url("/y")));
    let folder = tempfile::tempdir().unwrap();
    let [warc, out] =
        ["r.warc.gz", "out.csv"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let fetch = |list: String| {
        doorsign_with(&["fetch", "-", "--warc", &warc, "--jobs", "1", "--format", "json"], list)
    };

    assert_eq!(fetch(urls[..2].concat()).column("status"), [json!(200), json!(null)]);
    let mut archive = std::fs::read(&warc).unwrap();
    archive.extend_from_within(..30);
    std::fs::write(&warc, archive).unwrap();
    assert_eq!(fetch(urls.concat()).column("origin"), [sites[2].url("")]);
    let both = ["/robots.txt", "/.well-known/tdmrep.json"];
    assert_eq!(sites.each_ref().map(Server::paths), [&both[..], &both[..1], &both]);

    let list = File::with(urls.concat());
    let ran = doorsign(&[
        "filter",
        list.path(),
        "--robots",
        &warc,
        "--purpose",
        "ai-training",
        "-o",
        &out,
        "--format",
        "json",
    ]);
    assert_eq!(
        ran.json()[0]["verdicts"],
        json!({"allow": 3, "disallow": 1, "unreachable": 2, "unknown": 0, "invalid": 0})
    );
    assert_eq!(
        (ran.stderr.as_str(), std::fs::read_to_string(&out).unwrap()),
        ("", format!("url\n{}\n{}", sites[0].url("/y"), urls[2]))
    );
    doorsign(&["fetch", list.path(), "--warc", &out]).assert_refused("no WARC");
}

#[test]
fn fetch_asks_again_only_what_failed_or_is_old_and_archives_no_password() {
    let sites = [Reply::ok(""), Reply::status(503)].map(Server::with_robots);
    let folder = tempfile::tempdir().unwrap();
    let list =
        format!("{}\n{}\n", sites[0].url("").replace("//", "//me:secret@"), sites[1].url(""));
    std::fs::write(folder.path().join("sites.txt"), list).unwrap();
    let warc = File::with("");
    let fetch = |flags: &[&str]| {
        let always =
            ["fetch", folder.path().to_str().unwrap(), "--warc", warc.path(), "--format", "json"];
        doorsign(&[&always, flags].concat()).json().len()
    };
    assert_eq!(
        [&[][..], &["--retry-failed"], &["--refresh", "30d"], &["--refresh", "0s"]].map(fetch),
        [2, 1, 0, 2]
    );
    let archive = std::fs::read_to_string(warc.path()).unwrap();
    assert!(
        archive.contains("Doorsign-Signed-In")
            && !archive.contains("secret")
            && !archive.contains("bWU6")
    );
}

#[cfg(unix)]
#[test]
fn fetch_captures_more_sites_than_it_has_descriptors() {
    let sites: Vec<Server> = (0..100).map(|_| Server::with_robots(Reply::ok(""))).collect();
    let (list, warc) =
        (File::with(sites.iter().map(|site| site.url("\n")).collect::<String>()), File::with(""));
    let mut shell = std::process::Command::new("sh");
    shell.args([
        "-c",
        "ulimit -n 64 && exec \"$@\"",
        "sh",
        crate::BINARY,
        "fetch",
        list.path(),
        "--warc",
        warc.path(),
    ]);
    let notes = String::from_utf8(shell.env("NO_PROXY", "*").output().unwrap().stderr).unwrap();
    assert!(notes.contains("100 origins captured, 0 of them unreachable"), "{notes}");
}

#[test]
fn the_log_of_our_own_crawl_has_no_violation() {
    const ROBOTS: &str = "User-agent: *\nDisallow: /x\nCrawl-delay: 0.5\n";
    let site = Server::start(|seen| {
        Reply::ok(if seen.path == "/robots.txt" {
            ROBOTS
        } else {
            "<a href=/a><a href=/b><a href=/c><a href=/x>"
        })
    });
    let (begun, robots) = (Instant::now(), File::with(ROBOTS));
    doorsign(&["crawl", &site.url(""), "--agent", "ExampleBot"]);
    let lines = site.seen().into_iter().map(|seen| {
        let (second, agent) = ((seen.at - begun).as_secs(), seen.header("user-agent").unwrap());
        format!("127.0.0.1 - - [01/May/2024:00:{:02}:{:02} +0000] \"GET {} HTTP/1.1\" 200 1 \"-\" \"{agent}\"\n", second / 60, second % 60, seen.path)
    });
    let ran = doorsign_with(
        &["logs", "-", "--robots", robots.path(), "--format", "json"],
        lines.collect::<String>(),
    );
    assert_eq!(
        (ran.status, ran.column("requests"), ran.column("read_robots")),
        (0, vec![json!(7)], vec![json!(true)])
    );
}

#[test]
fn names_and_paths_stay_text_in_the_reports() {
    let line = |agent| {
        format!(
            "192.0.2.1 - - [01/May/2024:00:00:00 +0000] \"GET /cart<script> HTTP/1.1\" 200 1 \"-\" \"{agent}\"\n"
        )
    };
    let (log, page) = (File::with(line("<img>bot") + &line("=cmd|bot")), File::with(""));
    let ran = doorsign(&[
        "logs",
        log.path(),
        "--robots",
        "examples/robots.txt",
        "--html",
        page.path(),
        "--format",
        "csv",
    ]);
    assert!(
        ran.status == 1 && ran.stdout.contains("\n'=cmd|bot,1,1,") && ran.stderr.contains("forged"),
        "{ran:?}"
    );
    let html = std::fs::read_to_string(page.path()).unwrap();
    assert!(html.contains("&lt;img&gt;bot") && html.contains("<svg") && !html.contains("<script"));
    doorsign(&["logs", log.path(), "--robots", "examples/robots.txt", "--html", log.path()])
        .assert_refused("overwrite");
    doorsign(&["logs", "README.md", "--robots", "examples/robots.txt"])
        .assert_refused("log format");
}

#[test]
fn a_stray_quote_or_a_mistaken_flag_lets_no_row_through() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let (table, out, captures) = (path("in.csv"), path("out.csv"), path("captures"));
    std::fs::create_dir(&captures).unwrap();
    std::fs::write(path("captures/h.example.txt"), "User-agent: *\nDisallow: /x\n").unwrap();
    let filter = |rows: &str, agent, out| {
        std::fs::write(&table, format!("url,text\n{}", rows.replace('@', "https://h.example/")))
            .unwrap();
        doorsign(&["filter", &table, "--robots", &captures, "--agent", agent, "-o", out])
    };

    let ran = filter("@a,\"two\nlines\"\n@b,\"5 inch\n@x,c\n@y,7\"\n", "Bot", &out);
    assert!(ran.status == 0 && ran.stderr.contains("row 2, where a quote is left open"), "{ran:?}");
    assert_eq!(
        std::fs::read_to_string(&out).unwrap(),
        "url,text\nhttps://h.example/a,\"two\nlines\"\n"
    );
    assert_eq!(filter("@b,\"5 inch\n@x,c\n", "Bot", &out).status, 2);
    filter("@a,b", "ai-training", &out).assert_refused("--purpose ai-training");
    let piped = doorsign_with(
        &["filter", "-", "--robots", &captures, "--agent", "Bot", "-o", "-"],
        "h.example/x\nh.example/y\n",
    );
    assert!(piped.stdout == "h.example/y\n" && piped.stderr.contains("1 kept"), "{piped:?}");
}
