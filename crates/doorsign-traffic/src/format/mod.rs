//! Reads access logs. Text layouts are templates, and JSON and W3C logs name their own fields. All
//! three share one vocabulary of field names.

mod entry;
mod field;
mod json;
mod loose;
mod notation;
mod reader;
mod relay;
mod template;
mod time;
mod w3c;
mod wrapping;

pub(crate) use entry::Entry;
pub(crate) use reader::Line;
pub(crate) use relay::read;
pub use template::LogFormat;
