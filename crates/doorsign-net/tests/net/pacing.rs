//! Permits, on a paused clock.

use std::time::Duration;

use doorsign::{Cause, Verdict};
use doorsign_net::{Gate, GateBuilder};
use futures_util::future::join_all;
use tokio::time::{Instant, timeout};

use crate::{USER_AGENT, fake_web};

const URL: &str = "https://example.com/a";

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn plain() -> GateBuilder {
    Gate::builder(USER_AGENT)
}

fn gate(builder: GateBuilder, lines: &str) -> Gate {
    let robots = format!("User-agent: *\n{lines}");
    fake_web::gate(builder, move |_| Ok((200, robots.clone())))
}

/// When each of `urls`, all asked for at once, may start.
async fn starts(gate: &Gate, urls: &[&str]) -> Vec<f64> {
    let begun = Instant::now();
    join_all(urls.iter().map(|url| async move {
        drop(gate.acquire(url).await.unwrap());
        (begun.elapsed().as_secs_f64() * 10.0).round() / 10.0
    }))
    .await
}

#[tokio::test(start_paused = true)]
async fn the_interval_is_the_longer_of_the_sites_and_the_callers_and_else_one_second() {
    for (builder, lines, gap) in [
        (plain(), "", 1.0),
        (plain(), "Crawl-delay: 0.5", 0.5),
        (plain().delay(seconds(0.2)), "", 0.2),
        (plain().delay(seconds(3.0)), "Crawl-delay: 2", 3.0),
        (plain().delay(seconds(3.0)), "Request-rate: 1/4", 4.0),
        (plain(), "Request-rate: 1/60\nUser-agent: ExampleBot\nDisallow:", 1.0),
        (
            plain().delay(seconds(3.0)).override_pace("EXAMPLE.com", seconds(0.1)),
            "Crawl-delay: 9\nVisit-time: 1200-1300",
            0.1,
        ),
    ] {
        assert_eq!(
            starts(&gate(builder, lines), &[URL; 3]).await,
            [0.0, gap, 2.0 * gap],
            "{lines}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn pace_belongs_to_the_host_name_and_no_host_holds_up_another() {
    let gate = gate(plain(), "Crawl-delay: 5");
    let urls = [URL, "http://example.com:8080/", "https://example.org/", "https://EXAMPLE.com./"];
    assert_eq!(starts(&gate, &urls).await, [0.0, 5.0, 0.0, 10.0]);
    assert_eq!(starts(&gate.for_agent("Googlebot", doorsign::Dialect::Auto), &[URL]).await, [5.0]);
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_caller_blocks_nobody() {
    let gate = gate(plain(), "Crawl-delay: 10");
    drop(gate.acquire(URL).await);
    let impatient = |wait| timeout(seconds(wait), gate.acquire(URL));
    let (front, middle, patient) =
        tokio::join!(impatient(4.0), impatient(2.0), starts(&gate, &[URL]));
    assert!(front.is_err() && middle.is_err());
    assert_eq!(patient, [10.0]);
}

#[tokio::test(start_paused = true)]
async fn a_permit_ends_when_it_is_reported_dropped_or_expires() {
    let gate = gate(plain().delay(Duration::ZERO).concurrency(2).hold(seconds(60.0)), "");
    let (first, second) =
        (gate.acquire(URL).await.unwrap(), gate.acquire("https://example.com/b").await.unwrap());
    let busy =
        || async { gate.try_acquire(URL, seconds(60.0)).await.err().map(|answer| answer.cause()) };
    assert_eq!(busy().await, Some(Cause::HostBusy));
    gate.report(URL, 200, None).await;
    gate.acquire(URL).await.unwrap().detach();
    drop(first);
    assert_eq!(busy().await, Some(Cause::HostBusy));
    assert_eq!(starts(&gate, &[URL]).await, [60.0]);
    drop(second);

    let held = (gate.acquire(URL).await.unwrap(), gate.acquire(URL).await.unwrap());
    let release = async {
        tokio::time::sleep(seconds(7.0)).await;
        drop(held);
    };
    assert_eq!(tokio::join!(starts(&gate, &[URL]), release).0, [7.0]);
}

#[tokio::test(start_paused = true)]
async fn overload_slows_the_host_down_and_success_restores_it() {
    let gate = gate(plain(), "Crawl-delay: 2");
    let mut gaps = Vec::new();
    let mut last = Instant::now();
    for (status, retry_after) in [
        (429, None),
        (503, None),
        (200, None),
        (404, None),
        (429, Some("30")),
        (503, Some("Fri, 04 Oct 2024 00:02:00 GMT")),
        (200, None),
    ] {
        gate.acquire(URL).await.unwrap().report(status, retry_after).await;
        gaps.push(std::mem::replace(&mut last, Instant::now()).elapsed().as_secs());
    }
    assert_eq!(gaps, [0, 4, 8, 4, 2, 30, 72]);
}

#[tokio::test(start_paused = true)]
async fn a_wait_past_the_limit_is_reported_and_never_shortened() {
    let slow = gate(plain(), "Crawl-delay: 86400\nDisallow: /x");
    drop(slow.acquire(URL).await.unwrap());
    let answer = slow.acquire(URL).await.unwrap_err();
    assert_eq!((answer.verdict(), answer.cause()), (Verdict::Wait, Cause::TooSoon));
    assert_eq!(answer.opens_at(), Some(fake_web::start() + seconds(86_400.0)));
    assert_eq!(slow.acquire("https://example.com/x").await.unwrap_err().line(), Some(3));

    assert_eq!(
        gate(plain(), "Visit-time: 0006-0100").acquire(URL).await.unwrap_err().cause(),
        Cause::OutsideVisitTime
    );
    assert_eq!(starts(&gate(plain(), "Visit-time: 0004-0100"), &[URL]).await, [240.0]);

    let told = gate(plain(), "");
    told.report(URL, 429, Some(&"9".repeat(400))).await;
    assert_eq!(told.acquire(URL).await.unwrap_err().cause(), Cause::BackOff);
}

#[tokio::test(start_paused = true)]
async fn overridden_rules_replace_the_sites_own() {
    let gate = fake_web::gate(
        plain().override_rules("example.com", "User-agent: *\nDisallow: /x"),
        |_| Err("down".to_owned()),
    );
    assert!(
        gate.check(URL).await.allowed() && !gate.check("http://example.com:81/x").await.allowed()
    );
    assert_eq!(gate.check("https://example.org/").await.verdict(), Verdict::Unreachable);
}
