//! The compiled rules of one robot, and the search for the one that decides.
//!
//! All patterns live in one arena. Rules with no inner `*` are sorted, so that a binary search on
//! their first bytes finds the longest prefix. The rest stand in order of precedence behind a
//! signature of their byte pairs, which rules most of them out with one instruction each.

mod build;
pub(crate) mod glob;

pub(crate) use build::Builder;

/// Which of several matching rules decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Precedence {
    /// The longest pattern; Allow wins a tie.
    Longest,
    /// The first in the file.
    First,
}

/// One compiled rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    /// The canonical pattern's place in the arena.
    start: u32,
    len: u32,
    /// For a literal rule, the longest other rule that is its prefix. For a wildcard rule, the
    /// length of the text before its first `*`.
    link: u32,
    /// The line number above eight bits of flags.
    line_and_flags: u32,
}

const ALLOW: u32 = 1;
/// The pattern ends in `$`.
const ANCHORED: u32 = 2;
/// The pattern's last byte is `$` or `*`, which counts for its length and is not compared.
const SUFFIXED: u32 = 4;
/// The pattern as the file wrote it follows in the arena, up to a line feed.
const RESPELT: u32 = 8;
const NO_LINK: u32 = u32::MAX;

impl Entry {
    #[inline]
    pub fn allows(&self) -> bool {
        self.has(ALLOW)
    }

    pub fn line(&self) -> u32 {
        self.line_and_flags >> 8
    }

    #[inline]
    fn has(&self, flag: u32) -> bool {
        self.line_and_flags & flag != 0
    }

    /// The pattern without its suffix.
    #[inline]
    fn body<'a>(&self, arena: &'a [u8]) -> &'a [u8] {
        &arena[self.start as usize..][..self.len as usize - usize::from(self.has(SUFFIXED))]
    }

    /// Greater wins. Of equal rules, the earlier one is reported.
    #[inline]
    fn rank(&self, precedence: Precedence) -> u64 {
        let strength = match precedence {
            Precedence::Longest => self.len << 1 | u32::from(self.allows()),
            Precedence::First => 0,
        };
        u64::from(strength) << 32 | u64::from(!self.line_and_flags)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Matcher {
    arena: Box<[u8]>,
    /// The literal rules, then the wildcard rules.
    entries: Box<[Entry]>,
    /// For each entry, its [`head`] or its [`glob::signature`].
    keys: Box<[u64]>,
    /// One bit for each first byte that a literal rule has after its slash.
    first_bytes: u64,
    literals: u32,
    precedence: Precedence,
}

impl Matcher {
    /// The rule that decides for `path`, which starts with `/`.
    #[inline]
    pub fn decide(&self, path: &[u8]) -> Option<&Entry> {
        let literal = self.best_literal(path);
        let floor = literal.map_or(0, |entry| entry.rank(self.precedence));
        match self.entries.get(self.literals as usize) {
            Some(strongest) if strongest.rank(self.precedence) > floor => {
                self.best_wildcard(path, floor).or(literal)
            }
            _ => literal,
        }
    }

    #[inline]
    fn best_literal(&self, path: &[u8]) -> Option<&Entry> {
        let literals = self.literals as usize;
        let (entries, heads) = (&self.entries[..literals], &self.keys[..literals]);
        let path_head = head(path);
        let mut at = 0;
        if self.first_bytes & first_byte_bit(path_head) != 0 {
            let mut end = heads.partition_point(|&head| head <= path_head);
            if end > 1 && heads[end - 1] == path_head {
                let start = heads[..end].partition_point(|&head| head < path_head);
                end = start
                    + entries[start..end].partition_point(|entry| entry.body(&self.arena) <= path);
            }
            at = end.wrapping_sub(1);
        }
        // Every rule that is a prefix of the path is one of this entry's prefixes, or the entry.
        // `Builder` dropped those that a prefix outranks, so the first match is the best.
        loop {
            let entry = entries.get(at)?;
            let body = entry.body(&self.arena);
            if is_prefix(body, heads[at], path, path_head)
                && (!entry.has(ANCHORED) || body.len() == path.len())
            {
                return Some(entry);
            }
            at = entry.link as usize;
        }
    }

    fn best_wildcard(&self, path: &[u8], floor: u64) -> Option<&Entry> {
        let literals = self.literals as usize;
        let absent = !glob::signature(path);
        for (signatures, entries) in
            self.keys[literals..].chunks(32).zip(self.entries[literals..].chunks(32))
        {
            let mut candidates = signatures
                .iter()
                .rev()
                .fold(0u32, |bits, signature| bits << 1 | u32::from(signature & absent == 0));
            while candidates != 0 {
                let entry = &entries[candidates.trailing_zeros() as usize];
                if entry.rank(self.precedence) <= floor {
                    return None;
                }
                if glob::matches_from(
                    entry.body(&self.arena),
                    entry.link as usize,
                    entry.has(ANCHORED),
                    path,
                ) {
                    return Some(entry);
                }
                candidates &= candidates - 1;
            }
        }
        None
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The pattern in canonical form.
    pub fn pattern(&self, entry: &Entry) -> &[u8] {
        &self.arena[entry.start as usize..][..entry.len as usize]
    }

    /// The pattern as the file wrote it, after any repair.
    pub fn written(&self, entry: &Entry) -> &[u8] {
        if !entry.has(RESPELT) {
            return self.pattern(entry);
        }
        let rest = &self.arena[(entry.start + entry.len) as usize..];
        &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]
    }

    pub fn heap_bytes(&self) -> usize {
        self.arena.len() + size_of_val(&*self.entries) + size_of_val(&*self.keys)
    }
}

/// The eight bytes after the leading slash, padded with zeros, as a number that sorts as they do.
#[inline]
fn head(path: &[u8]) -> u64 {
    let rest = path.get(1..).unwrap_or_default();
    match (rest.first_chunk::<8>(), rest.first_chunk::<4>(), rest.last_chunk::<4>()) {
        (Some(eight), ..) => u64::from_be_bytes(*eight),
        (None, Some(first), Some(last)) => {
            u64::from(u32::from_be_bytes(*first)) << 32
                | u64::from(u32::from_be_bytes(*last)) << (64 - 8 * rest.len())
        }
        _ => rest
            .iter()
            .zip([56, 48, 40])
            .fold(0, |head, (&byte, shift)| head | u64::from(byte) << shift),
    }
}

#[inline]
fn first_byte_bit(head: u64) -> u64 {
    1 << (head >> 56 & 63)
}

/// Whether `path` starts with `body`. Their heads settle it unless `body` is longer than a head.
#[inline]
fn is_prefix(body: &[u8], body_head: u64, path: &[u8], path_head: u64) -> bool {
    let shared = ((body_head ^ path_head).leading_zeros() / 8) as usize;
    body.len() <= shared + 1 || (shared == 8 && path.starts_with(body))
}
