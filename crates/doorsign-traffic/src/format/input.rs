//! Opens a text file, however it was compressed, and cuts it into lines.

use std::io::{self, Cursor, Read};

use doorsign_guard::Error;

/// A longer line is an error, since it has to be held whole.
const LONGEST_LINE: usize = 64 << 20;
const BLOCK: usize = 256 << 10;

pub(crate) fn open<'a>(mut input: impl Read + 'a) -> Result<impl Read + 'a, Error> {
    let mut start = Vec::new();
    input.by_ref().take(5).read_to_end(&mut start).map_err(Error::new)?;
    if start.starts_with(b"PK\x03\x04") {
        return Err(Error::new("this is a workbook or a zip file; save or unpack it as text"));
    }
    let is_tiny = start.len() < 5;
    let mut input: Box<dyn Read + 'a> = Box::new(Cursor::new(start).chain(input));
    if !is_tiny {
        (input, _) = niffler::get_reader(input).map_err(|error| match error {
            niffler::Error::FeatureDisabled => {
                Error::new("this build cannot read it: it lacks the Cargo feature \"compression\"")
            }
            other => Error::new(other),
        })?;
    }
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    Ok(decoder.utf8_passthru(true).strip_bom(true).build(input))
}

/// Gives `visit` each line, which LF, CRLF or CR ends, and whether one did end it.
pub(super) fn each_line(mut input: impl Read, mut visit: impl FnMut(&str, bool)) -> io::Result<()> {
    let mut block = Vec::new();
    loop {
        let held = block.len();
        let outcome = input.by_ref().take(BLOCK as u64).read_to_end(&mut block);
        let is_last = !matches!(outcome, Ok(BLOCK));
        // A CR at the very end may be half of a CRLF.
        let fresh = &block[held..block.len() - usize::from(!is_last && block.ends_with(b"\r"))];
        let whole = memchr::memrchr2(b'\n', b'\r', fresh).map_or(0, |end| held + end + 1);
        let text = match str::from_utf8(&block[..whole]) {
            Ok(text) => text.into(),
            Err(_) => String::from_utf8_lossy(&block[..whole]),
        };
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()) {
            if !text[..=end].ends_with("\r\n") {
                visit(&text[start..end], true);
            }
            start = end + 1;
        }
        block.drain(..whole);
        if block.len() > LONGEST_LINE {
            return Err(io::Error::other(format!(
                "a line is longer than {} MiB",
                LONGEST_LINE >> 20
            )));
        }
        if outcome.map(|_| is_last)? {
            if !block.is_empty() {
                visit(&String::from_utf8_lossy(&block), false);
            }
            return Ok(());
        }
    }
}
