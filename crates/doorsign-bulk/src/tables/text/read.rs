//! The rows of a table that is text.

use std::borrow::Cow;
use std::io::{Chain, Cursor, Read, Take};
use std::path::Path;

use csv::ByteRecord;
use doorsign_io::{LONGEST_LINE, Lines, TableLayout, Text};

use super::json;
use super::layout::{Layout, names};
use super::tabs::{CellsAndText, Tabs};
use crate::filter::RowCause;
use crate::tables::{Format, Job};
use crate::{Error, time};

const LONGEST_ROW: u64 = LONGEST_LINE as u64;

/// The start that was read to find the layout, and then the rest.
pub(super) type Input = Chain<Cursor<Vec<u8>>, Text<'static>>;

/// A line of a list or of JSON Lines is a row of one cell.
pub(super) struct Row {
    /// Among the rows that are not blank, from 1.
    pub number: u64,
    pub cells: ByteRecord,
    /// Its tab-separated text, where writing the cells would change that.
    pub text: Option<Vec<u8>>,
}

/// How a table's rows are laid out.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    url: usize,
    time: Option<usize>,
    pub width: usize,
    pub delimiter: u8,
    pub is_json: bool,
}

pub(super) struct Rows {
    source: Source,
    /// Titles and notes above the header, which are copied.
    pub preamble: Vec<u8>,
    pub header: ByteRecord,
    pub columns: Columns,
    count: u64,
}

enum Source {
    Lines(Lines<Input>),
    Tabs(Tabs),
    Cells(csv::Reader<Take<Input>>),
}

impl Rows {
    pub fn open(job: &Job, path: &Path, format: Format) -> Result<Self, Error> {
        let (mut input, mut start) = (doorsign_io::open_text(path)?, Vec::new());
        input.by_ref().take(1 << 20).read_to_end(&mut start)?;
        let layout = Layout::of(job, &start, format)?;
        let is_json = matches!(layout, Layout::Json);
        let mut columns = Columns { url: 0, time: None, width: 1, delimiter: b'\t', is_json };
        let table = match layout {
            Layout::List | Layout::Json => None,
            Layout::WithHeader(table) => Some(table),
            Layout::Headerless { delimiter, width, columns: (url, time) } => {
                columns = Columns { url, time, width, ..columns };
                Some(TableLayout::new(0, delimiter))
            }
        };
        let preamble = start.drain(..table.map_or(0, |table| table.offset)).collect();
        let input = Cursor::new(start).chain(input);
        let source = match table {
            None => Source::Lines(Lines::new(input)),
            Some(table) if table.delimiter == b'\t' => Source::Tabs(Tabs::new(input)),
            Some(table) => {
                columns.delimiter = table.delimiter;
                Source::Cells(table.reader(input.take(LONGEST_ROW)))
            }
        };
        let mut rows = Self { source, preamble, header: ByteRecord::new(), columns, count: 0 };
        if let Layout::WithHeader(_) = layout {
            rows.header = rows.read()?.unwrap_or_default().0;
            (rows.columns.url, rows.columns.time) = job.columns(&names(&rows.header))?;
            rows.columns.width = rows.header.len();
        }
        if let Source::Tabs(tabs) = &mut rows.source {
            tabs.shape = (rows.columns.width, rows.columns.url);
        }
        Ok(rows)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.source, Source::Lines(_)) && !self.columns.is_json
    }

    fn read(&mut self) -> Result<Option<CellsAndText>, Error> {
        let (mut cells, mut line) = (ByteRecord::new(), Vec::new());
        Ok(match &mut self.source {
            Source::Tabs(tabs) => tabs.next()?,
            Source::Lines(input) => {
                input.read(&mut line)?.map(|_| (ByteRecord::from(vec![&line]), None))
            }
            Source::Cells(reader) => {
                reader.get_mut().set_limit(LONGEST_ROW + 1);
                let more = reader.read_byte_record(&mut cells)?;
                if reader.get_ref().limit() == 0 {
                    let (row, limit) = (self.count + 1, LONGEST_ROW >> 20);
                    return Err(Error::new(format!(
                        "row {row} is longer than {limit} MiB; is a quote left open?"
                    )));
                }
                more.then_some((cells, None))
            }
        })
    }

    /// The next row that is not blank.
    pub fn next(&mut self) -> Result<Option<Row>, Error> {
        while let Some((mut cells, text)) = self.read()? {
            // In a table of one column, a comma is a part of the URL even if it is not quoted.
            if self.columns.width == 1 && cells.len() > 1 {
                cells = ByteRecord::from(vec![
                    cells.iter().collect::<Vec<_>>().join(&self.columns.delimiter),
                ]);
            }
            if !cells.as_slice().trim_ascii().is_empty() {
                self.count += 1;
                return Ok(Some(Row { number: self.count, cells, text }));
            }
        }
        Ok(None)
    }
}

/// A row's URL and time, or why it cannot be judged.
pub(super) type Asked<'a> = Result<(Cow<'a, [u8]>, Option<i64>), RowCause>;

impl Columns {
    pub fn url_and_time<'a>(&self, job: &Job, cells: &'a ByteRecord) -> Asked<'a> {
        if self.has_swallowed_rows(cells) {
            return Err(RowCause::OpenQuote);
        }
        let (url, time) = if self.is_json {
            let read = |fields: &json::Fields<'_>| {
                let text = |path: &String| json::text(json::find(fields, path)?);
                (text(&job.column), job.time_column.as_ref().and_then(text))
            };
            json::with_fields(&cells[0], read).unwrap_or_default()
        } else {
            let cell = |place| cells.get(place).map(Cow::Borrowed);
            (cell(self.url), self.time.and_then(cell))
        };
        let url = url.ok_or(RowCause::INVALID_URL)?;
        Ok((url, job.time_column.as_ref().map(|_| time::of_row(time.as_deref())).transpose()?))
    }

    /// Whether a stray quote has made one cell of the rows after it, which would then pass unjudged.
    fn has_swallowed_rows(&self, cells: &ByteRecord) -> bool {
        let is_row = |line: &[u8]| {
            let parts = line.split(|&byte| byte == self.delimiter);
            parts.clone().count() >= cells.len() && parts.clone().nth(self.url).is_some_and(is_url)
        };
        cells.as_slice().contains(&b'\n')
            && cells.iter().any(|cell| cell.split(|&byte| byte == b'\n').skip(1).any(is_row))
    }
}

pub(super) fn is_url(cell: &[u8]) -> bool {
    let cell = cell.trim_ascii();
    let starts_with = |scheme: &[u8]| {
        cell.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    starts_with(b"http://") || starts_with(b"https://")
}
