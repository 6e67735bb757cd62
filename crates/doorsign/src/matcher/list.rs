//! One robot's rules in the file's order, in one run of bytes.
//!
//! Each has a head of four bytes, with its line, its pattern's length and its flags, and then its
//! canonical pattern. With [`FAR`], the length and the line follow the head instead. With [`RESPELT`],
//! the pattern as it was written and a line feed follow the pattern.

use std::num::NonZeroU32;

use super::{Path, Precedence, glob};

/// The pattern ends in `$`.
pub(super) const ANCHORED: u32 = 1;
/// The pattern's last byte is `$` or `*`, which counts for its length and is not compared.
pub(super) const SUFFIXED: u32 = 2;
/// The file wrote the pattern otherwise.
pub(super) const RESPELT: u32 = 4;
/// It has a `*` before its end.
pub(super) const WILD: u32 = 8;
/// Its line or its length is too large for the head.
const FAR: u32 = 16;
/// The highest flag, so that with the length above it, it breaks a tie.
pub(super) const ALLOW: u32 = 32;
const FLAG_BITS: u32 = 6;
const LINE_SHIFT: u32 = FLAG_BITS + 8;
pub(super) const HEAD_BYTES: usize = 4;

/// One rule of a [`List`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Entry {
    /// Where its pattern starts.
    start: NonZeroU32,
    length_and_flags: u32,
}

impl Entry {
    #[inline]
    pub fn allows(self) -> bool {
        self.has(ALLOW)
    }

    #[inline]
    pub(super) fn has(self, flag: u32) -> bool {
        self.length_and_flags & flag != 0
    }

    #[inline]
    fn start(self) -> usize {
        self.start.get() as usize
    }

    #[inline]
    fn len(self) -> usize {
        (self.length_and_flags >> FLAG_BITS) as usize
    }

    #[inline]
    pub(super) fn body_len(self) -> usize {
        self.len() - usize::from(self.has(SUFFIXED))
    }
}

/// Appends a rule. With [`RESPELT`], its caller adds the rest.
#[inline(always)]
pub(super) fn push(bytes: &mut Vec<u8>, line: u32, flags: u32, pattern: &[u8]) {
    let length = pattern.len() as u32;
    if length <= u8::MAX.into() && line <= u32::MAX >> LINE_SHIFT {
        bytes.extend_from_slice(&(line << LINE_SHIFT | length << FLAG_BITS | flags).to_le_bytes());
    } else {
        bytes.extend_from_slice([flags | FAR, length, line].map(u32::to_le_bytes).as_flattened());
    }
    bytes.extend_from_slice(pattern);
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct List {
    pub bytes: Box<[u8]>,
    pub count: u32,
    pub precedence: Precedence,
}

impl List {
    pub fn len(&self) -> usize {
        self.count as usize
    }

    #[inline(always)]
    fn number_at(&self, at: usize) -> u32 {
        u32::from_le_bytes(self.bytes[at..at + 4].try_into().expect("the length is 4"))
    }

    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let head = (at < self.bytes.len()).then(|| self.number_at(at))?;
            let (length_and_flags, start) = match head & FAR {
                0 => (head % (1 << LINE_SHIFT), at + HEAD_BYTES),
                _ => (self.number_at(at + 4) << FLAG_BITS | head, at + HEAD_BYTES + 8),
            };
            let entry = Entry { start: NonZeroU32::new(start as u32)?, length_and_flags };
            at = start + entry.len();
            if entry.has(RESPELT) {
                at += self.written(entry).len() + 1;
            }
            Some(entry)
        })
    }

    /// The rule that decides, found by trying each.
    pub fn scan(&self, path: Path<'_>) -> Option<Entry> {
        let matches = |&entry: &Entry| {
            glob::body_matches(self.body(entry), entry.has(WILD), entry.has(ANCHORED), path)
        };
        self.entries().filter(matches).max_by_key(|&entry| self.rank(entry))
    }

    /// Greater wins. Of equal rules, the earlier one is reported.
    #[inline]
    pub fn rank(&self, entry: Entry) -> u64 {
        let strength = match self.precedence {
            Precedence::Longest => entry.length_and_flags / ALLOW,
            Precedence::LongestText => self.strength_of_text(entry),
            Precedence::First => 0,
        };
        u64::from(strength) << 32 | u64::from(!entry.start.get())
    }

    #[cold]
    fn strength_of_text(&self, entry: Entry) -> u32 {
        let stars = memchr::memchr_iter(b'*', self.body(entry)).count();
        2 * (entry.body_len() - stars) as u32 + u32::from(entry.allows())
    }

    pub fn line(&self, entry: Entry) -> u32 {
        self.number_at(entry.start() - 4) >> if entry.has(FAR) { 0 } else { LINE_SHIFT }
    }

    pub fn pattern(&self, entry: Entry) -> &[u8] {
        &self.bytes[entry.start()..][..entry.len()]
    }

    /// The pattern without its suffix.
    #[inline]
    pub fn body(&self, entry: Entry) -> &[u8] {
        self.body_as_path(entry).bytes()
    }

    #[inline]
    pub fn body_as_path(&self, entry: Entry) -> Path<'_> {
        let start = entry.start();
        Path { text: &self.bytes[..start + entry.body_len()], start }
    }

    pub fn written(&self, entry: Entry) -> &[u8] {
        if !entry.has(RESPELT) {
            return self.pattern(entry);
        }
        let rest = &self.bytes[entry.start() + entry.len()..];
        &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]
    }

    pub fn heap_bytes(&self) -> usize {
        self.bytes.len()
    }
}
