//! Tables that are text: a list, CSV, TSV and JSON Lines.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufWriter, Cursor, Read, Write};
use std::path::Path;

use csv::ByteRecord;
use rayon::prelude::*;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{ANNOTATIONS, Format, Job, Layout, Progress};
use crate::input::{self, Input};
use crate::{Error, Filter, Judgement, Summary, time};

const BATCH_ROWS: usize = 16_384;
const BATCH_BYTES: usize = 32 << 20;

/// A table's rows. A line of a list or of JSON Lines is a row of one cell.
struct Rows {
    source: Source,
    /// Titles and notes above the header, which are copied.
    preamble: Vec<u8>,
    header: ByteRecord,
    /// The places of the URL and the time among the cells.
    columns: (usize, Option<usize>),
    delimiter: u8,
    is_json: bool,
    count: u64,
}

enum Source {
    Lines(Input<'static>),
    Cells(csv::Reader<Input<'static>>),
}

impl Rows {
    fn open(job: &Job, path: &Path, format: Format) -> Result<Self, Error> {
        let (mut input, mut start) = (input::open(path)?, Vec::new());
        input.by_ref().take(1 << 20).read_to_end(&mut start)?;
        let is_json = format == Format::JsonLines || start.trim_ascii_start().starts_with(b"{");
        let names = |record: &ByteRecord| {
            record.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect::<Vec<_>>()
        };
        let has_url = |record: &ByteRecord| {
            record
                .iter()
                .any(|name| name.trim_ascii().eq_ignore_ascii_case(job.column.trim().as_bytes()))
        };
        let delimiters: &[u8] = if format == Format::Tsv { b"\t,;|" } else { b",;\t|" };
        let layout = Layout::find(&start, delimiters, has_url).filter(|_| !is_json);
        if start.contains(&0) {
            return Err(Error::new(
                "this is not text in UTF-8, nor in UTF-16 with a byte order mark",
            ));
        }
        if is_json {
            let first =
                start.split(|&byte| byte == b'\n').find(|line| !line.trim_ascii().is_empty());
            match first.map(serde_json::from_slice::<BTreeMap<String, &RawValue>>) {
                Some(Ok(fields)) if !fields.is_empty() => {
                    job.columns(&fields.into_keys().collect::<Vec<_>>()).map(drop)?
                }
                _ if start.trim_ascii_start().starts_with(b"[") => {
                    return Err(Error::new("this is a JSON array; write one object on each line"));
                }
                _ => {}
            }
        } else if layout.is_none() && (format != Format::Lines || job.time_column.is_some()) {
            let widest = Layout::find(&start, delimiters, |record| record.len() > 1)
                .unwrap_or(Layout { offset: 0, delimiter: b',' });
            job.columns(&names(
                &widest
                    .reader(&start[widest.offset..])
                    .into_byte_records()
                    .next()
                    .transpose()?
                    .unwrap_or_default(),
            ))?;
        }

        let preamble = start.drain(..layout.map_or(0, |layout| layout.offset)).collect();
        let input: Input<'static> = Box::new(Cursor::new(start).chain(input));
        let (mut header, mut columns) = (ByteRecord::new(), (0, None));
        let source = match layout {
            Some(layout) => {
                let mut reader = layout.reader(input);
                reader.read_byte_record(&mut header)?;
                columns = job.columns(&names(&header))?;
                Source::Cells(reader)
            }
            None => Source::Lines(input),
        };
        Ok(Self {
            source,
            preamble,
            header,
            columns,
            delimiter: layout.map_or(b'\t', |layout| layout.delimiter),
            is_json,
            count: 0,
        })
    }

    /// The next row that is not blank, and its number among those.
    fn next(&mut self) -> Result<Option<(u64, ByteRecord)>, Error> {
        let (mut record, mut line) = (ByteRecord::new(), Vec::new());
        loop {
            let more = match &mut self.source {
                Source::Cells(reader) => reader.read_byte_record(&mut record)?,
                Source::Lines(input) => input::read_line(input as &mut dyn BufRead, &mut line)
                    .inspect(|_| record = ByteRecord::from(vec![&line]))?,
            };
            if !more {
                return Ok(None);
            }
            // In a table of one column, a comma is a part of the URL even if it is not quoted.
            if self.header.len() == 1 && record.len() > 1 {
                record =
                    ByteRecord::from(vec![record.iter().collect::<Vec<_>>().join(&self.delimiter)]);
            }
            if !record.as_slice().trim_ascii().is_empty() {
                self.count += 1;
                return Ok(Some((self.count, record)));
            }
        }
    }
}

/// A row's URL and time.
fn url_and_time(
    job: &Job,
    record: &ByteRecord,
    columns: (usize, Option<usize>),
    is_json: bool,
) -> (Option<Vec<u8>>, Option<i64>) {
    if !is_json {
        return (
            record.get(columns.0).map(<[u8]>::to_vec),
            columns.1.and_then(|column| time::parse(record.get(column)?)),
        );
    }
    let fields: BTreeMap<String, &RawValue> =
        serde_json::from_slice(&record[0]).unwrap_or_default();
    let field = |name: &String| {
        let raw = fields.get(name).or_else(|| {
            fields.iter().find_map(|(other, raw)| other.eq_ignore_ascii_case(name).then_some(raw))
        })?;
        Some(
            serde_json::from_str::<String>(raw.get())
                .unwrap_or_else(|_| raw.get().to_owned())
                .into_bytes(),
        )
    };
    (field(&job.column), job.time_column.as_ref().and_then(|name| time::parse(&field(name)?)))
}

fn annotations(judgement: &Judgement<'_>) -> [Value; ANNOTATIONS.len()] {
    let Judgement { verdict, agent, rule, captured } = judgement;
    [
        json!(verdict.as_str()),
        json!(agent),
        json!(rule.map(|rule| rule.to_string())),
        json!(rule.map(|rule| rule.line())),
        json!(captured.map(time::rfc3339)),
    ]
}

/// How rows are written.
struct Shape {
    format: Format,
    delimiter: u8,
    /// The input is JSON Lines, whose rows are copied as they are.
    from_json: bool,
    /// How many cells a row has before its annotations.
    width: usize,
}

impl Shape {
    fn write(&self, job: &Job, rows: &[(&ByteRecord, Judgement<'_>)]) -> Result<Vec<u8>, Error> {
        let quoting = if self.format == Format::Lines && self.width == 1 {
            csv::QuoteStyle::Never
        } else {
            csv::QuoteStyle::Necessary
        };
        let mut table = csv::WriterBuilder::new()
            .delimiter(self.delimiter)
            .quote_style(quoting)
            .flexible(true)
            .from_writer(Vec::new());
        let mut lines = Vec::new();
        for (record, judgement) in rows {
            let added = job.annotate.then(|| annotations(judgement)).into_iter().flatten();
            if !self.from_json && self.format != Format::JsonLines {
                let padding = std::iter::repeat_n(
                    Vec::new(),
                    if job.annotate { self.width.saturating_sub(record.len()) } else { 0 },
                );
                let added = added.map(|value| {
                    value
                        .as_str()
                        .map_or_else(
                            || value.as_u64().map(|line| line.to_string()).unwrap_or_default(),
                            str::to_owned,
                        )
                        .into_bytes()
                });
                // Cells past the header's go after the annotations, so that those stay in their columns.
                let (named, extra) =
                    (record.iter().take(self.width), record.iter().skip(self.width));
                table.write_record(
                    named
                        .map(<[u8]>::to_vec)
                        .chain(padding)
                        .chain(added)
                        .chain(extra.map(<[u8]>::to_vec)),
                )?;
                continue;
            }
            let is_object = || {
                serde_json::from_slice::<BTreeMap<String, &RawValue>>(&record[0])
                    .is_ok_and(|fields| !fields.is_empty())
            };
            let mut object = match () {
                () if self.from_json && (!job.annotate || is_object()) => record[0].trim_ascii().to_vec(),
                () => json!({(if self.from_json { "robots_unreadable" } else { &job.column }): String::from_utf8_lossy(&record[0])}).to_string().into_bytes(),
            };
            for (name, value) in ANNOTATIONS.iter().zip(added) {
                object.pop();
                write!(object, ",\"{name}\":{value}}}")?;
            }
            lines.extend([&object[..], b"\n"].concat());
        }
        lines.extend(table.into_inner().map_err(Error::new)?);
        Ok(lines)
    }
}

pub(super) fn filter(
    job: &Job,
    filter: &Filter,
    (input, format): (&Path, Format),
    (output, written, file): (&Path, Format, &File),
    progress: Progress<'_>,
) -> Result<Summary, Error> {
    let rows = Rows::open(job, input, format)?;
    match output
        .extension()
        .map(|extension| extension.to_ascii_lowercase())
        .as_ref()
        .and_then(|extension| extension.to_str())
    {
        Some("gz") => {
            let mut packer = flate2::write::GzEncoder::new(file, flate2::Compression::fast());
            copy(job, filter, rows, (format, written), &mut packer, progress)
                .and_then(|summary| Ok(packer.finish().map(|_| summary)?))
        }
        Some("zst" | "zstd") => {
            let mut packer = zstd::Encoder::new(file, 0)?;
            copy(job, filter, rows, (format, written), &mut packer, progress)
                .and_then(|summary| Ok(packer.finish().map(|_| summary)?))
        }
        _ => copy(job, filter, rows, (format, written), &mut BufWriter::new(file), progress),
    }
}

fn copy(
    job: &Job,
    filter: &Filter,
    mut rows: Rows,
    (format, written): (Format, Format),
    out: &mut dyn Write,
    progress: Progress<'_>,
) -> Result<Summary, Error> {
    if written == Format::JsonLines && rows.header.len() > 1 {
        return Err(Error::new("rows keep their format, so the output cannot be JSON"));
    }
    let delimiter = match written {
        Format::Csv if format != written => b',',
        Format::Tsv if format != written => b'\t',
        Format::Lines if rows.header.len() <= 1 => b'\t',
        _ => rows.delimiter,
    };
    let shape = Shape {
        format: written,
        delimiter,
        from_json: rows.is_json,
        width: rows.header.len().max(1),
    };
    if rows.header.is_empty() && !rows.is_json && matches!(written, Format::Csv | Format::Tsv) {
        rows.header.push_field(job.column.as_bytes());
    }
    if !rows.header.is_empty() && written != Format::JsonLines {
        let mut header =
            csv::WriterBuilder::new().delimiter(delimiter).from_writer(rows.preamble.clone());
        header.write_record(
            rows.header
                .iter()
                .chain(ANNOTATIONS.iter().filter(|_| job.annotate).map(|name| name.as_bytes())),
        )?;
        out.write_all(&header.into_inner().map_err(Error::new)?)?;
    }

    let (mut summary, columns, is_json) = (Summary::default(), rows.columns, rows.is_json);
    let mut batch = read_batch(&mut rows)?;
    while !batch.is_empty() {
        let judge = |chunk: &[(u64, ByteRecord)]| {
            let mut summary = Summary::default();
            let kept = chunk.iter().filter_map(|(number, record)| {
                let (url, time) = url_and_time(job, record, columns, is_json);
                let judgement = job.judge(filter, url.as_deref(), time);
                summary.add(judgement.verdict, job.keeps(judgement.verdict), || {
                    format!("row {number}")
                });
                job.keeps(judgement.verdict).then_some((record, judgement))
            });
            let kept: Vec<_> = kept.collect();
            Ok((shape.write(job, &kept)?, summary))
        };
        let (next, done) = rayon::join(
            || read_batch(&mut rows),
            || batch.par_chunks(512).map(judge).collect::<Result<Vec<_>, Error>>(),
        );
        for (bytes, done) in done? {
            out.write_all(&bytes)?;
            summary.merge(done);
        }
        progress(batch.len() as u64);
        batch = next?;
    }
    out.flush()?;
    Ok(summary)
}

fn read_batch(rows: &mut Rows) -> Result<Vec<(u64, ByteRecord)>, Error> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while batch.len() < BATCH_ROWS
        && bytes < BATCH_BYTES
        && let Some(row) = rows.next()?
    {
        bytes += row.1.as_slice().len();
        batch.push(row);
    }
    Ok(batch)
}

/// Calls `visit` with each row's value in `column`, for a table in any format.
pub fn read_column(path: &Path, column: &str, visit: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
    let job = Job { column: column.to_owned(), ..Job::default() };
    let mut read = || {
        let format = Format::of_input(path)?;
        if format == Format::Parquet {
            return super::parquet::read_column(&job, path, visit);
        }
        let mut rows = Rows::open(&job, path, format)?;
        while let Some((_, record)) = rows.next()? {
            visit(&url_and_time(&job, &record, rows.columns, rows.is_json).0.unwrap_or_default());
        }
        Ok(())
    };
    read().map_err(|error| error.at(path))
}
