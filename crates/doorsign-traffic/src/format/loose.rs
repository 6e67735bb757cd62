//! The parts of a layout whose fields vary from site to site, and are told by their shape.

use super::Entry;
use doorsign_guard::address;

/// `shop.example`, or any name with a port.
fn is_host(word: &str) -> bool {
    let (name, port) = word.split_once(':').unwrap_or((word, ""));
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    let has_domain = name.rsplit_once('.').is_some_and(|(_, last)| {
        last.len() > 1
            && (last.starts_with("xn--") || last.bytes().all(|byte| byte.is_ascii_alphabetic()))
    });
    let has_port = port.parse::<u16>().is_ok();
    is_plain && (has_port || (has_domain && name.len() == word.len()) || word == "localhost")
}

/// `Mozilla/5.0`, but not a URL.
fn is_product(text: &str) -> bool {
    let slash = text.bytes().position(|byte| matches!(byte, b'/' | b':' | b' '));
    slash.is_some_and(|at| at > 0 && matches!(text.as_bytes()[at..], [b'/', b'0'..=b'9', ..]))
        && !text.starts_with("HTTP/")
        && !slash.is_some_and(|at| is_host(&text[..at]))
}

fn is_url(text: &str) -> bool {
    (text.starts_with("http://") || text.starts_with("https://")) && !text.contains(' ')
}

fn says_nothing(entry: &Entry<'_>) -> bool {
    entry.user_agent.as_deref().is_some_and(|header| matches!(header, "" | "-") || is_url(header))
}

/// Whether the referrer and the User-Agent are not each other.
pub(super) fn looks_right(entry: &Entry<'_>) -> bool {
    !(says_nothing(entry) && is_product(&entry.referrer))
}

/// `[host] address... ident user`, after whatever a log collector put first.
pub(super) fn leading<'a>(text: &'a str, entry: &mut Entry<'a>) -> bool {
    if let Some(only) = text.strip_suffix(" - -").filter(|only| !only.contains(' ')) {
        entry.address = only.into();
        return true;
    }
    // syslog may name the server by its address.
    let head = text.split(" - ").next().unwrap_or(text);
    let prefix = head.find(": ").filter(|&at| {
        head[..at].contains(' ') && head[at + 2..].split(' ').any(starts_with_address)
    });
    let (mut before, mut first, mut rest) = ("", "", &text[prefix.map_or(0, |at| at + 2)..]);
    while !starts_with_address(first) {
        if rest.is_empty() {
            // The client is given by name.
            return !text.contains(['"', '{']);
        }
        before = first;
        (first, rest) = split_list(rest);
    }
    // The ident and the user are the client's own words, so they cannot give an address.
    let (second, after) = split_list(rest);
    let has_second =
        starts_with_address(second) && (after.contains(' ') || second.starts_with(['(', '"']));
    let before = before.trim_matches(['"', '[', ']']);
    (entry.address, entry.forwarded, entry.host) = match (has_second, is_host(before)) {
        // A virtual host that has no name but its address.
        (true, false) if is_host(first) => (second.into(), "".into(), first.into()),
        (true, _) if first.contains(',') => (second.into(), first.into(), "".into()),
        (true, _) => (first.into(), second.into(), "".into()),
        (false, false) if is_host(second) && !after.is_empty() => {
            (first.into(), "".into(), second.into())
        }
        (false, _) => (first.into(), "".into(), "".into()),
    };
    if is_host(before) {
        entry.host = before.into();
    }
    true
}

fn starts_with_address(list: &str) -> bool {
    address(list.split(',').next().unwrap_or(list)).is_some()
}

/// The first word, or the first words that commas join, and the rest.
fn split_list(text: &str) -> (&str, &str) {
    let end = text.match_indices(' ').find(|&(at, _)| !text[..at].ends_with(','));
    end.map_or((text, ""), |(at, _)| (&text[..at], &text[at + 1..]))
}

/// Further fields: bare, in quotes, or as `name=value`. False if the User-Agent is among them.
pub(super) fn extras<'a>(text: &'a str, entry: &mut Entry<'a>) -> bool {
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = rest.find([' ', '"', '=']).filter(|&at| rest[at..].starts_with('='));
        let (name, field) = start.map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
        let quoted =
            field.strip_prefix('"').map(|inner| inner.split_once('"').unwrap_or((inner, "")));
        let (value, after) = quoted.unwrap_or_else(|| split_list(field));
        rest = after.trim_start();
        let is_named =
            |parts: &[&str]| name.is_empty() || parts.iter().any(|part| name.contains(part));
        let last = value.rsplit(',').next().unwrap_or(value).trim();
        // With a port, it is the server to which the request was passed.
        if last.parse::<std::net::IpAddr>().is_ok() {
            if entry.forwarded.is_empty() && is_named(&["for", "xff", "cf", "real", "client"]) {
                entry.forwarded = value.into();
            }
        } else if is_host(value) && !value.contains(':') {
            if entry.host.is_empty() && is_named(&["host", "sn", "server_name"]) {
                entry.host = value.into();
            }
        } else if is_product(value) && is_a_better_user_agent(value, entry) {
            return false;
        }
    }
    true
}

fn is_a_better_user_agent(value: &str, entry: &Entry<'_>) -> bool {
    let is_one_word = |header: &str| !header.contains([' ', '/']);
    says_nothing(entry)
        || (value.contains(' ') && entry.user_agent.as_deref().is_some_and(is_one_word))
}

/// The headers that HAProxy was told to capture, in an order that only its configuration knows.
pub(super) fn captures<'a>(text: &'a str, entry: &mut Entry<'a>) -> bool {
    for value in text.split('|').filter(|value| !value.is_empty()) {
        if address(value.rsplit(',').next().unwrap_or(value)).is_some() && !is_host(value) {
            entry.forwarded = value.into();
        } else if is_host(value) {
            entry.host = value.into();
        } else if is_url(value) {
            entry.referrer = value.into();
        } else if entry.user_agent.as_deref().is_none_or(|earlier| !is_product(earlier)) {
            entry.user_agent = Some(value.into());
        }
    }
    true
}
