//! A layout of text lines, and matching a line against it.

use std::str::FromStr;
use std::sync::LazyLock;

use super::entry::{Draft, Entry, unescape};
use super::field::Field;
use super::loose;
use super::notation::{Piece, pieces};
use super::time::Times;
use doorsign_guard::Error;

/// The layout of a log's lines: an nginx `log_format` or an Apache `LogFormat`.
#[derive(Debug, Clone)]
pub struct LogFormat {
    start: String,
    /// Each field, and the text that follows it.
    fields: Vec<(Field, String)>,
    /// A layout that was only guessed must also look right.
    is_guess: bool,
    has_user_agent: bool,
}

impl FromStr for LogFormat {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self, Error> {
        let format = Self::new(if written == "combined" { COMBINED } else { written });
        let needs: [(&[Field], &str); 3] = [
            (&[Field::Time], "a time, such as $time_local or %t"),
            (
                &[Field::RequestLine, Field::Target, Field::Path],
                "the request, such as $request or %r",
            ),
            (&[Field::UserAgent], "the User-Agent: $http_user_agent or %{User-Agent}i"),
        ];
        let has = |any: &[Field]| format.fields.iter().any(|(field, _)| any.contains(field));
        if let Some((_, missing)) = needs.iter().find(|(any, _)| !has(any)) {
            return Err(Error::new(format_args!(
                "the format lacks {missing}. Put it in single quotes, or the shell expands it"
            )));
        }
        Ok(format)
    }
}

const COMBINED: &str = r#"%h %l %u %t "%r" %>s %b "%{Referer}i" "%{User-Agent}i""#;

impl LogFormat {
    pub(super) fn known() -> &'static [Self] {
        static KNOWN: LazyLock<Vec<LogFormat>> = LazyLock::new(|| {
            let lines = include_str!("../../data/layouts.txt").lines();
            let layouts = lines.filter(|line| !line.starts_with('#')).map(LogFormat::new);
            layouts.map(|layout| LogFormat { is_guess: true, ..layout }).collect()
        });
        &KNOWN
    }

    fn new(written: &str) -> Self {
        let mut format = Self {
            start: String::new(),
            fields: Vec::new(),
            is_guess: false,
            has_user_agent: false,
        };
        for piece in pieces(written) {
            match (piece, format.fields.last_mut()) {
                (Piece::Field(field), _) => format.fields.push((field, String::new())),
                (Piece::Text(character), Some((_, after))) => after.push(character),
                (Piece::Text(character), None) => format.start.push(character),
            }
        }
        format.has_user_agent = format.fields.iter().any(|(field, _)| {
            matches!(field, Field::UserAgent | Field::KeptUserAgent | Field::Captures)
        });
        format
    }

    /// `is_ended` if a line break followed. Such a line may have lost the end of its User-Agent to
    /// a limit on its length, while any other is cut off.
    pub(super) fn read<'a>(
        &self,
        line: &'a str,
        is_ended: bool,
        times: &mut Times,
    ) -> Option<Entry<'a>> {
        let (mut rest, mut draft) = (line.strip_prefix(&*self.start)?, Draft::default());
        let has_escapes = memchr::memchr(b'\\', line.as_bytes()).is_some();
        for (place, (field, after)) in self.fields.iter().enumerate() {
            let next = self.fields.get(place + 1).map(|(next, _)| *next);
            let end = match (after.as_bytes(), next) {
                ([], None) => Some(rest.len()),
                // `$host$request_uri`
                ([], Some(Field::Target | Field::Path)) => rest.find('/'),
                ([], Some(_)) => Some(0),
                (after, _) => end_of(*field, rest, after, times),
            };
            let may_be_open = is_ended && *field == Field::UserAgent && after == "\"";
            let end = end.or_else(|| may_be_open.then_some(rest.len()))?;
            let value = &rest[..end];
            rest = rest.get(end + after.len()..).unwrap_or_default();
            let fits = match field {
                Field::Leading => loose::leading(value, &mut draft.entry),
                Field::Extras => loose::extras(value, &mut draft.entry),
                Field::Captures => loose::captures(value, &mut draft.entry),
                Field::Other => true,
                // With no status after it, only its shape shows that it is the request and no more.
                Field::RequestLine
                    if self.is_guess
                        && after.len() > 2
                        && (value.contains("\" ") || !value.contains(" HTTP/")) =>
                {
                    false
                }
                _ => draft.set(
                    *field,
                    if has_escapes { unescape(value) } else { value.into() },
                    times,
                ),
            };
            if !fits {
                return None;
            }
        }
        draft.entry.lacks_field = !self.has_user_agent;
        draft
            .finish()
            .filter(|entry| rest.is_empty() && (!self.is_guess || loose::looks_right(entry)))
    }
}

/// Where `after` first stands without being a part of the field itself.
#[inline]
fn end_of(field: Field, text: &str, after: &[u8], times: &mut Times) -> Option<usize> {
    let bytes = text.as_bytes();
    // A loop beats a call to `memcmp` on a byte or two.
    let follows = |at: usize| {
        bytes.len() - at >= after.len()
            && after.iter().zip(&bytes[at..]).all(|(left, right)| left == right)
    };
    let mut places = memchr::memchr_iter(after[0], bytes).filter(|&at| follows(at));
    match (after[0], field) {
        (b'"', _) => places.find(|&at| {
            bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0
        }),
        // Fields that hold spaces, yet stand without quotes.
        (b' ', Field::Time) => {
            places.take(3).filter(|&at| times.parse(&text[..at]).is_some()).last()
        }
        (b' ', Field::RequestLine) => places.take(3).find(|&at| text[..at].contains(" HTTP/")),
        // A list, such as that of the servers that were tried.
        (b' ', _) => places.find(|&at| !text[..at].ends_with(',')),
        _ => places.next(),
    }
}
