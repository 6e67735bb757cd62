//! Finding the table in a text file, as spreadsheets and people save it.

use doorsign::syntax::Line;

/// Where a table starts, and what separates its cells.
///
/// ```
/// let text = b"Our pages\nurl;title\n/a;A\n";
/// let layout = doorsign_lint::TableLayout::find(text, b",;", |row| &row[0] == b"url").unwrap();
/// assert_eq!((layout.offset, layout.delimiter), (10, b';'));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct TableLayout {
    /// Its first byte.
    pub offset: usize,
    /// The separator.
    pub delimiter: u8,
}

impl TableLayout {
    /// A layout that is known already.
    pub fn new(offset: usize, delimiter: u8) -> Self {
        Self { offset, delimiter }
    }

    /// The first line that, split by one of `delimiters`, passes `starts_table`. Titles, notes and
    /// empty rows above it are passed over. Of several that pass, the one with the most cells counts.
    /// Only the first 100 lines are tried.
    pub fn find(
        text: &[u8],
        delimiters: &[u8],
        starts_table: impl Fn(&csv::ByteRecord) -> bool,
    ) -> Option<Self> {
        Line::all(text).take(100).find_map(|line| {
            let passing = delimiters.iter().rev().filter_map(|&delimiter| {
                let layout = Self { offset: line.span.start, delimiter };
                let first =
                    layout.reader(&text[line.span.clone()]).into_byte_records().next()?.ok()?;
                starts_table(&first)
                    .then_some((if delimiter == b' ' { 0 } else { first.len() }, layout))
            });
            passing.max_by_key(|&(cells, _)| cells).map(|(_, layout)| layout)
        })
    }

    /// A reader of the table's rows, the header among them. `input` starts at the offset.
    pub fn reader<R: std::io::Read>(self, input: R) -> csv::Reader<R> {
        csv::ReaderBuilder::new()
            .delimiter(self.delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(input)
    }
}
