//! One line of an access log: common, combined, or JSON from nginx, Apache or Caddy.

use std::net::{IpAddr, SocketAddr};

use serde_json::Value;

use crate::time;

pub(super) struct Request {
    pub address: Option<IpAddr>,
    /// Seconds since 1970.
    pub time: i64,
    /// `None` if what came was no HTTP request.
    pub target: Option<String>,
    /// `None` if the log's format has none.
    pub user_agent: Option<String>,
}

pub(super) fn parse(line: &str) -> Option<Request> {
    if line.starts_with('{') {
        parse_json(&serde_json::from_str(line).ok()?)
    } else {
        parse_common(line)
    }
}

fn address(text: &str) -> Option<IpAddr> {
    let text = text.trim_end_matches(',');
    text.parse().ok().or_else(|| text.parse::<SocketAddr>().ok().map(|socket| socket.ip()))
}

fn stamp(text: &str) -> Option<i64> {
    jiff::Timestamp::strptime("%d/%b/%Y:%H:%M:%S %z", text)
        .ok()
        .map(jiff::Timestamp::as_second)
        .or_else(|| time::parse(text.as_bytes()))
}

/// The target of `GET /a HTTP/1.1`.
fn target(request_line: &str) -> Option<String> {
    let (_, rest) = request_line.split_once(' ')?;
    Some(rest.rsplit_once(" HTTP/").map_or(rest, |(target, _)| target).to_owned())
}

fn parse_common(line: &str) -> Option<Request> {
    let (client, rest) = line.split_once(" [")?;
    let (time, rest) = rest.split_once("] ")?;
    let mut fields = quoted(rest).into_iter();
    Some(Request {
        // A virtual host's name may come first.
        address: client.split(' ').find_map(address),
        time: stamp(time)?,
        target: target(&fields.next()?),
        user_agent: fields.nth(1),
    })
}

/// The quoted fields, with `\"` undone and `\xNN` turned into the escape that a URL would have.
fn quoted(text: &str) -> Vec<String> {
    let (mut fields, mut inside, mut characters) = (Vec::<String>::new(), false, text.chars());
    while let Some(character) = characters.next() {
        match (character, fields.last_mut()) {
            ('"', _) => {
                inside = !inside;
                fields.extend(inside.then(String::new));
            }
            ('\\', Some(field)) if inside => {
                field.extend(characters.next().map(|next| if next == 'x' { '%' } else { next }))
            }
            (_, Some(field)) if inside => field.push(character),
            _ => {}
        }
    }
    fields
}

fn parse_json(entry: &Value) -> Option<Request> {
    // Caddy nests the request, and gives each header as a list.
    let places = [entry, &entry["request"], &entry["request"]["headers"]];
    let text = |names: &[&str]| {
        names.iter().find_map(|name| {
            let mut fields = places.iter().filter_map(|place| place.as_object()).flatten();
            let named = |key: &str| {
                key.bytes()
                    .filter(u8::is_ascii_alphanumeric)
                    .map(|byte| byte.to_ascii_lowercase())
                    .eq(name.bytes())
            };
            match fields
                .find(|(key, _)| named(key))
                .map(|(_, value)| value.get(0).unwrap_or(value))?
            {
                Value::String(text) => Some(text.clone()),
                Value::Number(number) => Some(number.to_string()),
                _ => None,
            }
        })
    };
    let from_path = || {
        let (path, query) = (
            text(&["uri", "url", "path"])?,
            text(&["args", "query", "querystring"]).unwrap_or_default(),
        );
        let has_query = !matches!(query.as_str(), "" | "-") && !path.contains('?');
        Some(if has_query { format!("{path}?{}", query.trim_start_matches('?')) } else { path })
    };
    Some(Request {
        address: text(&["clientip", "remoteaddr", "remoteip", "remoteaddress", "ip"])
            .as_deref()
            .and_then(address),
        time: stamp(
            text(&["timeiso8601", "timelocal", "timestamp", "time", "ts", "msec"])?
                .trim_matches(['[', ']']),
        )?,
        target: Some(
            text(&["requesturi"])
                .or_else(|| text(&["request"]).and_then(|line| target(&line).or(Some(line))))
                .or_else(from_path)?,
        ),
        user_agent: text(&["httpuseragent", "useragent", "agent", "ua"]),
    })
}
