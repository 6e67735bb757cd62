//! From what an entry says to the URL that it means.

use doorsign::{MAX_URL_BYTES, complete_url};
use url::Url;

/// What generators print for a site's address that was never set.
const PLACEHOLDERS: [&str; 6] = ["none", "null", "nil", "undefined", "false", "nan"];

/// Where an entry stands, which says what a relative one can mean.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum EntryKind {
    #[default]
    Text,
    Urlset,
    Index,
    Rss,
    Atom,
}

pub(crate) fn parse_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok().filter(|_| text.len() <= MAX_URL_BYTES)?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) =
        text.split_at_checked(text.bytes().take(6).position(|byte| byte == b':')?)?;
    let is_web = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    rest.strip_prefix("://").filter(|_| is_web)
}

/// The second URL of `https://a.b/https://a.b/c`, `https://a.bhttps://a.b/c` or
/// `https://https://a.b/c`. An archive's `https://a.b/https://other.example/` is left alone.
fn without_doubled_origin(text: &str) -> Option<&str> {
    let rest = after_scheme(text)?;
    let (at, _) =
        rest.match_indices("http").find(|&(at, _)| after_scheme(&rest[at..]).is_some())?;
    let (first, second) = (rest[..at].trim_end_matches('/'), &rest[at..]);
    let host = after_scheme(second)?.split(['/', '?', '#']).next()?;
    (first.is_empty() || first.eq_ignore_ascii_case(host)).then_some(second)
}

/// The URL, or without a `base` perhaps a path. `None` unless `written` has one meaning.
pub(crate) fn resolve(written: &str, entry_kind: EntryKind, base: Option<&Url>) -> Option<String> {
    // In a list, a space is more likely a second column than a part of the URL.
    let has_more = |word| entry_kind == EntryKind::Text || after_scheme(word).is_some();
    if written.is_empty()
        || written.contains(char::is_control)
        || written.split_whitespace().skip(1).any(has_more)
    {
        return None;
    }
    // An ampersand that was escaped twice, or inside CDATA.
    let written = written.replace("&amp;", "&");
    let written = without_doubled_origin(&written).unwrap_or(&written);
    if let Some(url) = parse_url(written) {
        let is_proper = after_scheme(written).is_some_and(|rest| !rest.starts_with('/'));
        let is_real = !PLACEHOLDERS.contains(&url.host_str()?);
        return is_real.then(|| if is_proper { written.to_owned() } else { url.into() });
    }
    let scheme = base.map_or("https", Url::scheme);
    if let Some(hosted) =
        written.strip_prefix("//").or(starts_with_host(written, base).then_some(written))
    {
        return Some(format!("{scheme}://{hosted}")).filter(|url| parse_url(url).is_some());
    }
    let Some(base) = base else {
        return written.starts_with('/').then(|| written.to_owned());
    };
    let has_one_meaning = match entry_kind {
        // A script's message may hold paths of the server's disk.
        EntryKind::Text => false,
        EntryKind::Atom => !written.contains(char::is_whitespace),
        _ if written.starts_with('/') => true,
        // `a.html` in `/maps/s.xml` may as well mean `/a.html`. An index stands beside its parts.
        _ => {
            is_relative_path(written)
                && (entry_kind == EntryKind::Index || base.path().rfind('/') == Some(0))
        }
    };
    parse_url(base.join(written).ok().filter(|_| has_one_meaning)?.as_str()).map(String::from)
}

/// `www.example.com` and `example.com/a`, but not the file `part1.xml.gz`.
fn starts_with_host(written: &str, base: Option<&Url>) -> bool {
    let is_own_host = base.is_some_and(|base| written.split('/').next() == Some(base.authority()));
    let is_no_file = written.contains('/')
        || written.starts_with("www.")
        || (base.is_none() && !written.contains(".xml"));
    is_own_host || (is_no_file && complete_url(written.as_bytes()) != written.as_bytes())
}

/// `a.html` and `a/b`, but not `None`, `undefined/a` or `{{site}}/a`.
fn is_relative_path(written: &str) -> bool {
    let first = written.split(['/', '?']).next().unwrap_or_default();
    written.contains(['/', '.'])
        && first.chars().all(|next| next.is_alphanumeric() || "-_.~".contains(next))
        && !PLACEHOLDERS.contains(&first.to_ascii_lowercase().as_str())
}
