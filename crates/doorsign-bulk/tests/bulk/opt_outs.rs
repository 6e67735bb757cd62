//! Refusals in pages and tdmrep.json, from WARC files, an index, and indexes that were merged.

use doorsign::Use;
use doorsign_bulk::{Captures, Filter, build_index};

use crate::captures::{record, robots};
use crate::write;

#[test]
fn every_opt_out_counts_for_the_robots_that_it_addresses() {
    let page = |path: &str, head: &str, body: &str| {
        record(&format!("https://a.example{path}"), "05-01", head, body)
    };
    let tdmrep = |origin: &str, head: &str, body: &str| {
        record(&format!("{origin}/.well-known/tdmrep.json"), "05-01", head, body)
    };
    let first = [
        robots("https://a.example", "200 OK", "User-agent: *\nAllow: /\n"),
        robots(
            "https://moved.example",
            "301 Moved\r\nLocation: https://closed.example/robots.txt",
            "",
        ),
        robots("https://down.example", "404 No", ""),
        tdmrep("https://down.example", "503 No", ""),
        tdmrep("https://a.example", "200 OK", r#"[{"location": "/art/", "tdm-reservation": 1}]"#),
        page("/tag", "200 OK", "<meta name=robots content='noindex, NoAI'>"),
        page("/header", "200 OK\r\nX-Robots-Tag: CCBot: noai", ""),
    ];
    let second = [
        robots("https://closed.example", "200 OK", "User-agent: CCBot\nDisallow: /\n"),
        page("/other", "200 OK", "<meta name=otherbot content=noai>"),
        page("/prose", "200 OK", "<p>Write <code>noai</code> in a tag."),
        page("/art/free", "200 OK\r\nTDM-Reservation: 0", ""),
    ];
    let folder = tempfile::tempdir().unwrap();
    let warcs = [
        write(folder.path(), "1.warc", first.concat()),
        write(folder.path(), "2.warc", second.concat()),
    ];
    let [whole, part, merged] = ["whole", "part", "merged"].map(|name| folder.path().join(name));
    build_index(&warcs, &whole).unwrap();
    build_index(&warcs[..1], &part).unwrap();
    build_index(&[&part, &warcs[1]], &merged).unwrap();
    for sources in [&warcs[..], &[whole], &[merged]] {
        let filter = || Filter::new(Captures::read(sources).unwrap(), ["GPTBot", "CCBot"]);
        let (fetching, training) = (filter(), filter().uses([Use::TrainAi]));
        for (url, cause, agent) in [
            ("a.example/tag", "page-signal", Some("GPTBot")),
            ("a.example/header", "page-signal", Some("CCBot")),
            ("a.example/art/1", "tdmrep", Some("GPTBot")),
            ("a.example/art/free", "allow-rule", None),
            ("a.example/other", "allow-rule", None),
            ("a.example/prose", "allow-rule", None),
            ("down.example/", "tdmrep-unreadable", None),
            ("moved.example/", "disallow-rule", Some("CCBot")),
        ] {
            let found = training.judge(format!("https://{url}").as_bytes(), None);
            assert_eq!((found.cause, found.agent), (cause, agent), "{url} in {sources:?}");
        }
        assert_eq!(fetching.judge(b"https://a.example/tag", None).cause, "allow-rule");
        assert_eq!(fetching.judge(b"https://moved.example/", None).group, Some("CCBot"));
    }
}
