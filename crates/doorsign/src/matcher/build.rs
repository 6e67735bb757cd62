//! From one robot's rule lines to a [`Matcher`].

use super::list::{self, ALLOW, ANCHORED, HEAD_BYTES, List, RESPELT, SUFFIXED, WILD};
use super::{Matcher, Precedence};
use crate::canonical;
use crate::dialect::Choices;
use crate::syntax::{Key, Record, Spelling};

#[inline(always)]
fn has_star(body: &[u8]) -> bool {
    body.get(1) == Some(&b'*') || memchr::memchr(b'*', body).is_some()
}

pub(crate) struct Builder {
    choices: Choices,
    bytes: Vec<u8>,
    count: u32,
    /// The last pattern that had to be brought to canonical form.
    respelt: Vec<u8>,
}

impl Builder {
    /// Room for `rules` rules whose values take `bytes` in all.
    pub fn with_capacity(choices: Choices, rules: usize, bytes: usize) -> Self {
        let bytes = Vec::with_capacity(bytes + rules * HEAD_BYTES);
        Self { choices, bytes, count: 0, respelt: Vec::new() }
    }

    #[inline(always)]
    pub fn add(&mut self, record: &Record, value: &[u8]) {
        // Every path starts with a slash, so other patterns match nothing.
        if !(value.starts_with(b"/") || (value.starts_with(b"*") && self.choices.modern)) {
            if self.choices.precedence == Precedence::LongestText
                && value.is_empty()
                && record.key == Key::Disallow
            {
                self.push_with_written(&Record { key: Key::Allow, ..*record }, b"/", value);
            }
            return;
        }
        let may_add_directory = self.choices.google_faults && record.key == Key::Allow;
        if self.choices.modern && record.spelling != Spelling::Unknown && !may_add_directory {
            self.push(record, value, 0);
        } else {
            self.add_respelt(record, value, may_add_directory);
        }
    }

    #[inline(never)]
    fn add_respelt(&mut self, record: &Record, value: &[u8], may_add_directory: bool) {
        let mut pattern = std::mem::take(&mut self.respelt);
        pattern.clear();
        if !self.choices.modern {
            canonical::push_path(value, &mut pattern);
        } else if self.choices.google_faults {
            canonical::push_google_pattern(value, &mut pattern);
        } else {
            canonical::push_pattern(value, &mut pattern);
        }
        self.push_with_written(record, &pattern, value);
        // For Google, `Allow: /a/index.html` also allows `/a/`.
        if may_add_directory
            && let Some(slash) = memchr::memrchr(b'/', &pattern)
            && pattern[slash..].starts_with(b"/index.htm")
        {
            self.push_with_written(record, &[&pattern[..=slash], b"$"].concat(), value);
        }
        self.respelt = pattern;
    }

    fn push_with_written(&mut self, record: &Record, pattern: &[u8], written: &[u8]) {
        let is_respelt = pattern != written;
        self.push(record, pattern, if is_respelt { RESPELT } else { 0 });
        if is_respelt {
            self.bytes.extend_from_slice(written);
            self.bytes.push(b'\n');
        }
    }

    #[inline(always)]
    fn push(&mut self, record: &Record, pattern: &[u8], mut flags: u32) {
        flags |= if record.key == Key::Allow { ALLOW } else { 0 };
        if record.spelling != Spelling::Literal || flags & RESPELT != 0 {
            let (suffix, body) = match pattern {
                [body @ .., b'$'] => (ANCHORED | SUFFIXED, body),
                [_, .., b'*'] => (SUFFIXED, &pattern[..pattern.len() - 1]),
                _ => (0, pattern),
            };
            flags |= suffix | if has_star(body) { WILD } else { 0 };
        }
        list::push(&mut self.bytes, record.line, flags, pattern);
        self.count += 1;
    }

    pub fn finish(self) -> Matcher {
        let Self { choices: Choices { precedence, .. }, bytes, count, .. } = self;
        Matcher::new(List { bytes: bytes.into(), count, precedence })
    }
}
