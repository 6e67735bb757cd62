//! Finding the table in a text file, as spreadsheets and people save it.

/// Where a table starts, and what separates its cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub offset: usize,
    pub delimiter: u8,
}

impl Layout {
    /// The first line that, split by some separator, passes `starts_table`. Titles, notes and empty
    /// rows above it are passed over.
    pub fn find(text: &[u8], starts_table: impl Fn(&csv::ByteRecord) -> bool) -> Option<Self> {
        doorsign::internal::lines(text).take(100).find_map(|line| {
            let layouts = [b'\t', b',', b';', b'|', b' ']
                .map(|delimiter| Self { offset: line.span.start, delimiter });
            layouts.into_iter().find(|layout| {
                let first = layout.reader(&text[line.span.clone()]).into_byte_records().next();
                first.is_some_and(|record| record.is_ok_and(|record| starts_table(&record)))
            })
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
