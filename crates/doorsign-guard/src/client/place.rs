//! Where in a header a word counts as the robot's name.

use std::collections::BTreeSet;

/// What divides a header's words.
const SEPARATORS: [char; 7] = [' ', '(', ')', ';', ',', '[', ']'];

/// Where a name counts. The commoner a word, the fewer the places.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// As any word, unless it follows `like` or `with`.
    Anywhere,
    /// First, after `compatible;`, or as a part of its own in a browser's header.
    Part,
    /// The same, but in a browser's header only with a version or at the end. Never on a device.
    Product,
    /// First, or after `compatible;`. Never on a device.
    Front,
    /// As the start of any word, before a hyphen.
    Stem,
}

/// Names in lower case that count in the same places.
#[derive(Debug, Clone)]
pub struct NameSet {
    /// Where they count.
    pub place: Place,
    names: BTreeSet<String>,
}

impl NameSet {
    /// A set with no names.
    pub fn new(place: Place) -> Self {
        Self { place, names: BTreeSet::new() }
    }

    /// Adds a name, in any letter case.
    pub fn insert(&mut self, name: &str) {
        self.names.insert(name.to_ascii_lowercase());
    }

    /// Whether it has this name, in any letter case.
    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(&name.to_ascii_lowercase())
    }

    /// The names, sorted.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Where the first of them starts in a header that is in lower case, and the longest one there.
    pub fn find(&self, header: &str) -> Option<(usize, &str)> {
        if self.names.is_empty() {
            return None;
        }
        let last_mark = header.rfind(['/', ';', '(', ')', '@']);
        let name_at = |at: usize| {
            let ends = |name: &&str| self.may_end(header, at + name.len(), last_mark);
            Some((at, self.starting(&header[at..]).filter(ends).last()?))
        };
        let starts = || header.match_indices(SEPARATORS).map(|(at, _)| at + 1);
        let first = name_at(0);
        if matches!(self.place, Place::Anywhere | Place::Stem) {
            let compares = |at: usize| ends_with_one_of(&header[..at], &["like ", "with "]);
            return first.or_else(|| starts().filter(|&at| !compares(at)).find_map(name_at));
        }
        let is_compatible =
            |&at: &usize| ends_with_one_of(&header[..at], &["compatible;", "compatible; "]);
        let is_part = |&at: &usize| match self.place {
            Place::Part => starts_part(&header[..at]),
            Place::Product => starts_part(&header[..at]) && is_product(&header[at..]),
            Place::Anywhere | Place::Front | Place::Stem => false,
        };
        first.or_else(|| starts().filter(is_compatible).find_map(name_at)).or_else(|| {
            header.starts_with("mozilla").then(|| starts().filter(is_part).find_map(name_at))?
        })
    }

    /// The names with which `text` starts, shortest first.
    fn starting<'a>(&'a self, text: &str) -> impl Iterator<Item = &'a str> {
        use std::ops::Bound::{Included, Unbounded};

        let word = text.find(|next: char| !next.is_ascii_alphanumeric()).unwrap_or(text.len());
        let ends = text.char_indices().map(|(at, next)| at + next.len_utf8());
        let starts = ends.skip(word.saturating_sub(1)).map(|end| &text[..end]);
        let nearest = starts.map_while(|start| {
            let name = self.names.range::<str, _>((Included(start), Unbounded)).next()?;
            name.starts_with(start).then_some((&**name, start.len()))
        });
        nearest.filter_map(|(name, length)| (name.len() == length).then_some(name))
    }

    /// In `Shopco Test Spider` the name goes on. In `Xenu Link Sleuth/1.3` the first word is one.
    fn may_end(&self, header: &str, at: usize, last_mark: Option<usize>) -> bool {
        if self.place == Place::Stem {
            return header[at..].starts_with('-');
        }
        match header[at..].strip_prefix(' ').filter(|_| self.place != Place::Anywhere) {
            Some(rest) => {
                rest.strip_prefix('v')
                    .unwrap_or(rest)
                    .starts_with(|next: char| next.is_ascii_digit())
                    || last_mark > Some(at)
            }
            None => header[at..]
                .chars()
                .next()
                .is_none_or(|next| matches!(next, '/' | '+') || SEPARATORS.contains(&next)),
        }
    }
}

fn ends_with_one_of(text: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| text.ends_with(ending))
}

/// Whether punctuation or a version comes before a word, and not the start of a longer name.
fn starts_part(before: &str) -> bool {
    let is_mark = |last: char| "();,".contains(last);
    match before.strip_suffix(' ') {
        Some(before) => before.ends_with(|last: char| is_mark(last) || last.is_ascii_digit()),
        None => before.ends_with(is_mark),
    }
}

fn is_product(rest: &str) -> bool {
    rest.find(['/', ' ', '(', ')', ';', ',']).is_none_or(|end| rest[end..].starts_with('/'))
}
