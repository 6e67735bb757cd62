//! What the WebAssembly modules share. Each is a binary of its own, so that a program loads only
//! what it uses. They convert arguments and results, and nothing else.
//!
//! JavaScript owns all lasting state. A module keeps only a cache that it can fill again, so there
//! is nothing to free.

mod buffers;
pub mod fetching;
pub mod files;
pub mod pages;
mod recent;
pub mod rules;
pub mod signing;
pub mod turns;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use buffers::{Reply, reserve, respond, with_input};
use http::{HeaderMap, HeaderName, HeaderValue};

/// Exports `reserve` and `call`, which answers a question with this function.
#[macro_export]
macro_rules! export {
    ($answer:expr) => {
        #[expect(unsafe_code, reason = "nothing else in a module has this name")]
        #[unsafe(no_mangle)]
        extern "C" fn reserve(length: usize) -> *mut u8 {
            $crate::reserve(length)
        }

        #[expect(unsafe_code, reason = "nothing else in a module has this name")]
        #[unsafe(no_mangle)]
        extern "C" fn call(json: usize, bytes: usize) -> *const u8 {
            $crate::respond(json, bytes, $answer)
        }

        fn main() {}
    };
}

/// Why an argument is refused. It becomes a `RangeError`.
pub struct Refusal(String);

impl<E: std::fmt::Display> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// What a question gets.
pub type Answered = Result<Reply, Refusal>;

/// The moment that `Date.now()` would give as `millis`.
pub fn moment(millis: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(millis)
}

/// Rounded up, so that who waits until then is not early.
fn millis(span: Duration) -> u64 {
    span.as_micros().div_ceil(1000) as u64
}

/// Header lines as `fetch` has them, with a character for each byte.
pub type Lines = Vec<(String, String)>;

/// The bytes of a header, which JavaScript holds with a character for each.
pub fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(u8::try_from).collect::<Result<_, _>>().unwrap_or_else(|_| text.into())
}

fn header_map(lines: &Lines) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for (name, value) in lines {
        let bytes = latin_1(value);
        if let (Ok(name), Ok(value)) =
            (HeaderName::try_from(name.trim()), HeaderValue::from_bytes(bytes.trim_ascii()))
        {
            let _ = headers.try_append(name, value);
        }
    }
    headers
}

fn lines(headers: &HeaderMap) -> Lines {
    let text = |value: &HeaderValue| value.as_bytes().iter().copied().map(char::from).collect();
    headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect()
}
