//! What the start of a text says about the table in it.

use csv::ByteRecord;
use doorsign_io::TableLayout;

use super::read::is_url;
use super::{json, tabs};
use crate::Error;
use crate::tables::columns::no_column;
use crate::tables::{Format, Job};

pub(super) enum Layout {
    List,
    Json,
    WithHeader(TableLayout),
    Headerless { delimiter: u8, width: usize, columns: (usize, Option<usize>) },
}

pub(super) fn names(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect()
}

fn lines(start: &[u8]) -> impl Iterator<Item = &[u8]> {
    start.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.trim_ascii().is_empty())
}

impl Layout {
    pub fn of(job: &Job, start: &[u8], format: Format) -> Result<Self, Error> {
        if start.starts_with(b"PAR1") && start.contains(&0) {
            return Err(Error::new("Parquet must be a file, and cannot come through a pipe"));
        }
        if start.contains(&0) {
            return Err(Error::new(
                "this is not text in UTF-8, nor in UTF-16 with a byte order mark",
            ));
        }
        if format == Format::JsonLines || start.trim_ascii_start().starts_with(b"{") {
            return check_json(job, start).map(|()| Self::Json);
        }
        let has_url = |record: &ByteRecord| {
            record
                .iter()
                .any(|name| name.trim_ascii().eq_ignore_ascii_case(job.column.trim().as_bytes()))
                && (job.column.parse::<usize>().is_err() || !record.iter().any(is_url))
        };
        let delimiters: &[u8] = if format == Format::Tsv { b"\t,;|" } else { b",;\t|" };
        if let Some(layout) = TableLayout::find(start, delimiters, has_url) {
            return Ok(Self::WithHeader(layout));
        }
        let headerless =
            delimiters.iter().rev().filter_map(|&delimiter| headerless(job, start, delimiter));
        match headerless.max_by_key(|&(_, width, _)| width) {
            // In a list, a comma after the start of a URL is a part of it.
            Some((delimiter, width, (0, None)))
                if format == Format::Lines && (width == 1 || delimiter != b'\t') =>
            {
                Ok(Self::List)
            }
            Some((delimiter, width, columns)) if width > 1 || !has_two_urls(start, delimiters) => {
                Ok(Self::Headerless { delimiter, width, columns })
            }
            _ if format == Format::Lines && job.time_column.is_none() => Ok(Self::List),
            _ => {
                let widest = TableLayout::find(start, delimiters, |record| record.len() > 1)
                    .unwrap_or(TableLayout::new(0, b','));
                let first = widest.reader(&start[widest.offset..]).into_byte_records().next();
                let names = names(&first.transpose()?.unwrap_or_default());
                Err(no_column(
                    job.time_column
                        .as_ref()
                        .filter(|_| names.iter().any(|name| is_url(name.as_bytes())))
                        .unwrap_or(&job.column),
                    &names,
                ))
            }
        }
    }
}

fn first_rows(start: &[u8], delimiter: u8) -> Vec<ByteRecord> {
    if delimiter == b'\t' {
        return lines(start).take(20).map(tabs::split).collect();
    }
    let rows =
        TableLayout::new(0, delimiter).reader(start).into_byte_records().map_while(Result::ok);
    rows.filter(|row| !row.as_slice().trim_ascii().is_empty()).take(20).collect()
}

fn has_two_urls(start: &[u8], delimiters: &[u8]) -> bool {
    let first = |&delimiter: &u8| first_rows(start, delimiter).into_iter().next();
    delimiters
        .iter()
        .filter_map(first)
        .any(|row| row.iter().filter(|cell| is_url(cell)).count() > 1)
}

/// The delimiter, width and columns, if the first row is data: it has one URL, or one in the column
/// whose number was given.
fn headerless(
    job: &Job,
    start: &[u8],
    delimiter: u8,
) -> Option<(u8, usize, (usize, Option<usize>))> {
    let rows = first_rows(start, delimiter);
    let first = rows.first()?;
    let place = |name: &String| {
        name.parse::<usize>().ok()?.checked_sub(1).filter(|&place| place < first.len())
    };
    let urls: Vec<usize> = (0..first.len()).filter(|&place| is_url(&first[place])).collect();
    let url = match (place(&job.column), &urls[..]) {
        (Some(place), _) if urls.contains(&place) => place,
        (None, &[only]) if job.column == Job::default().column => only,
        _ => return None,
    };
    let time = job.time_column.as_ref().map_or(Some(None), |name| place(name).map(Some))?;
    // Where a row has only its URL, the separators in the others are parts of theirs.
    let is_list = url == 0 && delimiter != b'\t' && rows.iter().any(|row| row.len() == 1);
    Some((delimiter, if is_list { 1 } else { first.len() }, (url, time)))
}

/// Fails if none of the first objects has the job's columns.
fn check_json(job: &Job, start: &[u8]) -> Result<(), Error> {
    let names = |fields: &json::Fields<'_>| {
        (fields.keys().cloned().collect::<Vec<_>>(), json::paths(fields, 3))
    };
    let Some((top, paths)) = lines(start)
        .next()
        .and_then(|line| json::with_fields(line, names))
        .filter(|(top, _)| !top.is_empty())
    else {
        let is_array = start.trim_ascii_start().starts_with(b"[");
        return if is_array {
            Err(Error::new(
                "a JSON array must be a file, and hold objects; or write one object on each line",
            ))
        } else {
            Ok(())
        };
    };
    job.check_room(&top)?;
    let is_missing = |column: &&String| {
        !lines(start).any(|line| {
            json::with_fields(line, |fields| json::find(fields, column).is_some()) == Some(true)
        })
    };
    let missing = std::iter::once(&job.column).chain(&job.time_column).find(is_missing);
    missing.map_or(Ok(()), |column| Err(no_column(column, &paths)))
}
