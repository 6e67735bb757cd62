//! What `filter` leaves to show its work, from a live site to the report.

use doorsign_testkit::server::{Reply, Server};
use serde_json::{Value, json};

use crate::doorsign;

#[test]
fn a_crawls_opt_outs_are_dropped_kept_as_evidence_and_reported() {
    let site = Server::start(|seen| match seen.path.as_str() {
        "/robots.txt" => Reply::ok("License: /rsl.xml\nUser-agent: CCBot\nDisallow: /no\n"),
        "/.well-known/tdmrep.json" => Reply::ok(r#"[{"location":"/art","tdm-reservation":1}]"#),
        "/" => Reply::ok("<a href=/tag></a><a href=/private></a>"),
        "/tag" => Reply::ok("<meta name=robots content=noai>"),
        "/private" => Reply::ok("<meta name=robots content='noarchive, noai'>"),
        _ => Reply::status(404),
    });
    let folder = tempfile::tempdir().unwrap();
    let [warc, index, rows, kept, rejected, report] =
        ["c.warc", "c.index", "<b>rows.json", "kept.json", "rejected.json", "report.html"]
            .map(|name| folder.path().join(name).display().to_string());
    assert_eq!(doorsign(&["crawl", &site.url(""), "--delay", "0", "--warc", &warc]).status, 0);
    assert_eq!(doorsign(&["index", &warc, "-o", &index]).status, 0);
    let urls = ["/", "/no", "/tag", "/private", "/art"].map(|path| site.url(path));
    let urls = [&urls[..], &["https://other.example/".to_owned()]].concat();
    let table: Vec<_> = urls.iter().map(|url| json!({"url": url})).collect();
    std::fs::write(&rows, serde_json::to_string_pretty(&table).unwrap()).unwrap();
    let read = |path: &str| std::fs::read_to_string(path).unwrap();
    let parse = |path: &str| serde_json::from_str::<Vec<Value>>(&read(path)).unwrap();

    for captures in [&warc, &index] {
        let job = ["filter", &rows, "--robots", captures, "--purpose", "ai-training", "-o", &kept];
        let ran = doorsign(&[&job[..], &["--rejected", &rejected, "--report", &report]].concat());
        assert_eq!((ran.status, parse(&kept)), (0, table[..1].to_vec()), "{ran:?}");
        let dropped = parse(&rejected);
        assert_eq!(
            dropped.iter().map(|row| &row["robots_cause"]).collect::<Vec<_>>(),
            ["disallow-rule", "page-signal", "page-signal", "tdmrep", "no-capture"]
        );
        assert_eq!(dropped[0]["robots_group"], "CCBot");
        for row in &dropped[..4] {
            let record = row["robots_record"].as_str().unwrap();
            assert!(record.len() > 30 && read(&warc).contains(record), "{row}");
        }
        let page = read(&report);
        for part in ["kept 1 and dropped 5", "What was not checked", "&lt;b&gt;rows", "127.0.0.1"] {
            assert!(page.contains(part), "{part} in {page}");
        }
        let check =
            |url| doorsign(&["check", "--robots", captures, "--agent", "CCBot", url]).status;
        assert_eq!([check(&urls[0]), check(&urls[1]), check(&urls[5])], [0, 1, 1]);
    }
}
