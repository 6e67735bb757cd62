//! Writes a year of `watch --every 15m` on 50 sites: `history FILE PORT [churn]`. With `churn`, a
//! comment changes at each look. The last look is now.

use std::time::{Duration, SystemTime};

use doorsign_archive::{Look, Watch};
use doorsign_gate::{Request, Response, Target};

const LOOKS: u32 = 365 * 96;

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let (port, churns) = (&arguments[2], arguments.len() > 3);
    let looks = |number: u32| {
        let look = |site| {
            let url = Target::parse(format!("http://127.0.0.{site}:{port}/robots.txt")).unwrap();
            let rules: String =
                (0..40).map(|rule| format!("Disallow: /s{}/\n", rule * 7919 + site)).collect();
            let text = format!("# Made at {number}\nUser-agent: *\n{rules}");
            let response = Response::new(url.url().clone(), 200, Default::default(), text.into());
            Look::new(url.as_str(), vec![(Request::new(&url, 1 << 20), Ok(response))]).unwrap()
        };
        (1..=50).map(look).collect::<Vec<_>>()
    };
    let mut watch = Watch::open(arguments[1].as_ref(), &|_| ()).unwrap();
    let (mut seen, now) = (looks(0), SystemTime::now());
    for number in 1..=LOOKS {
        if churns {
            seen = looks(number);
        }
        watch.add(seen.iter(), "bench", now - Duration::from_secs(900) * (LOOKS - number)).unwrap();
    }
}
