//! A week of crawling on a paused clock, judged by what the sites see.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Mutex;
use std::time::Duration;

use doorsign::Verdict;
use doorsign_net::Gate;
use fastrand::Rng;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep, sleep_until};

use crate::{USER_AGENT, fake_web};

const HOSTS: usize = 1000;
const WORKERS: usize = 64;
const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;
const WEEK: u64 = 7 * DAY;

#[derive(Clone, Copy)]
struct Site {
    interval: u64,
    /// The hour at which it opens, and for how many.
    opens: u64,
    open_hours: u64,
}

impl Site {
    fn of(host: usize) -> Self {
        let mut rng = Rng::with_seed(host as u64);
        // A few quick sites among many slow ones keep the week to a few hundred thousand requests.
        let interval =
            if host.is_multiple_of(100) { rng.u64(30..120) } else { rng.u64(1200..2 * HOUR) };
        Self {
            interval,
            opens: rng.u64(0..24),
            open_hours: if host.is_multiple_of(4) { rng.u64(4..20) } else { 24 },
        }
    }

    fn robots(self, host: usize) -> String {
        let pace = if host.is_multiple_of(2) {
            format!("Crawl-delay: {}", self.interval)
        } else {
            format!("Request-rate: 2/{}", 2 * self.interval)
        };
        let last_hour = (self.opens + self.open_hours - 1) % 24;
        format!(
            "User-agent: *\nDisallow: /private\n{pace}\nVisit-time: {:02}00-{last_hour:02}59\n",
            self.opens
        )
    }

    fn is_open(self, second: u64) -> bool {
        (second % DAY / HOUR + 24 - self.opens) % 24 < self.open_hours
    }

    /// The most requests that fit in the week.
    fn permitted(self) -> usize {
        let next = |second: &u64| (second + self.interval..).find(|&second| self.is_open(second));
        let first = (0..).find(|&second| self.is_open(second));
        std::iter::successors(first, next).take_while(|&second| second < WEEK).count()
    }
}

#[derive(Clone, Default)]
struct Log {
    starts: Vec<Duration>,
    not_before: Duration,
}

#[tokio::test(start_paused = true)]
async fn a_week_of_crawling_is_polite_and_uses_the_rate() {
    let faults = Mutex::new(Rng::with_seed(1));
    let gate = fake_web::gate(
        Gate::builder(USER_AGENT).max_wait(Duration::from_secs(5)),
        move |request| {
            let host: usize =
                request.url.host_str().unwrap().split('.').next().unwrap()[1..].parse().unwrap();
            match faults.lock().unwrap().u32(0..20) {
                0 => Err("the connection was reset".to_owned()),
                1 => Ok((503, String::new())),
                _ => Ok((200, Site::of(host).robots(host))),
            }
        },
    );
    let begun = Instant::now();
    let logs = RefCell::new(vec![Log::default(); HOSTS]);
    // Each host is in the line twice, so that workers compete for it.
    let due: RefCell<BinaryHeap<_>> =
        RefCell::new((0..2 * HOSTS).map(|turn| Reverse((Duration::ZERO, turn % HOSTS))).collect());

    let worker = async |seed| {
        let mut rng = Rng::with_seed(seed);
        loop {
            let Reverse((time, host)) = due.borrow_mut().pop().unwrap();
            if time.as_secs() >= WEEK {
                return;
            }
            sleep_until(begun + time).await;
            let path = if rng.u32(0..10) == 0 { "private" } else { "page" };
            let again = match gate.acquire(&format!("https://h{host}.example/{path}")).await {
                Ok(permit) => {
                    let (site, now) = (Site::of(host), begun.elapsed());
                    let overloaded = rng.u32(0..200) == 0;
                    let response_time = Duration::from_millis(rng.u64(20..3000));
                    {
                        let log = &mut logs.borrow_mut()[host];
                        assert!(
                            path == "page" && site.is_open(now.as_secs()) && now >= log.not_before,
                            "h{host} at {now:?}"
                        );
                        assert!(
                            log.starts
                                .last()
                                .is_none_or(|&last| (now - last).as_secs() >= site.interval),
                            "h{host} at {now:?}"
                        );
                        log.starts.push(now);
                        log.not_before = if overloaded {
                            now + response_time + Duration::from_secs(900)
                        } else {
                            now
                        };
                    }
                    sleep(response_time).await;
                    match rng.u32(0..50) {
                        _ if overloaded => permit.report(429, Some("900")).await,
                        0 => drop(permit),
                        1 if site.interval > 300 => _ = permit.detach(),
                        _ => permit.report(200, None).await,
                    }
                    begun.elapsed()
                }
                Err(answer) if answer.verdict() == Verdict::Unreachable => {
                    begun.elapsed() + Duration::from_secs(15)
                }
                Err(answer) => answer.opens_at().map_or(begun.elapsed(), |opens| {
                    opens.duration_since(fake_web::start()).unwrap()
                }),
            };
            due.borrow_mut().push(Reverse((again, host)));
        }
    };
    (0..WORKERS as u64).map(worker).collect::<FuturesUnordered<_>>().count().await;

    let made: usize = logs
        .borrow()
        .iter()
        .map(|log| log.starts.iter().filter(|start| start.as_secs() < WEEK).count())
        .sum();
    let permitted: usize = (0..HOSTS).map(|host| Site::of(host).permitted()).sum();
    println!("{made} of {permitted} permitted requests");
    assert!(made * 100 >= permitted * 95 && made <= permitted);
}
