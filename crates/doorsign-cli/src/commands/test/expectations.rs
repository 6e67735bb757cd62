//! An owner's table of agent, URL and expected verdict.

use anyhow::{Context, Result, bail, ensure};
use csv::ByteRecord;
use doorsign::Verdict;
use doorsign::internal::{Text, excerpt, lines};

use doorsign_bulk::internal::Layout;

pub(super) struct Expectation {
    /// Its line in the file, from 1.
    pub line: usize,
    pub agent: String,
    pub url: String,
    pub verdict: Verdict,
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

pub(super) fn read(file: &[u8]) -> Result<Vec<Expectation>> {
    ensure!(!file.starts_with(b"PK\x03\x04"), "this is a workbook; save it as CSV");
    let text = Text::new(file).bytes;
    let layout = Layout::find(&text, b"\t,;| ", starts_table)
        .context("there is no table with the columns agent, url and verdict")?;
    let line_starts: Vec<usize> = lines(&text).map(|line| line.span.start).collect();
    let (mut columns, mut expectations) = ([0, 1, 2], Vec::new());
    for record in layout.reader(&text[layout.offset..]).into_byte_records() {
        let record = record?;
        let start =
            layout.offset + record.position().map_or(0, |position| position.byte() as usize);
        let blank = text[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let line = line_starts.partition_point(|&line_start| line_start <= start + blank);
        let record = if layout.delimiter == b' ' { without_padding(&record) } else { record };
        if let Some(named) = columns_named(&record) {
            columns = named;
            continue;
        }
        let [agent, url, expected] =
            columns.map(|column| crate::url_list::trim(record.get(column).unwrap_or_default()));
        if is_comment(&record) || [agent, url, expected].iter().all(|cell| cell.is_empty()) {
            continue;
        }
        let Some(verdict) = verdict(expected) else {
            bail!(
                "line {line}: the verdict is {}; write allow, disallow or wait",
                excerpt(expected)
            );
        };
        ensure!(
            !agent.is_empty(),
            "line {line}: the agent is missing; write * for a robot that the file does not name"
        );
        let is_name =
            agent.iter().all(|byte| (b' '..=b'~').contains(byte)) && !agent.ends_with(b".");
        ensure!(is_name, "line {line}: {} is no robot's name", excerpt(agent));
        let (Ok(agent), Ok(url)) = (str::from_utf8(agent), str::from_utf8(url)) else {
            bail!("line {line} is not UTF-8; save the table as \"CSV UTF-8\"");
        };
        expectations.push(Expectation {
            line,
            agent: agent.to_owned(),
            url: url.to_owned(),
            verdict,
        });
    }
    ensure!(!expectations.is_empty(), "the table has no rows");
    Ok(expectations)
}
