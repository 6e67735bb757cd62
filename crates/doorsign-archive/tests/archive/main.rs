//! Tests of writing WARC files, and of the history that `watch` keeps in one.

mod looks;
mod survival;

use doorsign_archive::{Exchange, Look};
use doorsign_gate::{Request, Response, Target};

/// A number is that status, and a URL is a redirect to there.
fn exchange(url: &str, answer: &str) -> Exchange {
    let url = Target::parse(url).unwrap();
    let (status, headers, body) = match answer.parse() {
        Ok(status) => (status, None, ""),
        Err(_) if answer.starts_with("http") => {
            (301, Some((http::header::LOCATION, answer.parse().unwrap())), "")
        }
        Err(_) => (200, None, answer),
    };
    let response =
        Response::new(url.url().clone(), status, headers.into_iter().collect(), body.into());
    (Request::new(&url, 1 << 20), Ok(response))
}

fn look(site: &str, answer: &str) -> Look {
    let url = format!("https://{site}/robots.txt");
    Look::new(&url, vec![exchange(&url, answer)]).unwrap()
}
