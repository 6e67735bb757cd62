//! A list of URLs, one on each line, read in constant memory.

use std::io;

use doorsign::MAX_URL_BYTES;
use doorsign_io::{LineEnd, Lines, Text};

/// Enough of a line to tell that it is too long, even with spaces around it.
const KEPT_BYTES: usize = 2 * MAX_URL_BYTES;

pub struct UrlList {
    lines: Lines<Text<'static>>,
    line: Vec<u8>,
}

impl UrlList {
    pub fn of_stdin() -> Self {
        Self { lines: Lines::new(doorsign_io::as_text(io::stdin())), line: Vec::new() }
    }

    /// The next line that is not blank, trimmed. `before_waiting` runs whenever more input is
    /// needed, so that a program that waits for each answer gets it.
    pub fn next(
        &mut self,
        mut before_waiting: impl FnMut() -> io::Result<()>,
    ) -> io::Result<Option<&[u8]>> {
        loop {
            // The first byte may be the rest of a CRLF.
            let ahead = self.lines.input.buffer().get(1..).unwrap_or_default();
            if memchr::memrchr2(b'\n', b'\r', ahead).is_none() {
                before_waiting()?;
            }
            let Some(mut end) = self.lines.read_up_to(KEPT_BYTES, &mut self.line)? else {
                return Ok(None);
            };
            while end == LineEnd::Limit {
                end = self.lines.read_up_to(KEPT_BYTES, &mut Vec::new())?.unwrap_or(LineEnd::Input);
            }
            if !trim(&self.line).is_empty() {
                return Ok(Some(trim(&self.line)));
            }
        }
    }
}

/// Drops what copying and joining files leave around a URL: spaces of any kind and stray BOMs.
pub fn trim(line: &[u8]) -> &[u8] {
    if line.first().is_some_and(u8::is_ascii_graphic)
        && line.last().is_some_and(u8::is_ascii_graphic)
    {
        return line;
    }
    let is_padding =
        |character: char| character.is_whitespace() || matches!(character, '\u{FEFF}' | '\u{200B}');
    std::str::from_utf8(line)
        .map_or(line.trim_ascii(), |text| text.trim_matches(is_padding).as_bytes())
}
