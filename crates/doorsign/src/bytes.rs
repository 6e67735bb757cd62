//! Small helpers for text that is bytes.

use std::ops::Range;

/// ASCII white space, the vertical tab included.
#[inline]
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// `range` of `text` without the white space at its ends.
#[inline]
pub(crate) fn trim_range(text: &[u8], Range { mut start, mut end }: Range<usize>) -> Range<usize> {
    while end > start && is_space(text[end - 1]) {
        end -= 1;
    }
    while start < end && is_space(text[start]) {
        start += 1;
    }
    start..end
}

pub(crate) fn trim(text: &[u8]) -> &[u8] {
    &text[trim_range(text, 0..text.len())]
}

pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(|&byte| is_space(byte)).filter(|word| !word.is_empty())
}

#[inline]
pub(crate) fn starts_with_ignoring_case(text: &[u8], prefix: &[u8]) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

pub(crate) fn find_ignoring_case(text: &[u8], part: &[u8]) -> Option<usize> {
    if part.len() > text.len() {
        return None;
    }
    memchr::memmem::find(&text.to_ascii_lowercase(), &part.to_ascii_lowercase())
}

pub(crate) fn lossy(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}

/// The start of a text that someone else wrote, fit for a message: at most 48 characters, quoted,
/// with control characters escaped.
///
/// ```
/// assert_eq!(doorsign::excerpt(b" a\x1B[0m "), r#""a\u{1b}[0m""#);
/// ```
pub fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 48;
    let start = lossy(&text[..text.len().min(4 * LONGEST + 4)]);
    let mut characters = start.trim().chars();
    let shown: String = characters.by_ref().take(LONGEST).collect();
    format!("{:?}", if characters.next().is_some() { shown + "…" } else { shown })
}
