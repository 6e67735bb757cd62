//! Reading the table, as spreadsheets and people save it.

use csv::ByteRecord;
use doorsign::syntax::{Line, Text};
use doorsign::{MAX_ROBOTS_BYTES, Verdict, excerpt};

use super::Expectation;
use doorsign_io::TableLayout;

/// Why a table could not be read. Lines count from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// The file is larger than [`MAX_ROBOTS_BYTES`].
    #[error("the file is larger than {} MiB, the limit for a table", MAX_ROBOTS_BYTES >> 20)]
    TooLarge,
    /// The file is a spreadsheet in its program's own format.
    #[error("this is a workbook; save it as CSV")]
    Workbook,
    /// Neither a header nor a row was found.
    #[error("there is no table with the columns agent, url and verdict")]
    NoTable,
    /// A list of URLs has none.
    #[error("it holds no URL or path")]
    NoUrls,
    /// A list of URLs is in another encoding.
    #[error("a URL is not UTF-8; save the file as \"CSV UTF-8\"")]
    UrlNotUtf8,
    /// Nothing follows the header.
    #[error("the table has no rows")]
    NoRows,
    /// A verdict is not one that can be expected.
    #[error("line {line}: the verdict is {}; write allow, disallow or wait", excerpt(.cell.as_bytes()))]
    #[non_exhaustive]
    UnknownVerdict {
        /// The row's line.
        line: usize,
        /// The verdict as written.
        cell: String,
    },
    /// A row has no agent.
    #[error("line {line}: the agent is missing; write * for a robot that the file does not name")]
    #[non_exhaustive]
    MissingAgent {
        /// The row's line.
        line: usize,
    },
    /// An agent is not printable ASCII, or ends like a sentence.
    #[error("line {line}: {} is no robot's name", excerpt(.cell.as_bytes()))]
    #[non_exhaustive]
    InvalidAgent {
        /// The row's line.
        line: usize,
        /// The agent as written.
        cell: String,
    },
    /// A URL is in another encoding.
    #[error("line {line} is not UTF-8; save the table as \"CSV UTF-8\"")]
    #[non_exhaustive]
    NotUtf8 {
        /// The row's line.
        line: usize,
    },
}

/// The names of the agent, URL and verdict columns.
const HEADINGS: [&[&str]; 3] = [
    &["agent", "useragent", "robot", "bot", "crawler"],
    &["url", "path", "page", "address"],
    &["verdict", "expected", "expect", "expectedverdict", "result", "allowed"],
];

fn word(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell)
        .to_lowercase()
        .replace(|letter: char| !letter.is_alphanumeric(), "")
}

fn verdict(cell: &[u8]) -> Option<Verdict> {
    Some(match word(cell).as_str() {
        "allow" | "allowed" | "yes" | "true" => Verdict::Allow,
        "disallow" | "disallowed" | "block" | "blocked" | "deny" | "denied" | "no" | "false" => {
            Verdict::Disallow
        }
        "wait" => Verdict::Wait,
        _ => return None,
    })
}

fn columns_named(record: &ByteRecord) -> Option<[usize; 3]> {
    let [agent, url, verdict] =
        HEADINGS.map(|names| record.iter().position(|cell| names.contains(&word(cell).as_str())));
    Some([agent?, url?, verdict?])
}

/// A header, or without one a row of agent, URL and verdict.
fn starts_table(record: &ByteRecord) -> bool {
    let record = without_padding(record);
    !is_comment(&record)
        && (columns_named(&record).is_some() || (record.len() >= 3 && record[1].contains(&b'/')))
}

fn is_comment(record: &ByteRecord) -> bool {
    record
        .get(0)
        .is_some_and(|first| first.trim_ascii().starts_with(b"#") || first.starts_with(b"```"))
}

/// Columns that were aligned with spaces have empty cells between them.
fn without_padding(record: &ByteRecord) -> ByteRecord {
    record.iter().filter(|cell| !cell.is_empty()).collect()
}

/// A cell without the spaces and invisible marks that pasting leaves around it.
fn trim(cell: &[u8]) -> &[u8] {
    let is_padding =
        |character: char| character.is_whitespace() || matches!(character, '\u{FEFF}' | '\u{200B}');
    str::from_utf8(cell).map_or(cell.trim_ascii(), |text| text.trim_matches(is_padding).as_bytes())
}

pub(super) fn rows(file: &[u8]) -> Result<Vec<Expectation>, TableError> {
    if file.len() > MAX_ROBOTS_BYTES {
        return Err(TableError::TooLarge);
    }
    if file.starts_with(b"PK\x03\x04") {
        return Err(TableError::Workbook);
    }
    let text = Text::new(file).bytes;
    let layout = TableLayout::find(&text, b"\t,;| ", starts_table).ok_or(TableError::NoTable)?;
    let line_starts: Vec<usize> = Line::all(&text).map(|line| line.span.start).collect();
    let (mut columns, mut rows) = ([0, 1, 2], Vec::new());
    for record in layout.reader(&text[layout.offset..]).into_byte_records() {
        let record = record.expect("the bytes are in memory, and rows may have any length");
        // A record's position is before the blank lines above it.
        let start =
            layout.offset + record.position().map_or(0, |position| position.byte() as usize);
        let blank = text[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let line = line_starts.partition_point(|&line_start| line_start <= start + blank);
        let record = if layout.delimiter == b' ' { without_padding(&record) } else { record };
        if let Some(named) = columns_named(&record) {
            columns = named;
            continue;
        }
        let cells = columns.map(|column| trim(record.get(column).unwrap_or_default()));
        if !is_comment(&record) && cells.iter().any(|cell| !cell.is_empty()) {
            rows.push(row(line, cells)?);
        }
    }
    if rows.is_empty() { Err(TableError::NoRows) } else { Ok(rows) }
}

fn row(line: usize, [agent, url, expected]: [&[u8]; 3]) -> Result<Expectation, TableError> {
    let lossy = |cell| String::from_utf8_lossy(cell).into_owned();
    let verdict = verdict(expected)
        .ok_or_else(|| TableError::UnknownVerdict { line, cell: lossy(expected) })?;
    if agent.is_empty() {
        return Err(TableError::MissingAgent { line });
    }
    if !agent.iter().all(|byte| (b' '..=b'~').contains(byte)) || agent.ends_with(b".") {
        return Err(TableError::InvalidAgent { line, cell: lossy(agent) });
    }
    let url = str::from_utf8(url).map_err(|_| TableError::NotUtf8 { line })?;
    Ok(Expectation { line, agent: lossy(agent), url: url.to_owned(), verdict })
}
