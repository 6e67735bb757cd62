//! Finding the table in a text file, as spreadsheets and people save it.

/// Where a table starts, and what separates its cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    /// Its first byte.
    pub offset: usize,
    /// The separator.
    pub delimiter: u8,
}

impl Layout {
    /// The first line that, split by one of `delimiters`, passes `starts_table`. Titles, notes and
    /// empty rows above it are passed over. Of several that pass, the one with the most cells counts.
    pub fn find(
        text: &[u8],
        delimiters: &[u8],
        starts_table: impl Fn(&csv::ByteRecord) -> bool,
    ) -> Option<Self> {
        doorsign::internal::lines(text).take(100).find_map(|line| {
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
