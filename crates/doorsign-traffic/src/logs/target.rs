//! The parts of a request's target that a report may show. A query's values may be secrets.

use doorsign_guard::clipped;

pub(super) fn is_robots_txt(target: &str) -> bool {
    target.strip_prefix("/robots.txt").is_some_and(|rest| rest.is_empty() || rest.starts_with('?'))
}

/// `/blog/` of `/blog/2026/a`, and `/search` of `/search?q=a`.
pub(super) fn section(target: &str) -> &str {
    let end = target.bytes().skip(1).position(|byte| matches!(byte, b'/' | b'?' | b';'));
    let end =
        end.map_or(target.len(), |at| at + 1 + usize::from(target.as_bytes()[at + 1] == b'/'));
    clipped(target, end.min(80))
}

/// The first names in the query, each once. What has no value may be a token, and is no name.
pub(super) fn parameters(target: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let Some((_, query)) = target.split_once('?') else { return names };
    for (name, value) in query.split('&').take(20).filter_map(|pair| pair.split_once('=')) {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.[]%".contains(&byte));
        if is_plain
            && (1..=40).contains(&name.len())
            && !matches!(value, "" | "=")
            && !names.contains(&name)
        {
            names.push(name);
        }
    }
    names
}

/// `/cart?id=…` of `/cart?id=7`.
pub(super) fn without_values(target: &str) -> String {
    let Some(end) = target.find(['?', ';']) else { return clipped(target, 300).to_owned() };
    let (path, names) = (clipped(&target[..end], 300), parameters(target));
    match &names[..] {
        [] => format!("{path}{}…", &target[end..=end]),
        names => format!("{path}?{}=…", names.join("=…&")),
    }
}
