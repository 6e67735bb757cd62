//! Finds each line's layout.

use std::io::{BufRead, BufReader, Cursor, Read};

use doorsign_io::{LineEnd, Lines};
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::time::Times;
use super::w3c::Columns;
use super::{Entry, LogFormat, json, wrapping};
use doorsign_guard::Error;

/// A prefix within Docker's JSON within a prefix is as deep as real logs go.
const MOST_WRAPPINGS: u8 = 4;

/// What a line of a log is.
pub(crate) enum Line<'a> {
    Request(Entry<'a>),
    /// A blank line, a heading, or a server's message about itself.
    Notice,
    Unread {
        may_be_request: bool,
    },
}

/// Gives `visit` each line of a log, or each item of a JSON array.
pub(super) fn read(
    log: impl Read + Send,
    format: Option<&LogFormat>,
    visit: &mut dyn FnMut(Line<'_>),
) -> Result<(), Error> {
    let (mut log, mut start) = (doorsign_io::unpack(log).map_err(Error::new)?, Vec::new());
    // A server that writes on at its old place after `copytruncate` leaves a hole.
    while let hole @ 1.. =
        log.fill_buf().map_err(Error::new)?.iter().take_while(|&&byte| byte == 0).count()
    {
        log.consume(hole);
    }
    log.by_ref().take(64).read_to_end(&mut start).map_err(Error::new)?;
    let opening: Vec<u8> =
        start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    let log = Cursor::new(start).chain(log);
    let layouts = format.map_or(LogFormat::known(), std::slice::from_ref);
    let layouts = layouts.iter().map(|layout| (layout, 0)).collect();
    let mut reader = Reader { layouts, columns: None, times: Times::default(), visit };
    if opening.starts_with(b"[{") || opening == b"[]" {
        let mut array = serde_json::Deserializer::from_reader(BufReader::new(log));
        return array.deserialize_seq(&mut reader).and_then(|()| array.end()).map_err(Error::new);
    }
    let (mut lines, mut line) = (Lines::new(log), Vec::new());
    while let Some(end) = lines.read(&mut line).map_err(Error::new)? {
        // The first is quicker, and nearly always enough.
        let text =
            str::from_utf8(&line).map_or_else(|_| String::from_utf8_lossy(&line), Into::into);
        reader.line(&text, end == LineEnd::Break, 0);
    }
    Ok(())
}

struct Reader<'a> {
    /// With how many lines each has read, the most first: a line that fits several has its file's.
    layouts: Vec<(&'a LogFormat, u64)>,
    columns: Option<Columns>,
    times: Times,
    visit: &'a mut dyn FnMut(Line<'_>),
}

impl Reader<'_> {
    fn line(&mut self, line: &str, is_ended: bool, depth: u8) {
        let plain = wrapping::without_colours(line);
        let line = plain.trim_ascii().trim_start_matches('\u{FEFF}');
        if line.is_empty() || line.starts_with('#') {
            self.columns = Columns::parse(line).or(self.columns.take());
            return (self.visit)(Line::Notice);
        }
        let in_columns =
            self.columns.as_ref().and_then(|columns| columns.read(line, &mut self.times));
        if let Some(entry) = in_columns {
            return (self.visit)(Line::Request(entry));
        }
        if wrapping::is_glued(line) {
            return (self.visit)(Line::Unread { may_be_request: true });
        }
        if let Some(entry) = self.in_a_layout(line, is_ended) {
            return (self.visit)(Line::Request(entry));
        }
        let (time, text) =
            wrapping::console(line).map_or((None, line), |(time, text)| (Some(time), text));
        if let Some(object) = text.starts_with('{').then(|| json::parse(text)).flatten() {
            return self.object(&object, time, depth);
        }
        if wrapping::is_notice(line) {
            return (self.visit)(Line::Notice);
        }
        match wrapping::without_prefix(line)
            .filter(|inner| depth < MOST_WRAPPINGS && !inner.is_empty())
        {
            Some(inner) => self.line(inner, is_ended, depth + 1),
            None => {
                let may_be_request = !is_ended || wrapping::may_be_request(line);
                (self.visit)(Line::Unread { may_be_request });
            }
        }
    }

    fn in_a_layout<'l>(&mut self, line: &'l str, is_ended: bool) -> Option<Entry<'l>> {
        let is_json = line.starts_with('{') && self.layouts.len() > 1;
        // What is left of a cut line may fit a shorter layout than its file's.
        let may_be_cut = !is_ended && self.layouts[0].1 > 0;
        let tried = if may_be_cut { 1 } else { self.layouts.len() };
        for place in 0..if is_json { 0 } else { tried } {
            if let Some(entry) = self.layouts[place].0.read(line, is_ended, &mut self.times) {
                self.layouts[place].1 += 1;
                if place > 0 {
                    self.layouts.sort_by_key(|&(_, lines)| std::cmp::Reverse(lines));
                }
                return Some(entry);
            }
        }
        None
    }

    fn object(&mut self, object: &Map<String, Value>, time: Option<&str>, depth: u8) {
        let entry = json::entry(object, time, &mut self.times);
        let inner = json::wrapped(object).filter(|_| depth < MOST_WRAPPINGS);
        let is_notice = json::is_notice(object, entry.as_ref());
        match (entry, inner) {
            (None, Some(inner)) if !is_notice || wrapping::may_be_request(inner) => {
                self.line(inner, true, depth + 1);
            }
            _ if is_notice => (self.visit)(Line::Notice),
            (Some(entry), _) => (self.visit)(Line::Request(entry)),
            (None, _) => (self.visit)(Line::Unread { may_be_request: true }),
        }
    }
}

/// Takes an array's items one by one, since a download can be larger than memory.
impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an array of log entries")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(object) = items.next_element()? {
            self.object(&object, None, 0);
        }
        Ok(())
    }
}
