//! Tab-separated rows. Some writers quote cells as in CSV and others never do, so a quote counts
//! only where it closes properly. Anywhere else it is a character of its cell.

use std::collections::VecDeque;
use std::io;

use csv::ByteRecord;

use super::read::Input;
use super::read::is_url;
use doorsign_io::{LONGEST_LINE, Lines};

pub(super) type CellsAndText = (ByteRecord, Option<Vec<u8>>);

pub(super) struct Tabs {
    input: Lines<Input>,
    /// Lines that were read in search of a closing quote.
    ahead: VecDeque<Vec<u8>>,
    /// How many cells a row has, and which is its URL, once that is known.
    pub shape: (usize, usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    CellStart,
    Bare,
    Open,
    Closed,
    Broken,
}

fn scan(start: Quoting, line: &[u8]) -> Quoting {
    use Quoting::{Bare, Broken, CellStart, Closed, Open};
    line.iter().fold(start, |state, byte| match (state, byte) {
        (CellStart | Closed, b'"') => Open,
        (Open, b'"') => Closed,
        (Open, _) => Open,
        (CellStart | Bare | Closed, b'\t') => CellStart,
        (CellStart | Bare, _) => Bare,
        (Closed | Broken, _) => Broken,
    })
}

pub(super) fn split(line: &[u8]) -> ByteRecord {
    line.split(|&byte| byte == b'\t').collect()
}

/// For text whose quotes all close properly.
fn unquote(text: &[u8]) -> ByteRecord {
    let (mut cells, mut cell, mut state) = (ByteRecord::new(), Vec::new(), Quoting::CellStart);
    for &byte in text {
        let before = std::mem::replace(&mut state, Quoting::Broken);
        state = scan(before, &[byte]);
        match (before, state) {
            (_, Quoting::CellStart) => cells.push_field(&std::mem::take(&mut cell)),
            (Quoting::CellStart, Quoting::Open) | (_, Quoting::Closed) => {}
            _ => cell.push(byte),
        }
    }
    cells.push_field(&cell);
    cells
}

impl Tabs {
    pub fn new(input: Input) -> Self {
        Self { input: Lines::new(input), ahead: VecDeque::new(), shape: (0, 0) }
    }

    /// Gives false if the input ends before that many lines.
    fn look_ahead(&mut self, lines: usize) -> io::Result<bool> {
        let mut line = Vec::new();
        if self.ahead.len() < lines && self.input.read(&mut line)?.is_some() {
            self.ahead.push_back(line);
        }
        Ok(self.ahead.len() >= lines)
    }

    fn is_row(&self, line: &[u8]) -> bool {
        let ((width, url), cells) = (self.shape, line.split(|&byte| byte == b'\t'));
        cells.clone().count() >= width && cells.clone().nth(url).is_some_and(is_url)
    }

    /// How many of the next lines belong to `first`, which ends within quotes, if they ever close.
    fn continuation(&mut self, first: &[u8]) -> io::Result<Option<usize>> {
        let (is_whole, mut lines, mut bytes) = (self.is_row(first), 0, 0);
        while bytes < LONGEST_LINE && self.look_ahead(lines + 1)? {
            let line = &self.ahead[lines];
            (lines, bytes) = (lines + 1, bytes + line.len() + 32);
            match scan(Quoting::Open, line) {
                Quoting::Broken => break,
                state if self.is_row(line) && (is_whole || state == Quoting::Open) => break,
                Quoting::Open => {}
                _ => return Ok(Some(lines)),
            }
        }
        Ok(None)
    }

    /// A row's cells, and its text if that has a quote, since writing the cells would change it.
    pub fn next(&mut self) -> io::Result<Option<CellsAndText>> {
        self.look_ahead(1)?;
        let Some(mut text) = self.ahead.pop_front() else { return Ok(None) };
        let bare = split(&text);
        if !text.contains(&b'"') {
            return Ok(Some((bare, None)));
        }
        let cells = match scan(Quoting::CellStart, &text) {
            Quoting::Broken => bare,
            Quoting::Open => match self.continuation(&text)? {
                Some(lines) => {
                    self.ahead
                        .drain(..lines)
                        .for_each(|line| text.extend(b"\n".iter().chain(&line)));
                    unquote(&text)
                }
                None => bare,
            },
            _ => Some(unquote(&text))
                .filter(|cells| cells.len() == self.shape.0 || bare.len() != self.shape.0)
                .unwrap_or(bare),
        };
        Ok(Some((cells, Some(text))))
    }
}
