//! Opening text, however it is packed, in UTF-8 or with a byte order mark.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

/// The path that stands for stdin or stdout.
pub const STANDARD: &str = "-";

/// Text in UTF-8, or bytes that were in no encoding that a mark names.
pub type Text<'a> = BufReader<Box<dyn Read + Send + 'a>>;

/// Reads a stream as text. It does not look ahead, so it suits a pipe whose writer awaits answers.
pub fn as_text<'a>(input: impl Read + Send + 'a) -> Text<'a> {
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    BufReader::with_capacity(
        1 << 16,
        Box::new(decoder.utf8_passthru(true).strip_bom(true).build(input)),
    )
}

/// Reads a stream as text, unpacking it if its first bytes say so.
///
/// # Errors
/// If it cannot be read, or is packed in a way that this build cannot undo.
pub fn unpack<'a>(mut input: impl Read + Send + 'a) -> io::Result<Text<'a>> {
    let mut start = Vec::new();
    input.by_ref().take(5).read_to_end(&mut start)?;
    if start.starts_with(b"PK\x03\x04") {
        return Err(io::Error::other(
            "this is a workbook or a zip file; save or unpack it as text",
        ));
    }
    if start.len() < 5 {
        return Ok(as_text(Cursor::new(start)));
    }
    match niffler::send::get_reader(Box::new(Cursor::new(start).chain(input))) {
        Ok((unpacked, _)) => Ok(as_text(unpacked)),
        Err(niffler::Error::FeatureDisabled) => Err(io::Error::other(
            "this build cannot read it: it lacks the Cargo feature \"compression\"",
        )),
        Err(error) => Err(io::Error::other(error)),
    }
}

/// The same for a file, or for stdin.
///
/// # Errors
/// As for [`unpack`].
pub fn open_text(path: &Path) -> io::Result<Text<'static>> {
    if path == Path::new(STANDARD) { unpack(io::stdin()) } else { unpack(File::open(path)?) }
}
