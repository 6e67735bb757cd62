//! The index in a build without it, where none can be opened.

use std::path::Path;

use super::IndexSummary;
use crate::Error;
use doorsign_archive::Capture;

#[derive(Debug)]
pub(crate) enum Index {}

impl Index {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Err(Error::new("this build cannot read an index: it lacks the Cargo feature \"index\"")
            .at(path))
    }

    pub fn about(&self) -> &IndexSummary {
        match *self {}
    }

    pub fn history(&self, _: &[u8]) -> Result<Option<Box<[Capture]>>, Error> {
        match *self {}
    }

    pub fn text(&self, _: u32) -> Result<Vec<u8>, Error> {
        match *self {}
    }

    pub fn origins(&self) -> &[String] {
        match *self {}
    }
}
