//! A table that is one JSON array of objects. It is read and written as JSON Lines.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use serde::de::{Deserializer, Error as _, SeqAccess, Visitor};
use serde_json::value::RawValue;
use tempfile::TempPath;

use super::Format;
use crate::Error;

/// Its rows as a file of JSON Lines, if it is such a table.
pub(super) fn as_lines(path: &Path, format: Format) -> Result<Option<TempPath>, Error> {
    if format != Format::JsonLines || !path.is_file() {
        return Ok(None);
    }
    let mut start = doorsign_io::open_text(path)?
        .bytes()
        .map_while(Result::ok)
        .filter(|byte| !byte.is_ascii_whitespace());
    if !matches!([start.next(), start.next()], [Some(b'['), Some(b'{' | b']')]) {
        return Ok(None);
    }
    let input = doorsign_io::open_text(path)?;
    let (mut file, mut json) =
        (tempfile::NamedTempFile::new()?, serde_json::Deserializer::from_reader(input));
    json.deserialize_seq(Lines(BufWriter::new(&mut file)))
        .and_then(|()| json.end())
        .map_err(Error::new)?;
    Ok(Some(file.into_temp_path()))
}

struct Lines<W>(W);

impl<'de, W: Write> Visitor<'de> for Lines<W> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element::<Box<RawValue>>()? {
            // In JSON, a line end is never part of a value.
            writeln!(self.0, "{}", row.get().replace(['\r', '\n'], ""))
                .map_err(A::Error::custom)?;
        }
        self.0.flush().map_err(A::Error::custom)
    }
}

/// Turns the lines that it is given into an array.
pub(super) struct Array<'a> {
    out: &'a mut dyn Write,
    /// What goes before the next byte.
    before: &'static str,
}

impl<'a> Array<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, before: "[\n" }
    }

    pub fn finish(self) -> io::Result<()> {
        self.out.write_all(if self.before == "[\n" { b"[]\n" } else { b"\n]\n" })
    }
}

impl Write for Array<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut joined = Vec::with_capacity(bytes.len());
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            joined.extend(
                self.before.bytes().chain(line.strip_suffix(b"\n").unwrap_or(line).iter().copied()),
            );
            self.before = if line.ends_with(b"\n") { ",\n" } else { "" };
        }
        self.out.write_all(&joined).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
