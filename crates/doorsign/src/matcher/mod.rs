//! The rules of one robot, and the search for the one that decides.
//!
//! Parsing only writes the patterns one after another ([`list`]), and the first few paths are held
//! against each in turn. After that, sorting pays: rules with no inner `*` are then found by a binary
//! search ([`literals`]), and the rest by the pieces that a path must hold ([`wildcards`]).

mod build;
pub(crate) mod glob;
mod index;
mod list;
mod literals;
mod path;
mod wildcards;

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::Rule;
use crate::syntax::Key;
pub(crate) use build::Builder;
use index::{Index, Linked};
pub(crate) use list::Entry;
use list::List;
pub(crate) use path::Path;

/// Sorting takes about as long as ten scans, and a policy that is asked thrice is often asked again.
const MOST_SCANS: u8 = 2;
const LONGEST_SCANNED_PATH: usize = 512;

/// Which of several matching rules decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Precedence {
    /// The longest pattern; Allow wins a tie (RFC 9309, 2.2.2).
    Longest,
    /// The same, but `*` and `$` do not count, and an empty Disallow is an Allow for `/`.
    LongestText,
    /// The first in the file.
    First,
}

#[derive(Debug)]
pub(crate) struct Matcher {
    list: List,
    scans: AtomicU8,
    index: OnceLock<Index>,
}

impl Matcher {
    fn new(list: List) -> Self {
        Self { list, scans: AtomicU8::new(0), index: OnceLock::new() }
    }

    /// The rule that decides for `path`.
    #[inline(always)]
    pub fn decide(&self, path: Path<'_>) -> Option<Entry> {
        match self.index.get() {
            Some(index) => index.search(&self.list, path, &mut 0),
            None => self.decide_early(path.text, path.start),
        }
    }

    #[cold]
    fn decide_early(&self, text: &[u8], start: usize) -> Option<Entry> {
        let path = Path { text, start };
        if path.bytes().len() <= LONGEST_SCANNED_PATH
            && self.scans.fetch_add(1, Relaxed) < MOST_SCANS
        {
            self.list.scan(path)
        } else {
            self.decide_counting(path, &mut 0)
        }
    }

    /// The same, adding to `work` about how many bytes were looked at.
    #[inline(never)]
    pub fn decide_counting(&self, path: Path<'_>, work: &mut usize) -> Option<Entry> {
        *work += 32 + path.bytes().len();
        self.index().search(&self.list, path, work)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.list))
    }

    pub fn wildcard_count(&self) -> usize {
        self.index().wildcard_count()
    }

    /// The rules, but for those that a shorter one always outranks.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.index().entries()
    }

    /// Greater wins, also among the matchers of one file.
    pub fn rank_in_file(&self, entry: Entry) -> (u64, std::cmp::Reverse<u32>) {
        (self.list.rank(entry) >> 32, std::cmp::Reverse(self.line(entry)))
    }

    pub fn line(&self, entry: Entry) -> u32 {
        self.list.line(entry)
    }

    /// The pattern in canonical form.
    pub fn pattern(&self, entry: Entry) -> &[u8] {
        self.list.pattern(entry)
    }

    pub fn rank(&self, entry: Entry) -> u64 {
        self.list.rank(entry)
    }

    /// The line as the file wrote it, after any repair.
    pub fn rule(&self, entry: Entry) -> Rule<'_> {
        let written = self.list.written(entry);
        // Only Yandex's reading keeps an empty Disallow, which there allows.
        let key = if entry.allows() && !written.is_empty() { Key::Allow } else { Key::Disallow };
        Rule::new(self.line(entry), key, written)
    }

    /// With the index, whether or not that is built yet.
    pub fn heap_bytes(&self) -> usize {
        self.list.heap_bytes() + self.list.len() * (size_of::<Linked>() + size_of::<u64>())
    }
}

impl Clone for Matcher {
    fn clone(&self) -> Self {
        Self { index: self.index.clone(), ..Self::new(self.list.clone()) }
    }
}

impl PartialEq for Matcher {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Eq for Matcher {}

impl Hash for Matcher {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.list.hash(state);
    }
}
