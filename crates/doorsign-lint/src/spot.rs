//! Which part of a line a finding is about.

use std::ops::Range;

use doorsign::syntax::{Outline, Parts, Repair};

/// Where a rule points. Each number is a line's, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Spot {
    File,
    /// The line without its comment.
    Directive(u32),
    Key(u32),
    Value(u32),
    /// The `#` and the word that follows it.
    Hash(u32),
    Comment(u32),
    /// What this repair corrects.
    Repair(u32, Repair),
}

impl Spot {
    pub fn line(self) -> Option<u32> {
        match self {
            Self::File => None,
            Self::Directive(line)
            | Self::Key(line)
            | Self::Value(line)
            | Self::Hash(line)
            | Self::Comment(line)
            | Self::Repair(line, _) => Some(line),
        }
    }

    /// Its bytes in its line, whose text is `line`. A part that the line lacks widens to the directive.
    pub fn span_in(self, line: &[u8], outline: &Outline<'_>) -> Range<usize> {
        let Parts { content, pair } = Parts::of(line);
        let (key, value) = pair.unzip();
        let span = match self {
            Self::File | Self::Directive(_) => None,
            Self::Key(_) => key,
            Self::Value(number) => value_as_read(line, &content, number, outline).or(value),
            Self::Hash(_) => Some(word_from(line, content.end)),
            Self::Comment(_) => memchr::memchr(b'#', line).map(|hash| hash..line.len()),
            Self::Repair(_, repair) => mistake(line, &content, repair),
        };
        let span = span.filter(|span| !span.is_empty()).unwrap_or(content);
        whole_characters(line, span)
    }
}

/// The value need not follow a colon: in `Sitemap https://a.example`, the only colon is its own.
fn value_as_read(
    line: &[u8],
    content: &Range<usize>,
    number: u32,
    outline: &Outline<'_>,
) -> Option<Range<usize>> {
    let place = outline.records.partition_point(|record| record.line < number);
    let value = outline.value(outline.records.get(place)?);
    let start = content.start + memchr::memmem::rfind(&line[content.clone()], value)?;
    Some(start..start + value.len())
}

fn mistake(line: &[u8], content: &Range<usize>, repair: Repair) -> Option<Range<usize>> {
    let replaced = repair.span_in(line)?;
    Some(match repair {
        // The repair puts a `#` in the gap, but the mistake is the words after it.
        Repair::Prose | Repair::ForeignProse => replaced.end..content.end,
        _ if !replaced.is_empty() => replaced,
        // What is missing has no bytes, so the text that lacks it stands in.
        Repair::MissingColon => line.iter().position(u8::is_ascii_alphabetic)?..replaced.start,
        _ => word_from(&line[..content.end], replaced.start),
    })
}

fn word_from(line: &[u8], start: usize) -> Range<usize> {
    let word = line.iter().skip(start).take_while(|byte| !byte.is_ascii_whitespace());
    start..start + word.count()
}

/// A repair for GBK text may point into the middle of what is also a UTF-8 character.
fn whole_characters(line: &[u8], span: Range<usize>) -> Range<usize> {
    let character_around = |at: usize| {
        (at.saturating_sub(3)..at).find_map(|start| {
            let nearby = &line[start..line.len().min(start + 4)];
            let end = start + nearby.utf8_chunks().next()?.valid().chars().next()?.len_utf8();
            (end > at).then_some(start..end)
        })
    };
    character_around(span.start).map_or(span.start, |character| character.start)
        ..character_around(span.end).map_or(span.end, |character| character.end)
}
