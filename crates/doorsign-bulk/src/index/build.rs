//! Building an index.

use std::path::Path;

use rusqlite::{Connection, params};

use super::IndexSummary;
use super::format::{APPLICATION_ID, VERSION, checksum, encode_about, encode_history};
use super::staging::Staging;
use crate::Error;
use crate::is_index;
use doorsign_archive::{capture_files, is_warc, read_into, would_overwrite};
use doorsign_io::Draft;

/// Resolves captures into one file, which [`Captures::read`](crate::Captures::read) then opens
/// without loading it. Memory stays bounded, and the file appears whole or not at all.
///
/// # Errors
/// If a capture cannot be read or there is none, or the output cannot be written or is a capture.
pub fn build_index(captures: &[impl AsRef<Path>], output: &Path) -> Result<IndexSummary, Error> {
    let files = capture_files(captures)?;
    if let Some(index) = captures.iter().map(AsRef::as_ref).find(|path| is_index(path)) {
        return Err(Error::new("this is an index already; give the captures themselves").at(index));
    }
    if would_overwrite(captures, output) || (is_warc(output) && output.exists()) {
        return Err(Error::new("the index would overwrite a capture").at(output));
    }
    let build = || {
        let (draft, _) = Draft::file(output)?;
        let index = Connection::open(draft.path())?;
        index.execute_batch(&format!(
            "PRAGMA journal_mode = OFF; PRAGMA application_id = {APPLICATION_ID};
             PRAGMA user_version = {VERSION}; BEGIN; {}",
            include_str!("schema.sql")
        ))?;
        let mut staging = Staging::new(index, output)?;
        let mut about = IndexSummary {
            damaged: read_into(&mut staging, &files)?.records,
            ..Default::default()
        };
        write_sites(&staging, &mut about)?;
        if about.origins == 0 {
            return Err(Error::new("there is no capture of any robots.txt to put in it"));
        }
        let text = encode_about(&about);
        staging.index.execute(
            "INSERT INTO about VALUES (?, ?)",
            params![text, checksum(&[text.as_bytes()])],
        )?;
        staging.index.execute_batch("COMMIT")?;
        drop(staging);
        draft.publish()?;
        Ok(about)
    };
    build().map_err(|error: Error| error.at(output))
}

fn write_sites(staging: &Staging<'_>, about: &mut IndexSummary) -> Result<(), Error> {
    let mut insert = staging.index.prepare("INSERT INTO sites VALUES (?, ?, ?, ?)")?;
    let mut last = (String::new(), Vec::new());
    let mut chain = |next: String, next_history: Vec<u8>| {
        let (origin, history) = &last;
        let checksum = checksum(&[origin.as_bytes(), next.as_bytes(), history]);
        insert.execute(params![origin, next, history, checksum])?;
        last = (next, next_history);
        Ok(())
    };
    about.fingerprint = staging.histories(|origin, history| {
        about.origins += 1;
        about.captures += history.len() as u64;
        chain(format!("{origin}/"), encode_history(history))
    })?;
    about.texts = staging.texts.into();
    chain(String::new(), Vec::new())
}
