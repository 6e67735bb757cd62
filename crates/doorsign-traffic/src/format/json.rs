//! Logs in JSON, whose fields are found by name at any depth.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::entry::{Draft, Entry, with_spaces};
use super::field::{Field, Named};
use super::time::Times;

/// Objects with these in their names describe something other than the client's request.
const ELSEWHERE: [&str; 6] =
    ["resp_headers", "upstream", "resource", "kubernetes", "labels", "tls"];

/// Parses an object. Without `escape=json`, nginx writes `\xNN`, which JSON does not have.
pub(super) fn parse(text: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(text).ok().or_else(|| {
        let parts: Vec<String> = text.split("\\\\").map(|part| part.replace("\\x", "%")).collect();
        serde_json::from_str(&parts.join("\\\\")).ok()
    })
}

/// The request in an object. `time` is for one whose own time stood before it.
pub(super) fn entry<'a>(
    object: &'a Map<String, Value>,
    time: Option<&'a str>,
    times: &mut Times,
) -> Option<Entry<'a>> {
    let (mut named, mut draft) = (Named::default(), Draft::default());
    collect(object, "", &mut named);
    time.map(|time| draft.set(Field::Time, time.into(), times));
    for (field, value) in named.into_values() {
        draft.set(field, if field == Field::UserAgent { with_spaces(value) } else { value }, times);
    }
    // Caddy lists every header that was sent.
    if object.get("request").is_some_and(|request| request["headers"].is_object()) {
        draft.entry.user_agent.get_or_insert_default();
    }
    let verdict = object.get("verdict").filter(|_| object.contains_key("robot"));
    draft.entry.had_to_wait = verdict.map(|verdict| verdict == "wait");
    draft.finish()
}

fn collect<'a>(object: &'a Map<String, Value>, parent: &str, named: &mut Named<Cow<'a, str>>) {
    for (key, value) in object {
        let text = match value {
            Value::Object(inner) if !ELSEWHERE.iter().any(|part| key.contains(part)) => {
                collect(inner, key, named);
                continue;
            }
            Value::String(text) => Cow::from(text),
            Value::Number(number) => number.to_string().into(),
            // A header that was sent on several lines.
            Value::Array(items) => {
                items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ").into()
            }
            _ => continue,
        };
        let in_parent =
            (!parent.is_empty()).then(|| Field::named(parent.bytes().chain(key.bytes())));
        if let Some(field) = in_parent.flatten().or_else(|| Field::named(key.bytes())) {
            if field.0 == Field::Time && matches!(&*text, "" | "-") {
                continue;
            }
            // In Apache's usual JSON, `host` is the client.
            let is_address =
                |key: &String| matches!(Field::named(key.bytes()), Some((Field::Address, _)));
            let is_client = key == "host"
                && parent.is_empty()
                && text.parse::<std::net::IpAddr>().is_ok()
                && !object.keys().any(is_address);
            named.offer(if is_client { (Field::Address, usize::MAX) } else { field }, text);
        }
    }
}

/// The line of another log that Docker, Fluent Bit or Google Cloud wrapped in this object.
pub(super) fn wrapped(object: &Map<String, Value>) -> Option<&str> {
    ["log", "textPayload", "MESSAGE", "message"].iter().find_map(|key| object.get(*key)?.as_str())
}

/// Whether it is a server's message about itself. Caddy's errors repeat a request that it logs too.
pub(super) fn is_notice(object: &Map<String, Value>, entry: Option<&Entry<'_>>) -> bool {
    let logger = object.get("logger").and_then(Value::as_str);
    logger
        .is_some_and(|logger| logger.starts_with("http.") && !logger.starts_with("http.log.access"))
        || (entry.is_none()
            && ["level", "severity"].iter().any(|key| object.contains_key(*key))
            && !object.iter().any(|(key, value)| hints_at_a_request(key, value)))
}

fn hints_at_a_request(key: &str, value: &Value) -> bool {
    let field = Field::named(key.bytes()).map(|(field, _)| field);
    matches!(field, Some(Field::Target | Field::RequestLine | Field::Status | Field::UserAgent))
        || match value {
            Value::String(text) => text.starts_with("Mozilla/") || text == "GET",
            Value::Object(inner) => inner.iter().any(|(key, value)| hints_at_a_request(key, value)),
            _ => false,
        }
}
