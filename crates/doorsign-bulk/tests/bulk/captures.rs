use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use doorsign::{Policy, Use};
use doorsign_bulk::{Captures, Filter, When};
use doorsign_testkit::server::gzip;
use doorsign_testkit::{files_in, python_tool, shared};

use crate::{BLOCK_X, write};

/// A response record made on this day of 2024, such as `05-01`.
pub fn record(url: &str, day: &str, head: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let block = [format!("HTTP/1.1 {head}\r\n\r\n").as_bytes(), body.as_ref()].concat();
    record_of("response", url, day, &block)
}

/// `kind` may go on with more fields.
pub fn record_of(kind: &str, url: &str, day: &str, block: &[u8]) -> Vec<u8> {
    let fields =
        format!("WARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2024-{day}T00:00:00Z");
    [
        format!("WARC/1.0\r\n{fields}\r\nContent-Length: {}\r\n\r\n", block.len()).as_bytes(),
        block,
        b"\r\n\r\n",
    ]
    .concat()
}

pub fn robots(origin: &str, head: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    record(&format!("{origin}/robots.txt"), "05-01", head, body)
}

fn read(warc: impl AsRef<[u8]>) -> Captures {
    Captures::read(&[write(tempfile::tempdir().unwrap().path(), "a.warc", warc)]).unwrap()
}

pub fn verdict(filter: &Filter, url: &str) -> &'static str {
    filter.judge(url.as_bytes(), None).verdict.as_str()
}

#[test]
fn the_join_falls_into_none_of_the_usual_traps() {
    let chunks = format!(
        "5\r\n{}\r\n{:x}\r\n{}\r\n0\r\n\r\n",
        &BLOCK_X[..5],
        BLOCK_X.len() - 5,
        &BLOCK_X[5..]
    );
    let records = [
        record("https://cdn.example/r.txt", "05-01", "200 OK", BLOCK_X),
        record(
            "https://www.moved.example/r",
            "05-01",
            "302 Found\r\nLocation: //cdn.example/r.txt",
            "",
        ),
        robots("https://moved.example", "301 Moved\r\nlocation: https://www.moved.example/r", ""),
        robots("https://down.example", "503 Busy", ""),
        robots("https://bom.example", "200 OK", format!("\u{FEFF}{BLOCK_X}")),
        robots("https://both.example", "200 OK", BLOCK_X),
        robots("http://both.example", "404 Not Found", ""),
        robots("https://xn--bcher-kva.example:443", "200 OK", BLOCK_X),
        robots(
            "https://lost.example",
            "301 Moved\r\nLocation: https://nowhere.example/robots.txt",
            "",
        ),
        robots("https://loop.example", "301 Moved\r\nLocation: /robots.txt", ""),
        robots("https://chunked.example", "200 OK\r\nTransfer-Encoding: chunked", &chunks),
        robots(
            "https://joined.example",
            "200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip",
            BLOCK_X,
        ),
        robots("https://gzip.example", "200 OK\r\nContent-Encoding: gzip", gzip(BLOCK_X)),
        robots(
            "https://zstd.example",
            "200 OK\r\nContent-Encoding: zstd",
            zstd::encode_all(BLOCK_X.as_bytes(), 0).unwrap(),
        ),
        robots("https://cut.example", "200 OK\r\nContent-Length: 999", "User-agent: *\n"),
    ];
    for warc in [records.concat(), records.iter().flat_map(gzip).collect(), gzip(records.concat())]
    {
        let filter = Filter::new(read(warc), ["Foo"]);
        for (origins, expected) in [
            (
                "https://moved https://bom http://bom https://both https://BOTH https://bücher https://chunked https://joined https://gzip https://zstd",
                "disallow",
            ),
            ("http://both https://loop", "allow"),
            ("https://down https://cut", "unreachable"),
            ("https://lost https://cdn http://loop https://never", "unknown"),
        ] {
            origins.split(' ').for_each(|origin| {
                assert_eq!(verdict(&filter, &format!("{origin}.example/x")), expected, "{origin}")
            });
        }
        let odd = [
            "https://both.example:443/x",
            "https://both.example:8443/x",
            "both.example/x",
            "/x",
            "ftp://both.example/x",
        ];
        assert_eq!(
            odd.map(|url| verdict(&filter, url)),
            ["disallow", "unknown", "disallow", "invalid", "invalid"]
        );
    }
}

#[test]
fn a_revisit_record_stands_for_the_body_that_it_names() {
    let with_digest = |kind: &str, digest: &str, url: &str, day: &str, block: &str| {
        let kind = format!("{kind}\r\nWARC-Payload-Digest: sha1:{digest}");
        record_of(&kind, &format!("https://{url}"), day, block.as_bytes())
    };
    let (ok, not_modified) =
        ("HTTP/1.1 200 OK\r\n\r\n", "revisit\r\nWARC-Profile: a/server-not-modified");
    let blocking = format!("{ok}{BLOCK_X}");
    let records = [
        with_digest("response", "X", "back.example/robots.txt", "01-01", &blocking),
        with_digest("response", "OPEN", "back.example/robots.txt", "02-01", ok),
        with_digest("revisit", "X", "back.example/robots.txt", "03-01", ok),
        with_digest("revisit", "page", "twin.example/robots.txt", "03-01", ""),
        with_digest("response", "PAGE", "other.example/a.txt", "01-01", &blocking),
        with_digest("response", "X", "same.example/robots.txt", "01-01", &blocking),
        with_digest(not_modified, "OPEN", "same.example/robots.txt", "03-01", ""),
        with_digest(
            "revisit",
            "OPEN",
            "down.example/robots.txt",
            "03-01",
            "HTTP/1.1 503 Busy\r\n\r\n",
        ),
        with_digest("response", "OPEN", "lost.example/robots.txt", "01-01", ok),
        with_digest("revisit", "GONE", "lost.example/robots.txt", "03-01", ok),
    ];
    let filter = Filter::new(read(records.concat()), ["Foo"]);
    assert_eq!(
        ["back", "twin", "same", "down", "lost"]
            .map(|host| verdict(&filter, &format!("https://{host}.example/x"))),
        ["disallow", "disallow", "disallow", "unreachable", "unknown"]
    );
}

#[test]
fn interim_answers_folded_fields_resources_and_segments_are_understood() {
    let url = |host| format!("https://{host}.example/robots.txt");
    let records = [
        robots(
            "https://hints.example",
            "103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK",
            BLOCK_X,
        ),
        robots(
            "https://fold.example",
            &format!("301 Moved\r\nLocation:\r\n\t{}", url("hints")),
            "",
        ),
        record_of("resource", &url("bare"), "05-01", BLOCK_X.as_bytes()),
        record_of(
            "response\r\nWARC-Segment-Number: 1",
            &url("part"),
            "05-01",
            b"HTTP/1.1 200 OK\r\n\r\nUser-agent: *\n",
        ),
    ];
    let filter = Filter::new(read(records.concat()), ["Foo"]);
    assert_eq!(
        ["hints", "fold", "bare", "part"]
            .map(|host| verdict(&filter, &format!("https://{host}.example/x"))),
        ["disallow", "disallow", "disallow", "unreachable"]
    );

    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.warc.zst", zstd::encode_all(&records.concat()[..], 0).unwrap());
    assert!(Captures::read(&[folder.path()]).unwrap().origins().count() == 4);
}

#[test]
fn zstd_is_read_with_its_dictionary_plain_or_packed() {
    let records = [
        robots("https://a.example", "301 -\r\nLocation: /r", ""),
        record("https://a.example/r", "05-01", "200 OK", BLOCK_X),
    ];
    let dictionary = records.concat();
    let mut packer = zstd::bulk::Compressor::with_dictionary(3, &dictionary).unwrap();
    let frames = records.map(|record| packer.compress(&record).unwrap()).concat();
    for stored in [zstd::encode_all(&dictionary[..], 0).unwrap(), dictionary] {
        let warc =
            [b"\x5D\x2A\x4D\x18", &(stored.len() as u32).to_le_bytes()[..], &stored, &frames]
                .concat();
        assert_eq!(verdict(&Filter::new(read(warc), ["Foo"]), "https://a.example/x"), "disallow");
    }
}

#[test]
fn a_length_may_be_a_byte_short_but_a_digest_must_hold() {
    use sha1::{Digest, Sha1};
    let block = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{BLOCK_X}", BLOCK_X.len());
    for (field, bytes) in [("Block", block.as_str()), ("Payload", BLOCK_X)] {
        let kind = format!(
            "response\r\nWARC-{field}-Digest: sha1:{}",
            data_encoding::BASE32.encode(&Sha1::digest(bytes))
        );
        let whole = String::from_utf8(record_of(
            &kind,
            "https://a.example/robots.txt",
            "05-01",
            block.as_bytes(),
        ))
        .unwrap();
        let short = whole
            .replace(&format!("Length: {}", block.len()), &format!("Length: {}", block.len() - 1));
        for (warc, expected) in
            [(short, (0, "disallow")), (whole.replace("Disallow", "########"), (1, "unknown"))]
        {
            let captures = read(warc);
            assert_eq!(
                (
                    captures.damaged().count,
                    verdict(&Filter::new(captures, ["Foo"]), "https://a.example/x")
                ),
                expected
            );
        }
    }
}

#[test]
fn the_capture_is_chosen_by_time() {
    let url = "https://a.example/robots.txt";
    let days = [
        ("06-01", "200 OK", ""),
        ("01-01", "200 OK", BLOCK_X),
        ("01-20", "503 Busy", ""),
        ("03-01", "503 Busy", ""),
    ];
    let captures = read(days.map(|(day, head, body)| record(url, day, head, body)).concat());
    let filter = |when| Filter::new(captures.clone(), ["Foo"]).when(when);
    let at_day = |day: u64| {
        verdict(
            &filter(When::At(UNIX_EPOCH + Duration::from_secs((19_722 + day) * 86_400))),
            "https://a.example/x",
        )
    };
    assert_eq!(
        [0, 1, 25, 70, 200].map(at_day),
        ["unknown", "disallow", "disallow", "disallow", "allow"]
    );
    assert_eq!(
        [When::Latest, When::Ever].map(|when| verdict(&filter(when), "https://a.example/x")),
        ["allow", "disallow"]
    );
    assert_eq!(verdict(&filter(When::Ever), "https://a.example/y"), "allow");
}

#[test]
fn every_agent_and_use_must_be_allowed_and_visit_time_plays_no_part() {
    let mut captures = Captures::new();
    let file = "User-agent: *\nVisit-time: 0000-0000\nContent-Usage: /s train-ai=n\nDisallow:\n\nUser-agent: B\nDisallow: /x\n";
    assert!(captures.add_file("A.example_8080", file.as_bytes()));
    let filter = Filter::new(captures, ["A", "B"]).uses([Use::TrainAi]);
    let grounds = |path| {
        let judgement = filter.judge(format!("http://a.example:8080{path}").as_bytes(), None);
        (judgement.agent, judgement.line)
    };
    assert_eq!(
        ["/", "/x", "/s"].map(grounds),
        [(None, None), (Some("B"), Some(7)), (Some("A"), Some(3))]
    );
    assert_eq!(filter.top_hosts(5), [("a.example:8080".into(), 2)]);
}

#[test]
fn a_damaged_record_is_counted_and_the_rest_are_read() {
    let [first, second, third] =
        ["a", "b", "c"].map(|host| robots(&format!("https://{host}.example"), "200 OK", BLOCK_X));
    let packed = gzip(&second);
    for warc in [
        [&first, &second[..second.len() - 20], &third].concat(),
        [&gzip(&first), &packed[..packed.len() / 2], &gzip(&third)].concat(),
    ] {
        let captures = read(warc);
        assert_eq!(
            captures.origins().collect::<Vec<_>>(),
            ["https://a.example", "https://c.example"]
        );
        assert!(
            captures.damaged().count == 1
                && captures.damaged().first.as_ref().unwrap().contains("a.warc, byte ")
        );
    }
    assert!(
        Captures::read(&[write(tempfile::tempdir().unwrap().path(), "a.csv", "url\n")]).is_err()
    );
}

#[test]
fn real_archives_are_read() {
    let Some(folder) = shared("data/warc") else { return };
    for file in files_in(&folder).iter().flat_map(|folder| files_in(folder)) {
        let captures = Captures::read(&[&file]).unwrap();
        assert_eq!(
            captures.damaged().count > 0,
            file.ends_with("example-trunc.warc"),
            "{}: {:?}",
            file.display(),
            captures.damaged()
        );
        if file.ends_with("aut/example.warc.gz") {
            assert_eq!(captures.origins().count(), 38);
        }
    }
}

#[test]
fn filter_equals_check_on_the_corpus_workload() {
    let Some(python) = python_tool("python") else { return };
    let (Some(script), Some(corpus)) = (shared("tools/workload.py"), shared("data/robots")) else {
        return;
    };
    let workload =
        String::from_utf8(Command::new(python).arg(script).arg(&corpus).output().unwrap().stdout)
            .unwrap();
    let filter = Filter::new(Captures::read(&[corpus]).unwrap(), ["Googlebot"]);
    let rows: Vec<Vec<&str>> = workload.lines().map(|row| row.split('\t').collect()).collect();
    // For a few files, the workload's URLs have a stand-in host.
    let sites = rows
        .chunk_by(|left, right| left[0] == right[0])
        .filter(|rows| !rows[0][2].starts_with("https://example.com/"));
    let mut compared = 0;
    for rows in sites {
        let policy = Policy::parse(std::fs::read(rows[0][0]).unwrap(), "Googlebot");
        for url in rows.iter().map(|row| row[2]) {
            // A rule binds in either spelling of a character that clients send both ways.
            let bare = url.replace("%5B", "[").replace("%5D", "]").replace("%27", "'");
            let escaped = bare.replace('[', "%5B").replace(']', "%5D").replace('\'', "%27");
            let is_open = [url, &bare, &escaped].iter().all(|url| policy.allows(url));
            assert_eq!(verdict(&filter, url), if is_open { "allow" } else { "disallow" }, "{url}");
            compared += 1;
        }
    }
    assert!(compared > 400_000);
}
