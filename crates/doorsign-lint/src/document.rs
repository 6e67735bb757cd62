//! A file that is changed line by line, with every other byte kept.

use std::collections::BTreeMap;

use doorsign::MAX_ROBOTS_BYTES;
use doorsign::syntax::{Change, Line, Mend, Text};

use crate::Error;

#[derive(Clone)]
pub(crate) struct Document {
    /// In UTF-8 if the file was in UTF-16, and without a byte order mark.
    pub text: Vec<u8>,
    has_utf8_bom: bool,
    pub was_utf16: bool,
    /// An edit for a named robot changes the groups that it shares, and does not take it out of them.
    pub keeps_groups: bool,
}

/// Changes to lines, by their numbers before any of them is made. Texts may hold LF.
#[derive(Default)]
pub(crate) struct Patch(BTreeMap<u32, LinePatch>);

#[derive(Default)]
pub(crate) struct LinePatch {
    pub above: Vec<Vec<u8>>,
    /// What takes the line's place. No text removes it.
    pub instead: Option<Vec<Vec<u8>>>,
    pub below: Vec<Vec<u8>>,
}

impl LinePatch {
    pub fn add(&mut self, mend: &Mend) {
        let text = mend.text.clone();
        match mend.change {
            Change::Replace => self.instead = Some(vec![text]),
            Change::InsertAbove => self.above.push(text),
            Change::InsertBelow => self.below.push(text),
        }
    }

    /// What takes the place of a line of `text`, up to its line end. `None` if the line goes.
    pub fn render(self, text: &[u8], line: &Line, usual_end: &[u8]) -> Option<Vec<u8>> {
        let own = self.instead.unwrap_or_else(|| vec![text[line.span.clone()].to_vec()]);
        let texts = [self.above, own, self.below].concat();
        let pieces: Vec<&[u8]> =
            texts.iter().flat_map(|text| text.split(|&byte| byte == b'\n')).collect();
        let own_end = &text[line.span.end..line.next];
        (!pieces.is_empty())
            .then(|| pieces.join(if own_end.is_empty() { usual_end } else { own_end }))
    }
}

/// The line end that `text` starts with.
pub(crate) fn usual_line_end(text: &[u8]) -> &[u8] {
    let first = Line::all(text).next().map(|line| &text[line.span.end..line.next]);
    first.filter(|end| !end.is_empty()).unwrap_or(b"\n")
}

impl Patch {
    pub fn at(&mut self, line: u32) -> &mut LinePatch {
        self.0.entry(line).or_default()
    }
}

impl Document {
    pub fn new(file: &[u8]) -> Result<Self, Error> {
        if file.len() > MAX_ROBOTS_BYTES {
            return Err(Error::TooLarge);
        }
        let text = Text::new(file);
        Ok(Self {
            keeps_groups: false,
            was_utf16: text.is_utf16(),
            has_utf8_bom: text.bom.is_some() && !text.is_utf16(),
            text: text.bytes.into_owned(),
        })
    }

    /// The file as it stands. Reading it gives [`text`](Self::text), line for line.
    pub fn bytes(&self) -> Vec<u8> {
        [if self.has_utf8_bom { &b"\xEF\xBB\xBF"[..] } else { b"" }, &self.text].concat()
    }

    /// The file to save, unless nothing could read all of it again.
    pub fn finish(&self) -> Result<Vec<u8>, Error> {
        Some(self.bytes())
            .filter(|file| file.len() <= MAX_ROBOTS_BYTES)
            .ok_or(Error::WouldBeTooLarge)
    }

    pub fn apply(&mut self, Patch(mut patches): Patch) {
        let (usual_end, mut out) =
            (usual_line_end(&self.text), Vec::with_capacity(self.text.len()));
        for (number, line) in (1..).zip(Line::all(&self.text)) {
            let Some(patch) = patches.remove(&number) else {
                out.extend_from_slice(&self.text[line.span.start..line.next]);
                continue;
            };
            if let Some(text) = patch.render(&self.text, &line, usual_end) {
                out.extend(text);
                out.extend_from_slice(&self.text[line.span.end..line.next]);
            }
        }
        self.text = out;
    }

    /// Adds lines at the end, after a blank one if they start a paragraph.
    pub fn append(&mut self, new_lines: &[Vec<u8>], as_paragraph: bool) {
        let end = usual_line_end(&self.text).to_vec();
        if let Some(last) = Line::all(&self.text).last() {
            let needs_blank = as_paragraph && !self.text[last.span.clone()].trim_ascii().is_empty();
            self.text.extend(
                end.repeat(usize::from(last.next == last.span.end) + usize::from(needs_blank)),
            );
        }
        new_lines.iter().for_each(|line| self.text.extend([line, &end[..]].concat()));
    }
}
