//! How things are written in the shared store. Any change here needs a new [`PREFIX`].

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use http::HeaderValue;
use serde::{Deserialize, Serialize};

use crate::RobotsFile;
use crate::pace::{FOREVER, Pace};
use crate::robots_file::GoodCopy;

const PREFIX: &str = "doorsign:v1";

pub(super) fn key(kind: &str, name: &str) -> String {
    format!("{PREFIX}:{kind}:{name}")
}

/// A pace keeps a time of its own, which stands still between reading and writing it. So a start
/// counts from the moment at which the store accepted it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TimedPace {
    /// That time when this was written.
    pub clock: Duration,
    pub pace: Pace,
}

impl TimedPace {
    pub fn read(text: &[u8]) -> Option<Self> {
        let read: Self = serde_json::from_slice(text).ok()?;
        (read.clock <= FOREVER && read.pace.is_plausible()).then_some(read)
    }

    pub fn write(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("numbers can be written")
    }
}

/// All of a [`RobotsFile`] but its body. Times are milliseconds.
#[derive(Serialize, Deserialize)]
struct About {
    good: Option<AboutCopy>,
    status: Option<u16>,
    redirects: Vec<String>,
    failure: Option<String>,
    failures: u32,
    fresh_until: u64,
}

#[derive(Serialize, Deserialize)]
struct AboutCopy {
    has_body: bool,
    url: String,
    content_type: Option<String>,
    etag: Option<String>,
    last_modified: Option<String>,
    lifetime: u64,
    confirmed: u64,
    from_public: bool,
}

pub(super) fn millis(span: Duration) -> u64 {
    span.min(2 * FOREVER).as_millis() as u64
}

pub(super) fn write_about(file: &RobotsFile) -> Vec<u8> {
    let moment = |time: SystemTime| millis(time.duration_since(UNIX_EPOCH).unwrap_or_default());
    let text = |value: &Option<HeaderValue>| Some(value.as_ref()?.to_str().ok()?.to_owned());
    let about = About {
        good: file.good.as_ref().map(|good| AboutCopy {
            has_body: good.body.is_some(),
            url: good.url.to_string(),
            content_type: text(&good.content_type),
            etag: text(&good.etag),
            last_modified: text(&good.last_modified),
            lifetime: millis(good.lifetime),
            confirmed: moment(good.confirmed),
            from_public: good.from_public,
        }),
        status: file.status,
        redirects: file.redirects.clone(),
        failure: file.failure.clone(),
        failures: file.failures,
        fresh_until: moment(file.fresh_until),
    };
    serde_json::to_vec(&about).expect("numbers and text can be written")
}

/// `None` for what is damaged, which is then fetched again.
pub(super) fn read_file(about: &[u8], body: Vec<u8>) -> Option<RobotsFile> {
    let span = |millis| Duration::from_millis(millis).min(2 * FOREVER);
    let header = |text: Option<String>| text?.try_into().ok();
    let about: About = serde_json::from_slice(about).ok()?;
    let good = match about.good {
        None => None,
        Some(good) => Some(GoodCopy {
            body: good.has_body.then(|| body.into()),
            url: good.url.parse().ok()?,
            content_type: header(good.content_type),
            etag: header(good.etag),
            last_modified: header(good.last_modified),
            lifetime: span(good.lifetime),
            confirmed: UNIX_EPOCH + span(good.confirmed),
            from_public: good.from_public,
        }),
    };
    Some(RobotsFile {
        good,
        status: about.status,
        redirects: about.redirects,
        failure: about.failure,
        failures: about.failures,
        fresh_until: UNIX_EPOCH + span(about.fresh_until),
        store_is_down: false,
    })
}
