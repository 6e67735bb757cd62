//! Reading lines, which LF, CRLF or CR ends.

use std::io::{self, BufRead};

/// A longer line is an error, since it has to be held whole.
pub const LONGEST_LINE: usize = 64 << 20;

/// What ended a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineEnd {
    /// A line break.
    Break,
    /// The end of the input, so the line may be cut off.
    Input,
    /// The limit. The rest of the line comes next.
    Limit,
}

/// A reader of lines. It never waits for input beyond the line that it gives.
pub struct Lines<R> {
    /// What it reads.
    pub input: R,
    follows_cr: bool,
}

impl<R: BufRead> Lines<R> {
    /// At the start of a line.
    pub fn new(input: R) -> Self {
        Self { input, follows_cr: false }
    }

    /// Puts the next line into `line`, without its break, or gives `None` at the end.
    ///
    /// # Errors
    /// If the input fails, or the line is longer than [`LONGEST_LINE`].
    #[inline]
    pub fn read(&mut self, line: &mut Vec<u8>) -> io::Result<Option<LineEnd>> {
        match self.read_up_to(LONGEST_LINE, line)? {
            Some(LineEnd::Limit) => {
                Err(io::Error::other(format!("a line is longer than {} MiB", LONGEST_LINE >> 20)))
            }
            end => Ok(end),
        }
    }

    /// The same, for at most `limit` bytes of it.
    ///
    /// # Errors
    /// If the input fails.
    #[inline]
    pub fn read_up_to(&mut self, limit: usize, line: &mut Vec<u8>) -> io::Result<Option<LineEnd>> {
        line.clear();
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then_some(LineEnd::Input));
            }
            let start = usize::from(std::mem::take(&mut self.follows_cr) && buffer[0] == b'\n');
            let end = memchr::memchr2(b'\n', b'\r', &buffer[start..]);
            let (length, room) = (end.unwrap_or(buffer.len() - start), limit - line.len());
            line.extend_from_slice(&buffer[start..][..length.min(room)]);
            if length > room {
                self.input.consume(start + room);
                return Ok(Some(LineEnd::Limit));
            }
            self.follows_cr = end.is_some_and(|end| buffer[start + end] == b'\r');
            self.input.consume(start + length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(LineEnd::Break));
            }
        }
    }
}

#[test]
fn every_break_ends_one_line_wherever_the_buffer_ends() {
    use LineEnd::{Break, Input, Limit};

    for capacity in 1..8 {
        let mut lines =
            Lines::new(io::BufReader::with_capacity(capacity, &b"a\r\n\nbcd\refgh\ni"[..]));
        let (mut line, mut found) = (Vec::new(), Vec::new());
        while let Some(end) = lines.read_up_to(3, &mut line).unwrap() {
            found.push((String::from_utf8(line.clone()).unwrap(), end));
        }
        let expected =
            [("a", Break), ("", Break), ("bcd", Break), ("efg", Limit), ("h", Break), ("i", Input)];
        assert_eq!(found, expected.map(|(text, end)| (text.to_owned(), end)));
    }
}
