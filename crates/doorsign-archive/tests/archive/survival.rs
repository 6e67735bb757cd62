//! Whatever else is in a file, and whoever else writes it, no whole record is lost.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use doorsign_archive::{Archive, Recorder, Watch};
use doorsign_testkit::server::gzip;

use crate::{exchange, look};

const RULES: &str = "User-agent: *\nDisallow: /a\n";

fn foreign(site: &str) -> Vec<u8> {
    let answer = format!("HTTP/1.1 200 OK\r\n\r\n{RULES}");
    format!(
        "WARC/1.0\r\nWARC-Type: response\r\nWARC-Date: 2026-01-01T00:00:00Z\r\nWARC-Target-URI: https://{site}/robots.txt\r\n\
         Content-Length: {}\r\n\r\n{answer}\r\n\r\n",
        answer.len()
    )
    .into()
}

fn sites(path: &Path) -> BTreeSet<String> {
    let archive = Archive::read(&[path]).unwrap_or_default();
    archive.histories().map(|(origin, _)| origin["https://".len()..].to_owned()).collect()
}

/// As `fetch` does, or as `watch` does. Gives false if the file is refused.
fn write(path: &Path, site: &str, as_watch: bool) -> bool {
    if as_watch {
        let Ok(mut watch) = Watch::open(path, &|_| ()) else { return false };
        watch.add([&look(site, RULES)].into_iter(), "test", SystemTime::now()).unwrap();
        return true;
    }
    let Ok(recorder) = Recorder::open(path, "test", &|_| ()) else { return false };
    let (request, result) = exchange(&format!("https://{site}/robots.txt"), RULES);
    recorder.exchange(&request, result.as_ref());
    recorder.check().is_ok()
}

#[test]
fn packings_damage_kills_and_two_writers_lose_nothing() {
    let (mut cuts, mut refusals) = (0, 0);
    for seed in 0..150 {
        let (mut random, folder) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let path = folder.path().join(["a.warc", "a.warc.gz"][random.usize(..2)]);
        assert!(write(&path, "first", false));
        for step in 0..8 {
            let (mut bytes, name) =
                (std::fs::read(&path).unwrap(), |part| format!("s{step}{part}"));
            let (length, joined) =
                (bytes.len(), [foreign(&name("x")), foreign(&name("y"))].concat());
            let mut is_only_killed = false;
            match random.u8(..9) {
                0 => bytes.extend(joined),
                1 => bytes.extend(gzip(joined)),
                2 => bytes.extend(
                    zstd::encode_all(&joined[..], 1)
                        .unwrap()
                        .into_iter()
                        .chain(foreign(&name("z"))),
                ),
                3 => bytes[random.usize(..length)] ^= 1 << random.u8(..8),
                4 if step > 5 => bytes.extend(gzip(&joined).split_last_chunk::<9>().unwrap().0),
                5 | 6
                    if Archive::read(&[&path])
                        .is_ok_and(|archive| archive.damage.records.count == 0) =>
                {
                    is_only_killed = write(&path, &name("k"), true);
                    bytes = std::fs::read(&path).unwrap();
                    bytes.truncate(random.usize(length..bytes.len()));
                }
                _ => {}
            }
            std::fs::write(&path, &bytes).unwrap();
            let mut expected = sites(&path);
            if step < 6 && bytes.len() > length && !is_only_killed {
                assert!(expected.contains(&name("y")), "seed {seed}");
            }
            let written = std::thread::scope(|threads| {
                let writers = [("f", false), ("w", true)].map(|(part, as_watch)| {
                    let (path, site) = (&path, name(part));
                    threads.spawn(move || write(path, &site, as_watch).then_some(site))
                });
                writers.map(|writer| writer.join().unwrap())
            });
            let after = std::fs::read(&path).unwrap();
            if written.contains(&None) {
                assert!(after == bytes && !is_only_killed, "seed {seed}");
                refusals += 1;
                break;
            }
            cuts += usize::from(!after.starts_with(&bytes));
            expected.extend(written.into_iter().flatten());
            let found = sites(&path);
            assert!(
                found.is_superset(&expected),
                "seed {seed}, step {step}: {:?}",
                expected.difference(&found)
            );
        }
    }
    assert!(cuts > 50 && refusals > 5, "{cuts} {refusals}");
}

#[test]
fn a_kill_at_any_byte_is_mended_and_a_foreign_file_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.warc", "a.warc.gz"] {
        let path = folder.path().join(name);
        write(&path, "a", false);
        let whole = std::fs::read(&path).unwrap();
        for length in 0..whole.len() {
            std::fs::write(&path, &whole[..length]).unwrap();
            assert!(write(&path, "b", true), "{name} at {length}");
            let archive = Archive::read(&[&path]).unwrap();
            assert_eq!(archive.damage.records.first, None, "{name} at {length}");
        }
        let cut = &foreign("a")[..150];
        for foreign in
            [RULES.as_bytes(), &gzip(RULES), cut, &zstd::encode_all(&foreign("a")[..], 1).unwrap()]
        {
            std::fs::write(&path, foreign).unwrap();
            assert!(
                !write(&path, "b", true) && std::fs::read(&path).unwrap() == foreign,
                "{}",
                foreign.escape_ascii()
            );
        }
    }
}
