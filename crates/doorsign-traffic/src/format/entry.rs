//! One request, put together from a log's fields.

use std::borrow::Cow;

use super::field::Field;
use super::time::Times;

/// One request. A field that the log lacks is empty.
#[derive(Debug, Clone, Default)]
pub(crate) struct Entry<'a> {
    pub address: Cow<'a, str>,
    pub forwarded: Cow<'a, str>,
    pub host: Cow<'a, str>,
    /// Seconds since 1970.
    pub time: i64,
    pub method: Cow<'a, str>,
    /// The path and query. Empty if what came was no HTTP request.
    pub target: Cow<'a, str>,
    pub status: Option<u16>,
    pub bytes: u64,
    pub referrer: Cow<'a, str>,
    /// `None` if the log may not have kept it.
    pub user_agent: Option<Cow<'a, str>>,
    /// Its layout has no place for a User-Agent.
    pub lacks_field: bool,
    /// In the guard's own log, whether the guard told it to wait.
    pub had_to_wait: Option<bool>,
    /// The number of its log.
    pub log: usize,
}

impl Entry<'_> {
    pub fn into_owned(self) -> Entry<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        Entry {
            address: own(self.address),
            forwarded: own(self.forwarded),
            host: own(self.host),
            method: own(self.method),
            target: own(self.target),
            referrer: own(self.referrer),
            user_agent: self.user_agent.map(own),
            lacks_field: self.lacks_field,
            had_to_wait: self.had_to_wait,
            log: self.log,
            time: self.time,
            status: self.status,
            bytes: self.bytes,
        }
    }

    /// About how much memory it takes once it is owned.
    pub fn size(&self) -> usize {
        let texts = [&self.address, &self.forwarded, &self.host, &self.target, &self.referrer];
        size_of::<Self>()
            + texts.into_iter().chain(&self.user_agent).map(|text| text.len()).sum::<usize>()
    }
}

/// An entry whose fields are still coming.
#[derive(Default)]
pub(super) struct Draft<'a> {
    pub entry: Entry<'a>,
    has_time: bool,
    has_target: bool,
    date: Cow<'a, str>,
    query: Cow<'a, str>,
}

impl<'a> Draft<'a> {
    /// Takes in a field. Gives false if the value cannot be that field's.
    #[inline]
    pub fn set(&mut self, field: Field, value: Cow<'a, str>, times: &mut Times) -> bool {
        let (entry, is_blank) = (&mut self.entry, matches!(&*value, "" | "-"));
        match field {
            Field::Time => {
                let on_date = || times_on(&self.date, &value);
                let Some(time) = times.parse(&value).or_else(on_date) else { return false };
                (entry.time, self.has_time) = (time, true);
            }
            Field::Date => {
                if let Some(time) = times.parse(&value).filter(|_| value.len() > 10) {
                    (entry.time, self.has_time) = (time, true);
                }
                self.date = value;
            }
            Field::Target | Field::Path | Field::RequestLine if !entry.target.is_empty() => {}
            Field::RequestLine => {
                if entry.method.is_empty() {
                    entry.method = part(value.clone(), method_of);
                }
                (entry.target, self.has_target) = (part(value, target_of), true);
            }
            Field::Target | Field::Path => {
                (entry.target, self.has_target) = (if is_blank { "".into() } else { value }, true);
            }
            Field::UserAgent => entry.user_agent = Some(value),
            _ if is_blank => {}
            Field::KeptUserAgent => entry.user_agent = Some(value),
            Field::Address if value.contains(' ') && !value.contains(',') => return false,
            Field::Address => entry.address = value,
            Field::Method => entry.method = value,
            Field::Forwarded => entry.forwarded = value,
            Field::Host if &*value == "_" => {}
            Field::Host if value.contains([' ', '"']) => return false,
            Field::Host => entry.host = value,
            Field::Query => self.query = value,
            Field::Referrer => entry.referrer = value,
            // HAProxy writes -1 for a request that got no answer.
            Field::Status if &*value == "-1" => {}
            Field::Status => match whole(&value).parse() {
                Ok(status @ 0..=999) => entry.status = Some(status),
                _ => return false,
            },
            Field::Bytes => match whole(&value).parse() {
                Ok(bytes) => entry.bytes = bytes,
                Err(_) => return false,
            },
            Field::Number => return value.parse::<f64>().is_ok(),
            Field::Leading | Field::Extras | Field::Captures | Field::Other => {}
        }
        true
    }

    /// `None` without a time and a target.
    #[inline]
    pub fn finish(self) -> Option<Entry<'a>> {
        let Self { mut entry, has_time: true, has_target: true, query, .. } = self else {
            return None;
        };
        if !entry.target.starts_with('/') {
            let url = std::mem::take(&mut entry.target);
            if let Some((_, rest)) = url.split_once("://") {
                let (host, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
                entry.host = host.rsplit('@').next().unwrap_or(host).to_owned().into();
                entry.target = format!("/{}", path.strip_prefix('/').unwrap_or(path)).into();
            }
        }
        if !query.is_empty() && !entry.target.is_empty() && !entry.target.contains('?') {
            // Azure adds a parameter of its own.
            let sent = query.split("X-ARR-LOG-ID=").next().unwrap_or(&query);
            let sent = if sent.len() < query.len() { sent.trim_end_matches('&') } else { sent };
            if !sent.is_empty() {
                entry.target = format!("{}?{}", entry.target, sent.trim_start_matches('?')).into();
            }
        }
        Some(entry)
    }
}

/// `200` of `200.0`, as a data frame writes it.
fn whole(number: &str) -> &str {
    number.strip_suffix(".0").unwrap_or(number)
}

fn times_on(date: &str, time: &str) -> Option<i64> {
    (!date.is_empty()).then(|| super::time::parse(&format!("{date}T{time}")))?
}

fn part<'a>(text: Cow<'a, str>, cut: fn(&str) -> &str) -> Cow<'a, str> {
    match text {
        Cow::Borrowed(text) => cut(text).into(),
        Cow::Owned(text) => cut(&text).to_owned().into(),
    }
}

fn method_of(line: &str) -> &str {
    &line[..line.bytes().take_while(u8::is_ascii_uppercase).count()]
}

/// The target of `GET /a HTTP/1.1`, or of a bare `/a`.
fn target_of(line: &str) -> &str {
    if line.starts_with('/') {
        return line;
    }
    let rest = line.bytes().position(|byte| byte == b' ').map_or("", |space| &line[space + 1..]);
    match rest.bytes().rposition(|byte| byte == b' ') {
        Some(space) if rest[space..].starts_with(" HTTP/") => &rest[..space],
        _ => rest,
    }
}

/// Undoes a server's escapes. `\xNN` becomes the escape that a URL would have.
pub(super) fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let (mut plain, mut characters) = (String::with_capacity(text.len()), text.chars());
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            Some('x') => plain.push('%'),
            Some('t') => plain.push_str("%09"),
            Some('n') => plain.push_str("%0A"),
            Some(escaped) => plain.push(escaped),
            None => plain.push(character),
        }
    }
    plain.into()
}

/// A User-Agent from a log that cannot hold spaces: IIS writes `+`, and CloudFront `%20` or `%2520`.
pub(super) fn with_spaces(header: Cow<'_, str>) -> Cow<'_, str> {
    let decode =
        |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    match &*header {
        text if text.contains(' ') => header,
        text if text.contains("%2520") => decode(&decode(text)).into(),
        text if text.contains("%20") => decode(text).into(),
        text if text.contains('+') => text.replace('+', " ").replace("  http", " +http").into(),
        _ => header,
    }
}
