//! Non-ASCII words after an ASCII value. Tutorials print `Disallow: /admin/ 后台` and owners copy
//! it, but `Disallow: /catalog/iPhone чехлы/` is one path.

use super::certain::leading_invisible;
use super::{Directive, Edit};
use crate::bytes::{is_space, trim_range};
use crate::syntax::Key;
use crate::url::is_page_or_media_extension;

/// Where the words cannot be the end of a path.
pub(super) fn certain(directive: &Directive<'_>) -> Option<Edit> {
    let (value, words, edit) = split(directive)?;
    let holds_path =
        directive.key.is_rule() || matches!(directive.key, Key::Sitemap | Key::License);
    (!holds_path || ends_as_a_path(value) || is_sentence(words)).then_some(edit)
}

/// Where they could be, but do not look it: `/admin 后台`.
pub(super) fn likely(directive: &Directive<'_>) -> Option<Edit> {
    let (_, words, edit) = split(directive)?;
    (!ends_as_a_path(words) && certain(directive).is_none()).then_some(edit)
}

fn ends_as_a_path(text: &[u8]) -> bool {
    let extension = memchr::memrchr(b'.', text).map(|dot| &text[dot + 1..]);
    matches!(text, [.., b'/' | b'*' | b'$']) || extension.is_some_and(is_page_or_media_extension)
}

/// Whether the words explain a rule, as a title in a path does not.
fn is_sentence(words: &[u8]) -> bool {
    /// "This", "forbid", "allow", "means", "crawl" and the like, and the endings of sentences.
    const SIGNS: &str = "这 這 禁止 允许 允許 表示 不要 不让 抓取 爬取 屏蔽 。 ます です しない 니다 \
        запрещ запрет разреша закрыва индексац индексир";
    /// In scripts without spaces. Few titles are as long.
    const CHARACTERS: usize = 14;
    const WORDS: usize = 6;

    if ends_as_a_path(words) {
        return false;
    }
    let Ok(text) = str::from_utf8(words) else {
        // GBK and its like take two bytes for a character, and leave no space between words.
        return words.iter().filter(|byte| !byte.is_ascii()).count() >= 2 * 10;
    };
    let text = text.to_lowercase();
    let count = text.split_whitespace().count();
    let unspaced = text.chars().filter(|&letter| letter >= '\u{3000}').count();
    let explains = SIGNS.split(' ').any(|sign| text.contains(sign)) || text.ends_with(['.', '!']);
    text.starts_with("//")
        || count >= WORDS
        || unspaced >= CHARACTERS
        || (explains && (count >= 3 || unspaced >= 4))
}

/// The value before the words, the words, and the edit that makes them a comment.
fn split<'a>(directive: &Directive<'a>) -> Option<(&'a [u8], &'a [u8], Edit)> {
    let value = directive.value;
    let foreign = value.iter().position(|byte| !byte.is_ascii())?;
    if crate::schedule::ScheduleEntry::parse(directive.key, value).is_some() {
        // The dash of "01:00 – 08:00" is no prose.
        return None;
    }
    let wide_space = if value[foreign..].starts_with(b"\xA1\xA1") {
        2
    } else {
        leading_invisible(&value[foreign..])
    };
    let is_spacing = |text: &[u8]| {
        text.utf8_chunks()
            .any(|chunk| chunk.valid().contains(char::is_whitespace) || !chunk.invalid().is_empty())
    };
    let (end, prose) = if is_spacing(&value[foreign..foreign + wide_space]) {
        (foreign, foreign + wide_space)
    } else {
        let space = value[..foreign].iter().rposition(|&byte| is_space(byte))?;
        (space, space + 1)
    };
    // The prose may open with a bracket or a dash, but not with an ASCII word or a second path.
    let opening = &value[prose..];
    let punctuation = opening.iter().take_while(|byte| byte.is_ascii_punctuation()).count();
    let is_path =
        matches!(opening, [b'*', ..]) || (opening.starts_with(b"/") && !opening.starts_with(b"//"));
    let kept = value_before_dashes(&value[..end]);
    let is_prose = !is_path && !opening.get(punctuation)?.is_ascii() && kept > 0;
    let span = if kept < trim_range(value, 0..end).end { kept..kept + 1 } else { kept..prose };
    is_prose.then_some((&value[..kept], opening, directive.edit(span, " # ")?))
}

/// The length of `text` without trailing spaces and a last word such as `-` or `//`.
fn value_before_dashes(text: &[u8]) -> usize {
    let text = &text[..trim_range(text, 0..text.len()).end];
    match text.iter().rposition(|&byte| is_space(byte)) {
        Some(space) if matches!(&text[space + 1..], b"-" | b"--" | b"//" | b";") => {
            trim_range(text, 0..space).end
        }
        _ => text.len(),
    }
}
