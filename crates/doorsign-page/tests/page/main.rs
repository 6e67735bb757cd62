//! Tests of pages through the public API.

mod directives;
mod html;
mod real;
mod signals;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use doorsign_page::{Page, Permissions};

/// 2020-01-01.
fn now() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_577_836_800)
}

fn read(page: &Page<'_>) -> Permissions {
    page.permissions("Googlebot-News", now()).unwrap()
}

fn meta(content: &str) -> Permissions {
    read(&Page::new(&format!("<meta name=robots content=\"{content}\">")))
}

fn header(name: &str, value: &str) -> Permissions {
    read(&Page::new("").header(name, value))
}
