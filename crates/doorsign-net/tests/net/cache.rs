//! How long a copy is kept, with real servers and a clock that jumps.

use std::time::Duration;

use doorsign::Verdict;
use doorsign_net::Clock;
use doorsign_net::Gate;
use doorsign_testkit::server::{Reply, Server};
use futures_util::future::join_all;

use crate::{BLOCK_X, builder, fake_web};

const HOUR: u64 = 3600;

fn gate() -> Gate {
    builder().clock(Clock::starting_at(fake_web::start())).build().unwrap()
}

/// The clock runs between jumps, since a paused one would time every request out.
async fn jump(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

#[tokio::test]
async fn concurrent_askers_share_one_fetch_even_of_a_missing_file() {
    for reply in [Reply::ok(BLOCK_X), Reply::status(404), Reply::status(500)] {
        let (server, gate) = (Server::with_robots(reply), gate());
        let other = gate.for_agent("OtherBot", doorsign::Dialect::Google);
        let url = server.url("/a");
        join_all(
            (0..50).map(|turn| if turn % 2 == 0 { gate.check(&url) } else { other.check(&url) }),
        )
        .await;
        assert_eq!(server.paths(), ["/robots.txt"]);
    }
}

#[tokio::test]
async fn a_copy_is_fresh_for_a_day_at_most_and_a_minute_at_least() {
    for (header, value, seconds) in [
        ("Server", "x", 24 * HOUR),
        ("Cache-Control", "public, max-age=31536000", 24 * HOUR),
        ("Cache-Control", "max-age=600", 600),
        ("Cache-Control", "no-store", 60),
        ("Expires", "Fri, 04 Oct 2024 02:00:00 GMT", 2 * HOUR),
        ("Expires", "0", 60),
    ] {
        let (server, gate) =
            (Server::with_robots(Reply::ok(BLOCK_X).header(header, value)), gate());
        for (wait, fetches) in [(0, 1), (seconds - 20, 1), (21, 2)] {
            jump(wait).await;
            gate.check(&server.url("/a")).await;
            assert_eq!(server.seen().len(), fetches, "{value}");
        }
    }
}

#[tokio::test]
async fn a_stale_copy_is_revalidated_and_a_change_takes_effect() {
    let server = Server::start(|seen| match (seen.earlier, seen.header("if-none-match")) {
        (0, None) => Reply::ok(BLOCK_X).header("ETag", "\"1\""),
        (1, Some("\"1\"")) => Reply::status(304),
        _ => Reply::ok(""),
    });
    let gate = gate();
    for allowed in [false, false, true] {
        assert_eq!(gate.check(&server.url("/x")).await.allowed(), allowed);
        jump(25 * HOUR).await;
    }
}

#[tokio::test]
async fn the_last_good_copy_stands_in_for_thirty_days() {
    let server =
        Server::start(
            |seen| if seen.earlier == 0 { Reply::ok(BLOCK_X) } else { Reply::status(503) },
        );
    let gate = gate();
    for (days, verdict) in
        [(0, Verdict::Allow), (2, Verdict::Allow), (27, Verdict::Allow), (1, Verdict::Unreachable)]
    {
        jump(days * 24 * HOUR).await;
        let answer = gate.check(&server.url("/a")).await;
        assert_eq!((answer.verdict(), answer.reason().contains("503")), (verdict, days > 0));
        assert!(!gate.check(&server.url("/x")).await.allowed());
    }
}

#[tokio::test]
async fn a_failure_is_retried_with_back_off_and_retry_after_is_obeyed() {
    let server = Server::start(|seen| match seen.earlier {
        0..3 => Reply::status(500),
        3 => Reply::status(429).header("Retry-After", "7200"),
        _ => Reply::ok(""),
    });
    let gate = gate();
    for (wait, fetches) in [(0, 1), (1, 1), (10, 2), (11, 2), (10, 3), (41, 4), (7100, 4), (101, 5)]
    {
        jump(wait).await;
        assert_eq!(
            (gate.check(&server.url("/a")).await.allowed(), server.seen().len()),
            (fetches == 5, fetches)
        );
    }
}

#[tokio::test]
async fn the_cache_keeps_to_its_budget() {
    let fetches = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let counter = fetches.clone();
    let gate = fake_web::gate(builder().cache_bytes(200_000), move |_| {
        counter.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Ok((200, "#".repeat(10_000)))
    });
    for site in (0..100).chain(0..100) {
        gate.check(&format!("https://{site}.example/")).await;
    }
    assert!(fetches.load(std::sync::atomic::Ordering::Relaxed) >= 180);
}
