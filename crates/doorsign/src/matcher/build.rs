//! From one robot's rule lines to a [`Matcher`].

use std::cmp::Reverse;

use super::{
    ALLOW, ANCHORED, Entry, Matcher, NO_LINK, Precedence, RESPELT, SUFFIXED, first_byte_bit, glob,
    head,
};
use crate::canonical;
use crate::dialect::Choices;
use crate::simd;
use crate::syntax::{Key, Record};

pub(crate) struct Builder {
    choices: Choices,
    arena: Vec<u8>,
    literals: Vec<(u64, Entry)>,
    wildcards: Vec<(u64, Entry)>,
}

impl Builder {
    /// Room for `rules` rules whose values take `bytes` in all.
    pub fn with_capacity(choices: Choices, rules: usize, bytes: usize) -> Self {
        Self {
            choices,
            arena: Vec::with_capacity(bytes),
            literals: Vec::with_capacity(rules),
            wildcards: Vec::new(),
        }
    }

    #[inline]
    pub fn add(&mut self, record: &Record, value: &[u8]) {
        // Every path starts with a slash, so other patterns match nothing.
        if !(value.starts_with(b"/") || (value.starts_with(b"*") && self.choices.modern)) {
            return;
        }
        let start = self.arena.len();
        if !self.choices.modern {
            canonical::push_path(value, &mut self.arena);
        } else if record.canonical {
            self.arena.extend_from_slice(value);
            self.file(record, start, value, 0);
            return self.add_directory_of_index_page(record, start, value.len(), value);
        } else if self.choices.google_faults {
            canonical::push_google_pattern(value, &mut self.arena);
        } else {
            canonical::push_pattern(value, &mut self.arena);
        }
        let length = self.arena.len() - start;
        self.file_respelt(record, start, value);
        self.add_directory_of_index_page(record, start, length, value);
    }

    /// For Google, `Allow: /a/index.html` also allows `/a/`.
    #[inline]
    fn add_directory_of_index_page(
        &mut self,
        record: &Record,
        start: usize,
        length: usize,
        value: &[u8],
    ) {
        if self.choices.google_faults
            && record.key == Key::Allow
            && let pattern = &self.arena[start..start + length]
            && let Some(slash) = memchr::memrchr(b'/', pattern)
            && pattern[slash..].starts_with(b"/index.htm")
        {
            let copy = self.arena.len();
            self.arena.extend_from_within(start..=start + slash);
            self.arena.push(b'$');
            self.file_respelt(record, copy, value);
        }
    }

    /// Files the pattern at the end of the arena, keeping `written` too if that differs.
    fn file_respelt(&mut self, record: &Record, start: usize, written: &[u8]) {
        let arena = std::mem::take(&mut self.arena);
        let respelt = &arena[start..] != written;
        self.file(record, start, &arena[start..], if respelt { RESPELT } else { 0 });
        self.arena = arena;
        if respelt {
            self.arena.extend_from_slice(written);
            self.arena.push(b'\n');
        }
    }

    #[inline]
    fn file(&mut self, record: &Record, start: usize, pattern: &[u8], mut flags: u32) {
        flags |= if record.key == Key::Allow { ALLOW } else { 0 };
        flags |= match pattern {
            [.., b'$'] => ANCHORED | SUFFIXED,
            [_, .., b'*'] => SUFFIXED,
            _ => 0,
        };
        let body = &pattern[..pattern.len() - usize::from(flags & SUFFIXED != 0)];
        let star = simd::find(body, 0, |bytes| bytes.equal(b'*'));
        let entry = |link| Entry {
            start: start as u32,
            len: pattern.len() as u32,
            link,
            line_and_flags: record.line << 8 | flags,
        };
        if star == body.len() {
            self.literals.push((head(body), entry(NO_LINK)));
        } else {
            self.wildcards.push((glob::pattern_signature(body), entry(star as u32)));
        }
    }

    pub fn finish(self) -> Matcher {
        let Self { choices: Choices { precedence, .. }, arena, mut literals, mut wildcards } = self;
        literals.sort_unstable_by(|(left_head, left), (right_head, right)| {
            let order = |entry: &Entry| {
                (entry.body(&arena), entry.has(ANCHORED), Reverse(entry.rank(precedence)))
            };
            left_head.cmp(right_head).then_with(|| order(left).cmp(&order(right)))
        });
        link_prefixes(&mut literals, &arena, precedence);
        wildcards.sort_unstable_by_key(|(_, entry)| Reverse(entry.rank(precedence)));

        let all = || literals.iter().chain(&wildcards);
        Matcher {
            entries: all().map(|&(_, entry)| entry).collect(),
            keys: all().map(|&(key, _)| key).collect(),
            first_bytes: literals.iter().fold(0, |bits, &(head, _)| bits | first_byte_bit(head)),
            literals: literals.len() as u32,
            arena: arena.into(),
            precedence,
        }
    }
}

/// Links each of the sorted rules to its longest prefix, and drops those that it outranks.
fn link_prefixes(literals: &mut Vec<(u64, Entry)>, arena: &[u8], precedence: Precedence) {
    let mut kept = 0usize;
    for at in 0..literals.len() {
        let (head, mut entry) = literals[at];
        let body = entry.body(arena);
        let mut link = kept.checked_sub(1).map_or(NO_LINK, |previous| previous as u32);
        let outranked = loop {
            let Some((other_head, other)) = literals.get(link as usize) else { break false };
            let other_body = other.body(arena);
            let covers = if other.has(ANCHORED) {
                body == other_body
            } else {
                super::is_prefix(other_body, *other_head, body, head)
            };
            if covers {
                break other.rank(precedence) >= entry.rank(precedence);
            }
            link = other.link;
        };
        if !outranked {
            entry.link = link;
            literals[kept] = (head, entry);
            kept += 1;
        }
    }
    literals.truncate(kept);
}
