//! The W3C extended format of IIS, Azure and CloudFront, whose `#Fields` line names the columns.

use super::entry::{Draft, Entry, with_spaces};
use super::field::{Field, Named};
use super::time::Times;

pub(super) struct Columns {
    fields: Vec<Option<(Field, usize)>>,
    /// CloudFront escapes the `%` of a path that is escaped already.
    escapes_twice: bool,
}

impl Columns {
    /// Reads a line that starts with `#`, if it names columns. Azure may leave out `Fields:`.
    pub fn parse(line: &str) -> Option<Self> {
        let names = line.strip_prefix("#Fields:").or_else(|| {
            line.strip_prefix('#').filter(|names| names.trim_start().starts_with("date time "))
        })?;
        Some(Self {
            fields: names.split_whitespace().map(|name| Field::named(name.bytes())).collect(),
            escapes_twice: names.contains("x-edge-"),
        })
    }

    pub fn read<'a>(&self, line: &'a str, times: &mut Times) -> Option<Entry<'a>> {
        let mut cells = cells(line);
        let (mut named, mut draft) = (Named::default(), Draft::default());
        for field in &self.fields {
            let cell = cells.next()?;
            field.inspect(|&field| named.offer(field, cell.trim_matches('"')));
        }
        let all_fit = named.into_values().all(|(field, cell)| {
            let value = match field {
                Field::UserAgent => with_spaces(cell.into()),
                Field::Path | Field::Query if self.escapes_twice => cell.replace("%25", "%").into(),
                _ => cell.into(),
            };
            draft.set(field, value, times)
        });
        draft.finish().filter(|_| all_fit && cells.next().is_none())
    }
}

/// Tabs divide them, or else spaces outside quotes.
fn cells(line: &str) -> impl Iterator<Item = &str> {
    let (has_tabs, mut rest) = (line.contains('\t'), Some(line));
    std::iter::from_fn(move || {
        let text = rest?;
        let (is_quoted, mut is_inside) = (text.starts_with('"'), false);
        let end = text.bytes().position(|byte| {
            is_inside ^= is_quoted && byte == b'"';
            if has_tabs { byte == b'\t' } else { byte == b' ' && !is_inside }
        });
        rest = end.map(|end| text[end + 1..].trim_start_matches(' '));
        Some(&text[..end.unwrap_or(text.len())])
    })
}
