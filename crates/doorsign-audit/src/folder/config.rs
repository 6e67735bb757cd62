//! The `_headers` and `_redirects` files of Cloudflare and Netlify.

use doorsign_gate::Target;
use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;

/// A path, or a URL, with at most one `*` and any `:placeholder`.
struct Source {
    host: Option<String>,
    path: String,
}

type Captures<'a> = Vec<(&'a str, &'a str)>;

/// The name of the placeholder that `text` starts with.
fn placeholder(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(':').filter(|rest| rest.starts_with(char::is_alphabetic))?;
    rest.split(|next: char| !next.is_alphanumeric() && next != '_').next()
}

/// A placeholder takes everything up to the next `separator`, or to what follows it in the pattern.
fn capture<'a>(mut pattern: &'a str, mut text: &'a str, separator: char) -> Option<Captures<'a>> {
    let mut captures = Vec::new();
    while let Some(wanted) = pattern.chars().next() {
        if let Some(tail) = pattern.strip_prefix('*') {
            let ends = text.char_indices().map(|(end, _)| end).chain([text.len()]);
            let (end, rest) =
                ends.rev().find_map(|end| Some((end, capture(tail, &text[end..], separator)?)))?;
            return Some([captures, vec![("splat", &text[..end])], rest].concat());
        }
        if let Some(name) = placeholder(pattern) {
            pattern = &pattern[1 + name.len()..];
            let next = pattern.chars().next().unwrap_or(separator);
            let value;
            (value, text) = text.split_at(text.find([separator, next]).unwrap_or(text.len()));
            captures.push((name, Some(value).filter(|value| !value.is_empty())?));
        } else {
            text = text.strip_prefix(wanted)?;
            pattern = &pattern[wanted.len_utf8()..];
        }
    }
    text.is_empty().then_some(captures)
}

pub(super) fn decoded(path: &str) -> String {
    percent_decode_str(path).decode_utf8_lossy().into_owned()
}

impl Source {
    fn parse(text: &str) -> Option<Self> {
        let (host, path) = match text.strip_prefix("https://").or(text.strip_prefix("http://")) {
            Some(rest) => {
                let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                (Some(host.to_ascii_lowercase()), if path.is_empty() { "/" } else { path })
            }
            None => (None, text),
        };
        let is_simple = |part: &str| part.matches('*').count() <= 1;
        (path.starts_with('/') && is_simple(path) && host.as_deref().is_none_or(is_simple))
            .then(|| Self { host, path: decoded(path) })
    }

    fn capture<'a>(&'a self, url: &Target, path: &'a str) -> Option<Captures<'a>> {
        let is_here =
            self.host.as_ref().is_none_or(|host| capture(host, url.host(), '.').is_some());
        is_here.then(|| capture(&self.path, path, '/'))?
    }
}

/// The lines that say something, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

struct HeaderLine {
    number: u32,
    name: HeaderName,
    /// `None` removes the header.
    value: Option<HeaderValue>,
}

/// The headers that bear on an audit.
#[derive(Default)]
pub(super) struct Headers {
    rules: Vec<(Source, Vec<HeaderLine>)>,
    /// The lines that were not understood.
    pub unread: Vec<u32>,
}

impl Headers {
    pub fn parse(text: &str) -> Self {
        let (mut own, mut is_open) = (Self::default(), false);
        for (number, line) in lines(text) {
            if ["/", "http://", "https://"].iter().any(|start| line.starts_with(start)) {
                let source = Source::parse(line);
                is_open = source.is_some();
                own.rules.extend(source.map(|source| (source, Vec::new())));
                continue;
            }
            let (name, value) = match line.strip_prefix('!') {
                Some(name) => (name, None),
                None => line
                    .split_once(':')
                    .map_or((line, Some("\n")), |(name, value)| (name, Some(value))),
            };
            let lower = line.to_ascii_lowercase();
            let name = name.trim().parse::<HeaderName>().ok();
            let value = value
                .map(|value| HeaderValue::from_bytes(value.trim_matches([' ', '\t']).as_bytes()));
            match (own.rules.last_mut().filter(|_| is_open), name, value.transpose()) {
                (Some((_, lines)), Some(name), Ok(value)) => {
                    if matches!(name.as_str(), "x-robots-tag" | "content-type" | "link") {
                        lines.push(HeaderLine { number, name, value });
                    }
                }
                _ if lower.contains("robots") => own.unread.push(number),
                _ => {}
            }
        }
        own.rules.retain(|(_, lines)| !lines.is_empty());
        own
    }

    fn lines_for<'a>(&'a self, url: &Target, path: &str) -> Vec<&'a HeaderLine> {
        let mut kept: Vec<&HeaderLine> = Vec::new();
        let rules = self.rules.iter().filter(|(source, _)| source.capture(url, path).is_some());
        for line in rules.flat_map(|(_, lines)| lines) {
            match line.value {
                Some(_) => kept.push(line),
                None => kept.retain(|earlier| earlier.name != line.name),
            }
        }
        kept
    }

    pub fn of(&self, url: &Target, path: &str) -> HeaderMap {
        let lines = self.lines_for(url, path).into_iter();
        lines.filter_map(|line| Some((line.name.clone(), line.value.clone()?))).collect()
    }

    /// The line that gives the URL the header that `quoted` has.
    pub fn line_of(&self, url: &Target, path: &str, quoted: &str) -> Option<u32> {
        let lines = self.lines_for(url, path);
        let mut robots = lines.iter().filter(|line| line.name == "x-robots-tag");
        let is_quoted =
            |value: &HeaderValue| value.to_str().is_ok_and(|value| quoted.contains(value));
        let found = robots.clone().find(|line| line.value.as_ref().is_some_and(is_quoted));
        Some(found.or(robots.next())?.number)
    }
}

struct Redirect {
    source: Source,
    target: String,
    status: u16,
    is_forced: bool,
}

#[derive(Default)]
pub(super) struct Redirects {
    rules: Vec<Redirect>,
    /// The lines that were not understood.
    pub unread: Vec<u32>,
}

impl Redirects {
    pub fn parse(text: &str) -> Self {
        let mut own = Self::default();
        for (number, line) in lines(text) {
            let words: Vec<&str> =
                line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
            let (source, target, status) = match words[..] {
                // It depends on a query, a country or a role, and so is not what a crawler gets.
                [_, query, ..] if query.contains('=') && !query.contains('/') => continue,
                [_, _, .., condition] if condition.contains('=') => continue,
                [source, target] => (source, target, "301"),
                [source, target, status] => (source, target, status),
                _ => ("", "", ""),
            };
            let is_forced = status.ends_with('!');
            match Source::parse(source).zip(status.trim_end_matches('!').parse().ok()) {
                Some((source, status @ 200..600)) => {
                    own.rules.push(Redirect {
                        source,
                        target: target.to_owned(),
                        status,
                        is_forced,
                    });
                }
                _ => own.unread.push(number),
            }
        }
        own
    }

    /// The status and target of the first rule that matches. On Netlify a file beats a rule that is
    /// not forced, and on Cloudflare it does not, so such a rule does not count.
    pub fn of(&self, url: &Target, path: &str, has_file: bool) -> Option<(u16, String)> {
        self.rules.iter().filter(|rule| rule.is_forced || !has_file).find_map(|rule| {
            // Netlify passes over a trailing slash.
            let other = path.strip_suffix('/').map_or_else(|| format!("{path}/"), str::to_owned);
            let mut captures = match rule.source.capture(url, path) {
                None if !has_file => rule.source.capture(url, &other),
                found => found,
            }?;
            captures.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
            let fill = |target: String, (name, value)| target.replace(&format!(":{name}"), value);
            Some((rule.status, captures.into_iter().fold(rule.target.clone(), fill)))
        })
    }
}
