//! Tables that are text: a list, CSV, TSV and JSON Lines.

mod array;
mod json;
mod layout;
mod read;
mod tabs;
mod write;

use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use self::read::{Asked, Row, Rows};
use self::write::Shape;
use super::{Format, Job, Pass};
use crate::{Error, Filter, Summary};

const BATCH_ROWS: usize = 65_536;
const BATCH_BYTES: usize = 16 << 20;

pub(super) fn filter(
    pass: Pass<'_>,
    (input, format): (&Path, Format),
    (name, written): (&Path, Format),
    mut out: &mut dyn Write,
) -> Result<Summary, Error> {
    let lines = array::as_lines(input, format)?;
    let rows = Rows::open(pass.job, lines.as_deref().unwrap_or(input), format)?;
    let is_array = lines.is_some()
        && ![".jsonl", ".ndjson"].iter().any(|end| name.to_string_lossy().contains(end));
    let copy = |pass, rows, formats, out: &mut dyn Write| {
        if !is_array {
            return copy(pass, rows, formats, out);
        }
        let mut array = array::Array::new(out);
        let summary = copy(pass, rows, formats, &mut array)?;
        Ok(array.finish().map(|()| summary)?)
    };
    let extension = name.extension().map(|extension| extension.to_ascii_lowercase());
    let summary = match extension.as_ref().and_then(|extension| extension.to_str()) {
        Some("gz") => {
            let mut packer = flate2::write::GzEncoder::new(&mut out, flate2::Compression::fast());
            let summary = copy(pass, rows, (format, written), &mut packer)?;
            packer.finish().map(|_| summary)?
        }
        Some("zst" | "zstd") => {
            let mut packer = zstd::Encoder::new(&mut out, 0)?;
            let summary = copy(pass, rows, (format, written), &mut packer)?;
            packer.finish().map(|_| summary)?
        }
        _ => copy(pass, rows, (format, written), out)?,
    };
    Ok(out.flush().map(|()| summary)?)
}

fn copy(
    pass: Pass<'_>,
    mut rows: Rows,
    (format, written): (Format, Format),
    out: &mut dyn Write,
) -> Result<Summary, Error> {
    let columns = rows.columns;
    if written == Format::JsonLines && columns.width > 1 {
        return Err(Error::new("rows keep their format, so the output cannot be JSON"));
    }
    let delimiter = match written {
        Format::Csv if format != written => b',',
        Format::Tsv if format != written => b'\t',
        Format::Lines if columns.width == 1 => b'\t',
        _ => columns.delimiter,
    };
    let shape = Shape { pass, format: written, delimiter, columns, added: pass.job.added() };
    if rows.is_list() && matches!(written, Format::Csv | Format::Tsv) {
        rows.header.push_field(pass.job.column.as_bytes());
    }
    if !rows.header.is_empty() && written != Format::JsonLines {
        let mut header =
            csv::WriterBuilder::new().delimiter(delimiter).from_writer(rows.preamble.clone());
        header.write_record(rows.header.iter().chain(shape.added.iter().map(String::as_bytes)))?;
        out.write_all(&header.into_inner().map_err(Error::new)?)?;
    }

    let (mut summary, mut batch) = (Summary::default(), read_batch(&mut rows)?);
    while !batch.is_empty() {
        let (next, pieces) =
            rayon::join(|| read_batch(&mut rows), || judge(&shape, &batch, &mut summary));
        pieces?.iter().try_for_each(|piece| out.write_all(piece))?;
        (pass.progress)(batch.len() as u64);
        batch = next?;
    }
    Ok(summary)
}

/// The text of the rows that stay.
fn judge(shape: &Shape<'_>, batch: &[Row], summary: &mut Summary) -> Result<Vec<Vec<u8>>, Error> {
    let pass = shape.pass;
    let asked: Vec<Asked<'_>> =
        batch.par_iter().map(|row| shape.columns.url_and_time(pass.job, &row.cells)).collect();
    let question =
        |row: usize| asked[row].as_ref().map(|(url, time)| (&**url, *time)).map_err(|cause| *cause);
    let judged = pass.judge((batch.len(), question), batch[0].number, summary)?;
    let pieces = batch.par_chunks(2048).zip(judged.par_chunks(2048)).map(|(rows, judged)| {
        shape.write(
            rows.iter().zip(judged).filter(|(_, judged)| pass.job.keeps(judged.cause.verdict())),
        )
    });
    pieces.collect()
}

fn read_batch(rows: &mut Rows) -> Result<Vec<Row>, Error> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while batch.len() < BATCH_ROWS
        && bytes < BATCH_BYTES
        && let Some(row) = rows.next()?
    {
        bytes += row.cells.as_slice().len();
        batch.push(row);
    }
    Ok(batch)
}

pub(super) fn read_column(
    job: &Job,
    path: &Path,
    format: Format,
    visit: &mut dyn FnMut(&[u8]),
) -> Result<(), Error> {
    let lines = array::as_lines(path, format)?;
    let mut rows = Rows::open(job, lines.as_deref().unwrap_or(path), format)?;
    while let Some(row) = rows.next()? {
        visit(&rows.columns.url_and_time(job, &row.cells).unwrap_or_default().0);
    }
    Ok(())
}

/// Whether a small file has something in it, but no row with a URL.
pub(super) fn has_no_url(job: &Job, path: &Path) -> bool {
    let (job, mut has_url) = (Job { column: job.column.clone(), ..Job::default() }, false);
    let mut look = |cell: &[u8]| has_url = has_url || Filter::origin(cell).is_some();
    if !path.metadata().is_ok_and(|file| (1..=1 << 20).contains(&file.len())) {
        return false;
    }
    // A file that cannot be opened may well be a shard, and must be reported as a bad one.
    let is_readable = std::fs::File::open(path).is_ok();
    drop(read_column(&job, path, Format::of(path).unwrap_or(Format::Lines), &mut look));
    is_readable && !has_url
}
