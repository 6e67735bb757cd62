//! A slow, plain reading of random histories, which WARC files and their index must equal.

use std::time::{Duration, UNIX_EPOCH};

use doorsign_bulk::{Captures, Filter, When, build_index};

use crate::captures::{record, verdict};
use crate::{BLOCK_X, write};

const ORIGINS: [&str; 4] =
    ["http://a.example", "https://a.example", "http://b.example", "https://b.example"];
/// The start of 2024-05-01.
const FIRST_DAY: u64 = 1_714_521_600;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Answer {
    Refuses,
    Allows,
    Gone,
    Wall,
    Page,
    Down,
    Redirect(usize),
}

/// For each day from the first, the origin that was asked and its answer.
type History = [(usize, Answer)];

/// Where the latest captures of `days` lead. A loop counts as a wall.
fn end_of(days: &History, mut origin: usize) -> Option<Answer> {
    for _ in 0..20 {
        match days.iter().rfind(|(asked, _)| *asked == origin)?.1 {
            Answer::Redirect(next) => origin = next,
            answer => return Some(answer),
        }
    }
    Some(Answer::Wall)
}

fn own_verdict(days: &History, origin: usize, ever: bool) -> &'static str {
    let ends: Vec<_> = (1..=days.len()).map(|count| end_of(&days[..count], origin)).collect();
    let mut known = ends.iter().flatten().copied();
    let is_real =
        |answer: &Answer| matches!(answer, Answer::Refuses | Answer::Allows | Answer::Gone);
    if known.clone().rfind(is_real) == Some(Answer::Refuses)
        || (ever && known.clone().any(|answer| answer == Answer::Refuses))
    {
        "disallow"
    } else if known.clone().next().is_none() || (!ever && ends.last() == Some(&None)) {
        "unknown"
    } else if known.all(|answer| answer == Answer::Down) {
        "unreachable"
    } else {
        "allow"
    }
}

fn plain_verdict(days: &History, origin: usize, ever: bool) -> &'static str {
    match own_verdict(days, origin, ever) {
        "unknown" if own_verdict(days, origin ^ 1, ever) == "disallow" => "disallow",
        own => own,
    }
}

fn as_record(day: usize, &(origin, answer): &(usize, Answer)) -> Vec<u8> {
    let (head, body) = match answer {
        Answer::Refuses => ("200 OK".into(), BLOCK_X),
        Answer::Allows => ("200 OK".into(), "User-agent: *\nAllow: /\n"),
        Answer::Gone => ("404 No".into(), ""),
        Answer::Wall => ("403 No".into(), ""),
        Answer::Page => ("200 OK".into(), "<html><title>Just a moment</title></html>"),
        Answer::Down => ("503 No".into(), ""),
        Answer::Redirect(to) => (format!("301 Moved\r\nLocation: {}/robots.txt", ORIGINS[to]), ""),
    };
    record(&format!("{}/robots.txt", ORIGINS[origin]), &format!("05-{:02}", day + 1), &head, body)
}

#[test]
fn filter_equals_a_plain_reading() {
    use Answer::{Allows, Down, Gone, Page, Redirect, Refuses, Wall};
    let (mut random, folder) = (fastrand::Rng::with_seed(28), tempfile::tempdir().unwrap());
    for _ in 0..120 {
        let mut day = |_| {
            let redirect = Redirect(random.usize(..4));
            (
                random.usize(..4),
                [Refuses, Refuses, Allows, Gone, Wall, Page, Down, redirect, redirect, redirect]
                    [random.usize(..10)],
            )
        };
        let days: Vec<_> = (0..12).map(&mut day).collect();
        let mut records: Vec<_> =
            days.iter().enumerate().map(|(day, asked)| as_record(day, asked)).collect();
        random.shuffle(&mut records);
        let (warc, index) =
            (write(folder.path(), "a.warc", records.concat()), folder.path().join("index"));
        build_index(&[&warc], &index).unwrap();
        let count = random.usize(1..=days.len());
        let at = UNIX_EPOCH + Duration::from_secs(FIRST_DAY + 86_400 * count as u64 - 40_000);
        for (when, known) in
            [(When::Latest, &days[..]), (When::Ever, &days), (When::At(at), &days[..count])]
        {
            for source in [&warc, &index] {
                let filter = Filter::new(Captures::read(&[source]).unwrap(), ["A"]).when(when);
                for (place, origin) in ORIGINS.iter().enumerate() {
                    let expected = plain_verdict(known, place, when == When::Ever);
                    assert_eq!(
                        verdict(&filter, &format!("{origin}/x")),
                        expected,
                        "{place} {when:?} {known:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn an_old_permission_shows_nothing_and_an_old_refusal_stands() {
    let folder = tempfile::tempdir().unwrap();
    let warc = write(folder.path(), "a.warc", as_record(0, &(0, Answer::Refuses)));
    let later = When::At(UNIX_EPOCH + Duration::from_secs(FIRST_DAY + 400 * 86_400));
    let filter = || Filter::new(Captures::read(&[&warc]).unwrap(), ["A"]).when(later);
    assert_eq!(
        ["/x", "/y"].map(|path| filter().judge([ORIGINS[0], path].concat().as_bytes(), None).cause),
        ["disallow-rule", "stale-capture"]
    );
    assert_eq!(
        verdict(&filter().max_age(Duration::from_secs(500 * 86_400)), "http://a.example/y"),
        "allow"
    );
}
