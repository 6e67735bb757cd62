use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use doorsign_bulk::{Captures, Error, Filter, Job, When, build_index};
use doorsign_testkit::project;

use crate::captures::{record, record_of, robots, verdict};
use crate::{BLOCK_X, write};

fn annotated(captures: &Path, rows: &Path, when: When, by_row: bool) -> Result<String, Error> {
    let (filter, mut job) =
        (Filter::new(Captures::read(&[captures])?, ["A", "B"]).when(when), Job::default());
    (job.annotate, job.evidence, job.time_column) = (true, true, by_row.then(|| "seen".to_owned()));
    let out = rows.with_file_name("out.csv");
    job.run(&filter, &[rows], &out, |_| ())?;
    Ok(std::fs::read_to_string(out).unwrap() + &filter.settings().to_string())
}

#[test]
fn an_index_gives_the_verdicts_and_the_evidence_of_its_warcs() {
    for seed in 0..4 {
        let (mut random, folder) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let origin = |random: &mut fastrand::Rng| {
            let port = ["", "", ":8", ".net"][random.usize(..4)];
            format!("https://h{}.example{port}", random.u8(..30))
        };
        let url = |random: &mut fastrand::Rng| {
            origin(random) + ["/robots.txt", "/robots.txt", "/r"][random.usize(..3)]
        };
        let day = |random: &mut fastrand::Rng| format!("0{}-0{}", random.u8(1..6), random.u8(1..3));
        let records = (0..400).map(|_| {
            let (at, day, text) = (url(&mut random), day(&mut random), random.u8(..6));
            let body = format!(
                "User-agent: {}\nDisallow: /{}\n",
                ["*", "B"][usize::from(text % 2)],
                text / 2
            );
            let stored = |kind, body: &str| {
                let kind = format!("{kind}\r\nWARC-Payload-Digest: sha1:{text}");
                record_of(&kind, &at, &day, format!("HTTP/1.1 200 OK\r\n\r\n{body}").as_bytes())
            };
            match random.u8(..12) {
                0..=3 => stored("response", &body),
                4 => stored("revisit", ""),
                5 | 6 => record(&at, &day, &format!("301 -\r\nLocation: {}", url(&mut random)), ""),
                other => record(
                    &at,
                    &day,
                    ["404", "403", "503", "304", "202"][usize::from(other - 7)],
                    "",
                ),
            }
        });
        for (number, records) in records.collect::<Vec<_>>().chunks(150).enumerate() {
            write(folder.path(), &format!("warcs/{number}.warc"), records.concat());
        }
        let rows: String = (0..1500)
            .map(|row| format!("{}/{},2024-{}\n", origin(&mut random), row % 4, day(&mut random)))
            .collect();
        let rows = write(folder.path(), "rows.csv", format!("url,seen\n{rows}"));
        let (warcs, index) = (folder.path().join("warcs"), folder.path().join("index"));
        assert!(build_index(&[&warcs], &index).unwrap().texts <= 6);
        let march = When::At(UNIX_EPOCH + Duration::from_secs(1_710_000_000));
        for (when, by_row) in
            [(When::Latest, false), (march, false), (When::Ever, false), (When::Latest, true)]
        {
            let expected = annotated(&warcs, &rows, when, by_row).unwrap();
            assert!(
                annotated(&index, &rows, when, by_row).unwrap() == expected,
                "seed {seed}, {when:?}"
            );
            assert!(
                [",allow,", ",disallow,", ",unknown,", ",unreachable,"]
                    .iter()
                    .all(|cell| expected.contains(cell))
            );
        }
    }
}

#[test]
fn the_fixture_is_read_and_no_changed_byte_changes_a_verdict() {
    let (folder, fixture) = (tempfile::tempdir().unwrap(), project("tests/cases/index-v1.sqlite"));
    let filter = Filter::new(Captures::read(&[&fixture]).unwrap(), ["A"]);
    assert_eq!(filter.judge(b"https://a.example/x", None).line, Some(2));
    let rows = write(
        folder.path(),
        "rows.csv",
        "url\nhttps://a.example/x\nhttp://a.example/y\nhttp://b.example/\n",
    );
    let (whole, expected) =
        (std::fs::read(&fixture).unwrap(), annotated(&fixture, &rows, When::Latest, false));
    let run =
        |bytes: &[u8]| annotated(&write(folder.path(), "index", bytes), &rows, When::Latest, false);
    // The start and the end of each page hold all but the schema's text.
    for place in (0..whole.len()).filter(|&place| whole[place] != 0 && (place + 160) % 4096 < 260) {
        let mut bytes = whole.clone();
        bytes[place] ^= 1;
        assert!(run(&bytes).map_or(true, |rows| Ok(rows) == expected), "byte {place}");
    }
    assert!(run(&whole[..whole.len() - 100]).unwrap_err().problem.contains("damaged"));
    let mut newer = whole.clone();
    newer[63] = 3;
    assert!(run(&newer).unwrap_err().problem.contains("format 3"));
}

#[test]
fn the_fixture_of_format_2_has_its_pages_and_merges_with_format_1() {
    let fixtures = ["v1", "v2"].map(|name| project(&format!("tests/cases/index-{name}.sqlite")));
    let folder = tempfile::tempdir().unwrap();
    let merged = folder.path().join("merged");
    build_index(&fixtures, &merged).unwrap();
    for (index, of_first) in [(&fixtures[1], "no-capture"), (&merged, "disallow-rule")] {
        let filter =
            Filter::new(Captures::read(&[index]).unwrap(), ["A"]).uses([doorsign::Use::TrainAi]);
        let urls = ["a.example/x", "c.example/x", "c.example/tag", "c.example/art/", "c.example/"];
        assert_eq!(
            urls.map(|url| filter.judge(format!("https://{url}").as_bytes(), None).cause),
            [of_first, "disallow-rule", "page-signal", "tdmrep", "no-matching-rule"]
        );
    }
}

#[test]
fn captures_mean_what_they_mean_to_the_gate_in_a_warc_and_in_an_index() {
    use doorsign_testkit::server::gzip;
    let at = |host: &str| format!("https://{host}.example");
    let coded = |host, coding, body: Vec<u8>| {
        robots(&at(host), &format!("200 OK\r\nContent-Encoding: {coding}"), body)
    };
    let file = |host| at(host) + "/robots.txt";
    let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 0).unwrap();
    // One uncompressed meta-block, and then the last.
    let length = (BLOCK_X.len() as u32 - 1) << 4 | 1 << 20;
    let brotli = [&length.to_le_bytes()[..3], BLOCK_X.as_bytes(), &[3]].concat();
    let blocking = format!("HTTP/1.1 200 OK\r\n\r\n{BLOCK_X}");
    let records = [
        coded("members", "gzip", [gzip(&BLOCK_X[..14]), gzip(&BLOCK_X[14..])].concat()),
        coded("old", "x-gzip", gzip(BLOCK_X)),
        coded("stacked", "gzip, zstd", zstd(&gzip(BLOCK_X))),
        coded("brotli", "br", brotli),
        coded("garbled", "gzip", gzip(BLOCK_X)[..20].to_vec()),
        robots(&at("wall"), "403 -\r\ncf-mitigated: challenge", ""),
        robots(&at("walled"), "200 OK", BLOCK_X),
        record(&file("walled"), "05-08", "202 Accepted", "<html>"),
        record_of(
            "response",
            &file("latin"),
            "05-01",
            b"HTTP/1.1 301 -\r\nLocation: /r\xE8gles\r\n\r\n",
        ),
        record(&(at("latin") + "/r%E8gles"), "05-01", "200 OK", BLOCK_X),
        robots(&at("cookie"), "302 -\r\nSet-Cookie: a=1\r\nLocation: /robots.txt", ""),
        robots(&at("cookie"), "200 OK", BLOCK_X),
        robots(&at("gate"), "302 -\r\nSet-Cookie: a=1\r\nLocation: /robots.txt", ""),
        robots(&at("locked"), "401 -", ""),
        robots(&at("both"), "401 -", ""),
        record_of(
            "response\r\nDoorsign-Signed-In: true",
            &file("both"),
            "05-01",
            blocking.as_bytes(),
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    let (warc, index) =
        (write(folder.path(), "a.warc", records.concat()), folder.path().join("index"));
    build_index(&[&warc], &index).unwrap();
    for captures in [warc, index] {
        let filter = Filter::new(Captures::read(&[captures]).unwrap(), ["A"]);
        for (hosts, expected) in [
            ("members old stacked brotli walled latin cookie me:pw@both", "disallow"),
            ("garbled wall gate", "unreachable"),
            ("locked both", "allow"),
            ("me:pw@locked", "unknown"),
        ] {
            hosts.split(' ').for_each(|host| {
                assert_eq!(verdict(&filter, &(at(host) + "/x")), expected, "{host}")
            });
        }
        let paths = ["/a/../x", "/a/%2e%2E/x", "/x/../a", "/a\\..\\x", "/\tx"];
        assert_eq!(
            paths.map(|path| verdict(&filter, &(at("old") + path))),
            ["disallow", "disallow", "allow", "invalid", "invalid"]
        );
    }
}
