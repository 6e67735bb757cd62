//! The URLs in a list, or in a table such as Search Console exports.

use csv::StringRecord;
use doorsign::complete_url;
use doorsign::syntax::after_authority;

use doorsign_io::TableLayout;

use crate::TableError;

/// The URLs or paths of a text file: one on each line, or one column of a table.
///
/// ```
/// let table = doorsign_lint::UrlTable::read("Top pages,Clicks\nhttps://example.com/a,500\n")?;
/// assert_eq!(table.urls, ["https://example.com/a"]);
/// # Ok::<(), doorsign_lint::TableError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UrlTable {
    /// In order. There is at least one.
    pub urls: Vec<String>,
    /// What stands in place of a URL in other rows below the first.
    pub skipped: Vec<String>,
}

impl UrlTable {
    /// Reads the first column that holds URLs. Titles, headings and `#` comments are passed over.
    ///
    /// # Errors
    /// If the file is a workbook or holds no URL, or a URL is in neither UTF-8 nor UTF-16.
    pub fn read(file: impl AsRef<[u8]>) -> Result<Self, TableError> {
        if file.as_ref().starts_with(b"PK\x03\x04") {
            return Err(TableError::Workbook);
        }
        let text = encoding_rs::UTF_8.decode(file.as_ref()).0;
        let mut table = Self::default();
        let mut take = |cell: &str| match cell
            .trim_matches(|edge: char| edge.is_whitespace() || "\u{FEFF}\u{200B}".contains(edge))
        {
            url if is_url(url) && url.contains('\u{FFFD}') => Err(TableError::UrlNotUtf8),
            url if is_url(url) => {
                table.urls.push(String::from_utf8_lossy(&complete_url(url.as_bytes())).into());
                Ok(())
            }
            other if other.is_empty() || other.starts_with('#') || table.urls.is_empty() => Ok(()),
            other => {
                table.skipped.push(other.to_owned());
                Ok(())
            }
        };
        match find_column(&text) {
            Some((delimiter, column)) => rows(&text, delimiter)
                .try_for_each(|row| take(row.get(column).unwrap_or_default()))?,
            None => text.split(['\n', '\r']).try_for_each(take)?,
        }
        if table.urls.is_empty() { Err(TableError::NoUrls) } else { Ok(table) }
    }
}

/// A space is more likely a second column than a part of the URL.
fn is_url(cell: &str) -> bool {
    (cell.starts_with('/') || after_authority(&complete_url(cell.as_bytes())).is_some())
        && !cell.contains(char::is_whitespace)
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    TableLayout::new(0, delimiter).reader(text.as_bytes()).into_records().map_while(Result::ok)
}

/// The separator and the URLs' column. `None` for a list, whose URLs may hold commas.
fn find_column(text: &str) -> Option<(u8, usize)> {
    let tables = b"\t,;|".iter().filter_map(|&delimiter| {
        let sample: Vec<_> = rows(text, delimiter).take(200).collect();
        let column_in = |row: &StringRecord| row.iter().position(|cell| is_url(cell.trim()));
        let (first, column) =
            sample.iter().enumerate().find_map(|(at, row)| Some((at, column_in(row)?)))?;
        let width = sample[first].len();
        let has_heading = width > 1 && sample[..first].iter().any(|row| row.len() == width);
        let mut body = sample[first..].iter().filter(|row| column_in(row).is_some());
        let is_even = width > 1 && body.all(|row| row.len() == width);
        // Without a heading, `/a,b` is one URL, and `/a,500` a URL and a figure.
        let holds_figures = || {
            sample[first].iter().skip(column + 1).any(|cell| {
                cell.trim().chars().all(|next| next.is_ascii_digit() || " .,:%-".contains(next))
            })
        };
        let is_quoted = text.split(['\n', '\r']).take(200).any(|line| line.starts_with('"'));
        let is_table = has_heading
            || is_quoted
            || (is_even && (delimiter == b'\t' || column > 0 || holds_figures()));
        is_table.then_some(((has_heading, width), (delimiter, column)))
    });
    tables.max_by_key(|&(fit, _)| fit).map(|(_, column)| column)
}
