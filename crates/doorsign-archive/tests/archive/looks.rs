use std::path::Path;

use doorsign_archive::{Archive, Look, Served, Watch};
use doorsign_gate::time::from_seconds;

use crate::{exchange, look};

const START: i64 = 1_767_225_600;
const RULES: &str = "User-agent: *\nDisallow: /a\n";

/// Gives what each site served before.
fn add(path: &Path, looks: &[Look], time: i64) -> Vec<Option<Served>> {
    let mut watch = Watch::open(path, &|notice| panic!("{notice}")).unwrap();
    watch.recall(looks.iter()).unwrap();
    let before = looks.iter().map(|look| watch.before(look).0).collect();
    watch.add(looks.iter(), "test", from_seconds(time)).unwrap();
    before
}

#[test]
fn what_is_read_back_is_what_each_look_saw() {
    let answers = [RULES, "User-agent: *\nDisallow: /b\n", "404", "403", "503", "<html>"];
    for seed in 0..12 {
        let (mut random, folder) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let path = folder.path().join(["h.warc", "h.warc.gz"][seed as usize % 2]);
        let (mut current, mut time) = ([0; 3], START);
        let mut expected: [Vec<(Served, i64, i64, u64)>; 3] = Default::default();
        for _ in 0..60 {
            time += [1, 900, 40_000, 900_000][random.usize(..4)];
            current = current.map(|answer| {
                if random.u8(..5) == 0 { random.usize(..answers.len()) } else { answer }
            });
            let moved = "https://cdn.example/moved.txt";
            let chain =
                vec![exchange("https://c/robots.txt", moved), exchange(moved, answers[current[2]])];
            let looks = [
                look("a", answers[current[0]]),
                look("b", answers[current[1]]),
                Look::new("https://c/robots.txt", chain).unwrap(),
            ];
            for ((look, before), periods) in
                looks.iter().zip(add(&path, &looks, time)).zip(&mut expected)
            {
                assert_eq!(before.as_ref(), periods.last().map(|period| &period.0), "seed {seed}");
                match periods.last_mut().filter(|period| period.0 == look.served) {
                    Some(period) => (period.2, period.3) = (time, period.3 + 1),
                    None => periods.push((look.served.clone(), time, time, 1)),
                }
            }
        }
        let archive = Archive::read(&[path]).unwrap();
        for ((_, history), expected) in archive.histories().zip(expected) {
            let periods = history.periods().into_iter();
            let periods = periods.map(|period| {
                (period.served, period.first.unwrap(), period.last.unwrap(), period.looks)
            });
            assert_eq!(periods.collect::<Vec<_>>(), expected, "seed {seed}");
        }
    }
}

#[test]
fn a_look_that_changes_only_a_comment_again_is_small() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("h.warc");
    let sizes = (0..8).map(|number| {
        let looks: Vec<_> = (0..50)
            .map(|site| look(&format!("s{site}"), &format!("# {number}\n{RULES}")))
            .collect();
        add(&path, &looks, START + number * 900);
        path.metadata().unwrap().len()
    });
    let sizes: Vec<u64> = sizes.collect();
    assert!(sizes[1] > sizes[0] * 3 / 2 && sizes[7] - sizes[6] < 400, "{sizes:?}");
    let archive = Archive::read(&[path]).unwrap();
    let periods = archive.history("https://s7/robots.txt").periods();
    assert_eq!(periods.iter().map(|period| period.looks).collect::<Vec<_>>(), [1, 7]);
}

#[test]
fn a_look_finds_the_last_text_behind_much_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("h.warc");
    add(&path, &[look("a", RULES)], START);
    add(&path, &[look("b", &"#".repeat(3 << 20)), look("a", "503")], START + 1);
    let (mut watch, again) = (Watch::open(&path, &|_| ()).unwrap(), look("a", "404"));
    watch.recall([&again].into_iter()).unwrap();
    assert_eq!(watch.before(&again), (Some(Served::Unreachable), Some(RULES.as_bytes().into())));
}
