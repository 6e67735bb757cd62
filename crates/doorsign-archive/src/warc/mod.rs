//! The WARC format (ISO 28500). The reader is our own, so that it can go on after a damaged record.

mod append;
mod digest;
mod message;
mod packing;
mod read;
pub(crate) mod repeats;
mod stored;
pub(crate) mod write;

pub use append::Notice;
pub(crate) use append::{Appender, TAIL_BYTES};
pub(crate) use packing::ZSTD_DICTIONARY;
pub(crate) use read::Reader;
pub use read::read_warc;
pub(crate) use stored::RecordHead;
