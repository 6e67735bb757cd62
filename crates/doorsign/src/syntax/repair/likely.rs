//! Repairs of lines that most likely, but not surely, mean something else than they say.

use super::{Directive, Edit, Repair, ValueRepair};
use crate::bytes::{is_space, trim, trim_range, words};
use crate::syntax::Key;
use crate::url::{self, is_page_or_media_extension, looks_like_host};

pub(super) const VALUE_REPAIRS: &[ValueRepair] = &[
    (Repair::TwoDirectives, two_directives),
    (Repair::SeveralPaths, several_paths),
    (Repair::StraySpace, stray_space),
    (Repair::Prose, super::foreign_prose::likely),
    (Repair::Prose, prose),
    (Repair::LostStar, lost_star),
    (Repair::EmptyAgent, empty_agent),
    (Repair::AgentList, agent_list),
    (Repair::FullUrl, full_url),
    (Repair::LeadingQuery, leading_query),
    (Repair::MissingSlash, missing_slash),
];

fn pattern<'a>(directive: &Directive<'a>) -> Option<&'a [u8]> {
    directive.key.is_rule().then_some(directive.value)
}

/// The first word, and the rest if there is any.
fn first_word_and_rest(value: &[u8]) -> Option<(&[u8], &[u8])> {
    let space = value.iter().position(|&byte| is_space(byte))?;
    Some((&value[..space], trim(&value[space..])))
}

fn two_directives(directive: &Directive<'_>) -> Option<Edit> {
    const KEYS: [Key; 7] = [
        Key::Disallow,
        Key::Allow,
        Key::UserAgent,
        Key::Sitemap,
        Key::CrawlDelay,
        Key::RequestRate,
        Key::VisitTime,
    ];
    let value = directive.value;
    let starts = memchr::memchr_iter(b':', value).filter_map(|colon| {
        let start = KEYS.iter().find_map(|key| {
            let start = colon.checked_sub(key.name().len())?;
            value[start..colon].eq_ignore_ascii_case(key.name().as_bytes()).then_some(start)
        })?;
        // "/wiki/Sitemap:Help" is one path, so a key needs a space on one side.
        let spaced_before = start == 0 || is_space(value[start - 1]);
        (spaced_before || value.get(colon + 1).is_some_and(|&next| is_space(next))).then_some(start)
    });
    let (mut pieces, mut from) = (Vec::new(), 0);
    for start in starts {
        pieces.push(trim(&value[from..start]));
        from = start;
    }
    pieces.push(&value[from..]);
    directive.replace(pieces.join(&b'\n')).filter(|_| pieces.len() > 1)
}

fn several_paths(directive: &Directive<'_>) -> Option<Edit> {
    let paths: Vec<&[u8]> = words(pattern(directive)?)
        .map(|word| word.strip_suffix(b",").or(word.strip_suffix(b";")).unwrap_or(word))
        .filter(|word| !word.is_empty())
        .collect();
    // A lone "/" is left alone: a guess must not shut robots out of the whole site.
    let is_path = |path: &&[u8]| {
        (path[0] == b'/' || (path.starts_with(b"*.") && paths[0].contains(&b'.')))
            && path.iter().any(|byte| !b"/*$".contains(byte))
            && !path.starts_with(b"//")
    };
    (paths.len() > 1 && paths.iter().all(is_path)).then(|| directive.spread(&paths))?
}

fn stray_space(directive: &Directive<'_>) -> Option<Edit> {
    let value = pattern(directive)?;
    let (first, rest) = first_word_and_rest(value)?;
    let rest_is_pattern = rest.iter().any(|byte| b"/*?=$".contains(byte)) || rest[0] == b'.';
    let stray = match (first, rest) {
        // "/* */" asks for a space in the path.
        ([.., b'*'], [b'*', ..]) | (_, [b'/', ..]) => false,
        (b"/" | b"/*" | b"*", _) => {
            rest_is_pattern && words(rest).filter(|word| word != b"*").count() <= 1
        }
        (_, [b'*', ..] | b"$") => words(rest).count() == 1,
        _ => false,
    };
    stray.then(|| directive.replace(words(value).collect::<Vec<_>>().concat()))?
}

fn prose(directive: &Directive<'_>) -> Option<Edit> {
    let value = directive.value;
    let end = match directive.key {
        key if key.is_schedule() => schedule_end(key, value)?,
        key => {
            let (first, rest) = first_word_and_rest(value)?;
            let is_prose = match key {
                Key::Allow | Key::Disallow => follows_a_path(first, rest),
                Key::Sitemap => {
                    opens_a_remark(rest) || !rest.iter().any(|byte| b"/.".contains(byte))
                }
                Key::UserAgent => first == b"*" && rest != b"*",
                _ => false,
            };
            is_prose.then_some(first.len())?
        }
    };
    directive.edit(end..trim_range(value, end..value.len()).start, " # ")
}

/// Where the longest run of leading words that makes a schedule ends, if the whole does not.
fn schedule_end(key: Key, value: &[u8]) -> Option<usize> {
    let sensible = |text| crate::schedule::ScheduleEntry::parse(key, text).is_some();
    let word_ends = (1..value.len()).filter(|&at| is_space(value[at]) && !is_space(value[at - 1]));
    let end = word_ends.take(8).filter(|&end| sensible(&value[..end])).last()?;
    // Digits may be a window that could not be read, without which the rate means something else.
    (!sensible(value) && !trim(&value[end..])[0].is_ascii_digit()).then_some(end)
}

fn opens_a_remark(text: &[u8]) -> bool {
    [&b"("[..], b"//", b"--", b"<!--", b"<-", b";", b"/* "]
        .iter()
        .any(|mark| text.starts_with(mark))
}

/// Most spaces in real rules are part of the path (`/sitecore modules/`), so prose needs a sign.
fn follows_a_path(first: &[u8], rest: &[u8]) -> bool {
    const SENTENCE_WORDS: &str =
        "are because block blocks crawl don't is keep not please these this";
    let extension = first.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    let path_is_whole =
        first.ends_with(b"/") || first.ends_with(b"$") || is_page_or_media_extension(extension);
    let goes_on = words(rest).count() == 1 && rest.iter().any(|byte| b"/*$=.".contains(byte));
    let is_sentence = || {
        let common = |word: &[u8]| {
            SENTENCE_WORDS.split(' ').any(|known| known.as_bytes().eq_ignore_ascii_case(word))
        };
        words(rest).count() > 1 && !rest.contains(&b'/') && words(rest).any(common)
    };
    matches!(first[0], b'/' | b'*' | b'.')
        && if opens_a_remark(rest) {
            path_is_whole || !rest.iter().any(|byte| b"/*$.".contains(byte)) || rest[0] != b'('
        } else {
            !matches!(rest[0], b'/' | b'*') && !goes_on && (path_is_whole || is_sentence())
        }
}

fn lost_star(directive: &Directive<'_>) -> Option<Edit> {
    let extension = pattern(directive)?.strip_prefix(b"/.")?.strip_suffix(b"$")?;
    directive.edit(1..1, "*").filter(|_| is_page_or_media_extension(extension))
}

fn empty_agent(directive: &Directive<'_>) -> Option<Edit> {
    directive
        .replace(" *")
        .filter(|_| directive.key == Key::UserAgent && directive.value.is_empty())
}

fn agent_list(directive: &Directive<'_>) -> Option<Edit> {
    let value = directive.value;
    // Commas inside a pasted header or remark separate no names.
    if directive.key != Key::UserAgent || value.iter().any(|byte| b"([\"".contains(byte)) {
        return None;
    }
    let names: Vec<&[u8]> =
        value.split(|&byte| byte == b',').map(trim).filter(|name| !name.is_empty()).collect();
    (names.len() > 1 && names.iter().all(|name| words(name).count() <= 3))
        .then(|| directive.spread(&names))?
}

/// The path of a rule that starts with a scheme or a host name.
pub(super) fn path_of_url(pattern: &[u8]) -> Option<&[u8]> {
    if let Some(path) = url::after_authority(pattern) {
        return Some(path);
    }
    let (host, path) = pattern.split_at(memchr::memchr(b'/', pattern).unwrap_or(pattern.len()));
    let host = host.strip_suffix(b"*").unwrap_or(host);
    let dots = host.iter().filter(|&&byte| byte == b'.').count();
    (looks_like_host(host) && dots >= if path.is_empty() { 2 } else { 1 }).then_some(path)
}

fn full_url(directive: &Directive<'_>) -> Option<Edit> {
    let path = path_of_url(pattern(directive)?)?;
    // A bare site is most often another host, and must not become "everything here".
    let names_a_path = path.iter().any(|byte| !b"/*".contains(byte));
    let slash = if path.starts_with(b"/") { "" } else { "/" };
    directive
        .edit(0..directive.value.len() - path.len(), slash)
        .filter(|_| names_a_path && (directive.is_own)(directive.value))
}

fn leading_query(directive: &Directive<'_>) -> Option<Edit> {
    matches!(pattern(directive)?, [b'?' | b'&', ..]).then(|| directive.edit(0..0, "/*"))?
}

fn missing_slash(directive: &Directive<'_>) -> Option<Edit> {
    let pattern = pattern(directive)?;
    let start = match *pattern.first()? {
        b'.' if is_page_or_media_extension(
            pattern[1..].strip_suffix(b"$").unwrap_or(&pattern[1..]),
        ) =>
        {
            "/*"
        }
        b'.' if pattern.get(1)?.is_ascii_alphanumeric() => "/",
        first if first.is_ascii_alphanumeric() || b"_~%".contains(&first) => "/",
        0x80.. if pattern.contains(&b'/') => "/",
        _ => return None,
    };
    directive.edit(0..0, start).filter(|_| path_of_url(pattern).is_none())
}
