//! What may be written into a file. No value can add a directive, or cut one short.

use doorsign::syntax::{Key, ScheduleEntry, after_authority};

use crate::Error;
use crate::rules::malformed_clean_param;

/// What people type between the items of a list.
pub(super) const SEPARATORS: [char; 6] = [',', ';', '|', '，', '；', '、'];

pub(super) fn refuse<T>(value: &str, problem: impl Into<String>) -> Result<T, Error> {
    Err(Error::Value { value: value.to_owned(), problem: problem.into() })
}

pub(super) fn one_value(value: &str) -> Result<&str, Error> {
    if value.contains(|character: char| {
        character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')
    }) {
        return refuse(value, "holds a line break or another control character");
    }
    if value.contains('#') {
        return refuse(value, "holds a #, which would start a comment; in a path, write it as %23");
    }
    Ok(value.trim())
}

/// Spaces of any kind would be read as the end of the value, or as a mistake.
fn escape_spaces(text: &str) -> String {
    let is_spacing = |character: char| {
        character.is_whitespace() || matches!(character, '\u{200B}'..='\u{200F}' | '\u{FEFF}')
    };
    let escaped = |character: char| {
        character.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()
    };
    text.chars()
        .map(
            |character| {
                if is_spacing(character) { escaped(character) } else { character.to_string() }
            },
        )
        .collect()
}

pub(super) fn pattern(value: &str) -> Result<String, Error> {
    let pattern = one_value(value)?;
    if !pattern.starts_with(['/', '*']) {
        return refuse(value, "is not a path; it must start with / or *");
    }
    Ok(escape_spaces(pattern))
}

/// A list would become one rule that matches nothing.
pub(super) fn new_pattern(value: &str) -> Result<String, Error> {
    let written = pattern(value)?;
    let is_listed = |part: &str| part.len() > 1 && part.starts_with('/');
    if value.split_whitespace().skip(1).any(|word| word.starts_with('/'))
        || value.split(SEPARATORS).skip(1).any(is_listed)
    {
        return refuse(
            value,
            "looks like several paths; give each by itself, or write a space as %20",
        );
    }
    Ok(written)
}

pub(super) fn url(value: &str) -> Result<String, Error> {
    let url = escape_spaces(one_value(value)?);
    if after_authority(url.as_bytes()).is_none() {
        return refuse(value, "is not an absolute URL, such as https://example.com/sitemap.xml");
    }
    Ok(url)
}

pub(super) fn clean_param(value: &str) -> Result<String, Error> {
    let written = one_value(value)?;
    if !malformed_clean_param::is_well_formed(written)
        || written.len() > malformed_clean_param::LONGEST
    {
        return refuse(
            value,
            "is no Clean-param; write it like \"ref&sid /forum/\", in at most 500 characters",
        );
    }
    Ok(written.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// A schedule value as the file will have it, with its window moved to UTC.
pub(super) fn schedule(key: Key, value: &str, offset_minutes: i32) -> Result<String, Error> {
    Ok(match ScheduleEntry::parse(key, one_value(value)?.as_bytes()) {
        Some(ScheduleEntry::Delay(delay)) => delay.as_secs_f64().to_string(),
        Some(ScheduleEntry::Visit(window)) => window.to_utc(offset_minutes).to_string(),
        Some(ScheduleEntry::Rate(mut rate)) => {
            rate.window = rate.window.map(|window| window.to_utc(offset_minutes));
            rate.to_string()
        }
        None => {
            return refuse(
                value,
                format!(
                    "makes no sense as a {}; write it like {}",
                    key.name(),
                    crate::rules::example_value(key)
                ),
            );
        }
    })
}
