//! Building an index.

use std::path::Path;

use rusqlite::{Connection, params};

use super::format::{APPLICATION_ID, VERSION, checksum, encode_about, encode_history};
use super::staging::Staging;
use super::{Index, IndexSummary};
use crate::Error;
use crate::is_index;
use doorsign_archive::{
    Outcome, Record, Sink, State, TERMS, capture_files, is_warc, origin_of_robots, read_into,
    would_overwrite,
};
use doorsign_io::{Draft, STANDARD};

/// Resolves captures, other indexes and stdin (`-`) into one file, which [`Captures::read`](crate::Captures::read) then opens
/// without loading it. Memory stays bounded, and the file appears whole or not at all.
///
/// # Errors
/// If a capture cannot be read or there is none, or the output cannot be written or is a capture.
pub fn build_index(captures: &[impl AsRef<Path>], output: &Path) -> Result<IndexSummary, Error> {
    let (indexes, mut others): (Vec<&Path>, Vec<&Path>) =
        captures.iter().map(AsRef::as_ref).partition(|path| is_index(path));
    let piped = others.contains(&Path::new(STANDARD)).then(|| spool(output)).transpose()?;
    others.retain(|path| *path != Path::new(STANDARD));
    others.extend(piped.as_deref());
    let files = capture_files(&others)?;
    if would_overwrite(&others, output) || (is_warc(output) && output.exists()) {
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
        let mut about = IndexSummary { terms: Some(0), ..Default::default() };
        for path in &indexes {
            let earlier = Index::open(path)?;
            merge(&earlier, &mut staging)?;
            about.damaged.merge(earlier.about().damaged.clone());
        }
        let damage = read_into(&mut staging, &files)?;
        about.damaged.merge(damage.records);
        about.empty = damage.empty;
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

/// stdin as a file beside the output, since a redirect may lead back to a record that has passed.
fn spool(output: &Path) -> Result<tempfile::TempPath, Error> {
    let folder = doorsign_io::resolved(output)?.parent().map(Path::to_owned).unwrap_or_default();
    let mut file = tempfile::Builder::new().prefix(".stdin").tempfile_in(folder)?;
    std::io::copy(&mut std::io::stdin().lock(), &mut file)?;
    Ok(file.into_temp_path())
}

/// Turns an index back into records, so that its redirects can lead into other captures.
fn merge(index: &Index, staging: &mut Staging<'_>) -> Result<(), Error> {
    index.each_history(|name, history| {
        let key =
            if name.starts_with(TERMS) { name.to_owned() } else { format!("{name}/robots.txt") };
        for capture in history {
            let outcome = match capture.state {
                _ if capture.has_failed => Some(Outcome::Unreachable),
                State::Rules(number) => Some(Outcome::Rules(index.text(number)?.into())),
                State::Absent | State::Locked => Some(Outcome::Absent),
                State::Unreachable | State::Unknown => None,
            };
            let record = |key: &str, time, outcome| Record {
                status: capture.status,
                id: capture.id,
                ..Record::bare(key.to_owned(), time, outcome)
            };
            let mut own = (&*key, capture.time);
            if let Some(target) = capture.target.as_ref().filter(|target| *target.key != key) {
                staging.add(&record(
                    &key,
                    capture.time,
                    Outcome::Redirect(target.key.to_string()),
                ))?;
                // Another robots.txt has a row of its own.
                if origin_of_robots(&target.key).is_some() || outcome.is_none() {
                    continue;
                }
                own = (&target.key, target.time);
            }
            let missing = || Outcome::Redirect("digest:".to_owned());
            staging.add(&record(own.0, own.1, outcome.unwrap_or_else(missing)))?;
        }
        Ok(())
    })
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
        about.add(origin, history);
        chain(format!("{origin}/"), encode_history(history))
    })?;
    about.texts = staging.texts.into();
    chain(String::new(), Vec::new())
}
