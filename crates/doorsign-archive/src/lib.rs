//! WARC files in and out, and the one [`History`] of an origin's robots.txt, which `watch`, `logs`
//! and `filter` all go by. This crate makes no request. Its Rust API is not stable.
//!
//! Reading has three steps. `warc` turns bytes into [`Record`]s. A [`Sink`], which is an [`Archive`]
//! in memory or an index on disk, keeps them as [`Observation`]s. [`resolve`] follows their
//! redirects, and gives a [`Capture`] for each time that an origin was asked.

mod archive;
mod history;
mod looks;
mod reading;
mod record;
mod recorder;
mod resolve;
mod terms;
mod warc;

pub use archive::Archive;
pub use history::{History, Period, Served, differ_only_in_comments};
pub use looks::{Exchange, Look, Watch};
pub use reading::{Damage, Position, Sink, capture_files, is_warc, read_into, would_overwrite};
pub use record::{Outcome, Record, SIGNED_IN, is_digest_key, name_of_history, origin_of_robots};
pub use recorder::Recorder;
pub use resolve::{
    Answer, Capture, Digest, Observation, Redirected, State, digest_of, resolve, timeline,
};
pub use terms::{TERMS, key_of_page, key_of_pages, key_of_tdmrep};
pub use warc::{Notice, read_warc};
