//! A request's path as a web server resolves it, in steps that a server's own rules can repeat.

use std::borrow::Cow;

use doorsign::{Policy, Robots};

/// How many oddities of one path are resolved.
pub const STEPS: usize = 8;

/// Servers take each of these for a slash.
const SLASHES: [&str; 4] = ["/", "%2F", "%5C", "\\"];

fn after<'a>(text: &'a str, spellings: &[&str]) -> Option<&'a str> {
    spellings.iter().find_map(|spelling| {
        let (start, rest) = text.split_at_checked(spelling.len())?;
        start.eq_ignore_ascii_case(spelling).then_some(rest)
    })
}

/// What follows a segment of exactly this many dots.
fn after_dots(text: &str, dots: usize) -> Option<&str> {
    let rest = (0..dots).try_fold(text, |rest, _| after(rest, &[".", "%2E"]))?;
    (rest.is_empty() || after(rest, &SLASHES).is_some()).then_some(rest)
}

/// What follows the oddity at the start of `text`, which stands for one slash. That is a run of
/// slashes and `.` segments, or a segment that `..` takes back.
fn after_oddity(text: &str, is_first: bool) -> Option<&str> {
    let mut rest = text;
    while let Some(next) = after(rest, &SLASHES) {
        rest = after_dots(next, 1).unwrap_or(next);
    }
    match &text[..text.len() - rest.len()] {
        "" => return None,
        "/" => {}
        _ => return Some(rest),
    }
    let end = places(rest).find(|&at| after(&rest[at..], &SLASHES).is_some());
    let climbed = end.and_then(|end| after_dots(rest[end..].strip_prefix('/')?, 2));
    let rest = climbed.or_else(|| after_dots(rest, 2).filter(|_| is_first))?;
    Some(after(rest, &SLASHES).unwrap_or(rest))
}

fn places(path: &str) -> impl Iterator<Item = usize> {
    path.match_indices(['/', '%', '\\']).map(|(at, _)| at)
}

fn split_query(target: &str) -> (&str, &str) {
    target.split_at(target.find('?').unwrap_or(target.len()))
}

/// The path and query of a path or a URL.
pub fn of_target(target: &str) -> Cow<'_, str> {
    let target = target.split('#').next().unwrap_or(target);
    match target.split_once("://").filter(|_| !target.starts_with('/')) {
        Some((_, rest)) => {
            let path = &rest[rest.find(['/', '?']).unwrap_or(rest.len())..];
            format!("/{}", path.strip_prefix('/').unwrap_or(path)).into()
        }
        None => target.into(),
    }
}

/// `/a/c` of `//a%2Fb/../c`, after at most [`STEPS`] steps.
pub fn resolved(target: &str) -> Cow<'_, str> {
    let mut target = Cow::from(target);
    for _ in 0..STEPS {
        let (path, query) = split_query(&target);
        let first = places(path).find_map(|at| Some((at, after_oddity(&path[at..], at == 0)?)));
        let Some((at, rest)) = first else { break };
        target = format!("{}/{rest}{query}", &path[..at]).into();
    }
    target
}

/// Whether the path has a `.` or `..` segment.
pub fn has_dots(target: &str) -> bool {
    let (path, _) = split_query(target);
    let mut segments = places(path).filter_map(|at| after(&path[at..], &SLASHES));
    segments.any(|segment| after_dots(segment, 1).or(after_dots(segment, 2)).is_some())
}

/// A policy that disallows whatever one of the patterns matches.
pub(crate) fn policy_of(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Policy {
    let line = |pattern: &str| format!("Disallow: {pattern}\n");
    let rules: String = patterns.into_iter().map(|pattern| line(pattern.as_ref())).collect();
    Policy::parse(format!("User-agent: *\n{rules}"), "*")
}

pub(crate) fn odd_spellings(file: &Robots) -> Policy {
    let is_odd = |pattern: &Cow<'_, str>| {
        let path = split_query(pattern).0.to_ascii_uppercase();
        ["//", "%2F", "%5C", "\\"].iter().any(|oddity| path.contains(oddity))
    };
    policy_of(file.rules().map(|rule| rule.value()).filter(is_odd))
}
