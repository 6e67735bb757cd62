//! One table of histories, on which `watch`, `logs` and `filter` must agree.

use doorsign_testkit::server::{Reply, Server, gzip};
use serde_json::Value;

use crate::{File, doorsign};

const SHUT: &str = "User-agent: *\nDisallow: /cart\n";
const OPEN: &str = "User-agent: *\nDisallow: /other\n";
const ROBOTS: &str = "https://shop.example/robots.txt";
const PLAIN: &str = "http://shop.example/robots.txt";
const MOVED: &str = "https://cdn.example/shop.txt";

/// An answer on a day of May 2026. A number is that status, and a URL is a redirect to there.
fn record((day, url, answer): (u8, &str, &str)) -> Vec<u8> {
    let message = match answer.parse::<u16>() {
        Ok(status) => format!("HTTP/1.1 {status} X\r\n\r\n"),
        Err(_) if answer.starts_with("http") => {
            format!("HTTP/1.1 301 X\r\nLocation: {answer}\r\n\r\n")
        }
        Err(_) => format!("HTTP/1.1 200 OK\r\n\r\n{answer}"),
    };
    gzip(format!(
        "WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2026-05-{day:02}T00:00:00Z\r\nWARC-Target-URI: {url}\r\n\
         Content-Length: {}\r\n\r\n{message}\r\n\r\n",
        message.len()
    ))
}

/// For `/cart` on the 20th: the last state that `watch` lists, `logs`' exit status, and `filter`'s verdict.
fn opinions(history: &[u8]) -> (Value, i32, Value) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.gz");
    std::fs::write(&path, history).unwrap();
    let path = path.to_str().unwrap();
    let list =
        doorsign(&["watch", "shop.example", "--list", "--history", path, "--format", "json"]);
    let log = File::with(
        "192.0.2.1 - - [20/May/2026:13:00:00 +0000] \"GET /cart HTTP/1.1\" 200 1 \"-\" \"MyBot/1.0\"\n",
    );
    let logs = doorsign(&["logs", log.path(), "--robots", path]);
    let rows = File::with("{\"url\": \"https://shop.example/cart\"}\n");
    let flags =
        ["--robots", path, "--agent", "MyBot", "--at", "2026-05-20", "--annotate", "-o", "-"];
    let filter = doorsign(&[&["filter", rows.path()][..], &flags].concat());
    (list.column("state").pop().unwrap(), logs.status, filter.column("robots_verdict").remove(0))
}

#[test]
fn watch_logs_and_filter_agree() {
    let cases: [(&[_], _); 10] = [
        (&[(1, ROBOTS, SHUT)], ("file", 1, "disallow")),
        (&[(1, ROBOTS, SHUT), (5, ROBOTS, OPEN)], ("file", 0, "allow")),
        (&[(5, ROBOTS, SHUT), (1, ROBOTS, OPEN)], ("file", 1, "disallow")),
        (&[(1, ROBOTS, SHUT), (5, ROBOTS, "404")], ("missing", 0, "allow")),
        (&[(1, ROBOTS, SHUT), (5, ROBOTS, "503")], ("unreachable", 1, "disallow")),
        (&[(1, ROBOTS, SHUT), (5, ROBOTS, "304")], ("file", 1, "disallow")),
        (&[(1, MOVED, SHUT), (1, ROBOTS, MOVED)], ("file", 1, "disallow")),
        (&[(1, ROBOTS, SHUT), (1, PLAIN, "404"), (20, PLAIN, "404")], ("file", 1, "disallow")),
        // Robots may fetch everything, but no log is clean for that.
        (&[(1, ROBOTS, OPEN), (5, ROBOTS, "403")], ("missing", 2, "allow")),
        (&[(1, ROBOTS, OPEN), (5, ROBOTS, r#"{"error":"not found"}"#)], ("html", 2, "allow")),
    ];
    for (records, (state, status, verdict)) in cases {
        let history: Vec<u8> = records.iter().copied().flat_map(record).collect();
        assert_eq!(opinions(&history), (state.into(), status, verdict.into()), "{records:?}");
    }
}

#[test]
fn a_flipped_bit_costs_only_the_time_around_its_record() {
    let with_damage = |days: [u8; 3]| {
        let mut records = days.map(|day| record((day, ROBOTS, SHUT)));
        records[1][60] ^= 4;
        opinions(&records.concat()).1
    };
    assert_eq!([[1, 5, 9], [1, 15, 25]].map(with_damage), [1, 2]);
}

#[test]
fn an_error_message_is_no_robots_txt() {
    let log = File::with(
        "192.0.2.1 - - [20/May/2026:13:00:00 +0000] \"GET / HTTP/1.1\" 200 1 \"-\" \"MyBot\"\n",
    );
    let error = File::with(r#"{"error":"not found"}"#);
    assert_eq!(doorsign(&["logs", log.path(), "--robots", error.path()]).status, 2);
}

#[cfg(unix)]
#[test]
fn linked_folders_are_read_once() {
    let [root, elsewhere] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let line =
        "192.0.2.1 - - [20/May/2026:13:00:00 +0000] \"GET /cart HTTP/1.1\" 200 1 \"-\" \"MyBot\"\n";
    let link = |to: &std::path::Path, name: &str| {
        std::os::unix::fs::symlink(to, root.path().join(name)).unwrap()
    };
    std::fs::write(elsewhere.path().join("access.log"), line).unwrap();
    [(&elsewhere, "a"), (&elsewhere, "b"), (&root, "loop")]
        .iter()
        .for_each(|(to, name)| link(to.path(), name));
    let (robots, folder) = (File::with(SHUT), root.path().to_str().unwrap());
    let logs = || doorsign(&["logs", folder, "--robots", robots.path(), "--format", "json"]);
    assert_eq!(logs().column("requests"), [1]);

    std::fs::write(elsewhere.path().join("captures"), record((1, ROBOTS, SHUT))).unwrap();
    let rows = File::with("https://shop.example/cart\nhttps://shop.example/\n");
    let kept =
        doorsign(&["filter", rows.path(), "--robots", folder, "--agent", "MyBot", "-o", "-"]);
    assert_eq!(kept.stdout, "https://shop.example/\n");
    link("/nowhere/at/all".as_ref(), "gone");
    logs().assert_refused("gone");
}

#[cfg(feature = "sqlite")]
#[test]
fn a_stores_copy_is_never_archived_as_new() {
    let site = Server::start(|seen| match seen.earlier {
        0 => Reply::status(503),
        1 => Reply::ok(OPEN),
        _ => Reply::ok(SHUT),
    });
    let (folder, sites) = (tempfile::tempdir().unwrap(), File::with(site.url("")));
    let [warc, store] =
        ["a.warc", "store.db"].map(|name| folder.path().join(name).display().to_string());
    let store = format!("sqlite:{store}");
    for (more, asked) in
        [(&[][..], 1), (&[], 1), (&["--retry-failed"], 2), (&["--refresh", "0s"], 3)]
    {
        let ran = doorsign(
            &[&["fetch", sites.path(), "--warc", &warc, "--store", &store, "--no-tdmrep"], more]
                .concat(),
        );
        assert_eq!((ran.status, site.paths().len()), (0, asked), "{ran:?}");
    }
    assert_eq!(std::fs::read_to_string(warc).unwrap().matches("WARC-Type: response").count(), 3);
}

#[test]
fn a_history_of_version_1_opens_whole() {
    let history = doorsign_testkit::project("tests/cases/history-v1.warc");
    let list =
        doorsign(&["watch", "--list", "--history", history.to_str().unwrap(), "--format", "json"]);
    assert_eq!(list.column("state"), ["file", "unreachable", "file", "missing"]);
    assert_eq!(list.column("looks"), [2, 1, 1, 1]);
}

#[test]
fn a_history_with_repeat_records_opens_whole() {
    let history = doorsign_testkit::project("tests/cases/history-repeats-v1.warc");
    let list =
        doorsign(&["watch", "--list", "--history", history.to_str().unwrap(), "--format", "json"]);
    assert_eq!(list.column("state"), ["file", "unreachable", "file", "missing"]);
    assert_eq!(list.column("looks"), [3, 1, 1, 1]);
}
